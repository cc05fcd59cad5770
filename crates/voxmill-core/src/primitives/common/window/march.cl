// The frame around generated code for a small footprint; see march.rs.
//
// A group marches through the planes of a volume, and copies its tile of each into a ring in local
// memory. Only that copy deals with the image's edges. A work-item then makes ROWS results down a
// column, by straight code that reads AT(z, y, x). A pixel is read once, apart from the margins.
//
// The program defines BEGIN, which declares what lasts from plane to plane, and STEP, which sets `results`.

#define STRIPS (GROUP / LANES)
#define TILE_WIDTH (LANES + WIDTH - 1)
#define TILE_HEIGHT (STRIPS * ROWS + HEIGHT - 1)
// A work-item copies a column of the tile, and every LOADERS-th row.
#define LOADERS (GROUP / TILE_WIDTH)
#define LOADS ((TILE_HEIGHT + LOADERS - 1) / LOADERS)
#define PLANE (LOADS * LOADERS * TILE_WIDTH)
#define AT(z, y, x) planes[z][(y) * TILE_WIDTH + (x)]

typedef struct { long z, y, x; uint across, down, runs, run_length; } March;

KERNEL march(OUTPUT(T) target, INPUT(SOURCE) source, Borders borders, T flip, T outside, March march, Extra extra) {
    __local R ring[RING * PLANE];
    __local long offsets[LOADS * LOADERS][PIXELS];
    __local int has_nan;
    const long width = borders.x.length, height = borders.y.length, depth = borders.z.length;
    const long part = (height + PIXELS - 1) / PIXELS, area = height * width;
    const uint band = GROUP_ID / march.across, run = band / march.down, volume = run / march.runs;
    const long left = (long)(GROUP_ID - band * march.across) * LANES, top = (long)(band - run * march.down) * STRIPS * ROWS;
    const long front = (long)(run - volume * march.runs) * march.run_length;
    const int steps = min(depth - front, (long)march.run_length) + DEPTH - 1;

    for (int row = LOCAL_ID; row < LOADS * LOADERS; row += GROUP)
        EACH(p, PIXELS) offsets[row][p] = index_or_constant(top + p * part + march.y + row, borders.y) * width;
    if (LOCAL_ID == 0) has_nan = 0;
    const int first_row = LOCAL_ID / TILE_WIDTH, lane = LOCAL_ID % LANES, strip_row = LOCAL_ID / LANES * ROWS;
    const long column = index_or_constant(left + march.x + LOCAL_ID % TILE_WIDTH, borders.x);
    source += volume * depth * area + max(column, 0L);
    target += (volume * depth + front) * area + (top + strip_row) * width + left + lane;
    int counts[PIXELS];
    EACH(p, PIXELS) counts[p] = left + lane < width ? clamp((p ? height - part : part) - top - strip_row, 0L, (long)ROWS) : 0;

    BEGIN
    for (int step = 0; step < steps; step++) {
        const long z = index_or_constant(front + march.z + step, borders.z);
        SYNC;
        if (first_row < LOADERS) {
            GLOBAL(SOURCE) plane = source + max(z, 0L) * area;
            R values[LOADS];
            EACH(k, LOADS) {
                R pixels[PIXELS];
                EACH(p, PIXELS) {
                    const long offset = offsets[first_row + k * LOADERS][p];
                    pixels[p] = plane[IS_CONSTANT ? max(offset, 0L) : offset];
                    if (IS_CONSTANT && (offset | column | z) < 0) pixels[p] = FLIP(outside, flip);
                }
                values[k] = FLIP(JOINED(pixels), REPEATED(flip));
            }
            __local R* own = ring + step % RING * PLANE + LOCAL_ID;
            EACH(k, LOADS) own[k * LOADERS * TILE_WIDTH] = values[k];
#if defined(RANK) && T_IS_FLOAT
            bool is_nan = false;
            EACH(k, LOADS) is_nan |= values[k] != values[k];
            if (is_nan) atomic_or(&has_nan, 1);
#endif
        }
        SYNC;
        if (counts[0] > 0 && step >= RING - 1) {
            __local const R* planes[RING];
            R results[ROWS];
            EACH(k, RING) planes[k] = ring + (step + 1 + k) % RING * PLANE + strip_row * TILE_WIDTH + lane;
            STEP
            if (step >= DEPTH - 1) {
                EACH(p, PIXELS) {
                    __global T* to = target + p * part * width;
                    EACH(i, ROWS) {
                        if (i < counts[p]) *to = PIXEL_OF(FLIP(results[i], REPEATED(flip)), p);
                        to += width;
                    }
                }
                target += area;
            }
        }
    }
}
