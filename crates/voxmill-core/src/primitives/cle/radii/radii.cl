// One pass that reads 4 bytes a pixel. Only labelled pixels work out where they are, and neighbours
// of one label share their atomics. Sums are in fixed point, with the scale in a point's w, so their
// order does not matter.

typedef struct {
    ulong sum;
    uint greatest, unused;
} Totals;

KERNEL add_radii(INPUT(uint8) labels, ulong size, ulong height, ulong width, INPUT(float4) points, ulong count,
                 __global Totals* totals) {
    if (ITEM_ID * 8 >= size) return;
    const uint8 ids = labels[ITEM_ID];
    if (!any(ids != 0)) return;
    const uint lanes[9] = {ids.s0, ids.s1, ids.s2, ids.s3, ids.s4, ids.s5, ids.s6, ids.s7, 0};
    const ulong first = ITEM_ID * 8, row = first / width;
    ulong x = first % width, y = row % height, z = row / height, sums[2] = {0, 0};
    float greatest[2] = {0, 0};
    UNROLL for (int lane = 0; lane < 8; lane++) {
        const ulong own = (ulong)lanes[lane] - 1;
        const bool ends = lanes[lane + 1] != lanes[lane] || first + lane + 1 == size;
        UNROLL for (int side = 0; side < 2; side++) {
            if (first + lane >= size || own >= count) continue;
            const float4 point = points[2 * own + side];
            const float3 gap = (float3)(x, y, z) - point.xyz;
            const float radius = sqrt(gap.x * gap.x + gap.y * gap.y + gap.z * gap.z);
            sums[side] += convert_ulong_sat(radius * point.w);
            greatest[side] = fmax(greatest[side], radius);
            if (ends) {
                add_to_total(&totals[2 * own + side].sum, sums[side]);
                atomic_max(&totals[2 * own + side].greatest, as_uint(greatest[side]));
                sums[side] = 0, greatest[side] = 0;
            }
        }
        if (++x == width) x = 0, y++;
        if (y == height) y = 0, z++;
    }
}
