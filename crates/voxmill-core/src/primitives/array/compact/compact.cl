// Stream compaction. The mask is packed to a bit an element and the words' counts are scanned, so
// that an element finds its place from one word and one sum. The mask is read once, and of the
// elements only those that are chosen.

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

// Keeps the lists of full words out of one bank.
#define SLOT(rank) ((rank) + (rank) / 32 * 2)
#define BATCH BATCH_OF(4)

// Writes `value` for each chosen `position`. Each work-item lists one word's in local memory, and
// the group then goes through the list together.
#define COMPACT(type, value)                                                                     \
    __local ushort listed[SLOT(GROUP * 32)];                                                     \
    const ulong first = (ulong)GROUP_ID * GROUP, last = min(first + GROUP - 1, (size - 1) / 32); \
    const uint start = sums[first], count = sums[last] + popcount(words[last]) - start;          \
    uint rank = sums[min(ITEM_ID, last)] - start;                                                \
    for (uint bits = ITEM_ID <= last ? words[ITEM_ID] : 0; bits; bits &= bits - 1, rank++)       \
        listed[SLOT(rank)] = LOCAL_ID * 32 + lowest_bit(bits);                                   \
    SYNC;                                                                                        \
    for (rank = LOCAL_ID; rank < count; rank += BATCH * GROUP) {                                 \
        type values[BATCH];                                                                      \
        UNROLL for (uint turn = 0; turn < BATCH; turn++) {                                       \
            const uint own = min(rank + turn * GROUP, count - 1);                                \
            const ulong position = first * 32 + listed[SLOT(own)];                               \
            values[turn] = (value);                                                              \
        }                                                                                        \
        UNROLL for (uint turn = 0; turn < BATCH; turn++)                                         \
            if (rank + turn * GROUP < count) result[start + rank + turn * GROUP] = values[turn]; \
    }                                                                                            \
    SYNC;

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
