
// Masks of the regions that pass a test. Each region tallies its pixels that the test looks for, but
// only until it has enough, so a large one is no bottleneck. All of it works on the packed runs.

enum { SEEDED, AT_EDGE, LARGER_THAN };

KERNEL list_values(INPUT(T) image, ulong words, INPUT(uint2) bits, INPUT(uint) runs_before, OUTPUT(T) values) {
    if (ITEM_ID >= words) return;
    uint run = runs_before[ITEM_ID];
    for (uint starts = bits[ITEM_ID].y; starts; starts &= starts - 1)
        values[run++] = image[ITEM_ID * 32 + lowest_bit(starts)];
}

// A hash table, at most half full, in which the first run to come with a value stands for it.
KERNEL group_values(INPUT(T) values, uint count, __global uint* slots, uint slot_bits, OUTPUT(uint) roots) {
    if (ITEM_ID >= count) return;
    const T value = values[ITEM_ID];
    ulong slot = (ulong)value * 0x9E3779B97F4A7C15UL >> (64 - slot_bits);
    uint holder;
    do {
        holder = load_shared(slots + slot);
        if (!holder) holder = atomic_cmpxchg(slots + slot, 0, ITEM_ID + 1);
        slot = (slot + 1) & ((1UL << slot_bits) - 1);
    } while (holder && values[holder - 1] != value);
    roots[ITEM_ID] = holder ? holder - 1 : ITEM_ID;
}

// Which of the 32 pixels from `first` on are at an end of an axis that `edges` names.
INLINE uint edge_pixels(ulong first, const uint4 size, const uint4 edges) {
    const ulong row = first / size.x;
    uint z = row / size.y, y = row - (ulong)z * size.y;
    ulong found = 0;
    for (long start = row * size.x - first; start < 32; start += size.x) {
        const long end = start + size.x;
        if ((edges.z && (z == 0 || z == size.z - 1)) || (edges.y && (y == 0 || y == size.y - 1)))
            found |= (1UL << min(end, 32L)) - (1UL << max(start, 0L));
        if (edges.x) found |= (start >= 0 ? 1UL << start : 0) | (end <= 32 ? 1UL << (end - 1) : 0);
        if (++y == size.y) y = 0, z++;
    }
    return found;
}

// The pixels of the first run among `pixels`, which are some of a word's foreground.
INLINE uint first_run_of(uint pixels, uint starts) {
    const uint later_starts = starts & ~(pixels ^ (pixels - 1));
    return pixels & (later_starts ^ (later_starts - 1)) & ~later_starts;
}

KERNEL tally(INPUT(uint2) bits, INPUT(uint) runs_before, INPUT(uint) roots, ulong words, __global uint* tallies,
             uint limit, uint test, GLOBAL(uint4) seeds, uint4 size, uint4 edges) {
    if (ITEM_ID >= words) return;
    const uint2 word = bits[ITEM_ID];
    uint pixels = word.x;
    if (pixels && test == SEEDED) pixels &= packed_bools(seeds[ITEM_ID * 2]) | packed_bools(seeds[ITEM_ID * 2 + 1]) << 16;
    if (pixels && test == AT_EDGE) pixels &= edge_pixels(ITEM_ID * 32, size, edges);
    while (pixels) {
        const uint part = first_run_of(pixels, word.y);
        __global uint* total = tallies + roots[runs_before[ITEM_ID] + runs_through(word.y, lowest_bit(part)) - 1];
        if (load_shared(total) <= limit) atomic_add(total, popcount(part));
        pixels ^= part;
    }
}

KERNEL paint_kept(INPUT(uint2) bits, INPUT(uint) runs_before, INPUT(uint) roots, ulong words, INPUT(uint) tallies,
                  uint limit, uint flip, OUTPUT(uint4) mask) {
    if (ITEM_ID / 2 >= words) return;
    const uint2 word = bits[ITEM_ID / 2];
    const uint shift = ITEM_ID % 2 * 16, before = runs_before[ITEM_ID / 2] - 1;
    uint kept = -flip;
    for (uint pixels = word.x & 0xFFFFu << shift, part; pixels; pixels ^= part) {
        part = first_run_of(pixels, word.y);
        if (tallies[roots[before + runs_through(word.y, lowest_bit(part))]] > limit) kept ^= part;
    }
    mask[ITEM_ID] = unpacked_bools(kept >> shift);
}
