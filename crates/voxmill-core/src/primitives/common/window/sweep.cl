// What kernels that sweep a footprint share; see launch.rs. The grid's depth counts the planes of
// all volumes.

#define SWEEP_PARAMETERS OUTPUT(T) target, INPUT(SOURCE) source, Grid grid, Borders borders, T flip, T outside

// Declares `column` and its `plane` within its volume, to which it moves `source`.
#define TAKE_COLUMN                                             \
    const Column column = column_of(grid);                      \
    const long plane = (uint)column.z % (uint)borders.z.length; \
    source += (column.z - plane) * grid.height * grid.width;

#define STORE_COLUMN(RESULT) \
    target += column.at;     \
    UNROLL for (int i = 0; i < ROWS; i++, target += grid.width) if (i < column.rows) *target = RESULT(i);
