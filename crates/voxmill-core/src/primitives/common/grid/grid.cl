// A launch over a volume, in which a work-item takes ROWS pixels down a column; see mod.rs.

#ifndef ROWS
#define ROWS 8
#endif

typedef struct {
    long width, height, depth;
    uint lane_bits, groups_across, groups_down, unused;
} Grid;

// A work-item's first pixel, and how many rows it has: 0 outside the volume.
typedef struct {
    long x, y, z, at;
    int rows;
} Column;

INLINE Column column_of(const Grid grid) {
    const uint group = GROUP_ID, band = group / grid.groups_across;
    const uint z = band / grid.groups_down, lane = LOCAL_ID & ((1 << grid.lane_bits) - 1);
    Column column;
    column.x = ((long)(group - band * grid.groups_across) << grid.lane_bits) + lane;
    column.y = ((long)(band - z * grid.groups_down) * (GROUP >> grid.lane_bits) + (LOCAL_ID >> grid.lane_bits)) * ROWS;
    column.z = z;
    column.at = (column.z * grid.height + column.y) * grid.width + column.x;
    column.rows = column.x < grid.width ? clamp(grid.height - column.y, 0L, (long)ROWS) : 0;
    return column;
}

