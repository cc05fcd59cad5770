// Which results a work-item makes: some rows of one column. See Grid in columns.rs.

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

// Declares `place`, and returns if it lies outside.
#define TAKE_PLACE(rows)                      \
    const Place place = place_in(grid, rows); \
    if (place.x >= grid.along_x.length || place.y >= grid.along_y.length) return;

#define STORE_COLUMN(rows, RESULT)                                                             \
    {                                                                                          \
        const long width = grid.along_x.length, height = grid.along_y.length;                  \
        const int inside = min(height - place.y, (long)(rows));                                \
        target += place.volume + (place.z * height + place.y) * width + place.x;               \
        UNROLL for (int i = 0; i < (rows); i++, target += width) if (i < inside) *target = RESULT(i); \
    }
