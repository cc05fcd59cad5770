// Reconstruction as a widest-path problem, by Boruvka's rounds for a maximum spanning forest.
//
// Two neighbours are joined by the lesser of their limits, and each cell to one source by its seed.
// No cell of a tree can get more than the tree's best way out, and it gets that much if the far end
// does. So each round lowers a tree's limits to that weight, which changes no way out, and merges
// the tree along that way. When all have reached the source, the limits are the result. Trees at
// least halve in number each round, however the paths wind. A round moves about 40 bytes a cell.
//
// A tree is named by its first cell. Cell 0 is a wall, and names the source's tree.

// Atomics have 32 bits, so the best of 64-bit keys is found a word at a time.
#define WORDS (K_BITS / 32)
#define HIGH_WORD(key) ((uint)((key) >> (K_BITS - 32)))

KERNEL plant(INPUT(K) seeds, INPUT(K) limits, uint cells, OUTPUT(uint) trees, OUTPUT(uint) parents) {
    if (ITEM_ID < cells) trees[ITEM_ID] = parents[ITEM_ID] = seeds[ITEM_ID] < limits[ITEM_ID] ? ITEM_ID : 0;
}

// The first round, in which each tree is one cell.
KERNEL merge_cells(INPUT(K) seeds, INPUT(K) limits, INPUT(uint) steps, uint step_count, uint cells,
                   OUTPUT(K) offers, __global uint* parents) {
    const uint cell = ITEM_ID;
    if (ITEM_ID >= cells || seeds[cell] == limits[cell]) return;
    K best = seeds[cell];
    uint target = 0;
    _Pragma("unroll 4") for (uint n = 0; n < step_count; n++) {
        const K limit = limits[cell + steps[n]];
        if (limit > best) best = limit, target = cell + steps[n];
    }
    offers[cell] = min(best, limits[cell]);
    unite(cell, target, parents);
}

// A cell's best way out of its tree. It can only get worse from round to round.
typedef struct { K weight; uint target; } Way;

INLINE Way way_out(uint cell, GLOBAL(K) seeds, GLOBAL(K) limits, GLOBAL(uint) trees, GLOBAL(uint) steps, uint step_count) {
    const uint tree = trees[cell];
    Way way = {seeds[cell], 0};
    _Pragma("unroll 4") for (uint n = 0; n < step_count; n++) {
        const uint other = trees[cell + steps[n]];
        const K limit = limits[cell + steps[n]];
        if (other != tree && limit > way.weight) way = (Way){limit, other};
    }
    way.weight = min(way.weight, limits[cell]);
    return way;
}

KERNEL offer(INPUT(K) seeds, INPUT(K) limits, INPUT(uint) trees, INPUT(uint) steps, uint step_count, uint cells,
             __global K* offers, __global uint* best) {
    const uint cell = ITEM_ID, tree = ITEM_ID < cells ? trees[cell] : 0;
    if (!tree) return;
    __global uint* best_high = best + (ulong)tree * WORDS + WORDS - 1;
    const K before = offers[cell];
    const uint to_beat = load_shared(best_high);
    if (HIGH_WORD(before) < to_beat) return;
    const K weight = before == seeds[cell] ? before : way_out(cell, seeds, limits, trees, steps, step_count).weight;
    if (weight != before) offers[cell] = weight;
    if (HIGH_WORD(weight) > to_beat) atomic_max(best_high, HIGH_WORD(weight));
}

KERNEL offer_low_words(INPUT(uint) trees, INPUT(K) offers, uint cells, __global uint* best) {
    const uint tree = ITEM_ID < cells ? trees[ITEM_ID] : 0;
    if (!tree) return;
    __global uint* words = best + (ulong)tree * WORDS;
    const K weight = offers[ITEM_ID];
    if (HIGH_WORD(weight) == words[WORDS - 1] && (uint)weight > load_shared(words)) atomic_max(words, (uint)weight);
}

// Only one of a tree's equal ways may be taken: two would join their far ends through a low pass.
// A bit for each tree follows `best`.
KERNEL merge_trees(INPUT(K) seeds, INPUT(K) limits, INPUT(uint) trees, INPUT(uint) steps, uint step_count, uint cells,
                   INPUT(K) offers, __global K* best, __global uint* parents) {
    __global uint* taken = (__global uint*)(best + cells);
    const uint cell = ITEM_ID, tree = ITEM_ID < cells ? trees[cell] : 0, bit = 1u << tree % 32;
    if (!tree || offers[cell] != best[tree]) return;
    if ((load_shared(taken + tree / 32) & bit) || (atomic_or(taken + tree / 32, bit) & bit)) return;
    unite(tree, offers[cell] == seeds[cell] ? 0 : way_out(cell, seeds, limits, trees, steps, step_count).target, parents);
}

KERNEL end_round(INPUT(K) best, uint cells, __global K* limits, __global uint* trees, __global uint* parents,
                 __global uint* last_unfinished, uint round) {
    const uint cell = ITEM_ID, tree = ITEM_ID < cells ? trees[cell] : 0;
    if (!tree) return;
    if (best[tree] < limits[cell]) limits[cell] = best[tree];
    const uint root = root_of(tree, parents);
    if (root != tree) trees[cell] = root;
    if (root == cell && load_shared(last_unfinished) < round) atomic_max(last_unfinished, round);
}

