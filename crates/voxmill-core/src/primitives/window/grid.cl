// Which results a work-item makes: some rows of one column. See Grid in grid.rs.

typedef struct {
    Border along_z, along_y, along_x;
    uint across, down, lane_bits, first_group;
} Grid;

#define GRID_PARAMETERS OUTPUT(T) target, INPUT(SOURCE) source, Grid grid, T flip, T outside

typedef struct { long volume, z, y, x; } Place;

INLINE Place place_in(const Grid grid, int rows) {
    const uint group = GROUP_ID + grid.first_group, band = group / grid.across, plane = band / grid.down;
    Place place;
    place.x = ((long)(group - band * grid.across) << grid.lane_bits) + (LOCAL_ID & ((1 << grid.lane_bits) - 1));
    place.y = ((long)(band - plane * grid.down) * (GROUP >> grid.lane_bits) + (LOCAL_ID >> grid.lane_bits)) * rows;
    place.z = plane % (uint)grid.along_z.length;
    place.volume = (plane - place.z) * grid.along_y.length * grid.along_x.length;
    return place;
}

// How many of a work-item's results lie in the image.
INLINE int rows_of(const Place place, const Grid grid, int rows) {
    return place.x < grid.along_x.length ? clamp(grid.along_y.length - place.y, 0L, (long)rows) : 0;
}

// The index that stands for `index`, however far out it is, or -1 for the constant.
INLINE long index_or_constant(long index, const Border border) {
    if (takes_constant(index, border)) return -1;
    while ((ulong)index >= (ulong)border.length)
        index = (index < 0 ? border.below : border.above) + border.slope * index;
    return index;
}

#define STORE_COLUMN(rows, RESULT)                                                                 \
    {                                                                                              \
        const long width = grid.along_x.length;                                                    \
        target += place.volume + (place.z * grid.along_y.length + place.y) * width + place.x;      \
        UNROLL for (int i = 0; i < (rows); i++, target += width) if (i < rows_inside) *target = RESULT(i); \
    }
