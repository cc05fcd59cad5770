// Connected components on runs of pixels, which are joined in the union-find of forest.cl.
//
// The image is packed, as one long row, into two bits per pixel: `x` of a word marks foreground, and
// `y` the pixels that start a run. A prefix sum of the starts then gives any pixel's run from one
// word. All joining works on those bits, so the image is read once and the labels written once.
//
// A group's words are a block. In a small image each block has room for all the runs that it could
// hold, so they are numbered without a sum over blocks, and the host need not wait for their count.
// A block then starts a run of its own.

#define FOR_EACH_RUN(first, count) for (uint run = (first), end = run + (count); run < end; run++)

typedef union { VECTOR(T, 16) vector; T lane[16]; } Lanes;

INLINE uint2 packed_word(GLOBAL(T) image, ulong size, uint width, T background, uint has_background, uint has_one_value) {
    const ulong first = ITEM_ID * 32;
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
    return (uint2)(foreground, foreground & changes);
}

// With no `room` for a block's runs, `separate` completes their numbers.
KERNEL pack(INPUT(T) image, ulong size, uint width, T background, uint has_background, uint has_one_value, uint room,
            OUTPUT(uint2) bits, OUTPUT(uint) runs_before, OUTPUT(uint) totals, OUTPUT(uint) parents) {
    __local uint shared[SUMMING_WORDS];
    const bool exists = ITEM_ID * 32 < size;
    uint2 word = exists ? packed_word(image, size, width, background, has_background, has_one_value) : (uint2)(0);
    if (room && LOCAL_ID == 0) word.y |= word.x & 1;
    const uint count = popcount(word.y), before = sum_before(count, shared), first = GROUP_ID * room + before;
    if (exists) bits[ITEM_ID] = word, runs_before[ITEM_ID] = first;
    if (LOCAL_ID == GROUP - 1) totals[GROUP_ID] = before + count;
    FOR_EACH_RUN(first, room ? count : 0) parents[run] = run;
}

INLINE uint run_at(ulong pixel, GLOBAL(uint2) bits, GLOBAL(uint) runs_before) {
    return runs_before[pixel / 32] + runs_through(bits[pixel / 32].y, pixel % 32) - 1;
}

KERNEL separate(INPUT(uint2) bits, ulong words, INPUT(uint) block_sums, __global uint* runs_before, OUTPUT(uint) parents) {
    if (ITEM_ID < words) FOR_EACH_RUN(runs_before[ITEM_ID] += block_sums[GROUP_ID], popcount(bits[ITEM_ID].y)) parents[run] = run;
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

// Which of 32 pixels lie at the start of x, y and z, and at the end of y.
INLINE uint4 pixels_at_ends(ulong first, uint width, uint height) {
    const ulong row = first / width;
    uint z = row / height, y = row - (ulong)z * height;
    uint4 found = 0;
    for (long start = row * width - first; start < 32; start += width) {
        const uint pixels = (1UL << min(start + width, 32L)) - (1UL << max(start, 0L));
        found |= (uint4)(start >= 0 ? pixels & -pixels : 0, y ? 0 : pixels, z ? 0 : pixels, y + 1 < height ? 0 : pixels);
        if (++y == height) y = 0, z++;
    }
    return found;
}

// Each pair of touching runs meets once: where the later of the two starts. A group lasts as long as
// its slowest work-item, so these are smaller than usual.
__kernel void join(INPUT(T) image, ulong size, uint width, uint height, Neighbours neighbours,
                   uint has_one_value, INPUT(uint2) bits, INPUT(uint) runs_before, __global uint* parents) {
    const long first = ((ulong)GROUP_ID * get_local_size(0) + LOCAL_ID) * 32, words = (size + 31) / 32;
    if (first >= size) return;
    const Stretch own = stretch_at(first, bits, words);
    if (!(own.foreground | own.before)) return;
    const uint4 ends = pixels_at_ends(first, width, height);

    // The last turn mends a run that its block has cut. Unrolled, this would take as long to compile
    // as the rest of the program.
    _Pragma("unroll 1") for (int n = 0; n < 5; n++) {
        uint straight = first % (32 * GROUP) ? 0 : own.starts & own.before & ~ends.x & 1, back = 0, forward = 0;
        // Runs that overlap at a bridge are joined through the rows beside them, which saves most joins in 3D.
        uint overlap = 0, bridges = 0;
        long offset = -1;
        if (n < 4) {
            if (!neighbours.rows[n][3]) continue;
            const int dz = neighbours.rows[n][0], dy = neighbours.rows[n][1];
            offset = ((long)dz * height + dy) * width;
            const Stretch other = stretch_at(first + offset, bits, words);
            const uint open = ~((dz ? ends.z : 0) | (dy < 0 ? ends.y : dy > 0 ? ends.w : 0));
            const uint diagonal = neighbours.rows[n][2] ? open & ~ends.x : 0;
            straight = open & own.foreground & other.foreground & (own.starts | other.starts);
            overlap = own.foreground & other.foreground & ~(own.starts | other.starts);
            if (has_one_value && dz && dy) bridges = stretch_at(first - (long)height * width, bits, words).foreground;
            if (has_one_value && dz && !dy && neighbours.rows[0][1])
                bridges = ~ends.y & stretch_at(first - width, bits, words).foreground & stretch_at(first + offset - width, bits, words).foreground;
            back = diagonal & own.starts & other.before & (~other.foreground | other.starts);
            forward = diagonal & other.starts & own.before & (~own.foreground | own.starts);
        }
        while (straight | back | forward) {
            const uint bit = lowest_bit(straight | back | forward), mask = 1u << bit;
            const bool is_straight = straight & mask, is_back = !is_straight && (back & mask);
            if (is_straight) straight ^= mask; else if (is_back) back ^= mask; else forward ^= mask;
            const uint stops = ~overlap & -mask & ~mask;
            if (is_straight && (bridges & -mask & ((stops & -stops) - 1))) continue;
            const ulong here = first + bit - (!is_straight && !is_back), there = first + bit + offset - is_back;
            if (has_one_value || image[here] == image[there])
                unite(run_at(here, bits, runs_before), run_at(there, bits, runs_before), parents);
        }
    }
}

// Where numbers have gaps, `counts` are the runs of each block.
INLINE bool is_run(ulong number, uint count, uint room, GLOBAL(uint) counts) {
    return number < count && (!room || (uint)number % room < counts[(uint)number / room]);
}

// Also counts the roots before each run in its group, and those in each group.
KERNEL find_roots(uint count, uint room, INPUT(uint) counts, __global uint* parents, OUTPUT(uint) roots,
                  OUTPUT(uchar) roots_before, OUTPUT(uint) totals) {
    __local uint shared[SUMMING_WORDS];
    const bool exists = is_run(ITEM_ID, count, room, counts);
    const uint root = exists ? root_of(ITEM_ID, parents) : 0, is_root = exists && root == ITEM_ID;
    const uint before = sum_before(is_root, shared);
    if (exists) roots[ITEM_ID] = root, roots_before[ITEM_ID] = before;
    if (LOCAL_ID == GROUP - 1) totals[GROUP_ID] = before + is_root;
}

// Where groups are few, each sums the totals before it, which saves a launch.
KERNEL number_roots(uint count, uint room, INPUT(uint) counts, INPUT(uint) roots, INPUT(uchar) roots_before,
                    INPUT(uint) totals, uint are_summed, OUTPUT(uint) numbers) {
    __local uint earlier;
    if (LOCAL_ID == 0) earlier = are_summed ? totals[GROUP_ID] : 0;
    SYNC;
    uint share = 0;
    for (uint block = LOCAL_ID; !are_summed && block < GROUP_ID; block += GROUP) share += totals[block];
    if (share) atomic_add(&earlier, share);
    SYNC;
    if (is_run(ITEM_ID, count, room, counts) && roots[ITEM_ID] == ITEM_ID) numbers[ITEM_ID] = earlier + roots_before[ITEM_ID] + 1;
}

KERNEL paint(INPUT(uint2) bits, INPUT(uint) runs_before, INPUT(uint) roots, INPUT(uint) numbers, ulong size,
             OUTPUT(uint4) labels) {
    UNROLL for (int turn = 0; turn < 4; turn++) {
        const ulong quad = ((ulong)GROUP_ID * 4 + turn) * GROUP + LOCAL_ID;
        if (quad * 4 >= size) return;
        const uint2 word = bits[quad / 8];
        const uint first = quad % 8 * 4, before = runs_before[quad / 8] - 1;
#define LABEL_AT(bit) (word.x >> (bit) & 1 ? numbers[roots[before + runs_through(word.y, bit)]] : 0)
        labels[quad] = (uint4)(LABEL_AT(first), LABEL_AT(first + 1), LABEL_AT(first + 2), LABEL_AT(first + 3));
    }
}
