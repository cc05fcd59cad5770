// A footprint as vertical chords, each of which is a window that slides down a column.
//
// The footprint is cut into patches. For each, a group copies the pixels that its results need into
// local memory, column by column. Only that copy deals with the image's edges.

// See chords.rs.
typedef struct { long z, y, x; int height, width, first_chord, end_chord; } Patch;
typedef struct { int offset, taps, first_weight; } Chord;
typedef struct { int patches, pixels, pitch; } Counts;

#define CHORD_PARAMETERS                                                                              \
    SWEEP_PARAMETERS, INPUT(Patch) patches, INPUT(Chord) chords, INPUT(T) all_weights, Counts counts, \
        __local R* tile

// A file may redefine this, to change each value on its way into the tile.
#define ADAPT(value) (value)
// Loads that a work-item has under way at once.
#define BATCH 12

#define LOAD_TILE(patch)                                                                                       \
    {                                                                                                          \
        const long width = grid.width, height = grid.height;                                                   \
        const int columns = min(width - left_edge, (long)lanes) + patch.width - 1;                             \
        const int rows = min(height - top_edge, (long)(GROUP >> grid.lane_bits) * SPAN) + patch.height - 1;    \
        const int step = GROUP / columns, first_row = LOCAL_ID / columns, at = LOCAL_ID - first_row * columns; \
        const long x = index_or_constant(left_edge + patch.x + at, borders.x), y = top_edge + patch.y;         \
        const long z = index_or_constant(plane + patch.z, borders.z);                                          \
        GLOBAL(SOURCE) from = source + ((x | z) < 0 ? 0 : z * height * width + x);                             \
        __local R* to = tile + at * counts.pitch;                                                              \
        const bool is_inside = (x | z) >= 0 && y >= 0 && y + rows <= height;                                   \
        for (int row = first_row < step ? first_row : rows; row < rows; row += BATCH * step) {                 \
            R values[BATCH];                                                                                   \
            if (is_inside) {                                                                                   \
                GLOBAL(SOURCE) next = from + (y + row) * width;                                                \
                EACH(k, BATCH) {                                                                               \
                    if (row + k * step < rows) values[k] = FLIP(*next, flip);                                  \
                    next += step * width;                                                                      \
                }                                                                                              \
            } else {                                                                                           \
                EACH(k, BATCH) if (row + k * step < rows) {                                                    \
                    const long inside = index_or_constant(y + row + k * step, borders.y);                      \
                    values[k] = (x | z | inside) < 0 ? outside : FLIP(from[inside * width], flip);             \
                }                                                                                              \
            }                                                                                                  \
            EACH(k, BATCH) if (row + k * step < rows) to[row + k * step] = ADAPT(values[k]);                   \
        }                                                                                                      \
    }

#define TAKE_COLUMN_IN_TILE                                               \
    TAKE_COLUMN                                                           \
    const int lanes = 1 << grid.lane_bits, lane = LOCAL_ID & (lanes - 1); \
    const int strip_row = (LOCAL_ID >> grid.lane_bits) * SPAN;            \
    const long left_edge = column.x - lane, top_edge = column.y - strip_row;

// Runs the statement with `stretch`, `taps` and `weights` set for each chord. All of a group must call it.
#define FOR_EACH_CHORD(statement)                                                             \
    for (int number = 0; number < counts.patches; number++) {                                 \
        const Patch patch = patches[number];                                                  \
        LOAD_TILE(patch)                                                                      \
        SYNC;                                                                                 \
        const int end = column.rows > 0 ? patch.end_chord : 0;                                \
        for (int index = patch.first_chord; index < end; index++) {                           \
            const Chord chord = chords[index];                                                \
            __local const R* stretch = tile + lane * counts.pitch + strip_row + chord.offset; \
            const int taps = chord.taps;                                                      \
            GLOBAL(T) weights = all_weights + chord.first_weight;                             \
            statement                                                                         \
        }                                                                                     \
        SYNC;                                                                                 \
    }
