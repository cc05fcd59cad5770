
// The exact Euclidean distance transform; mod.rs has the method. K holds squared distances.
//
// Rows are searched as bits. Along each other axis, neighbouring work-items take neighbouring lines,
// so that reads and writes coalesce. `guide` finds the best source for every 16th position, from
// coarse to fine, and `fill` tries all sources between two guides on the 16 positions there, in
// registers. A pass reads the squares little more than once where objects are small.

// The square of a distance to no background at all. A line's length, squared, can still be added.
#define FAR ((K)1 << (K_BITS - 1))
#define BLOCK 16

INLINE float distance_of(K square, float unit) {
    // Some devices are slow to take the root of 0.
    return square >= FAR ? INFINITY : square ? sqrt((float)max(square, (K)1)) * unit : 0;
}

// The image, as one long row, to a bit for each background pixel.
KERNEL pack(INPUT(uint4) mask, ulong size, OUTPUT(uint) bits, OUTPUT(uint) has_bits) {
    if (ITEM_ID * 32 >= size) return;
    uint background = ~(packed_bools(mask[ITEM_ID * 2]) | packed_bools(mask[ITEM_ID * 2 + 1]) << 16);
    if (size - ITEM_ID * 32 < 32) background &= (1u << size % 32) - 1;
    bits[ITEM_ID] = background;
    has_bits[ITEM_ID] = background != 0;
}

// The first and the last background pixel of each word that has any.
KERNEL list_ends(INPUT(uint) bits, INPUT(uint) ranks, ulong size, OUTPUT(ulong2) ends) {
    const uint word = ITEM_ID * 32 < size ? bits[ITEM_ID] : 0;
    if (word) ends[ranks[ITEM_ID]] = ITEM_ID * 32 + (ulong2)(lowest_bit(word), 31 - clz(word));
}

KERNEL along_rows(INPUT(uint) bits, INPUT(uint) ranks, INPUT(ulong2) ends, INPUT(ulong) end_count, ulong size,
                  uint width, K weight, float unit, uint is_last, __global void* target, __global int4* sources) {
    for (uint turn = 0; turn < 4; turn++) {
        const ulong quad = ((ulong)GROUP_ID * 4 + turn) * GROUP + LOCAL_ID, word_start = quad / 8 * 32;
        if (quad * 4 >= size) return;
        const uint word = bits[quad / 8], first = quad % 8 * 4;
        union { VECTOR(K, 4) vector; K lane[4]; } squares = {(VECTOR(K, 4))(0)};
        union { int4 vector; int lane[4]; } nearest;
        if (WITH_INDICES || (~word >> first & 15)) {
            // From the word's first pixel to the background before the word, and after it.
            uint gap_before = width, gap_after = width + 32;
            if (!(word << (31 - first)) || !(word >> (first + 3))) {
                const uint rank = ranks[quad / 8], next = rank + (word != 0);
                if (rank) gap_before = min(word_start - ends[rank - 1].y, (ulong)gap_before);
                if (next < *end_count) gap_after = min(ends[next].x - word_start, (ulong)gap_after);
            }
            uint x = quad * 4 % width;
            UNROLL for (uint lane = 0; lane < 4; lane++) {
                const uint bit = first + lane, below = word << (31 - bit), above = word >> bit;
                uint left = below ? clz(below) : gap_before + bit, right = above ? lowest_bit(above) : gap_after - bit;
                if (left > x) left = UINT_MAX;
                if (right >= width - x) right = UINT_MAX;
                const uint steps = min(left, right);
                squares.lane[lane] = steps == UINT_MAX ? FAR : weight * steps * steps;
                nearest.lane[lane] = steps == UINT_MAX ? -1 : left <= right ? x - left : x + right;
                x = x + 1 == width ? 0 : x + 1;
            }
        }
        if (WITH_INDICES) sources[quad] = nearest.vector;
#define DISTANCE(n) distance_of(squares.lane[n], unit)
        if (is_last) ((__global float4*)target)[quad] = (float4)(DISTANCE(0), DISTANCE(1), DISTANCE(2), DISTANCE(3));
        else ((__global VECTOR(K, 4)*)target)[quad] = squares.vector;
    }
}

// The array as slabs of `length` rows of `stride` elements. A line is a column of a slab.
typedef struct { ulong slabs, length, stride, blocks; } Lines;

INLINE K cost_of(K square, uint from, uint to, K weight) {
    const K steps = abs_diff(from, to);
    return square + weight * steps * steps;
}

// Finds the best source for the first position of `points` blocks a line: every `step`th, but for
// those that are known, which are every fourth of them below the top level. Where there are few,
// `sharers` work-items share each search. Groups take many points of few lines, to reuse reads.
KERNEL guide(INPUT(K) squares, Lines lines, K weight, uint step, uint points, uint is_top, uint sharers,
             __global uint* guides) {
    __local K costs[GROUP];
    __local uint sources[GROUP];
    const uint searches = GROUP / sharers, sharer = LOCAL_ID / searches, lanes = min(lines.stride, 32UL);
    const ulong search = (ulong)GROUP_ID * searches + (LOCAL_ID & (searches - 1)), bundle = search / lanes;
    const ulong band = bundle / points, bands = (lines.stride + 31) / 32, slab = band / bands;
    const ulong column = (band - slab * bands) * 32 + search - bundle * lanes;
    const uint point = bundle - band * points, block = (is_top ? point : point / 3 * 4 + point % 3 + 1) * step;
    const bool is_real = slab < lines.slabs && column < lines.stride;
    __global uint* own_guides = guides + slab * lines.blocks * lines.stride + column;

    K least = ~(K)0;
    uint best = 0;
    if (is_real) {
        GLOBAL(K) line = squares + slab * lines.length * lines.stride + column;
        const uint at = block * BLOCK, before = block & -(4 * step), after = before + 4 * step;
        best = at;
        least = line[at * lines.stride];
        if (least) {
            uint low = is_top ? 0 : own_guides[before * lines.stride];
            uint high = is_top || after >= lines.blocks ? lines.length - 1 : own_guides[after * lines.stride];
            const K bound = min(least, min(cost_of(line[low * lines.stride], low, at, weight),
                                           cost_of(line[high * lines.stride], high, at, weight)));
            const uint reach = convert_uint_sat(sqrt((float)bound / (float)weight) * 1.0001f);
            low = max(low, sub_sat(at, reach));
            high = min(high, add_sat(at, reach));
            // A round start keeps neighbouring lines on one row.
            low &= ~(0x1FFFFFFFu >> clz((high - low) | 1));
            least = ~(K)0;
            for (uint from = low + sharer; from <= high; from += 8 * sharers) {
                if (from > at && cost_of(0, from, at, weight) >= least) break;
                K values[8];
                UNROLL for (uint n = 0; n < 8; n++) values[n] = line[min(from + n * sharers, high) * lines.stride];
                UNROLL for (uint n = 0; n < 8; n++) {
                    const uint source = min(from + n * sharers, high);
                    const K cost = cost_of(values[n], source, at, weight);
                    if (cost < least) least = cost, best = source;
                }
            }
        }
    }
    costs[LOCAL_ID] = least;
    sources[LOCAL_ID] = best;
    SYNC;
    if (is_real && !sharer) {
        for (uint other = LOCAL_ID + searches; other < GROUP; other += searches)
            if (costs[other] < least || (costs[other] == least && sources[other] < best))
                least = costs[other], best = sources[other];
        own_guides[block * lines.stride] = best;
    }
}

KERNEL fill(INPUT(K) squares, INPUT(uint) guides, Lines lines, K weight, float unit, uint is_last,
            __global void* target, __global int* sources) {
    const ulong row = ITEM_ID / lines.stride, column = ITEM_ID - row * lines.stride, slab = row / lines.blocks;
    if (slab >= lines.slabs) return;
    const uint block = row - slab * lines.blocks, first = block * BLOCK;
    const uint high = block + 1 < lines.blocks ? guides[ITEM_ID + lines.stride] : lines.length - 1;
    const ulong start = slab * lines.length * lines.stride + column;

    // With d = source - first, position i costs square + weight * (d² - 2 d i + i²). The last term
    // is the same for all sources, so a constant that keeps the sum positive stands in for it.
    const K stand_in = weight * (BLOCK * BLOCK);
    K least[BLOCK];
    uint best[BLOCK];
    UNROLL for (int i = 0; i < BLOCK; i++) least[i] = ~(K)0, best[i] = 0;
    for (uint from = guides[ITEM_ID] & ~3u; from <= high; from += 4) {
        K values[4];
        UNROLL for (uint n = 0; n < 4; n++) values[n] = squares[start + min(from + n, high) * lines.stride];
        UNROLL for (uint n = 0; n < 4; n++) {
            const uint source = min(from + n, high);
            const K d = (K)source - first, at_first = values[n] + weight * d * d + stand_in, slope = -2 * weight * d;
            UNROLL for (uint i = 0; i < BLOCK; i++) {
                const K cost = at_first + slope * i;
                if (WITH_INDICES && cost < least[i]) best[i] = source;
                least[i] = min(least[i], cost);
            }
        }
    }
    UNROLL for (uint i = 0; i < BLOCK; i++) if (first + i < lines.length) {
        const ulong at = start + (first + i) * lines.stride;
        const K square = min(least[i] - stand_in + weight * (i * i), FAR);
        if (is_last) ((__global float*)target)[at] = distance_of(square, unit);
        else ((__global K*)target)[at] = square;
        if (WITH_INDICES) sources[at] = best[i];
    }
}

// Follows each pass's choice, from the first axis to the last. An axis of length 1 has no pass.
KERNEL trace(GLOBAL(int) first, GLOBAL(int) second, GLOBAL(int) third, GLOBAL(int) in_rows, ulong4 lengths,
             uint ndim, ulong size, OUTPUT(int) indices) {
    if (ITEM_ID >= size) return;
    const ulong shape[3] = {lengths.x, lengths.y, lengths.z};
    ulong stride = size, rest = ITEM_ID, at = ITEM_ID;
    int found[3];
    UNROLL for (int axis = 0; axis < 3; axis++) {
        found[axis] = 0;
        if (shape[axis] == 1) continue;
        stride /= shape[axis];
        const ulong own = rest / stride;
        rest -= own * stride;
        found[axis] = (axis == 0 ? first : axis == 1 ? second : third)[at];
        at += (max(found[axis], 0) - own) * stride;
    }
    const bool is_found = in_rows[at] >= 0;
    UNROLL for (uint axis = 0; axis < 3; axis++)
        if (axis < ndim) indices[axis * size + ITEM_ID] = is_found ? found[axis] : -1;
}
