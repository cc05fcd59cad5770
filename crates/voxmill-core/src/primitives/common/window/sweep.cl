// What kernels that sweep a footprint share; see launch.rs. The grid's depth counts the planes of
// all volumes.

typedef struct { Border z, y, x; } Borders;

#define SWEEP_PARAMETERS OUTPUT(T) target, INPUT(SOURCE) source, Grid grid, Borders borders, T flip, T outside

// Declares `column` and its `plane` within its volume, to which it moves `source`.
#define TAKE_COLUMN                                             \
    const Column column = column_of(grid);                      \
    const long plane = (uint)column.z % (uint)borders.z.length; \
    source += (column.z - plane) * grid.height * grid.width;

// The index that stands for `index`, however far out it is, or -1 for the constant.
INLINE long index_or_constant(long index, const Border border) {
    if (takes_constant(index, border)) return -1;
    while ((ulong)index >= (ulong)border.length)
        index = (index < 0 ? border.below : border.above) + border.slope * index;
    return index;
}

#define STORE_COLUMN(RESULT) \
    target += column.at;     \
    UNROLL for (int i = 0; i < ROWS; i++, target += grid.width) if (i < column.rows) *target = RESULT(i);
