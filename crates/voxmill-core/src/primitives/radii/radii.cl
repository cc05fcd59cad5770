// One pass: 4 bytes read and 4 written a pixel. Only labelled pixels work out where they are.

KERNEL find_radii(INPUT(uint4) labels, ulong size, ulong height, ulong width, INPUT(float) points, ulong count,
                  OUTPUT(float4) radii) {
    if (ITEM_ID * 4 >= size) return;
    const uint4 ids = labels[ITEM_ID];
    const uint lanes[4] = {ids.x, ids.y, ids.z, ids.w};
    float found[4] = {0};
    UNROLL for (int lane = 0; lane < 4; lane++) {
        const ulong pixel = ITEM_ID * 4 + lane, point = (ulong)lanes[lane] - 1;
        if (pixel >= size || point >= count) continue;
        const ulong row = pixel / width;
        const float3 gap = (float3)(pixel % width, row % height, row / height) - vload3(point, points);
        found[lane] = sqrt(gap.x * gap.x + gap.y * gap.y + gap.z * gap.z);
    }
    radii[ITEM_ID] = (float4)(found[0], found[1], found[2], found[3]);
}
