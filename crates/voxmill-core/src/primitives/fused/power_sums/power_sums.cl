// Moments up to the third order; see mod.rs. A work-item sums a column of a band, and its group joins
// the columns in a fixed order. The image is read once.

typedef struct { uint width, height, across, bands; } Layout;
typedef struct { T x_step, x_shift, y_step, y_shift; } Scales;
typedef VECTOR(T, 4) Powers;

INLINE Powers powers_of(T at) { return (Powers)(1, at, at * at, at * at * at); }

KERNEL sum_powers(INPUT(T) image, Layout layout, int2 origins, Scales scales, OUTPUT(T) sums) {
    __local T columns[4][GROUP], parts[GROUP];
    const uint row = GROUP_ID / layout.across, band = row % layout.bands, left = GROUP_ID % layout.across * GROUP;
    const int top = (ulong)band * layout.height / layout.bands, end = (ulong)(band + 1) * layout.height / layout.bands;
    Powers column = 0;
    if (left + LOCAL_ID < layout.width) {
        image += ((ulong)(row / layout.bands) * layout.height + top) * layout.width + left + LOCAL_ID;
        for (int y = top; y < end; y += BATCH_OF(8), image += BATCH_OF(8) * (ulong)layout.width) {
            T values[BATCH_OF(8)];
            UNROLL for (int n = 0; n < BATCH_OF(8); n++) values[n] = y + n < end ? image[n * (ulong)layout.width] : 0;
            UNROLL for (int n = 0; n < BATCH_OF(8); n++)
                column += values[n] * powers_of((y + n - origins.y) * scales.y_step + scales.y_shift);
        }
    }
    columns[0][LOCAL_ID] = column.x, columns[1][LOCAL_ID] = column.y, columns[2][LOCAL_ID] = column.z, columns[3][LOCAL_ID] = column.w;
    SYNC;

    // Each of the 16 moments is shared by some work-items, which take 16 columns each.
    const uint moment = LOCAL_ID % 16;
    T part = 0;
    for (uint lane = LOCAL_ID / 16 * 16, n = 0; n < 16; n++, lane++) {
        const Powers powers = powers_of(((int)(left + lane) - origins.x) * scales.x_step + scales.x_shift);
        const T power = moment & 2 ? (moment & 1 ? powers.w : powers.z) : (moment & 1 ? powers.y : powers.x);
        part += columns[moment / 4][lane] * power;
    }
    parts[LOCAL_ID] = part;
    SYNC;
    if (LOCAL_ID < 16) {
        for (uint other = LOCAL_ID + 16; other < GROUP; other += 16) part += parts[other];
        sums[(ulong)GROUP_ID * 16 + LOCAL_ID] = part;
    }
}
