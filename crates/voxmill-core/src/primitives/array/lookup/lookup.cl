// One read and one write an element; the table stays in the cache. Sizes of elements are arguments,
// since a branch that all work-items take alike costs less than a program for each pair of types.

#define BATCH 4

INLINE ulong load_bits(GLOBAL(uchar) elements, ulong at, uint size) {
    if (size == 4) return ((GLOBAL(uint))elements)[at];
    if (size == 8) return ((GLOBAL(ulong))elements)[at];
    return size == 2 ? ((GLOBAL(ushort))elements)[at] : elements[at];
}

INLINE void store_bits(__global uchar* elements, ulong at, uint size, ulong bits) {
    if (size == 4) ((__global uint*)elements)[at] = bits;
    else if (size == 8) ((__global ulong*)elements)[at] = bits;
    else if (size == 2) ((__global ushort*)elements)[at] = bits;
    else elements[at] = bits;
}

// The key's place among `length` sorted ones, or `length`.
INLINE ulong place_of(ulong key, GLOBAL(ulong) keys, ulong length) {
    if (key < keys[0]) return length;
    ulong low = 0;
    for (ulong span = length; span > 1; span -= span / 2)
        if (keys[low + span / 2] <= key) low += span / 2;
    return keys[low] == key ? low : length;
}

KERNEL look_up(INPUT(uchar) input, ulong size, uint key_size, INPUT(ulong) keys, uint is_sparse, ulong length,
               INPUT(uchar) values, uint value_size, OUTPUT(uchar) output) {
    const ulong first = (ulong)GROUP_ID * GROUP * BATCH + LOCAL_ID;
    ulong bits[BATCH];
    UNROLL for (int i = 0; i < BATCH; i++) bits[i] = load_bits(input, min(first + i * GROUP, size - 1), key_size);
    UNROLL for (int i = 0; i < BATCH; i++)
        bits[i] = load_bits(values, is_sparse ? place_of(bits[i], keys, length) : min(bits[i], length), value_size);
    UNROLL for (int i = 0; i < BATCH; i++)
        if (first + i * GROUP < size) store_bits(output, first + i * GROUP, value_size, bits[i]);
}

#define SLOTS 2048

INLINE uint slot_of(ulong key) { return ((uint)key ^ (uint)(key >> 32)) * 0x9E3779B1u >> 21; }

// For a short table that is on the device already. Each group hashes it, with the number of each
// key's last entry counted from 1.
KERNEL look_up_hashed(GLOBAL(uchar) input, ulong size, uint key_size, GLOBAL(uchar) keys, uint length,
                      GLOBAL(uchar) values, uint value_size, OUTPUT(uchar) output) {
    __local uint slots[SLOTS];
    for (uint slot = LOCAL_ID; slot < SLOTS; slot += GROUP) slots[slot] = 0;
    SYNC;
    for (uint entry = LOCAL_ID; entry < length; entry += GROUP) {
        const ulong key = load_bits(keys, entry, key_size);
        uint slot = slot_of(key), held;
        while ((held = atomic_cmpxchg(slots + slot, 0, entry + 1)) && load_bits(keys, held - 1, key_size) != key) slot = (slot + 1) % SLOTS;
        atomic_max(slots + slot, entry + 1);
    }
    SYNC;
    UNROLL for (int i = 0; i < BATCH; i++) {
        const ulong at = ((ulong)GROUP_ID * BATCH + i) * GROUP + LOCAL_ID, key = load_bits(input, min(at, size - 1), key_size);
        uint slot = slot_of(key), held;
        while ((held = slots[slot]) && load_bits(keys, held - 1, key_size) != key) slot = (slot + 1) % SLOTS;
        if (at < size) store_bits(output, at, value_size, held ? load_bits(values, held - 1, value_size) : 0);
    }
}
