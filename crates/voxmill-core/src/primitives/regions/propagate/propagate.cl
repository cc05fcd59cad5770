// Geodesic growth by tiles, after the block-based fast iterative method (Jeong and Whitaker, 2008).
//
// A group loads a tile and its rim, relaxes the tile's mask pixels in local memory until they stop
// changing, and wakes the neighbours whose rim it changed. One launch takes only tiles of one
// colour, which never touch, so no group reads what another writes. Settled tiles cost one read.

#define PIXELS_AN_ITEM 4
#define MAX_CELLS 2048
// A key is the distance above the label. This one is above all that a seed can give.
#define UNREACHED (1UL << 63)

// See gpu.rs.
typedef struct { uint tiles, pioneers, nearness; } Front;

INLINE ulong least_offer(__local const ulong* cell, const uint3 rim, const uint2 pitch, const uint8 steps) {
    const uint lengths[8] = {steps.s0, steps.s1, steps.s2, steps.s3, steps.s4, steps.s5, steps.s6, steps.s7};
    ulong least = UNREACHED;
    UNROLL for (int dz = -1; dz <= 1; dz++) UNROLL for (int dy = -1; dy <= 1; dy++) {
        if ((dz && !rim.z) || (dy && !rim.y)) continue;
        __local const ulong* row = cell + dz * (int)pitch.y + dy * (int)pitch.x;
        const int axes = (dz != 0) * 4 + (dy != 0) * 2;
        if (axes && lengths[axes]) least = min(least, row[0] + ((ulong)lengths[axes] << 32));
        if (lengths[axes + 1]) least = min(least, min(row[-1], row[1]) + ((ulong)lengths[axes + 1] << 32));
    }
    return least;
}

// One bit for each of the 27 tiles, itself included, that hold this pixel of a tile or touch it.
INLINE uint tiles_around(const uint3 within, const uint3 side) {
    const uint3 touched = 2 | as_uint3(within == 0) & 1 | as_uint3(within == side - 1) & 4;
    const uint rows = (touched.y & 1) | 8 | (touched.y & 4) << 4;
    return touched.x * rows * ((touched.z & 1) | 512 | (touched.z & 4) << 16);
}

INLINE ulong position_of(const uint3 at, const uint3 size) {
    return ((ulong)at.z * size.y + at.y) * size.x + at.x;
}

INLINE uint3 within_tile(uint pixel, const uint3 bits) {
    return (uint3)(pixel & ((1 << bits.x) - 1), pixel >> bits.x & ((1 << bits.y) - 1), pixel >> (bits.x + bits.y));
}

KERNEL settle(INPUT(uchar) mask, __global uint* labels, __global uint* distances, uint4 image_size,
              uint4 tile_bits, uint4 colour, uint8 steps, __global uint* settled, uint place,
              __global Front* fronts) {
    __local ulong keys[MAX_CELLS];
    __local ushort open_pixels[GROUP * PIXELS_AN_ITEM];
    __local uint open_count, last_change, to_wake, nearness, is_pioneer;

    const uint3 size = image_size.xyz, bits = tile_bits.xyz, side = (uint3)(1) << bits;
    const uint3 tiles = ((size - 1) >> bits) + 1, of_colour = (tiles + 1 - colour.xyz) / 2;
    const uint3 tile = colour.xyz + 2 * (uint3)(GROUP_ID % of_colour.x, GROUP_ID / of_colour.x % of_colour.y,
                                                GROUP_ID / of_colour.x / of_colour.y);
    if (settled[position_of(tile, tiles)]) return;
    if (LOCAL_ID == 0) open_count = last_change = to_wake = nearness = is_pioneer = 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (LOCAL_ID == 0) settled[position_of(tile, tiles)] = 1;

    // Listing the mask's pixels keeps the work-items busy where the mask is sparse.
    const uint3 corner = tile << bits;
    UNROLL for (int turn = 0; turn < PIXELS_AN_ITEM; turn++) {
        const uint pixel = turn * GROUP + LOCAL_ID;
        const uint3 within = within_tile(pixel, bits);
        if (within.z < side.z && all(corner + within < size) && mask[position_of(corner + within, size)])
            open_pixels[atomic_inc(&open_count)] = pixel;
    }
    SYNC;
    const uint count = open_count;

    const uint3 rim = (uint3)(1, size.y > 1, size.z > 1), padded = side + 2 * rim;
    const uint2 pitch = (uint2)(padded.x, padded.x * padded.y);
    for (uint cell = LOCAL_ID; count && cell < pitch.y * padded.z; cell += GROUP) {
        const uint3 at = corner - rim + (uint3)(cell % pitch.x, cell % pitch.y / pitch.x, cell / pitch.y);
        const uint label = all(at < size) ? labels[position_of(at, size)] : 0;
        keys[cell] = label ? upsample(distances[position_of(at, size)], label) : UNREACHED;
    }

    uint cells[PIXELS_AN_ITEM], changed = 0, has_entered = 0;
    UNROLL for (int turn = 0; turn < PIXELS_AN_ITEM; turn++) {
        const uint entry = turn * GROUP + LOCAL_ID;
        const uint3 at = within_tile(entry < count ? open_pixels[entry] : 0, bits) + rim;
        cells[turn] = at.z * pitch.y + at.y * pitch.x + at.x;
    }
    SYNC;

    uint sweep = 0;
    do {
        sweep++;
        ulong offers[PIXELS_AN_ITEM];
        UNROLL for (int turn = 0; turn < PIXELS_AN_ITEM; turn++)
            if (turn * GROUP + LOCAL_ID < count) offers[turn] = least_offer(keys + cells[turn], rim, pitch, steps);
        SYNC;
        UNROLL for (int turn = 0; turn < PIXELS_AN_ITEM; turn++)
            if (turn * GROUP + LOCAL_ID < count && offers[turn] < keys[cells[turn]]) {
                has_entered |= keys[cells[turn]] == UNREACHED;
                keys[cells[turn]] = offers[turn];
                changed |= 1 << turn;
                last_change = sweep;
            }
        SYNC;
    } while (last_change == sweep);
    barrier(CLK_GLOBAL_MEM_FENCE);

    uint touched = 0, nearest = UINT_MAX;
    UNROLL for (int turn = 0; turn < PIXELS_AN_ITEM; turn++) if (changed >> turn & 1) {
        const uint3 within = within_tile(open_pixels[turn * GROUP + LOCAL_ID], bits);
        labels[position_of(corner + within, size)] = (uint)keys[cells[turn]];
        distances[position_of(corner + within, size)] = keys[cells[turn]] >> 32;
        touched |= tiles_around(within, side);
        nearest = min(nearest, (uint)(keys[cells[turn]] >> 32));
    }
    touched &= ~(1u << 13);
    if (touched) atomic_or(&to_wake, touched), atomic_max(&nearness, ~nearest), atomic_or(&is_pioneer, has_entered);
    SYNC;

    const uint3 neighbour = tile - 1 + (uint3)(LOCAL_ID % 3, LOCAL_ID / 3 % 3, LOCAL_ID / 9);
    if (LOCAL_ID < 27 && (to_wake >> LOCAL_ID & 1) && all(neighbour < tiles)) settled[position_of(neighbour, tiles)] = 0;
    if (LOCAL_ID == 0 && to_wake) {
        atomic_inc(&fronts[place].tiles);
        atomic_add(&fronts[place].pioneers, is_pioneer);
        atomic_max(&fronts[place].nearness, nearness);
    }
    // In a kernel that can return before a barrier, PoCL 3.1 sends the whole group down the first
    // item's side of a final branch.
    SYNC;
}
