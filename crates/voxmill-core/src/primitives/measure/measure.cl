// Region properties. A work-item sums runs down a short column, its group merges those by label in
// local memory, and only then does each label of a tile reach its record, with atomics.
//
// Everything is summed in integers, so the order of the atomics cannot change a result. A first
// pass finds each region's extents and intensity range. A second sums each pixel's height above its
// region's minimum, as 32-bit fixed point scaled to that range, which is exact for integer images.
// Each pass reads the labels once, and the intensities under them.

#define STRIP 16
#define LOCAL_SLOTS 128
#define MAX_PROBES 64

// See record.rs.
typedef struct {
    ulong area, coordinate_sums[3], height_sum;
    uint square_sum[4], inverted_min_key[2], max_key[2], inverted_start[3], last[3];
    int scale, padding;
} Record;

typedef struct { uint width, height, tiles_across, tiles_down, lane_bits, slots; } Grid;

// A key is an unsigned integer in the order of the intensities, with 32-bit types in its upper half.
#if T_BITS == 64
#define KEY_SHIFT 0
#define KEY ulong
#define SIGNED long
#else
#define KEY_SHIFT 32
#define KEY uint
#define SIGNED int
#endif
#define SIGN ((KEY)1 << (63 - KEY_SHIFT))

#if T_IS_FLOAT
INLINE KEY key_of(T value) {
    const KEY bits = PASTE(as_, KEY)(value);
    return bits & SIGN ? ~bits : bits ^ SIGN;
}
INLINE T value_of(KEY key) { return PASTE(as_, T)(key & SIGN ? key ^ SIGN : ~key); }
#elif T_IS_SIGNED
INLINE KEY key_of(T value) { return (KEY)(SIGNED)value ^ SIGN; }
#else
INLINE KEY key_of(T value) { return value; }
#endif

// The complement of the key, and the key. NaN is the greatest of both, so it wins both ways.
INLINE ulong2 range_keys(T value) {
    const KEY key = key_of(value);
    return value != value ? (ulong2)(~0UL) : (ulong2)((ulong)~key, (ulong)key) << KEY_SHIFT;
}

INLINE KEY stored_key(__global const uint* words) { return upsample(words[1], words[0]) >> KEY_SHIFT; }

INLINE uint first_slot(uint id, uint slots) { return mul_hi(id * 0x9E3779B1u, slots); }

KERNEL collect_ids(INPUT(uint) labels, ulong size, __global uint* ids, uint slots, __global uint* is_full) {
    const uint id = ITEM_ID < size ? labels[ITEM_ID] : 0;
    if (!id || (ITEM_ID > 0 && labels[ITEM_ID - 1] == id)) return;
    for (uint probe = 0; probe < MAX_PROBES; probe++) {
        __global uint* slot = ids + ((first_slot(id, slots) + probe) & (slots - 1));
        uint held = load_shared(slot);
        if (!held) held = atomic_cmpxchg(slot, 0, id);
        if (!held || held == id) return;
    }
    *is_full = 1;
}

INLINE uint record_of(uint id, GLOBAL(uint) ids, uint slots) {
    if (!slots) return id;
    uint slot = first_slot(id, slots);
    while (ids[slot] != id) slot = (slot + 1) & (slots - 1);
    return slot;
}

// A work-item's column, with a bit for each row on which a labelled run starts or ends.
typedef struct {
    uint3 corner;
    uint x, y, starts, ends;
    ulong top;
} Strip;

INLINE Strip own_strip(GLOBAL(uint) labels, const Grid grid) {
    Strip strip;
    const uint row_of_tiles = GROUP_ID / grid.tiles_across;
    strip.corner = (uint3)(GROUP_ID % grid.tiles_across << grid.lane_bits,
                           row_of_tiles % grid.tiles_down * (GROUP >> grid.lane_bits) * STRIP,
                           row_of_tiles / grid.tiles_down);
    strip.x = LOCAL_ID & ((1 << grid.lane_bits) - 1);
    strip.y = (LOCAL_ID >> grid.lane_bits) * STRIP;
    const ulong x = (ulong)strip.corner.x + strip.x, y = (ulong)strip.corner.y + strip.y;
    strip.top = ((ulong)strip.corner.z * grid.height + y) * grid.width + x;

    const int rows = x < grid.width && y < grid.height ? min(grid.height - y, (ulong)STRIP) : 0;
    uint column[STRIP], labelled = 0, changes = 1 << STRIP | 1;
    UNROLL for (int row = 0; row < STRIP; row++)
        column[row] = row < rows ? labels[strip.top + (ulong)row * grid.width] : 0;
    UNROLL for (int row = 0; row < STRIP; row++) {
        labelled |= column[row] ? 1 << row : 0;
        if (row) changes |= column[row] != column[row - 1] ? 1 << row : 0;
    }
    strip.starts = labelled & changes;
    strip.ends = labelled & changes >> 1;
    return strip;
}

// Declares `first`, `last` and `id` for each run of the strip.
#define FOR_EACH_RUN(strip)                                                                     \
    for (uint starts = strip.starts, ends = strip.ends, first, last, id;                        \
         starts && (first = lowest_bit(starts), last = lowest_bit(ends),                        \
                    id = labels[strip.top + (ulong)first * grid.width]);                        \
         starts &= starts - 1, ends &= ends - 1)
#define FOR_EACH_ROW _Pragma("unroll 4") for (uint row = first; row <= last; row++)
#define VALUE_ON_ROW values[strip.top + (ulong)row * grid.width]

#define CLEAR_SLOTS(words)                                                         \
    for (uint slot = LOCAL_ID; slot < LOCAL_SLOTS; slot += GROUP) {                \
        owners[slot] = 0;                                                          \
        UNROLL for (int word = 0; word < (words); word++) parts[slot][word] = 0;   \
    }                                                                              \
    SYNC;

// Whether the id has its slot. An id that finds it taken goes straight to its record.
INLINE bool claim(__local uint* owners, uint id) {
    const uint owner = atomic_cmpxchg(owners + id % LOCAL_SLOTS, 0, id);
    return owner == 0 || owner == id;
}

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

#define TILE_PARAMETERS INPUT(uint) labels, INPUT(T) values, Grid grid, INPUT(uint) ids, __global Record* records

KERNEL gather_extents(TILE_PARAMETERS, uint with_values) {
    __local uint owners[LOCAL_SLOTS], parts[LOCAL_SLOTS][EXTENT_WORDS];
    const Strip strip = own_strip(labels, grid);
    CLEAR_SLOTS(EXTENT_WORDS)

    FOR_EACH_RUN(strip) {
        uint2 range = 0;
        if (with_values) FOR_EACH_ROW range = max(range, convert_uint2(range_keys(VALUE_ON_ROW) >> 32));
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

    for (uint slot = LOCAL_ID; slot < LOCAL_SLOTS; slot += GROUP) if (owners[slot]) {
        uint part[EXTENT_WORDS];
        UNROLL for (int word = 0; word < EXTENT_WORDS; word++) part[word] = parts[slot][word];
        commit_extents(part, strip.corner, records + record_of(owners[slot], ids, grid.slots), with_values);
    }
}

#if T_BITS == 64
// Atomic maxima have 32 bits, so the lower halves compete once the upper ones are known.
KERNEL refine_range(TILE_PARAMETERS, uint unused) {
    const Strip strip = own_strip(labels, grid);
    FOR_EACH_RUN(strip) {
        ulong2 range = 0;
        FOR_EACH_ROW range = max(range, range_keys(VALUE_ON_ROW));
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

KERNEL gather_moments(TILE_PARAMETERS, uint with_squares) {
    __local uint owners[LOCAL_SLOTS], parts[LOCAL_SLOTS][MOMENT_WORDS];
    const Strip strip = own_strip(labels, grid);
    CLEAR_SLOTS(MOMENT_WORDS)

    FOR_EACH_RUN(strip) {
        __global Record* record = records + record_of(id, ids, grid.slots);
        const KEY low = ~stored_key(record->inverted_min_key);
        const int scale = record->scale;
        ulong sum = 0, squares_low = 0, squares_high = 0;
        FOR_EACH_ROW {
            const ulong height = height_of(VALUE_ON_ROW, low, scale), square = with_squares ? height * height : 0;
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
