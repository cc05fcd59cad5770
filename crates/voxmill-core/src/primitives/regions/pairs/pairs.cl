// Counts pairs of ids in a hash table. Each run of one pair down a strip finds the pair's slot, and a
// tile adds up each slot's counts in local memory. The labels are read once an axis, mostly from cache.

typedef struct { ulong key, counts[3]; } Pair;

INLINE uint home_of(ulong key, uint slots) { return first_slot(key * 0x9E3779B97F4A7C15UL >> 32, slots); }

INLINE bool takes(__global uint* word, uint id) {
    uint held = load_shared(word);
    if (!held) held = atomic_cmpxchg(word, 0, id);
    return !held || held == id;
}

// One more than the pair's slot, or 0 if the table is full. A key is claimed a half at a time, which
// needs no 64-bit atomics: only a pair with the first half may set the second, and neither changes again.
INLINE uint claim_pair(ulong key, __global uint* keys, uint slots, __global uint* is_full) {
    for (uint probe = 0; probe < MAX_PROBES; probe++) {
        const uint slot = (home_of(key, slots) + probe) & (slots - 1);
        if (takes(keys + 2 * slot + 1, key >> 32) && takes(keys + 2 * slot, key)) return slot + 1;
        if (probe == MAX_PROBES / 8 && load_shared(is_full)) return 0;
    }
    atomic_or(is_full, 1);
    return 0;
}

INLINE ulong key_of(uint own, uint met, uint is_contact) {
    if (!own || !met || (is_contact && own == met)) return 0;
    return is_contact ? upsample(min(own, met), max(own, met)) : upsample(own, met);
}

KERNEL count_pairs(INPUT(uint) labels, INPUT(uint) others, uint is_contact, Grid grid, __global uint* keys,
                   __global ulong* counts, __global uint* is_full) {
    __local uint owners[LOCAL_SLOTS], parts[LOCAL_SLOTS][3];
    Strip strip = placed_strip(grid);
    const uint3 at = position_on(strip, 0);
    CLEAR_SLOTS(3)

    for (int axis = 0; axis < (is_contact ? 3 : 1); axis++) {
        // The rows whose pixel has another to meet, and how far on that lies.
        uint rows = strip.rows;
        ulong step = 0;
        if (is_contact) {
            step = axis == 2 ? 1 : (ulong)grid.width * (axis == 0 ? grid.height : 1);
            rows = min(rows, axis == 1 ? grid.height - at.y - 1 : (axis == 0 ? at.z + 1 < grid.depth : at.x + 1 < grid.width) * STRIP);
        }
        ulong column[STRIP];
        UNROLL for (int row = 0; row < STRIP; row++) {
            const uint own = row < rows ? ON_ROW(labels) : 0, met = row < rows ? ON_ROW(others + step) : 0;
            column[row] = key_of(own, met, is_contact);
        }
        MARK_RUNS(strip, column)
        FOR_EACH_RUN(strip) {
            const uint row = first, place = claim_pair(key_of(id, ON_ROW(others + step), is_contact), keys, grid.slots, is_full);
            if (!place) break;
            if (claim(owners, place)) atomic_add(parts[place % LOCAL_SLOTS] + axis, last - first + 1);
            else add_to_total(counts + (ulong)(place - 1) * 3 + axis, last - first + 1);
        }
    }
    SYNC;

    for (uint slot = LOCAL_ID; slot < LOCAL_SLOTS; slot += GROUP)
        UNROLL for (int axis = 0; axis < 3; axis++)
            if (parts[slot][axis]) add_to_total(counts + (ulong)(owners[slot] - 1) * 3 + axis, parts[slot][axis]);
    SYNC;
}

KERNEL list_pairs(INPUT(ulong) sorted, uint count, INPUT(ulong) keys, INPUT(ulong) counts, uint slots, OUTPUT(Pair) pairs) {
    if (ITEM_ID >= count) return;
    const ulong key = sorted[ITEM_ID];
    ulong slot = home_of(key, slots);
    while (keys[slot] != key) slot = (slot + 1) & (slots - 1);
    pairs[ITEM_ID] = (Pair){key, {counts[3 * slot], counts[3 * slot + 1], counts[3 * slot + 2]}};
}
