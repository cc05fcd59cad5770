// How groups cover a label image. A work-item takes the runs of a short column, and its group merges
// what they yield in slots of local memory, so that a label costs a tile one set of global atomics.

#define STRIP 16
#define LOCAL_SLOTS 128
#define MAX_PROBES 64

// See tiles.rs.
typedef struct { uint width, height, depth, tiles_across, tiles_down, lane_bits, slots; } Grid;

// A work-item's column, with a bit for each row on which a run starts or ends.
typedef struct {
    uint3 corner;
    uint x, y, rows, starts, ends;
    ulong top;
} Strip;

INLINE Strip placed_strip(const Grid grid) {
    Strip strip;
    const uint row_of_tiles = GROUP_ID / grid.tiles_across;
    strip.corner = (uint3)(GROUP_ID % grid.tiles_across << grid.lane_bits,
                           row_of_tiles % grid.tiles_down * (GROUP >> grid.lane_bits) * STRIP,
                           row_of_tiles / grid.tiles_down);
    strip.x = LOCAL_ID & ((1 << grid.lane_bits) - 1);
    strip.y = (LOCAL_ID >> grid.lane_bits) * STRIP;
    const ulong x = (ulong)strip.corner.x + strip.x, y = (ulong)strip.corner.y + strip.y;
    strip.top = ((ulong)strip.corner.z * grid.height + y) * grid.width + x;
    strip.rows = x < grid.width && y < grid.height ? min(grid.height - y, (ulong)STRIP) : 0;
    return strip;
}

// Marks the runs of equal entries that are not 0.
#define MARK_RUNS(strip, column)                                            \
    uint labelled = 0, changes = 1 << STRIP | 1;                            \
    UNROLL for (int row = 0; row < STRIP; row++) {                          \
        labelled |= column[row] ? 1 << row : 0;                             \
        if (row) changes |= column[row] != column[row - 1] ? 1 << row : 0;  \
    }                                                                       \
    strip.starts = labelled & changes;                                      \
    strip.ends = labelled & changes >> 1;

#define ON_ROW(image) (image)[strip.top + (ulong)row * grid.width]

// The first pass notes each strip's runs, so that later ones read labels only where a run starts.
INLINE ulong number_of(const Strip strip, const Grid grid) {
    const ulong band = (ulong)strip.corner.z * ((grid.height - 1) / STRIP + 1) + (strip.corner.y + strip.y) / STRIP;
    return band * grid.width + strip.corner.x + strip.x;
}

INLINE Strip noted_strip(GLOBAL(uint) all_marks, const Grid grid) {
    Strip strip = placed_strip(grid);
    const uint marks = strip.rows ? all_marks[number_of(strip, grid)] : 0;
    strip.starts = marks & 0xFFFF;
    strip.ends = marks >> STRIP;
    return strip;
}

// The x, y and z of the strip's pixel on a row.
INLINE uint3 position_on(const Strip strip, uint row) { return strip.corner + (uint3)(strip.x, strip.y + row, 0); }

// Declares `first`, `last` and `id` for each run of the strip.
#define FOR_EACH_RUN(strip)                                                                     \
    for (uint starts = strip.starts, ends = strip.ends, first, last, id;                        \
         starts && (first = lowest_bit(starts), last = lowest_bit(ends),                        \
                    id = labels[strip.top + (ulong)first * grid.width]);                        \
         starts &= starts - 1, ends &= ends - 1)
#define FOR_EACH_ROW _Pragma("unroll 4") for (uint row = first; row <= last; row++)

// Declares an array of the image's pixels in the strip's runs. Loading all at once hides their latency.
#define LOAD_RUNS(type, name, image, is_wanted)                                   \
    type name[STRIP];                                                             \
    UNROLL for (int row = 0; row < STRIP; row++)                                  \
        name[row] = is_wanted && (2 * strip.ends - strip.starts) >> row & 1 ? ON_ROW(image) : 0;
#define FOR_EACH_LOADED_ROW UNROLL for (uint row = 0; row < STRIP; row++) if (row >= first && row <= last)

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

// Where the search for a key starts in a hash table.
INLINE uint first_slot(uint key, uint slots) { return mul_hi(key * 0x9E3779B1u, slots); }

