// What the distance transform's kernels share. K holds squared distances.

#define BLOCK 16
// The square of a distance to no background at all. A line's length, squared, can still be added.
#define FAR ((K)1 << (K_BITS - 1))

INLINE float distance_of(K square, float unit) {
    // Some devices are slow to take the root of 0.
    return square >= FAR ? INFINITY : square ? sqrt((float)max(square, (K)1)) * unit : 0;
}

// The array as slabs of `length` rows of `stride` elements. A line is a column of a slab, and has
// so many `blocks`.
typedef struct { ulong slabs, length, stride, blocks; } Lines;

// The image, as one long row, has a bit for each background pixel. This is the work-item's word.
INLINE uint background_bits(GLOBAL(uint4) mask, ulong size) {
    const uint background = ~(packed_bools(mask[ITEM_ID * 2]) | packed_bools(mask[ITEM_ID * 2 + 1]) << 16);
    return size - ITEM_ID * 32 < 32 ? background & ((1u << size % 32) - 1) : background;
}

