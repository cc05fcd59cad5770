// A footprint as vertical chords, each of which is a window that slides down a column.

// (dz, dx, the first dy, the length plus 2^32 times the number of pixels in earlier chords)
typedef long4 Chord;

// `counts` is of chords and of pixels.
#define CHORD_PARAMETERS \
    GRID_PARAMETERS, INPUT(Chord) chords, uint2 counts, INPUT(T) all_weights, Edges edges, INPUT(long) near_edges

// Runs the statement with `column`, `taps` and `weights` set for each chord.
#define FOR_EACH_CHORD(statement)                                                             \
    for (uint index = 0; index < counts.x; index++) {                                         \
        const Chord chord = chords[index];                                                    \
        const long z = place.z + chord.x, x = place.x + chord.y;                              \
        const long top = inside_index(z, grid.along_z) * edges.length * edges.stride +        \
                         inside_index(x, grid.along_x);                                       \
        const bool is_outside = takes_constant(z, grid.along_z) | takes_constant(x, grid.along_x); \
        const Column column = {source + place.volume + top, near_edges, edges, place.y + chord.z, \
                               is_outside, flip, outside};                                    \
        const int taps = (int)chord.w;                                                        \
        GLOBAL(T) weights = all_weights + (chord.w >> 32);                                    \
        statement                                                                             \
    }
