// The later passes. Neighbouring work-items take neighbouring lines, so reads and writes coalesce.
//
// `guide` finds the best source for every 16th position, from coarse to fine, and `fill` tries all
// sources between two guides on the 16 positions there, in registers. A pass reads the squares little
// more than once where objects are small. A long search, as in the middle of a large object, would
// hold up its launch. It is put off to one in which several work-items share it.

#define LONG_SEARCH 512
#define SHARERS 16
#define SEARCHES (GROUP / SHARERS)

// A line has a guide for the start of each of its blocks, and one more for its end.

// The sources to try in the line that starts at `start`, for `position` or the block from there.
typedef struct { ulong start, guide; uint position, low, high, padding; } Search;

// A source and what it costs.
typedef struct { K cost; uint source; } Choice;

INLINE K cost_of(K square, uint source, uint position, K weight) {
    const K steps = abs_diff(source, position);
    return square + weight * steps * steps;
}

INLINE bool is_put_off(const Search search, __global Search* later, __global uint* later_count) {
    if (search.high - search.low <= LONG_SEARCH) return false;
    later[atomic_inc(later_count)] = search;
    return true;
}

// The best of the sharers' choices, for the first of them.
INLINE Choice agreed(Choice own, __local K* costs, __local uint* sources) {
    SYNC;
    costs[LOCAL_ID] = own.cost;
    sources[LOCAL_ID] = own.source;
    SYNC;
    for (uint other = LOCAL_ID + SEARCHES; LOCAL_ID < SEARCHES && other < GROUP; other += SEARCHES)
        if (costs[other] < own.cost || (costs[other] == own.cost && sources[other] < own.source))
            own = (Choice){costs[other], sources[other]};
    return own;
}

// The best of every `step`th source from `from` on.
INLINE Choice best_source(GLOBAL(K) squares, const Search search, uint from, uint step, ulong stride, K weight) {
    Choice best = {~(K)0, 0};
    for (squares += search.start + from * stride; from <= search.high; from += 8 * step, squares += 8 * step * stride) {
        if (from > search.position && cost_of(0, from, search.position, weight) >= best.cost) break;
        K values[8];
        UNROLL for (uint n = 0; n < 8; n++) values[n] = from + n * step <= search.high ? squares[n * step * stride] : FAR;
        UNROLL for (uint n = 0; n < 8; n++) {
            const K cost = cost_of(values[n], from + n * step, search.position, weight);
            if (cost < best.cost) best = (Choice){cost, from + n * step};
        }
    }
    return best;
}

// Finds `points` guides a line. At the top level they are every `step`th and the last; below it,
// three between each two that are known. A group takes many points of few lines, to reuse reads.
KERNEL guide(INPUT(K) squares, Lines lines, K weight, __global uint* guides, __global Search* later,
             __global uint* later_count, uint step, uint points, uint is_top) {
    const ulong lanes = min(lines.stride, 32UL), bundle = lanes == 32 ? ITEM_ID / 32 : ITEM_ID / lanes;
    const ulong band = bundle / points, bands = (lines.stride + 31) / 32, slab = band / bands;
    const ulong column = (band - slab * bands) * 32 + ITEM_ID - bundle * lanes;
    if (slab >= lines.slabs || column >= lines.stride) return;
    const uint point = bundle - band * points, last = lines.length - 1;
    const uint block = min((ulong)(is_top ? point : point / 3 * 4 + point % 3 + 1) * step, lines.blocks);
    const uint position = min(block * BLOCK, last), before = block & -(4 * step);
    const ulong first_guide = slab * (lines.blocks + 1) * lines.stride + column;
    Search search = {slab * lines.length * lines.stride + column, first_guide + block * lines.stride, position, 0, last};

    K bound = squares[search.start + position * lines.stride];
    if (!bound) {
        guides[search.guide] = position;
        return;
    }
    if (!is_top) {
        search.low = guides[first_guide + before * lines.stride];
        search.high = guides[first_guide + min((ulong)before + 4 * step, lines.blocks) * lines.stride];
        bound = min(bound, cost_of(squares[search.start + search.low * lines.stride], search.low, position, weight));
        bound = min(bound, cost_of(squares[search.start + search.high * lines.stride], search.high, position, weight));
    }
    const uint reach = convert_uint_sat(sqrt((float)bound / (float)weight) * 1.0001f);
    search.low = max(search.low, sub_sat(position, reach));
    search.high = min(search.high, add_sat(position, reach));
    if (is_put_off(search, later, later_count)) return;
    // A round start keeps neighbouring lines on one row.
    const uint from = search.low & ~(0x1FFFFFFFu >> clz((search.high - search.low) | 1));
    guides[search.guide] = best_source(squares, search, from, 1, lines.stride, weight).source;
}

KERNEL guide_later(INPUT(K) squares, Lines lines, K weight, OUTPUT(uint) guides, INPUT(Search) later,
                   INPUT(uint) later_count) {
    __local K costs[GROUP];
    __local uint sources[GROUP];
    const uint count = *later_count;
    for (uint first = GROUP_ID * SEARCHES; first < count; first += GROUP_COUNT * SEARCHES) {
        const uint entry = first + LOCAL_ID % SEARCHES;
        const Search search = later[min(entry, count - 1)];
        const uint from = (search.low & -64) + LOCAL_ID / SEARCHES;
        const Choice best = agreed(best_source(squares, search, from, SHARERS, lines.stride, weight), costs, sources);
        if (LOCAL_ID < SEARCHES && entry < count) guides[search.guide] = best.source;
    }
    SYNC;
}

// The same for all positions of a block. With d = source - position, the `i`th costs
// square + weight * (d² - 2 d i + i²). The last term is the same for all sources, so until `store`
// a constant that keeps the sum positive stands in for it.
INLINE void best_sources(Choice* best, GLOBAL(K) squares, const Search search, uint from, uint step, ulong stride, K weight) {
    UNROLL for (int i = 0; i < BLOCK; i++) best[i] = (Choice){~(K)0, 0};
    squares += search.start + from * stride;
    K coming[4];
    UNROLL for (uint n = 0; n < 4; n++) coming[n] = from + n * step <= search.high ? squares[n * step * stride] : FAR;
    for (; from <= search.high; from += 4 * step) {
        K values[4];
        squares += 4 * step * stride;
        UNROLL for (uint n = 0; n < 4; n++) {
            values[n] = coming[n];
            coming[n] = from + (n + 4) * step <= search.high ? squares[n * step * stride] : FAR;
        }
        UNROLL for (uint n = 0; n < 4; n++) {
            const K d = (K)(from + n * step) - search.position;
            const K at_first = values[n] + weight * (d * d + BLOCK * BLOCK), slope = -2 * weight * d;
            UNROLL for (uint i = 0; i < BLOCK; i++) {
                const K cost = at_first + slope * i;
                if (WITH_INDICES && cost < best[i].cost) best[i].source = from + n * step;
                best[i].cost = min(best[i].cost, cost);
            }
        }
    }
}

INLINE void store(const Choice best, uint i, ulong at, K weight, float unit, uint is_last, __global void* target,
                  __global int* sources) {
    const K square = min(best.cost - weight * (BLOCK * BLOCK - i * i), FAR);
    if (is_last) ((__global float*)target)[at] = distance_of(square, unit);
    else ((__global K*)target)[at] = square;
    if (WITH_INDICES) sources[at] = best.source;
}

KERNEL fill(INPUT(K) squares, Lines lines, K weight, INPUT(uint) guides, __global Search* later,
            __global uint* later_count, float unit, uint is_last, __global void* target, __global int* sources) {
    const ulong row = ITEM_ID / lines.stride, column = ITEM_ID - row * lines.stride, slab = row / lines.blocks;
    if (slab >= lines.slabs) return;
    const ulong guide = ITEM_ID + slab * lines.stride;
    const Search search = {slab * lines.length * lines.stride + column, guide, (row - slab * lines.blocks) * BLOCK,
                           guides[guide], guides[guide + lines.stride]};
    if (is_put_off(search, later, later_count)) return;
    Choice best[BLOCK];
    best_sources(best, squares, search, search.low & ~3u, 1, lines.stride, weight);
    const uint left = lines.length - search.position;
    ulong at = search.start + search.position * lines.stride;
    UNROLL for (uint i = 0; i < BLOCK; i++, at += lines.stride)
        if (i < left) store(best[i], i, at, weight, unit, is_last, target, sources);
}

KERNEL fill_later(INPUT(K) squares, Lines lines, K weight, INPUT(Search) later, INPUT(uint) later_count, float unit,
                  uint is_last, __global void* target, __global int* sources) {
    __local K costs[GROUP];
    __local uint choices[GROUP];
    const uint count = *later_count;
    for (uint first = GROUP_ID * SEARCHES; first < count; first += GROUP_COUNT * SEARCHES) {
        const uint entry = first + LOCAL_ID % SEARCHES;
        const Search search = later[min(entry, count - 1)];
        Choice best[BLOCK];
        best_sources(best, squares, search, (search.low & -64) + LOCAL_ID / SEARCHES, SHARERS, lines.stride, weight);
        // Shifting the choices down keeps them in registers, without a barrier for each in the code.
        _Pragma("unroll 1") for (uint i = 0; i < BLOCK; i++) {
            const Choice choice = agreed(best[0], costs, choices);
            UNROLL for (int n = 1; n < BLOCK; n++) best[n - 1] = best[n];
            if (LOCAL_ID < SEARCHES && entry < count && search.position + i < lines.length)
                store(choice, i, search.start + (search.position + i) * lines.stride, weight, unit, is_last, target, sources);
        }
    }
    SYNC;
}

#if WITH_INDICES
// Follows each pass's choice, from the first axis to the last. An axis with no pass has the stride 0.
KERNEL trace(GLOBAL(int) first, GLOBAL(int) second, GLOBAL(int) third, GLOBAL(int) in_rows, ulong4 all_strides,
             uint ndim, ulong size, OUTPUT(int) indices) {
    if (ITEM_ID >= size) return;
    const ulong strides[3] = {all_strides.x, all_strides.y, all_strides.z};
    ulong rest = ITEM_ID, at = ITEM_ID;
    int found[3] = {0, 0, 0};
    UNROLL for (int axis = 0; axis < 3; axis++) if (strides[axis]) {
        found[axis] = (axis == 0 ? first : axis == 1 ? second : third)[at];
        if (strides[axis] == 1) continue;
        const ulong own = rest / strides[axis];
        rest -= own * strides[axis];
        at += (found[axis] - own) * strides[axis];
    }
    const bool is_found = in_rows[at] >= 0;
    UNROLL for (uint axis = 0; axis < 3; axis++)
        if (axis < ndim) indices[axis * size + ITEM_ID] = is_found ? found[axis] : -1;
}
#endif
