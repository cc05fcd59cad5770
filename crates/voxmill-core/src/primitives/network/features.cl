// The network's input: four features for each of 2x2 pixels, as the 16 channels of a position.
//
// They are the brightness, the same relative to the mean and the deviation of the 4x4 cells around,
// and two colour differences or the slabs before and behind a plane of a stack.
// All are compressed, so that a bright speck drowns nothing. Values are
// read twice, and eight bytes per pixel are written.

#define CELL 16

// See canvas.rs.
typedef struct { uint planes, channels, height, width, zoom_y, zoom_x, cells_y, cells_x; float offset; } Canvas;

// A pixel's two values along an axis, and the second one's share.
INLINE uint2 between(uint pixel, uint zoom, uint length, float* share) {
    *share = 0;
    if (zoom == 1) return pixel;
    const uint at = min(sub_sat(2 * pixel + 1, zoom), 2 * zoom * (length - 1)), below = at / (2 * zoom);
    *share = (float)(at - below * 2 * zoom) / (2 * zoom);
    return (uint2)(below, min(below + 1, length - 1));
}

INLINE bool is_in_picture(Canvas canvas, uint y, uint x) {
    return y < canvas.height * canvas.zoom_y && x < canvas.width * canvas.zoom_x;
}

INLINE float pixel_at(GLOBAL(float) values, Canvas canvas, uint plane, uint y, uint x) {
    if (!is_in_picture(canvas, y, x)) return 0;
    if (canvas.zoom_y * canvas.zoom_x == 1) return values[(plane * canvas.height + y) * canvas.width + x];
    float down, across;
    const uint2 rows = (plane * canvas.height + between(y, canvas.zoom_y, canvas.height, &down)) * canvas.width;
    const uint2 columns = between(x, canvas.zoom_x, canvas.width, &across);
    const float2 upper = (float2)(values[rows.x + columns.x], values[rows.x + columns.y]);
    const float2 lower = (float2)(values[rows.y + columns.x], values[rows.y + columns.y]);
    const float2 both = upper + (lower - upper) * down;
    return both.x + (both.y - both.x) * across;
}

// See slabs.rs. The sizes are the slabs' count, step and terms, and the volume's depth.
KERNEL average_planes(INPUT(float) values, int4 sizes, int first, uint area, float share, OUTPUT(float) means) {
    const int slab = (uint)ITEM_ID / area;
    if (slab >= sizes.x) return;
    values += (uint)ITEM_ID % area;
    float sum = 0;
    for (int term = 0; term < sizes.z; term++) sum += values[(ulong)clamp(first + slab * sizes.y + term, 0, sizes.w - 1) * area] * share;
    means[ITEM_ID] = sum;
}

// A work-item sums one column of a cell.
KERNEL sum_cells(INPUT(float) grey, Canvas canvas, OUTPUT(float2) sums) {
    __local float2 columns[GROUP];
    const uint cell = ITEM_ID / CELL, row = cell / canvas.cells_x, plane = row / canvas.cells_y;
    const uint x = cell % canvas.cells_x * CELL + LOCAL_ID % CELL;
    float2 total = 0;
    _Pragma("unroll 2") for (uint y = 0; y < CELL; y++) {
        const float pixel = plane < canvas.planes ? pixel_at(grey, canvas, plane, row % canvas.cells_y * CELL + y, x) : 0;
        total += (float2)(pixel, pixel * pixel);
    }
    columns[LOCAL_ID] = total;
    SYNC;
    if (LOCAL_ID % CELL || plane >= canvas.planes) return;
    for (uint other = 1; other < CELL; other++) total += columns[LOCAL_ID + other];
    sums[cell] = total;
}

KERNEL level_corners(INPUT(float2) sums, Canvas canvas, OUTPUT(float2) corners) {
    const uint row = (uint)ITEM_ID / (canvas.cells_x + 1), plane = row / (canvas.cells_y + 1);
    if (plane >= canvas.planes) return;
    const uint2 at = (uint2)((uint)ITEM_ID % (canvas.cells_x + 1), row % (canvas.cells_y + 1));
    const uint2 start = sub_sat(at, (uint2)(2)), end = min(at + 2, (uint2)(canvas.cells_x, canvas.cells_y));
    float2 total = 0;
    for (uint y = start.y; y < end.y; y++)
        for (uint x = start.x; x < end.x; x++) total += sums[(plane * canvas.cells_y + y) * canvas.cells_x + x];
    const uint2 sides = min(end * CELL, (uint2)(canvas.width * canvas.zoom_x, canvas.height * canvas.zoom_y)) - start * CELL;
    total /= (float)(sides.x * sides.y);
    // The floors keep flat regions and cancellation from being blown up.
    corners[ITEM_ID] = (float2)(total.x, sqrt(total.y - 0.9999f * total.x * total.x + 0.0625f));
}

INLINE float4 compressed(float4 values) {
    const float4 root = QUICK_IN(float, sqrt)(QUICK_IN(float, sqrt)(1 + fabs(values)));
    return copysign(4 * (QUICK_IN(float, sqrt)(root) - 1), values);
}

INLINE float4 square_at(GLOBAL(float) values, Canvas canvas, uint plane, uint y, uint x) {
    return (float4)(pixel_at(values, canvas, plane, y, x), pixel_at(values, canvas, plane, y, x + 1),
                    pixel_at(values, canvas, plane, y + 1, x), pixel_at(values, canvas, plane, y + 1, x + 1));
}

INLINE uint4 packed_eight(float8 values) {
    return (uint4)(packed_halves(values.s0, values.s1), packed_halves(values.s2, values.s3),
                   packed_halves(values.s4, values.s5), packed_halves(values.s6, values.s7));
}

KERNEL pack_features(GLOBAL(float) grey, GLOBAL(float) red, GLOBAL(float) blue, INPUT(float2) corners,
                     Canvas canvas, OUTPUT(uint4) features) {
    const uint width = canvas.cells_x * CELL / 2, height = canvas.cells_y * CELL / 2;
    const uint row = (uint)ITEM_ID / width, plane = row / height;
    if (plane >= canvas.planes) return;
    const uint y = 2 * (row % height), x = 2 * ((uint)ITEM_ID % width);
    corners += (plane * (canvas.cells_y + 1) + y / CELL) * (canvas.cells_x + 1) + x / CELL;
    const float4 upper = (float4)(corners[0], corners[1]);
    const float4 lower = (float4)(corners[canvas.cells_x + 1], corners[canvas.cells_x + 2]);
    const float4 down = ((float)(y % CELL) + (float4)(0.5f, 0.5f, 1.5f, 1.5f)) / CELL;
    const float4 across = ((float)(x % CELL) + (float4)(0.5f, 1.5f, 0.5f, 1.5f)) / CELL;
#define LEVEL(left, right) mix(mix((float4)(upper.left), lower.left, down), mix((float4)(upper.right), lower.right, down), across)
    const float4 inside = (float4)(is_in_picture(canvas, y, x), is_in_picture(canvas, y, x + 1),
                                   is_in_picture(canvas, y + 1, x), is_in_picture(canvas, y + 1, x + 1));
    const float4 pixels = square_at(grey, canvas, plane, y, x);
    const float4 relative = 2 * (pixels - LEVEL(x, z)) * QUICK_IN(float, recip)(LEVEL(y, w));
    float8 colours = (float8)(canvas.offset * inside, (float4)(0));
    _Pragma("nounroll") for (uint channel = 1; channel < canvas.channels; channel++) {
        const float4 own = compressed(square_at(channel == 1 ? red : blue, canvas, plane, y, x));
        if (channel == 1) colours.lo += own; else colours.hi = own;
    }
    const uint at = (uint)ITEM_ID + plane * height * width;
    features[at] = packed_eight((float8)(compressed(pixels), compressed(relative) * inside));
    features[at + height * width] = packed_eight(colours);
}
