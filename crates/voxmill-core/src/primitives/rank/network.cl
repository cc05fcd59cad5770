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
#define FLIP(value) (T)((value) ^ flip)
#endif

// An index that stands for `index`, however far out, times `stride`; or -1 for the constant.
INLINE long offset_of(long index, const Border border, long stride) {
    if (IS_CONSTANT && takes_constant(index, border)) return -1;
    while ((ulong)index >= (ulong)border.length)
        index = (index < 0 ? border.below : border.above) + border.slope * index;
    return index * stride;
}

#define FIND_OFFSETS(name, count, from, border, stride)                                       \
    long name[count];                                                                         \
    if ((from) >= 0 && (from) + (count) <= border.length) {                                   \
        UNROLL for (int i = 0; i < (count); i++) name[i] = (from) * (stride) + i * (stride);  \
    } else {                                                                                  \
        UNROLL for (int i = 0; i < (count); i++) name[i] = offset_of((from) + i, border, stride); \
    }

#define LOAD(z, y, x)                                               \
    (IS_CONSTANT && (planes[z] | rows[y] | columns[x]) < 0 ? outside \
                                                           : FLIP((source + (planes[z] + rows[y]))[columns[x]]))
#define RESULT(i) FLIP(results[i])

KERNEL select_rank(GRID_PARAMETERS, long4 first) {
    TAKE_PLACE(ROWS)
    source += place.volume;
    FIND_OFFSETS(planes, DEPTH, place.z + first.z, grid.along_z, grid.along_y.length * grid.along_x.length)
    FIND_OFFSETS(rows, HEIGHT + ROWS - 1, place.y + first.y, grid.along_y, grid.along_x.length)
    FIND_OFFSETS(columns, WIDTH, place.x + first.x, grid.along_x, 1)
    NETWORK
    STORE_COLUMN(ROWS, RESULT)
}
