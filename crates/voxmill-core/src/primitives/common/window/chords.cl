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

// Work-items take a column of the tile each, and every `step`th row: first those in the image.
#define LOAD_TILE(patch)                                                                                         \
    {                                                                                                            \
        const int columns = min(grid.width - left_edge, (long)lanes) + patch.width - 1;                          \
        const int rows = min(grid.height - top_edge, (long)(GROUP >> grid.lane_bits) * SPAN) + patch.height - 1; \
        const int step = GROUP / columns, first = LOCAL_ID / columns, at = LOCAL_ID - first * columns;           \
        const long x = index_or_constant(left_edge + patch.x + at, borders.x), y = top_edge + patch.y;           \
        const long z = index_or_constant(plane + patch.z, borders.z), width = grid.width;                        \
        const int begin = clamp(-y, 0L, (long)rows), end = clamp(grid.height - y, (long)begin, (long)rows);      \
        const bool is_outside = (x | z) < 0;                                                                     \
        GLOBAL(SOURCE) top = source + (is_outside ? 0 : z * grid.height * width + x);                            \
        __local R* to = tile + at * counts.pitch;                                                                \
        if (first < step) {                                                                                      \
            GLOBAL(SOURCE) next = top + (y + begin + first) * width;                                             \
            _Pragma("unroll 8") for (int row = begin + first; row < end; row += step, next += step * width) {    \
                const R value = FLIP(*next, flip);                                                               \
                to[row] = ADAPT(is_outside ? outside : value);                                                   \
            }                                                                                                    \
            _Pragma("unroll 1") for (int past = first; past < rows - end + begin; past += step) {                \
                const int row = past < begin ? past : past - begin + end;                                        \
                const long inside = index_or_constant(y + row, borders.y);                                       \
                to[row] = ADAPT(is_outside | (inside < 0) ? outside : FLIP(top[inside * width], flip));          \
            }                                                                                                    \
        }                                                                                                        \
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
