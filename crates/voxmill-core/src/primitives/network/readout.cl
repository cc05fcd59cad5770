// The network's outputs as a field (see field.rs), from the pixels in the middle of each voxel.
//
// A position has the logits of its 2x2 pixels, their arrows along y and then x, the binary logarithm
// of the object's diameter over 20 pixels, and the logit of being right. Near a centre an arrow is
// the way there over a quarter of the diameter, so a step of 0.175 diameters goes 0.7 of that way.

// See canvas.rs.
typedef struct { uint top, left, height, width, shift_y, shift_x; float weight_y, weight_x, logit_weight, confidence_weight, floor; } Readout;

#define UNIT 16
#define MOST 120.0f

INLINE ulong as_byte(float value, uint shift) { return (ulong)(long)convert_char_sat_rte(value) << shift; }

KERNEL read_out(GLOBAL(half) outputs, Canvas canvas, Readout readout, OUTPUT(ulong) field) {
    const uint row = (uint)ITEM_ID / readout.width, plane = row / readout.height;
    if (plane >= canvas.planes) return;
    const uint voxel_y = row % readout.height, voxel_x = (uint)ITEM_ID % readout.width;
    const uint top = (readout.top + voxel_y) * canvas.zoom_y, left = (readout.left + voxel_x) * canvas.zoom_x;
    const uint width = canvas.cells_x * CELL / 2, positions = canvas.cells_y * CELL / 2 * width;
    float8 sums = 0;
    for (uint y = top + (canvas.zoom_y - 1) / 2; y <= top + canvas.zoom_y / 2; y++) {
        for (uint x = left + (canvas.zoom_x - 1) / 2; x <= left + canvas.zoom_x / 2; x++) {
            const uint first = (2 * plane * positions + y / 2 * width + x / 2) * 8, second = first + positions * 8;
            const uint own = y % 2 * 2 + x % 2;
            sums += (float8)(vload_half(first + own, outputs), vload_half(first + own + 4, outputs),
                             vload_half(second + own, outputs), vload_half(second + 4, outputs),
                             vload_half(second + 5, outputs), 1.0f, 0.0f, 0.0f);
        }
    }
    sums *= QUICK_IN(float, recip)(sums.s5);
    const float logit = sums.s0, size = clamp(sums.s3, -20.0f, 20.0f);
    // Far from any object, the other outputs were never trained.
    const float step = logit > -3 ? 3.5f * UNIT * QUICK_IN(float, exp2)(size) : 0;
    const float sure = logit > -3 ? QUICK_IN(float, recip)(1 + QUICK_IN(float, exp)(-sums.s4)) : 0;
    const float vote = 4 * clamp(floor(6 * size + 12), 0.0f, 29.0f) + (sure > 0.6f) + (sure > 0.8f) + (sure > 0.92f);
    field[ITEM_ID] =
        as_byte(clamp(fmax(logit, readout.floor) * UNIT, -MOST, MOST) * readout.logit_weight, 0) +
        as_byte(clamp(sums.s1 * step / canvas.zoom_y, -MOST, MOST) * readout.weight_y, readout.shift_y) +
        as_byte(clamp(sums.s2 * step / canvas.zoom_x, -MOST, MOST) * readout.weight_x, readout.shift_x) +
        as_byte(sure * MOST * readout.confidence_weight, 32) + as_byte(logit > 0 ? vote : 0, 56);
}
