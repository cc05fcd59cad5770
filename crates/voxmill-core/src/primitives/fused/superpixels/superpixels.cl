// Each pixel's nearest centre among those of its cell; see mod.rs. The image is read once.

#pragma OPENCL FP_CONTRACT OFF

KERNEL nearest(OUTPUT(uint) target, INPUT(T) pixels, INPUT(uint) whole, INPUT(T) reals, uint4 extent, uint4 sides,
               uint4 counts, VECTOR(T, 4) scales) {
    const ulong at = ITEM_ID, row = at / extent.x, size = (ulong)extent.x * extent.y * extent.z;
    if (at >= size) return;
    const uint x = at - row * extent.x, z = row / extent.y, y = row - (ulong)z * extent.y;
    const uint cell = (z / sides.z * counts.y + y / sides.y) * counts.x + x / sides.x;
    GLOBAL(uint) reaches = whole + whole[counts.x * counts.y * counts.z];
    T colour[CHANNELS], least = INFINITY;
    UNROLL for (int c = 0; c < CHANNELS; c++) colour[c] = pixels[c * size + at];
    uint label = 0;
    for (uint n = whole[cell]; n < whole[cell + 1]; n++) {
        GLOBAL(uint) reach = reaches + 6 * (ulong)whole[n];
        GLOBAL(T) centre = reals + (4 + CHANNELS) * (ulong)whole[n];
        if (z - reach[0] >= reach[1] || y - reach[2] >= reach[3] || x - reach[4] >= reach[5]) continue;
        const T dz = scales.z * (centre[0] - z), dy = scales.y * (centre[1] - y), dx = scales.x * (centre[2] - x);
        T squares = 0;
        UNROLL for (int c = 0; c < CHANNELS; c++) squares += (colour[c] - centre[4 + c]) * (colour[c] - centre[4 + c]);
        const T distance = dz * dz + dy * dy + dx * dx + centre[3] * squares;
        if (distance < least) least = distance, label = whole[n] + 1;
    }
    target[at] = label;
}
