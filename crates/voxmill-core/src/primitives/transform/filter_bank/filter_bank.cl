// A level of the dual-tree complex wavelet transform (Kingsbury, 2001), and filters along one axis.
//
// A work-item makes four sums at once from one run of samples; see filter.rs. For a level, a group
// filters along y from global memory into a tile, and then along x out of it. So the pixels and the
// coefficients each move once: five values a pixel at level 1, and two at the others.
//
// PLANES is 2 for a volume, whose cells span two planes in each half along z.

// See filter.rs and gpu.rs.
typedef struct { long length, lead, padded; } Extension;
typedef struct { long first; uint step, span; } Block;
typedef struct { long first, end; } Kept;
typedef struct { Extension y, x; Block block; long height, width; uint across, down, pitch, tiles_x, tiles_y, unused; } Level;

#define EACH(index, count) UNROLL for (int index = 0; index < (count); index++)
#ifdef SPAN
#define KNOWN(block) ((Block){(block).first, STEP, SPAN})
#define EACH_TAP(end, step) UNROLL for (uint tap = 0; tap < (end); tap += (step))
#else
#define KNOWN(block) (block)
#define EACH_TAP(end, step) for (uint tap = 0; tap < (end); tap += (step))
#endif
#define ROOT_HALF REAL(0.70710678118654752440)
#define WEIGHTS __constant T4* weights

INLINE long locate(long place, const Extension axis) {
    if ((ulong)place >= (ulong)axis.padded) {
        place = (place < 0 ? ~place : place) % (2 * axis.padded);
        place = min(place, 2 * axis.padded - 1 - place);
    }
    return clamp(place - axis.lead, 0L, axis.length - 1);
}

INLINE T4 weighted_sums(GLOBAL(T) line, long stride, long start, const Extension axis, uint span, WEIGHTS) {
    T4 sums = 0;
    if (start >= axis.lead && start + span <= axis.lead + axis.length) {
        line += (start - axis.lead) * stride;
        EACH_TAP(span, 1) sums += weights[tap] * *line, line += stride;
    } else {
        _Pragma("nounroll") for (uint tap = 0; tap < span; tap++) sums += weights[tap] * line[locate(start + tap, axis) * stride];
    }
    return sums;
}

INLINE T lane_of(T4 values, int lane) { return lane == 0 ? values.x : lane == 1 ? values.y : lane == 2 ? values.z : values.w; }

// Stores those of four results that are kept, from the one numbered `first` on.
INLINE void store_four(__global T* line, long stride, long first, const Kept kept, T4 values) {
    EACH(lane, 4) if (first + lane >= kept.first && first + lane < kept.end)
        line[(first + lane - kept.first) * stride] = lane_of(values, lane);
}

KERNEL along(OUTPUT(T) target, INPUT(T) first, INPUT(T) second, uint has_second, long items, long inner,
             Extension axis, Block given, Kept kept, WEIGHTS) {
    const Block block = KNOWN(given);
    if (ITEM_ID >= items) return;
    const long blocks = (kept.end + 3) / 4, row = ITEM_ID / inner, column = ITEM_ID - row * inner;
    const long outer = row / blocks, index = row - outer * blocks;
    const long line = outer * axis.length * inner + column, start = block.first + index * block.step;
    T4 sums = weighted_sums(first + line, inner, start, axis, block.span, weights);
    if (has_second) sums += weighted_sums(second + line, inner, start, axis, block.span, weights + block.span);
    store_four(target + outer * (kept.end - kept.first) * inner + column, inner, 4 * index, kept, sums);
}

// A group's first block, and its own work-item's among the group's.
typedef struct { long x, y, z; uint side, column, row; } Corner;

// Groups that share cells, and differ in their `side`, run together.
INLINE Corner corner_of(const Level* level) {
    const uint tile = GROUP_ID / PLANES, row = tile / level->tiles_x;
    const Corner corner = {(long)(tile % level->tiles_x) * level->across, (long)(row % level->tiles_y) * level->down,
                           row / level->tiles_y, GROUP_ID % PLANES, LOCAL_ID % level->across, LOCAL_ID / level->across};
    return corner;
}

// A row's samples are dealt out to `step` parts, so that neighbouring blocks read neighbouring words.
INLINE uint in_tile(const Level* level, uint row, uint sample) {
    const uint step = KNOWN(level->block).step;
    return (row * step + (sample & (step - 1))) * level->pitch + (sample >> step / 2);
}

// The first two values as a complex number, plus and minus i times the other two, over the root of 2.
INLINE T4 paired(T2 first, T2 second) {
    first *= ROOT_HALF, second *= ROOT_HALF;
    return (T4)(first.x - second.y, first.y + second.x, first.x + second.y, first.y - second.x);
}

INLINE T4 unpaired(T2 p, T2 q) { return (T4)(p + q, p.y - q.y, q.x - p.x) * ROOT_HALF; }

// Where a cell of a volume has a sub-band; see mod.rs.
INLINE uint place_of(uint side, int sub_band) { return 2 * ((side ? 0x6251 : 0x4030) >> 4 * sub_band & 7); }

KERNEL analyse(OUTPUT(T2) lowpass, OUTPUT(T4) highpass, INPUT(T) low_half, INPUT(T) high_half, const Level level,
               WEIGHTS, __local T4* tile) {
    const Corner at = corner_of(&level);
    const Block block = KNOWN(level.block);
    const uint samples = (level.across - 1) * block.step + block.span;
    const long x = at.x + at.column, y = at.y + at.row;
    const bool is_used = at.row < level.down && x < level.width && y < level.height;
    // Each plane's sub-bands as two complex numbers.
    T4 bands[PLANES][4];
    EACH(plane, PLANES) {
        const long z = PLANES * at.z + plane;
        GLOBAL(T) source = (at.side ? high_half : low_half) + z * level.y.length * level.x.length;
        for (uint item = LOCAL_ID; item < samples * level.down; item += GROUP) {
            const uint row = item / samples, sample = item - row * samples;
            GLOBAL(T) line = source + locate(block.first + at.x * block.step + sample, level.x);
            const long start = block.first + (at.y + row) * block.step;
            tile[in_tile(&level, row, sample)] = weighted_sums(line, level.x.length, start, level.y, block.span, weights);
        }
        SYNC;
        if (is_used) {
            T4 rows[4] = {0, 0, 0, 0};
            __local const T4* own = tile + in_tile(&level, at.row, 0) + at.column;
            EACH_TAP(block.span, 1) {
                const T4 values = own[in_tile(&level, 0, tap)];
                EACH(row, 4) rows[row] += weights[tap] * lane_of(values, row);
            }
            if (!at.side) EACH(row, 2) lowpass[((z * level.height + y) * 2 + row) * level.width + x] = rows[row].lo;
            bands[plane][0] = paired(rows[0].lo, rows[1].lo), bands[plane][1] = paired(rows[0].hi, rows[1].hi);
            bands[plane][2] = paired(rows[2].lo, rows[3].lo), bands[plane][3] = paired(rows[2].hi, rows[3].hi);
        }
        SYNC;
    }
#if PLANES == 1
    // Through the tile, so that neighbouring work-items store neighbouring words.
    __local T4* cells = tile + 3 * at.row * level.across;
    if (is_used) {
        cells[3 * at.column] = (T4)(bands[0][2].lo, bands[0][3].lo);
        cells[3 * at.column + 1] = bands[0][1];
        cells[3 * at.column + 2] = (T4)(bands[0][3].hi, bands[0][2].hi);
    }
    SYNC;
    if (at.row < level.down && y < level.height) EACH(turn, 3) {
        const uint word = turn * level.across + at.column;
        if (word < 3 * (level.width - at.x)) highpass[3 * (y * level.width + at.x) + word] = cells[word];
    }
#else
    if (is_used) EACH(sub_band, 4) if (at.side || sub_band) {
        const T4 front = bands[0][sub_band], back = bands[1][sub_band];
        const T4 p = paired(front.lo, back.lo), q = paired(front.hi, back.hi);
        __global T4* cell = highpass + 14 * ((at.z * level.height + y) * level.width + x) + place_of(at.side, sub_band);
        cell[0] = (T4)(p.lo, q.lo), cell[1] = (T4)(p.hi, q.hi);
    }
#endif
    SYNC;
}

// Here a block is 4 by 4 pixels, and a group's side is its plane of a pair.
KERNEL synthesise(OUTPUT(T) target, INPUT(T2) lowpass, INPUT(T4) highpass, const Level level, Kept kept_y, Kept kept_x,
                  uint is_high, VECTOR(T, 8) gains, WEIGHTS, __local T4* tile) {
    const Corner at = corner_of(&level);
    const Block block = KNOWN(level.block);
    const uint cells = ((level.across - 1) * block.step + block.span) / 2;
    const long z = PLANES * at.z + at.side;
    __local T4* high_tile = tile + in_tile(&level, level.down, 0);
    for (uint item = LOCAL_ID; item < cells * level.down; item += GROUP) {
        const uint row = item / cells, sample = 2 * (item - row * cells);
        // A mirrored cell starts at its odd sample.
        const long x = locate(block.first + at.x * block.step + sample, level.x);
        const long start = block.first + (at.y + row) * block.step;
        const bool is_inside = start >= 0 && start + block.span <= level.y.length;
        // Low along x in the cell's two columns, and then high.
        T4 sums[4] = {0, 0, 0, 0};
        EACH_TAP(block.span, 2) {
            const long y = is_inside ? start + tap : locate(start + tap, level.y);
            const long index = (at.z * level.height + (y >> 1)) * level.width + (x >> 1);
            T4 corners[4];
            if (!is_high) {
                GLOBAL(T2) low = lowpass + (z * level.height + (y >> 1)) * 2 * level.width + (x >> 1);
                corners[0] = (T4)(low[0], low[level.width]);
            }
#if PLANES == 1
            const T4 first = highpass[3 * index], middle = highpass[3 * index + 1], last = highpass[3 * index + 2];
            corners[1] = unpaired(middle.lo * gains.s2, middle.hi * gains.s3);
            corners[2] = unpaired(first.lo * gains.s0, last.hi * gains.s5);
            corners[3] = unpaired(first.hi * gains.s1, last.lo * gains.s4);
#else
            EACH(sub_band, 4) if (is_high || sub_band) {
                GLOBAL(T4) cell = highpass + 14 * index + place_of(is_high, sub_band);
                const T4 plus = cell[0], minus = cell[1];
                const T4 p = unpaired(plus.lo, minus.lo), q = unpaired(plus.hi, minus.hi);
                corners[sub_band] = unpaired(at.side ? p.hi : p.lo, at.side ? q.hi : q.lo);
            }
#endif
            const uint upper = tap + (y & 1), lower = upper ^ 1;
            EACH(sub_band, 4) EACH(column, 2) {
                __constant T4* own = weights + sub_band / 2 * block.span;
                sums[sub_band % 2 * 2 + column] += own[upper] * lane_of(corners[sub_band], column);
                sums[sub_band % 2 * 2 + column] += own[lower] * lane_of(corners[sub_band], 2 + column);
            }
        }
        EACH(column, 2) {
            const uint place = in_tile(&level, row, sample + (column ^ (x & 1)));
            tile[place] = sums[column], high_tile[place] = sums[2 + column];
        }
    }
    SYNC;
    const long x = 4 * (at.x + at.column), y = 4 * (at.y + at.row), width = kept_x.end - kept_x.first;
    if (at.row < level.down && x < kept_x.end && y < kept_y.end) {
        T4 rows[4] = {0, 0, 0, 0};
        EACH_TAP(block.span, 1) {
            const uint place = in_tile(&level, at.row, tap) + at.column;
            const T4 low = tile[place], high = high_tile[place];
            EACH(row, 4) {
                rows[row] += weights[tap] * lane_of(low, row);
                rows[row] += weights[block.span + tap] * lane_of(high, row);
            }
        }
        EACH(row, 4) if (y + row >= kept_y.first && y + row < kept_y.end) {
            __global T* line = target + (z * (kept_y.end - kept_y.first) + y + row - kept_y.first) * width;
            if ((kept_x.first | width) % 4 == 0) *(__global T4*)(line + x - kept_x.first) = rows[row];
            else store_four(line, 1, x, kept_x, rows[row]);
        }
    }
    SYNC;
}
