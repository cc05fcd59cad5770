// The usual properties of regions, gathered by tiles into one record per label.
//
// Everything is summed in integers, so the order of the atomics cannot change a result. A first
// pass finds each region's extents and intensity range. A second sums each pixel's height above its
// region's minimum, as 32-bit fixed point scaled to that range, which is exact for integer images.
// The labels are read once, and each pass reads the intensities under them.

// A part of a region, relative to its tile: sums first, and then maxima.
enum { AREA, SUM_Y, SUM_X, INVERTED_Y, INVERTED_X, LAST_Y, LAST_X, INVERTED_MIN, MAX, EXTENT_WORDS };

INLINE void commit_extents(const uint* part, const uint3 corner, __global Record* record, uint with_values) {
    const ulong area = part[AREA];
    add_to_total(&record->area, area);
    if (corner.z) add_to_total(record->coordinate_sums, area * corner.z);
    add_to_total(record->coordinate_sums + 1, area * corner.y + part[SUM_Y]);
    add_to_total(record->coordinate_sums + 2, area * corner.x + part[SUM_X]);
    atomic_max(record->inverted_start, ~corner.z);
    atomic_max(record->inverted_start + 1, part[INVERTED_Y] - corner.y);
    atomic_max(record->inverted_start + 2, part[INVERTED_X] - corner.x);
    if (corner.z) atomic_max(record->last, corner.z);
    atomic_max(record->last + 1, corner.y + part[LAST_Y]);
    atomic_max(record->last + 2, corner.x + part[LAST_X]);
    if (with_values) {
        atomic_max(record->inverted_min_key + 1, part[INVERTED_MIN]);
        atomic_max(record->max_key + 1, part[MAX]);
    }
}

// Ids above `last_id` are left out. Where ids number the records, the background's gets the greatest.
KERNEL gather_extents(TILE_PARAMETERS, INPUT(T) values, uint with_values, uint last_id) {
    __local uint owners[LOCAL_SLOTS], parts[LOCAL_SLOTS][EXTENT_WORDS], tile_greatest;
    Strip strip = placed_strip(grid);
    uint column[STRIP], greatest = 0;
    UNROLL for (int row = 0; row < STRIP; row++) column[row] = row < strip.rows ? ON_ROW(labels) : 0;
    UNROLL for (int row = 0; row < STRIP; row++) {
        greatest = max(greatest, column[row]);
        if (column[row] > last_id) column[row] = 0;
    }
    MARK_RUNS(strip, column)
    if (strip.rows) marks[number_of(strip, grid)] = strip.starts | strip.ends << STRIP;
    LOAD_RUNS(T, own, values, with_values)
    if (LOCAL_ID == 0) tile_greatest = 0;
    CLEAR_SLOTS(EXTENT_WORDS)

    if (greatest) atomic_max(&tile_greatest, greatest);
    FOR_EACH_RUN(strip) {
        uint2 range = 0;
        if (with_values) FOR_EACH_LOADED_ROW range = max(range, convert_uint2(range_keys(own[row]) >> 32));
        const uint area = last - first + 1, top = strip.y + first, bottom = strip.y + last;
        const uint part[EXTENT_WORDS] = {area, area * (top + bottom) / 2, area * strip.x, ~top, ~strip.x,
                                         bottom, strip.x, range.x, range.y};
        if (claim(owners, id)) {
            __local uint* merged = parts[id % LOCAL_SLOTS];
            UNROLL for (int word = AREA; word <= SUM_X; word++) atomic_add(merged + word, part[word]);
            UNROLL for (int word = INVERTED_Y; word <= MAX; word++) atomic_max(merged + word, part[word]);
        } else {
            commit_extents(part, strip.corner, records + record_of(id, ids, grid.slots), with_values);
        }
    }
    SYNC;

    if (LOCAL_ID == 0 && tile_greatest && !grid.slots) atomic_max((__global uint*)&records->height_sum, tile_greatest);
    for (uint slot = LOCAL_ID; slot < LOCAL_SLOTS; slot += GROUP) if (owners[slot]) {
        uint part[EXTENT_WORDS];
        UNROLL for (int word = 0; word < EXTENT_WORDS; word++) part[word] = parts[slot][word];
        commit_extents(part, strip.corner, records + record_of(owners[slot], ids, grid.slots), with_values);
    }
}

#if T_BITS == 64
// Atomic maxima have 32 bits, so the lower halves compete once the upper ones are known.
KERNEL refine_range(TILE_PARAMETERS, INPUT(T) values) {
    const Strip strip = noted_strip(marks, grid);
    FOR_EACH_RUN(strip) {
        ulong2 range = 0;
        FOR_EACH_ROW range = max(range, range_keys(ON_ROW(values)));
        __global Record* record = records + record_of(id, ids, grid.slots);
        if (range.x >> 32 == record->inverted_min_key[1]) atomic_max(record->inverted_min_key, (uint)range.x);
        if (range.y >> 32 == record->max_key[1]) atomic_max(record->max_key, (uint)range.y);
    }
}
#endif

// The greatest power of two at which a region's heights fit 32 bits, and their sum 64.
KERNEL choose_scales(__global Record* records, ulong count) {
    if (ITEM_ID >= count || !records[ITEM_ID].area) return;
    __global Record* record = records + ITEM_ID;
    const KEY low = ~stored_key(record->inverted_min_key), high = stored_key(record->max_key);
    const int bits = min(32, (int)clz(record->area));
#if T_IS_FLOAT
    const T half_range = value_of(high) / 2 - value_of(low) / 2;
    record->scale = isfinite(half_range) && half_range > 0 ? bits - 2 - ilogb(half_range) : 0;
#else
    record->scale = min(0, bits - (64 - (int)clz((ulong)(high - low))));
#endif
}

INLINE uint height_of(T value, KEY low, int scale) {
#if T_IS_FLOAT
    // Halved, since the difference of two finite floats may not be.
    return convert_uint_sat_rte(ldexp(value / 2 - value_of(low) / 2, scale + 1));
#else
    return (key_of(value) - low) >> -scale;
#endif
}

enum { HEIGHT_SUM = 0, SQUARE_SUM = 2, MOMENT_WORDS = 5 };

INLINE void commit_moments(ulong sum, ulong squares_low, ulong squares_high, __global Record* record) {
    add_to_total(&record->height_sum, sum);
    ADD_TO_WORDS(record->square_sum, 4, squares_low, squares_high)
}

KERNEL gather_moments(TILE_PARAMETERS, INPUT(T) values, uint with_squares) {
    __local uint owners[LOCAL_SLOTS], parts[LOCAL_SLOTS][MOMENT_WORDS];
    const Strip strip = noted_strip(marks, grid);
    LOAD_RUNS(T, own, values, true)
    CLEAR_SLOTS(MOMENT_WORDS)

    FOR_EACH_RUN(strip) {
        __global Record* record = records + record_of(id, ids, grid.slots);
        const KEY low = ~stored_key(record->inverted_min_key);
        const int scale = record->scale;
        ulong sum = 0, squares_low = 0, squares_high = 0;
        FOR_EACH_LOADED_ROW {
            const ulong height = height_of(own[row], low, scale), square = with_squares ? height * height : 0;
            sum += height;
            squares_low += square;
            squares_high += squares_low < square;
        }
        if (claim(owners, id)) {
            ADD_TO_WORDS(parts[id % LOCAL_SLOTS] + HEIGHT_SUM, 2, sum, 0)
            ADD_TO_WORDS(parts[id % LOCAL_SLOTS] + SQUARE_SUM, 3, squares_low, squares_high)
        } else {
            commit_moments(sum, squares_low, squares_high, record);
        }
    }
    SYNC;

    for (uint slot = LOCAL_ID; slot < LOCAL_SLOTS; slot += GROUP) if (owners[slot]) {
        __local const uint* part = parts[slot];
        commit_moments(upsample(part[HEIGHT_SUM + 1], part[HEIGHT_SUM]), upsample(part[SQUARE_SUM + 1], part[SQUARE_SUM]),
                       part[SQUARE_SUM + 2], records + record_of(owners[slot], ids, grid.slots));
    }
}
