// Stream compaction. The mask is packed to a bit an element and the words' counts are scanned, so
// that an element finds its place from one word and one sum. The mask is read once, and of the
// elements only those that are chosen.

#define TURNS 8

#ifndef T
// Four bytes of 0 or 1 as four bits.
INLINE uint4 nibbles(uint4 bytes) { return bytes * 0x10204080u >> 28; }

KERNEL pack_chosen(INPUT(uint4) mask, ulong size, OUTPUT(uint) words, OUTPUT(uint) counts) {
    if (ITEM_ID * 32 >= size) return;
    // The padding after the last element holds anything, which must not carry into other bits.
    const uint4 parts = nibbles(mask[2 * ITEM_ID] & 0x01010101u) << (uint4)(0, 4, 8, 12) |
                        nibbles(mask[2 * ITEM_ID + 1] & 0x01010101u) << (uint4)(16, 20, 24, 28);
    const uint valid = min(size - ITEM_ID * 32, 32UL);
    const uint word = (parts.x | parts.y | parts.z | parts.w) & ~0u >> (32 - valid);
    words[ITEM_ID] = word;
    counts[ITEM_ID] = popcount(word);
}
#endif

// Writes `value` for each chosen `position` of the group's share. All loads come before any store.
#define COMPACT(type, value)                                                                     \
    const ulong first = (ulong)GROUP_ID * TURNS * GROUP + LOCAL_ID;                              \
    const uint bit = 1u << LOCAL_ID % 32;                                                        \
    uint seen[TURNS], ranks[TURNS];                                                              \
    type values[TURNS];                                                                          \
    UNROLL for (int turn = 0; turn < TURNS; turn++) {                                            \
        const ulong position = first + turn * GROUP, word = min(position, size - 1) / 32;        \
        seen[turn] = words[word] & -(uint)(position < size);                                     \
        ranks[turn] = sums[word] + popcount(seen[turn] & (bit - 1));                             \
    }                                                                                            \
    UNROLL for (int turn = 0; turn < TURNS; turn++) {                                            \
        const ulong position = first + turn * GROUP;                                             \
        values[turn] = seen[turn] & bit ? (value) : 0;                                           \
    }                                                                                            \
    UNROLL for (int turn = 0; turn < TURNS; turn++)                                              \
        if (seen[turn] & bit) result[ranks[turn]] = values[turn];

#ifdef T
KERNEL elements(INPUT(uint) words, INPUT(uint) sums, ulong size, OUTPUT(T) result, INPUT(T) source) {
    COMPACT(T, source[position])
}
#else
INLINE ulong coordinate(ulong position, ulong step, ulong length) {
    const ulong steps = step == 1 ? position : position / step;
    return steps < length ? steps : steps % length;
}

KERNEL coordinates(INPUT(uint) words, INPUT(uint) sums, ulong size, OUTPUT(long) result, ulong step,
                   ulong length) {
    COMPACT(long, coordinate(position, step, length))
}
#endif
