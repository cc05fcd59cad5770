// Non-local means; see mod.rs. For each shift a work-item sums squares down ROWS patches of its column
// in registers, and then across its neighbours' in local memory. The image is read through the cache.

#define LANES 64
#define ROWS 8
#define USEFUL (LANES + 1 - TAPS)
#define EACH(index, count) UNROLL for (int index = 0; index < (count); index++)

typedef struct { T noise, factor, cutoff, lowering, taps[TAPS]; } Numbers;

INLINE T weight_of(T distance, T lowering) {
    const T exponent = -distance * (T)1.4426950408889634f - lowering, whole = floor(exponent);
    return (1 + (exponent - whole)) * as_float(((int)whole + 127) << 23);
}

// The last parts of `extent`, `margins` and `radii` are the groups across and down, and the taps before the centre.
KERNEL blend_patches(OUTPUT(T) target, INPUT(T) padded, long4 extent, long4 margins, int4 radii, int stays_inside,
               Numbers numbers) {
    __local T columns[ROWS][GROUP];
    const uint lane = LOCAL_ID % LANES, band = GROUP_ID / (uint)extent.w;
    const long x = (GROUP_ID - band * extent.w) * USEFUL + lane, z = band / margins.w;
    const long y = ((band - z * margins.w) * (GROUP / LANES) + LOCAL_ID / LANES) * ROWS;
    const long row = extent.x + 2 * margins.x, plane = row * (extent.y + 2 * margins.y);
    const long volume = plane * (extent.z + 2 * margins.z);
    // Spare work-items and rows read the last pixels that are needed again.
    const long top = min(y, extent.y - 1);
    const int rows = min(extent.y - top, (long)ROWS);
    const bool has_pixels = lane < USEFUL && x < extent.x && y < extent.y;
    padded += (z + margins.z) * plane + (top + margins.y) * row + margins.x;
    GLOBAL(T) corner = padded + min(x, extent.x + TAPS - 2) - radii.w * (1 + row + (LAYERS > 1 ? plane : 0));

    T sums[ROWS][CHANNELS], totals[ROWS];
    EACH(i, ROWS) { totals[i] = 0; EACH(c, CHANNELS) sums[i][c] = 0; }
    for (int dz = -radii.z; dz <= radii.z; dz++) for (int dy = -radii.y; dy <= radii.y; dy++)
    for (int dx = -radii.x; dx <= radii.x; dx++) {
        const long shift = dz * plane + dy * row + dx;
        T down[ROWS];
        EACH(i, ROWS) down[i] = 0;
        EACH(r, ROWS + TAPS - 1) {
            T square = 0;
            for (int layer = 0; layer < LAYERS; layer++) EACH(c, CHANNELS) {
                GLOBAL(T) own = corner + c * volume + layer * plane + min(r, rows + TAPS - 2) * row;
                const T difference = own[0] - own[shift];
                square += (LAYERS > 1 ? numbers.taps[layer] : 1) * difference * difference;
            }
            EACH(i, ROWS) if (r >= i && r < i + TAPS) down[i] += numbers.taps[r - i] * square;
        }
        SYNC;
        EACH(i, ROWS) columns[i][LOCAL_ID] = down[i];
        SYNC;
        const bool is_beside = (ulong)(x + dx) >= extent.x || (ulong)(z + dz) >= extent.z;
        if (has_pixels) EACH(i, ROWS) {
            T distance = -numbers.noise;
            EACH(tap, TAPS) distance += numbers.taps[tap] * columns[i][LOCAL_ID + tap];
            distance = (distance < 0 ? 0 : distance) * numbers.factor;
            const bool is_left_out = stays_inside && (is_beside || (ulong)(y + i + dy) >= extent.y);
            if (distance > numbers.cutoff || is_left_out || i >= rows) continue;
            const T weight = weight_of(distance, numbers.lowering);
            totals[i] += weight;
            EACH(c, CHANNELS) sums[i][c] += weight * padded[c * volume + i * row + x + shift];
        }
    }
    if (has_pixels) EACH(i, ROWS) if (i < rows) EACH(c, CHANNELS)
        target[((c * extent.z + z) * extent.y + y + i) * extent.x + x] = sums[i][c] / totals[i];
}
