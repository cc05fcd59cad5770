// The frame around a generated selection network (network.rs), which makes ROWS results of a column
// in registers. Each pixel that their windows hold is read once, from the cache.

#if T_IS_FLOAT
typedef T Value;
#define LESSER fmin
#define GREATER fmax
#define FLIP(value) (value)
#else
// Narrower types would be widened again for each comparison.
#if T_BITS < 32
typedef uint Value;
#else
typedef T Value;
#endif
#define LESSER min
#define GREATER max
#define FLIP(value) ((Value)(value) ^ (Value)flip)
#endif

#define FIND_OFFSETS(name, count, from, border, stride)                                       \
    long name[count];                                                                         \
    if ((from) >= 0 && (from) + (count) <= border.length) {                                   \
        UNROLL for (int i = 0; i < (count); i++) name[i] = (from) * (stride) + i * (stride);  \
    } else {                                                                                  \
        UNROLL for (int i = 0; i < (count); i++) name[i] = index_or_constant((from) + i, border) * (stride); \
    }

#define LOAD(z, y, x)                                               \
    (IS_CONSTANT && (planes[z] | rows[y] | columns[x]) < 0 ? outside \
                                                           : FLIP((source + (planes[z] + rows[y]))[columns[x]]))
#define RESULT(i) FLIP(results[i])

KERNEL select_rank(GRID_PARAMETERS, long4 first) {
    const Place place = place_in(grid, ROWS);
    const int rows_inside = rows_of(place, grid, ROWS);
    if (rows_inside == 0) return;
    source += place.volume;
    FIND_OFFSETS(planes, DEPTH, place.z + first.z, grid.along_z, grid.along_y.length * grid.along_x.length)
    FIND_OFFSETS(rows, HEIGHT + ROWS - 1, place.y + first.y, grid.along_y, grid.along_x.length)
    FIND_OFFSETS(columns, WIDTH, place.x + first.x, grid.along_x, 1)
    NETWORK
    STORE_COLUMN(ROWS, RESULT)
}
