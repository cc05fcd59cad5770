// The steps of the watershed that mod.rs describes, a pixel to a work-item. K holds levels. Each
// kernel moves 5 to 20 bytes a pixel, and looks at neighbours only inside the mask.
//
// `ways` has a bit for each move to a lowest neighbour, or to an equal one if none is lower. A pixel
// without a lower one is its own parent.

#define TIE_STEPS 8
// Parents that a pixel follows in one launch.
#define HOPS 16
// The places in `flags`, which start as 0. Each launch of `follow` has one after them.
enum { TIED_COUNT = 0, ANY_CONTESTED = 2, IS_TOO_FAR };
#define PIXEL_OR_RETURN if (ITEM_ID >= size) return; const uint pixel = ITEM_ID

KERNEL encode_heights(INPUT(K) image, Coding coding, INPUT(uchar) inside, INPUT(uint) markers, uint only_markers, uint size, OUTPUT(K) keys) {
    PIXEL_OR_RETURN;
    keys[pixel] = inside[pixel] && (!only_markers || markers[pixel]) ? encoded(image[pixel], coding) : ~(K)0;
}

KERNEL descend(INPUT(K) levels, INPUT(uchar) inside, INPUT(uint) markers, INPUT(Moves) moves, uint size,
               OUTPUT(uint) ways, OUTPUT(uint) parents, OUTPUT(uint) parents_again, OUTPUT(uchar) flat,
               OUTPUT(uint) tied, __global uint* flags) {
    __local uint shared[SUMMING_WORDS];
    const uint pixel = ITEM_ID;
    const bool exists = ITEM_ID < size, is_open = exists && inside[pixel] && !markers[pixel];
    uint lowest_moves = 0, parent = pixel;
    if (is_open) {
        const uint ends = ends_at(pixel, moves);
        K lowest = levels[pixel];
        _Pragma("unroll 4") for (uint n = 0; n < moves->count; n++) {
            if (moves->list[n].blocked_by & ends) continue;
            const K level = levels[moved(pixel, n, moves)];
            if (level < lowest) lowest = level, lowest_moves = 0, parent = moved(pixel, n, moves);
            if (level == lowest) lowest_moves |= 1 << n;
        }
    }
    if (exists) {
        ways[pixel] = lowest_moves;
        parents[pixel] = parents_again[pixel] = parent;
        flat[pixel] = is_open && parent == pixel;
    }
    const bool is_tied = parent != pixel && popcount(lowest_moves) > 1;
    const uint place = appended(is_tied, flags + TIED_COUNT, shared);
    if (is_tied) tied[place] = pixel;
}

// Of two pixels at one level, a marker is flooded first and a flat one last.
INLINE bool is_flooded_before(uint a, uint b, GLOBAL(K) levels, GLOBAL(uint) markers, GLOBAL(uint) parents) {
    for (uint step = 0; step < TIE_STEPS && a != b; step++) {
        if (levels[a] != levels[b]) return levels[a] < levels[b];
        const uint below_a = parents[a], below_b = parents[b];
        if (below_a == a || below_b == b) {
            if (markers[a] || markers[b]) return markers[a] && (!markers[b] || a < b);
            return below_a != a;
        }
        a = below_a, b = below_b;
    }
    return false;
}

KERNEL break_ties(INPUT(K) levels, INPUT(uint) markers, INPUT(uint) ways, INPUT(Moves) moves, INPUT(uint) tied,
                  INPUT(uint) flags, INPUT(uint) parents, OUTPUT(uint) chosen) {
    for (ulong entry = ITEM_ID; entry < flags[TIED_COUNT]; entry += ITEM_COUNT) {
        const uint pixel = tied[entry];
        uint left = ways[pixel], best = moved(pixel, lowest_bit(left), moves);
        while (left &= left - 1) {
            const uint other = moved(pixel, lowest_bit(left), moves);
            if (is_flooded_before(other, best, levels, markers, parents)) best = other;
        }
        chosen[pixel] = best;
    }
}

INLINE void raise(__global uint* flag) {
    if (!load_shared(flag)) atomic_or(flag, 1);
}

KERNEL follow(INPUT(uint) parents, uint size, OUTPUT(uint) ancestors, __global uint* flags, uint flag) {
    PIXEL_OR_RETURN;
    uint at = pixel, parent = parents[at];
    for (uint hop = 0; hop < HOPS && parent != at; hop++) at = parent, parent = parents[at];
    ancestors[pixel] = parent;
    if (parent != at) raise(flags + flag);
}

// Each plateau keeps the root of one of its inlets, counted from 1, and whether another disagrees.
// Lengths are even, so a marker wins from an inlet that is as near.
KERNEL find_inlets(INPUT(uint) plateaus, INPUT(uint) ways, INPUT(uint) roots, INPUT(uint) markers, INPUT(Moves) moves,
                   uint size, OUTPUT(uint) distances, OUTPUT(uint) inlets, __global uint* verdicts, __global uint* flags) {
    PIXEL_OR_RETURN;
    const uint plateau = plateaus[pixel];
    if (!plateau) return;
    ulong nearest = ULONG_MAX;
    for (uint left = ways[pixel]; left; left &= left - 1) {
        const uint move = lowest_bit(left), other = moved(pixel, move, moves);
        if (!plateaus[other] && (roots[other] != other || markers[other]))
            nearest = min(nearest, upsample(moves->list[move].length + !markers[other], other));
    }
    distances[pixel] = nearest >> 32;
    inlets[pixel] = (uint)nearest + 1;
    if (nearest == ULONG_MAX) return;
    __global uint* verdict = verdicts + 2 * (ulong)(plateau - 1);
    const uint root = roots[(uint)nearest];
    uint witness = load_shared(verdict);
    if (!witness) witness = atomic_cmpxchg(verdict, 0, root + 1);
    if (!witness || witness == root + 1 || (markers[root] && markers[root] == markers[witness - 1])) return;
    raise(verdict + 1);
    raise(flags + ANY_CONTESTED);
}

KERNEL follow_witnesses(INPUT(uint) plateaus, INPUT(uint2) verdicts, uint size, OUTPUT(uint) parents,
                        OUTPUT(uint) inlets, OUTPUT(uchar) contested) {
    PIXEL_OR_RETURN;
    const uint2 verdict = plateaus[pixel] ? verdicts[plateaus[pixel] - 1] : (uint2)(0);
    if (verdict.x) parents[pixel] = verdict.x - 1;
    if (!verdict.y) inlets[pixel] = 0;
    contested[pixel] = verdict.y;
}

KERNEL follow_inlets(INPUT(uchar) contested, INPUT(uint) inlets, uint size, OUTPUT(uint) parents, __global uint* flags) {
    PIXEL_OR_RETURN;
    if (!contested[pixel]) return;
    if (inlets[pixel]) parents[pixel] = inlets[pixel] - 1; else raise(flags + IS_TOO_FAR);
}

KERNEL paint_basins(INPUT(uint) markers, uint size, __global uint* roots) {
    PIXEL_OR_RETURN;
    roots[pixel] = markers[roots[pixel]];
}
