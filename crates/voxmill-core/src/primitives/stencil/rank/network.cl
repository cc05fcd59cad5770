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
#define lesser LEAST_INTEGER
#define greater GREATEST_INTEGER
#define FLIP(value) ((Value)(value) ^ (Value)flip)
#endif

DEFINE_UNLESS(Value)

#define LOAD(z, y, x) \
    unless(FLIP((source + (planes[z] + rows[y]))[columns[x]]), planes_out[z] | rows_out[y] | columns_out[x], outside)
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
