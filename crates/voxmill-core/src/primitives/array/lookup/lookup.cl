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
