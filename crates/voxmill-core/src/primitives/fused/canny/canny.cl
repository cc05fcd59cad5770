// Canny's (1986) gradient and its thinning. A work-item slides down a column and keeps the last
// rows' sums in registers. The gradient is not stored: thinning finds it again where it is strong.

// The offsets of the neighbours along x and z, which are 0 past the edges.
typedef struct {
    long left, right, front, back;
} Around;

INLINE Around around_of(const Column column, const Grid grid) {
    const long plane = grid.height * grid.width;
    const Around around = {-(column.x > 0), column.x + 1 < grid.width, column.z > 0 ? -plane : 0,
                           column.z + 1 < grid.depth ? plane : 0};
    return around;
}

#define SMOOTH(a, b, c) (((a) + (c)) + 2 * (b))

INLINE T2 along_x(GLOBAL(T) here, const Around around) {
    const T left = here[around.left], right = here[around.right];
    return (T2)(right - left, SMOOTH(left, *here, right));
}

// Within one row of each plane: the derivative along x, the smoothed value, the derivative along z.
INLINE T3 across(GLOBAL(T) here, const Around around) {
#ifdef DEEP
    const T2 front = along_x(here + around.front, around), back = along_x(here + around.back, around);
    return (T3)(SMOOTH(front, along_x(here, around), back), back.y - front.y) * REAL(0.25);
#else
    return (T3)(along_x(here, around), 0);
#endif
}

INLINE T3 gradient_of(T3 above, T3 level, T3 below) {
    return (T3)(SMOOTH(above.x, level.x, below.x), below.y - above.y, SMOOTH(above.z, level.z, below.z));
}

KERNEL magnitudes(INPUT(T) smooth, OUTPUT(T) target, Grid grid) {
    const Column column = column_of(grid);
    if (column.rows == 0) return;
    const Around around = around_of(column, grid);
    const int rows_below = min(grid.height - 1 - column.y, (long)ROWS);
    __global const T* row = smooth + column.at;
    T3 above = across(column.y > 0 ? row - grid.width : row, around), level = across(row, around);
    T results[ROWS];
    UNROLL for (int i = 0; i < ROWS; i++) {
        row += i < rows_below ? grid.width : 0;
        const T3 below = across(row, around);
        results[i] = length_of(gradient_of(above, level, below));
        above = level, level = below;
    }
    target += column.at;
    UNROLL for (int i = 0; i < ROWS; i++, target += grid.width) if (i < column.rows) *target = results[i];
}

// The magnitude at `face`, moved by shares of the steps `u` and `v`.
INLINE T on_face(GLOBAL(T) face, long u, long v, T2 shares) {
#ifdef DEEP
    return lerp(lerp(face[0], face[u], shares.x), lerp(face[v], face[u + v], shares.x), shares.y);
#else
    return lerp(face[0], face[u], shares.x);
#endif
}

INLINE bool is_crest(GLOBAL(T) magnitude, T limit, T3 gradient, long row, long plane) {
    T3 sizes = fabs(gradient);
    long3 steps = (long3)(gradient.x < 0 ? -1 : 1, gradient.y < 0 ? -row : row, gradient.z < 0 ? -plane : plane);
    if (sizes.y > sizes.x) sizes = sizes.yxz, steps = steps.yxz;
#ifdef DEEP
    if (sizes.z > sizes.x) sizes = sizes.zyx, steps = steps.zyx;
#endif
    const T2 shares = sizes.yz / sizes.x;
    return (on_face(magnitude + steps.x, steps.y, steps.z, shares) <= limit) &
           (on_face(magnitude - steps.x, -steps.y, -steps.z, shares) <= limit);
}

// `limits` holds the two thresholds and the factor within which magnitudes tie.
KERNEL thin(INPUT(T) smooth, INPUT(T) magnitude, OUTPUT(uchar) target, Grid grid, uint rank, T4 limits) {
    const Column column = column_of(grid);
    if (column.rows == 0) return;
    const Around around = around_of(column, grid);
    const bool is_inner = around.left && around.right && (rank < 3 || (around.front && around.back));
    const long row = rank > 1 ? grid.width : 0;
    uint strong = 0, candidates = 0, edges = 0;
    UNROLL for (int i = 0; i < ROWS; i++) {
        const T strength = magnitude[column.at + min(i, column.rows - 1) * grid.width];
        candidates |= (strength >= limits.x && strength > 0) << i;
        strong |= (strength >= limits.y) << i;
    }
    const int inner_rows = rank > 1 ? min(grid.height - 1 - column.y, (long)ROWS) : 1;
    candidates &= is_inner ? ((1 << inner_rows) - 1) & ~(uint)(rank > 1 && column.y == 0) : 0;
    // Over its own candidates only, so that work-items with few of them do not wait on every row.
    for (; candidates; candidates &= candidates - 1) {
        const uint i = lowest_bit(candidates);
        const long at = column.at + i * grid.width;
        __global const T* here = smooth + at;
        const T3 gradient = gradient_of(across(here - row, around), across(here, around), across(here + row, around));
        edges |= is_crest(magnitude + at, magnitude[at] * limits.z, gradient, row, around.back) << i;
    }
    target += column.at;
    UNROLL for (int i = 0; i < ROWS; i++, target += grid.width)
        if (i < column.rows) *target = (edges >> i & 1) << (strong >> i & 1);
}
