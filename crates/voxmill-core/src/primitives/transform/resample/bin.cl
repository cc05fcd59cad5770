// The mean of each block of an image, which is read once. A work-item sums its column's blocks side
// by side, so that their loads are under way together.

#define EACH_ROW UNROLL for (int row = 0; row < ROWS; row++)

KERNEL means(OUTPUT(T) target, INPUT(SOURCE) source, Grid grid, long4 image, long4 block, T4 numbers) {
    const T outside = numbers.x, shrink = numbers.y, count = numbers.z;
    const Column column = column_of(grid);
    if (!column.rows) return;
    const long4 corner = (long4)(column.x, column.y, column.z, 0) * block;
    const int4 side = convert_int4(block), available = convert_int4(min(image - corner, block * ROWS));
    source += (corner.z * image.y + corner.y) * image.x + corner.x;

    // A sum for each axis keeps every one short.
    T totals[ROWS], planes[ROWS], lines[ROWS];
    EACH_ROW totals[row] = 0;
    for (int z = 0; z < side.z; z++) {
        EACH_ROW planes[row] = 0;
        for (int y = 0; y < side.y; y++) {
            EACH_ROW lines[row] = 0;
            _Pragma("nounroll") for (int x = 0; x < side.x; x++) {
                const int rows_left = z < available.z && x < available.x ? available.y - y : 0;
                GLOBAL(SOURCE) first = source + (z * image.y + y) * image.x + x;
                EACH_ROW lines[row] += shrink * (row * side.y < rows_left ? (T)first[row * side.y * image.x] : outside);
            }
            EACH_ROW planes[row] += lines[row];
        }
        EACH_ROW totals[row] += planes[row];
    }
    EACH_ROW if (row < column.rows) target[column.at + row * grid.width] = totals[row] / count;
}
