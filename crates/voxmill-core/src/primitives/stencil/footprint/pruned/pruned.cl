// A maximum with heights, by branch and bound; see mod.rs. A work-item takes a block of results, and
// reads each block's maximum twice and a few blocks' pixels, all through the cache.

#define SIDE 4

// Each is (x, y, z, volumes).
typedef struct { long first[4], results[4], blocks[4], sides[4]; } Layout;

#define PARAMETERS INPUT(T) source, Borders borders, T flip, T outside, Layout layout

// Where this work-item is in a stack of volumes with these sides.
INLINE long4 own_block(long across, long down, long depth) {
    const ulong row = ITEM_ID / across, plane = row / down, volume = plane / depth;
    return (long4)(ITEM_ID - row * across, row - plane * down, plane - volume * depth, volume);
}

INLINE void read_block(R* values, long4 block, GLOBAL(T) source, const Borders borders, T flip, T outside, const Layout layout) {
    const long z = index_or_constant(block.z + layout.first[2], borders.z);
    long columns[SIDE];
    EACH(x, SIDE) columns[x] = index_or_constant(SIDE * block.x + layout.first[0] + x, borders.x);
    EACH(y, SIDE) {
        const long row = index_or_constant(SIDE * block.y + layout.first[1] + y, borders.y);
        GLOBAL(T) line = source + ((block.w * borders.z.length + max(z, 0L)) * borders.y.length + max(row, 0L)) * borders.x.length;
        EACH(x, SIDE) {
            const R value = FLIP(line[max(columns[x], 0L)], flip);
            values[y * SIDE + x] = (z | row | columns[x]) < 0 ? outside : value;
        }
    }
}

KERNEL block_maxima(PARAMETERS, OUTPUT(T) maxima) {
    const long4 block = own_block(layout.blocks[0], layout.blocks[1], layout.blocks[2]);
    if (block.w >= layout.blocks[3]) return;
    R values[SIDE * SIDE], greatest = START;
    read_block(values, block, source, borders, flip, outside, layout);
    EACH(k, SIDE * SIDE) greatest = GREATER(greatest, values[k]);
    maxima[ITEM_ID] = greatest;
}

#define EACH_PAIR(statement)                                                                    \
    EACH(y, 2 * SIDE - 1) EACH(x, 2 * SIDE - 1) {                                               \
        const R depth = between[y * layout.sides[0] + x];                                       \
        EACH(i, SIDE) EACH(j, SIDE) {                                                           \
            const int row = i + y - (SIDE - 1), column = j + x - (SIDE - 1);                    \
            if (row < 0 || row >= SIDE || column < 0 || column >= SIDE) continue;               \
            const R lowered = LOWERED(values[row * SIDE + column], depth);                      \
            statement results[i * SIDE + j] = GREATER(results[i * SIDE + j], lowered);          \
        }                                                                                       \
    }

// Intel's CPU runtime 2026.2 crashes here on floats if it joins work-items into vectors, which the hint prevents.
#if IS_CPU
__attribute__((vec_type_hint(float4)))
#endif
KERNEL fold_blocks(PARAMETERS, INPUT(T) maxima, OUTPUT(T) target, INPUT(long) offsets, INPUT(uint4) places,
                   INPUT(T) least_depths, INPUT(T) depths, int count) {
    const long4 block = own_block(layout.results[0], layout.results[1], layout.results[2]);
    if (block.w >= layout.results[3]) return;
    maxima += ((block.w * layout.blocks[2] + block.z) * layout.blocks[1] + block.y) * layout.blocks[0] + block.x;

    R highest = START, best = START, results[SIDE * SIDE];
    int first = 0;
    _Pragma("unroll 8") for (int at = 0; at < count; at++) {
        const R greatest = maxima[offsets[at]], bound = LOWERED(greatest, least_depths[at]);
        highest = GREATER(highest, greatest);
        if (bound > best) best = bound, first = at;
    }

    EACH(k, SIDE * SIDE) results[k] = START;
    for (int at = first, next = 0; at < count;) {
        const uint4 place = places[at];
        GLOBAL(T) between = depths + (place.z * layout.sides[1] + SIDE * place.y) * layout.sides[0] + SIDE * place.x;
        R values[SIDE * SIDE];
        read_block(values, block + (long4)(place.x, place.y, place.z, 0), source, borders, flip, outside, layout);
#if T_IS_FLOAT
        // An infinite depth does not keep NaN or an infinity out.
        if (!(maxima[offsets[at]] < INFINITY)) EACH_PAIR(if (depth < INFINITY)) else
#define LEAST fmin
#else
#define LEAST min
#endif
        EACH_PAIR()
        R lowest = results[0];
        EACH(k, SIDE * SIDE) lowest = LEAST(lowest, results[k]);

        // Work-items search apart, and then fold their own blocks together. NaN passes these tests.
        for (at = count; at == count && next < count && !(LOWERED(highest, least_depths[next]) <= lowest);) {
            const int from = next;
            next = min(from + 4, count);
            EACH(k, 4) {
                const int tried = min(from + 3 - k, count - 1);
                const R bound = LOWERED((R)maxima[offsets[tried]], least_depths[tried]);
                if (!(bound <= lowest) && tried != first) at = tried, next = tried + 1;
            }
        }
    }

    const long x = SIDE * block.x, y = SIDE * block.y, width = borders.x.length, height = borders.y.length;
    target += ((block.w * borders.z.length + block.z) * height + y) * width + x;
    EACH(i, SIDE) EACH(j, SIDE) if (y + i < height && x + j < width) target[i * width + j] = FLIP(results[i * SIDE + j], flip);
}
