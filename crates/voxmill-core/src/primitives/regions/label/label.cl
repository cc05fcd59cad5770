// Connected components on runs of pixels, which are joined in the union-find of forest.cl.
//
// The image is packed, as one long row, into two bits per pixel: `x` of a word marks foreground, and
// `y` the pixels that start a run. A prefix sum of the starts then gives any pixel's run from one
// word. All joining works on those bits, so the image is read once and the labels written once.

typedef union { VECTOR(T, 16) vector; T lane[16]; } Lanes;

KERNEL pack(INPUT(T) image, ulong size, uint width, T background, uint has_background,
            uint has_one_value, OUTPUT(uint2) bits, OUTPUT(uint) run_counts) {
    const ulong first = ITEM_ID * 32;
    if (first >= size) return;
    uint foreground = 0, changes = 0;
    T before = image[first - (first > 0)];
    const uint follows_foreground = before != background;
    UNROLL for (int part = 0; part < 2; part++) {
        Lanes values;
        values.vector = ((__global const VECTOR(T, 16)*)image)[ITEM_ID * 2 + part];
        UNROLL for (int lane = 0; lane < 16; lane++) {
            const uint bit = 1u << (part * 16 + lane);
            foreground |= values.lane[lane] != background ? bit : 0;
            changes |= values.lane[lane] != before ? bit : 0;
            before = values.lane[lane];
        }
    }
    if (!has_background) foreground = ~0u;
    if (has_one_value) changes = ~(foreground << 1 | follows_foreground);
    if (size - first < 32) foreground &= (1u << (size - first)) - 1;
    const uint x = first % width;
    for (ulong row_start = x ? width - x : 0; row_start < 32; row_start += width) changes |= 1u << row_start;
    bits[ITEM_ID] = (uint2)(foreground, foreground & changes);
    run_counts[ITEM_ID] = popcount(foreground & changes);
}

INLINE uint run_at(ulong pixel, GLOBAL(uint2) bits, GLOBAL(uint) runs_before) {
    return runs_before[pixel / 32] + runs_through(bits[pixel / 32].y, pixel % 32) - 1;
}

KERNEL separate(OUTPUT(uint) parents, uint count) {
    if (ITEM_ID < count) parents[ITEM_ID] = ITEM_ID;
}

// The bits of 32 pixels from `first` on, and the foreground of the pixels just before each.
typedef struct { uint foreground, starts, before; } Stretch;

INLINE Stretch stretch_at(long first, GLOBAL(uint2) bits, long words) {
    const long word = (first - 1) >> 5;
    const uint2 low = word >= 0 && word < words ? bits[word] : (uint2)(0);
    const uint2 high = word >= -1 && word + 1 < words ? bits[word + 1] : (uint2)(0);
    const ulong2 both = upsample(high, low) >> (ulong)((first - 1) & 31);
    return (Stretch){(uint)(both.x >> 1), (uint)(both.y >> 1), (uint)both.x};
}

// An earlier row that can touch this one: dz, dy, whether diagonally too, and whether it is used.
typedef struct { int rows[4][4]; } Neighbours;

// Each pair of touching runs meets once: where the later of the two starts.
KERNEL join(INPUT(T) image, ulong size, uint width, uint height, Neighbours neighbours,
            uint has_one_value, INPUT(uint2) bits, INPUT(uint) runs_before, __global uint* parents) {
    const long first = ITEM_ID * 32, words = (size + 31) / 32;
    if (first >= size) return;
    const Stretch own = stretch_at(first, bits, words);
    if (!(own.foreground | own.before)) return;
    const ulong first_row = (ulong)first / width;
    const uint first_x = first - first_row * width;

    // Unrolled, this would take as long to compile as the rest of the program.
    _Pragma("unroll 1") for (int n = 0; n < 4; n++) {
        const int dz = neighbours.rows[n][0], dy = neighbours.rows[n][1];
        if (!neighbours.rows[n][3]) continue;
        const long offset = ((long)dz * height + dy) * width;
        const Stretch other = stretch_at(first + offset, bits, words);
        const uint diagonal = neighbours.rows[n][2] ? ~0u : 0;
        uint straight = own.foreground & other.foreground & (own.starts | other.starts);
        uint back = diagonal & own.starts & other.before & (~other.foreground | other.starts);
        uint forward = diagonal & other.starts & own.before & (~own.foreground | own.starts);

        while (straight | back | forward) {
            const uint bit = lowest_bit(straight | back | forward), mask = 1u << bit;
            const bool is_straight = straight & mask, is_back = !is_straight && (back & mask);
            if (is_straight) straight ^= mask; else if (is_back) back ^= mask; else forward ^= mask;

            ulong row = first_row, x = (ulong)first_x + bit;
            if (x >= width) {
                row += x / width;
                x %= width;
            }
            const ulong z = row / height, y = row - z * height;
            if (y + dy >= height || (dz && !z) || (!is_straight && !x)) continue;
            const ulong here = first + bit - (!is_straight && !is_back), there = first + bit + offset - is_back;
            if (has_one_value || image[here] == image[there])
                unite(run_at(here, bits, runs_before), run_at(there, bits, runs_before), parents);
        }
    }
}

KERNEL find_roots(__global uint* parents, uint count, OUTPUT(uint) roots, OUTPUT(uint) is_root) {
    if (ITEM_ID >= count) return;
    const uint root = root_of(ITEM_ID, parents);
    roots[ITEM_ID] = root;
    is_root[ITEM_ID] = root == ITEM_ID;
}

KERNEL number_runs(__global uint* roots, uint count, INPUT(uint) roots_before) {
    if (ITEM_ID < count) roots[ITEM_ID] = roots_before[roots[ITEM_ID]] + 1;
}

KERNEL paint(INPUT(uint2) bits, INPUT(uint) runs_before, INPUT(uint) run_labels, ulong size,
             OUTPUT(uint4) labels) {
    UNROLL for (int turn = 0; turn < 4; turn++) {
        const ulong quad = ((ulong)GROUP_ID * 4 + turn) * GROUP + LOCAL_ID;
        if (quad * 4 >= size) return;
        const uint2 word = bits[quad / 8];
        const uint first = quad % 8 * 4, before = runs_before[quad / 8] - 1;
#define LABEL_AT(bit) (word.x >> (bit) & 1 ? run_labels[before + runs_through(word.y, bit)] : 0)
        labels[quad] = (uint4)(LABEL_AT(first), LABEL_AT(first + 1), LABEL_AT(first + 2), LABEL_AT(first + 3));
    }
}
