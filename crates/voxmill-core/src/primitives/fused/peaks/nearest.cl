// The pixels that none of those they touch exceeds; see nearest.rs. A work-item takes 16 pixels as
// one vector and compares them along the row. The few that are left look at the other rows.

typedef struct { ulong depth, height, width; } Extent;
typedef struct { ulong place; T value; } Entry;
typedef union { VECTOR(T, 16) vector; T lane[16]; } Lanes;

// A bit for each finite pixel from `first` on that exceeds `floor`, and is a peak among those in its row.
INLINE uint ridge_bits(GLOBAL(T) image, ulong first, const Extent extent, T floor) {
    Lanes own;
    own.vector = ((GLOBAL(VECTOR(T, 16)))image)[first / 16];
    uint high = 0, falls = 1, rises = 1 << 15;
    UNROLL for (int lane = 0; lane < 16; lane++) {
        high |= own.lane[lane] > floor && own.lane[lane] < INFINITY ? 1 << lane : 0;
        if (lane > 0) falls |= own.lane[lane] >= own.lane[lane - 1] ? 1 << lane : 0;
        if (lane < 15) rises |= own.lane[lane] >= own.lane[lane + 1] ? 1 << lane : 0;
    }
    const ulong left = extent.depth * extent.height * extent.width - first;
    if (left < 16) high &= (1 << left) - 1;
    if (!high) return 0;
    uint starts = 0;
    for (ulong start = extent.width - first % extent.width; start <= 16; start += extent.width) starts |= 1 << start;
    return high & (falls | starts) & (rises | starts >> 1);
}

// The distances in memory to the pixels before and after one along z, y and x: 0 at the image's ends.
typedef struct { long3 before, after; } Sides;

INLINE Sides sides_of(ulong place, const Extent extent) {
    const ulong row = place / extent.width, z = row / extent.height;
    const long3 at = (long3)(z, row - z * extent.height, place - row * extent.width);
    const long3 strides = (long3)(extent.height * extent.width, extent.width, 1);
    return (Sides){-strides & (at > 0), strides & (at + 1 < (long3)(extent.depth, extent.height, extent.width))};
}

INLINE bool tops_plane(T own, GLOBAL(T) middle, const Sides sides) {
    bool tops = true;
    UNROLL for (int y = 0; y < 3; y++) {
        GLOBAL(T) row = middle + (y == 0 ? sides.before.y : y == 1 ? 0 : sides.after.y);
        tops &= (own >= row[sides.before.z]) & (own >= row[0]) & (own >= row[sides.after.z]);
    }
    return tops;
}

INLINE bool tops_box(T own, GLOBAL(T) middle, const Sides sides) {
    bool tops = tops_plane(own, middle, sides);
    for (int z = 0; z < 2; z++) {
        const long offset = z ? sides.after.x : sides.before.x;
        if (tops && offset) tops = tops_plane(own, middle + offset, sides);
    }
    return tops;
}

KERNEL mark_peaks(INPUT(T) image, INPUT(uint4) mask, Extent extent, OUTPUT(uint4) peaks) {
    const ulong first = ITEM_ID * 16;
    if (first >= extent.depth * extent.height * extent.width) return;
    uint found = packed_bools(mask[ITEM_ID]);
    if (found) found &= ridge_bits(image, first, extent, -INFINITY);
    for (uint left = found; left; left &= left - 1) {
        const ulong place = first + lowest_bit(left);
        if (!tops_box(image[place], image + place, sides_of(place, extent))) found ^= left & -left;
    }
    peaks[ITEM_ID] = unpacked_bools(found);
}

// The list starts with its count, which may pass its capacity.
KERNEL list_peaks(GLOBAL(T) image, GLOBAL(T) finer, GLOBAL(T) coarser, Extent extent, T floor, uint capacity,
                  __global Entry* list) {
    const ulong first = ITEM_ID * 16;
    if (first >= extent.depth * extent.height * extent.width) return;
    for (uint left = ridge_bits(image, first, extent, floor); left; left &= left - 1) {
        const ulong place = first + lowest_bit(left);
        const T own = image[place];
        const Sides sides = sides_of(place, extent);
        bool tops = true;
        _Pragma("unroll 1") for (int scale = 0; tops && scale < 3; scale++)
            tops = tops_box(own, (scale == 0 ? image : scale == 1 ? finer : coarser) + place, sides);
        if (!tops) continue;
        const uint number = atomic_inc((__global uint*)list);
        if (number == UINT_MAX) atomic_inc((__global uint*)list + 1);
        if (number < capacity) list[1 + (ulong)number].place = place, list[1 + (ulong)number].value = own;
    }
}
