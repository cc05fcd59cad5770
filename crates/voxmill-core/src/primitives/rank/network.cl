// The frame around a generated selection network (network.rs), which makes ROWS results of a column
// in registers. Each pixel that their windows hold is read once, from the cache.

#if T_IS_FLOAT
typedef T Value;
#define lesser fmin
#define greater fmax
#define FLIP(value) (value)
#else
// Narrower types would be widened again for each comparison.
#if T_BITS < 32
typedef uint Value;
#else
typedef T Value;
#endif
#define lesser min
#define greater max
#define FLIP(value) ((Value)(value) ^ (Value)flip)
#endif

#define FIND_OFFSETS(name, count, from, border, stride)                                                      \
    long name[count];                                                                                        \
    if ((from) >= 0 && (from) + (count) <= border.length) {                                                  \
        UNROLL for (int i = 0; i < (count); i++) name[i] = (from) * (stride) + i * (stride);                 \
    } else {                                                                                                 \
        UNROLL for (int i = 0; i < (count); i++) name[i] = index_or_constant((from) + i, border) * (stride); \
    }

#define LOAD(z, y, x)                                                \
    (IS_CONSTANT && (planes[z] | rows[y] | columns[x]) < 0 ? outside \
                                                           : FLIP((source + (planes[z] + rows[y]))[columns[x]]))
#define RESULT(i) FLIP(results[i])

KERNEL select_rank(SWEEP_PARAMETERS, long4 first) {
    TAKE_COLUMN
    if (column.rows == 0) return;
    FIND_OFFSETS(planes, DEPTH, plane + first.z, borders.z, grid.height * grid.width)
    FIND_OFFSETS(rows, HEIGHT + ROWS - 1, column.y + first.y, borders.y, grid.width)
    FIND_OFFSETS(columns, WIDTH, column.x + first.x, borders.x, 1)
    NETWORK
    const Value results[] = {RESULTS};
    STORE_COLUMN(RESULT)
}
