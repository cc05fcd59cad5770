// Second derivatives by finite differences. The image is read once, with neighbours from the cache,
// and each result is written once.

// Bits 0, 1 and 2 of `axes` choose x, y and z.
KERNEL laplace(INPUT(T) source, OUTPUT(T) target, Grid grid, uint axes, Border along_z,
               Border along_y, Border along_x, T outside) {
    const Column column = column_of(grid);
    if (column.rows == 0) return;
    __global const T* top = source + column.at;
    // Rows past the column's end stand for valid ones, so that all loads can be under way at once.
    T values[ROWS + 2], sums[ROWS];
    long rows[ROWS];
    UNROLL for (int i = 0; i < ROWS; i++) {
        rows[i] = min(i, column.rows - 1) * grid.width;
        values[i + 1] = top[rows[i]];
        sums[i] = 0;
    }

#define ADD_AXIS(index, border, stride)                                                       \
    UNROLL for (int step = -1; step <= 1; step += 2) {                                        \
        __global const T* beside = top + (inside_index(index + step, border) - index) * stride; \
        const bool is_outside = takes_constant(index + step, border);                         \
        UNROLL for (int i = 0; i < ROWS; i++) {                                               \
            const T value = beside[rows[i]];                                                  \
            sums[i] += (is_outside ? outside : value) - values[i + 1];                        \
        }                                                                                     \
    }
    if (axes & 4) ADD_AXIS(column.z, along_z, grid.height * grid.width)
    if (axes & 1) ADD_AXIS(column.x, along_x, 1)
    if (axes & 2) {
#define ROW(row) \
    (takes_constant(row, along_y) ? outside : top[(inside_index(row, along_y) - column.y) * grid.width])
        values[0] = ROW(column.y - 1);
        const T below = ROW(column.y + column.rows);
        values[ROWS + 1] = below;
        UNROLL for (int i = 0; i < ROWS; i++)
            sums[i] += (values[i] - values[i + 1]) + ((i + 1 < column.rows ? values[i + 2] : below) - values[i + 1]);
    }
    UNROLL for (int i = 0; i < ROWS; i++) if (i < column.rows) target[column.at + rows[i]] = sums[i];
}

#ifdef RANK
// The offsets of the two pixels whose difference is a derivative, and one over their distance.
typedef struct {
    long low, high;
    T scale;
} Ends;

INLINE Ends ends_at(long index, long length, long stride) {
    const bool has_low = index > 0, has_high = index + 1 < length;
    const Ends ends = {has_low ? -stride : 0, has_high ? stride : 0, has_low && has_high ? REAL(0.5) : 1};
    return ends;
}

INLINE T slope(GLOBAL(T) here, const Ends ends) { return (here[ends.high] - here[ends.low]) * ends.scale; }

INLINE T mixed(GLOBAL(T) here, const Ends first, const Ends second) {
    return (slope(here + second.high, first) - slope(here + second.low, first)) * second.scale;
}

INLINE T twice(GLOBAL(T) here, long index, long length, long stride) {
    const Ends ends = ends_at(index, length, stride);
    const Ends low = ends_at(max(index - 1, 0L), length, stride);
    const Ends high = ends_at(min(index + 1, length - 1), length, stride);
    return (slope(here + ends.high, high) - slope(here + ends.low, low)) * ends.scale;
}

// Writes xx, yx, yy, zx, zy and zz as far as RANK has them, from `last` on and `step` apart.
KERNEL hessian(INPUT(T) source, OUTPUT(T) target, Grid grid, long last, long step) {
    const Column column = column_of(grid);
    const long plane = grid.height * grid.width;
    const Ends x = ends_at(column.x, grid.width, 1), z = ends_at(column.z, grid.depth, plane);
    source += column.at, target += last + column.at;
#define WRITE_ROW(y, yy)                                                          \
    {                                                                             \
        target[0] = twice(source, column.x, grid.width, 1);                       \
        if (RANK > 1) target[step] = mixed(source, y, x), target[2 * step] = yy;  \
        if (RANK > 2) {                                                           \
            target[3 * step] = mixed(source, z, x);                               \
            target[4 * step] = mixed(source, z, y);                               \
            target[5 * step] = twice(source, column.z, grid.depth, plane);        \
        }                                                                         \
        source += grid.width, target += grid.width;                               \
    }
    if (column.rows == ROWS && column.y >= 2 && column.y + ROWS + 2 <= grid.height) {
        // With fixed steps, the compiler keeps what the rows share in registers.
        const Ends y = {-grid.width, grid.width, REAL(0.5)};
        UNROLL for (int i = 0; i < ROWS; i++) WRITE_ROW(y, mixed(source, y, y))
    } else {
        for (long row = column.y; row < column.y + column.rows; row++)
            WRITE_ROW(ends_at(row, grid.height, grid.width), twice(source, row, grid.height, grid.width))
    }
}
#endif
