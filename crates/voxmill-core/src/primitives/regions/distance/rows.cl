// The first pass of the exact Euclidean distance transform; mod.rs has the method.
// The background is packed to bits, and a list of the words that have any bridges the
// gaps between them. The mask is read once and the squares are written once.

KERNEL pack_background(INPUT(uint4) mask, ulong size, OUTPUT(uint) bits, OUTPUT(uint) has_bits) {
    if (ITEM_ID * 32 >= size) return;
    const uint background = background_bits(mask, size);
    bits[ITEM_ID] = background;
    has_bits[ITEM_ID] = background != 0;
}

// The first and the last background pixel of each word that has any.
KERNEL list_ends(INPUT(uint) bits, INPUT(uint) ranks, ulong size, OUTPUT(ulong2) ends) {
    const uint word = ITEM_ID * 32 < size ? bits[ITEM_ID] : 0;
    if (word) ends[ranks[ITEM_ID]] = ITEM_ID * 32 + (ulong2)(lowest_bit(word), 31 - clz(word));
}

KERNEL along_rows(INPUT(uint) bits, INPUT(uint) ranks, INPUT(ulong2) ends, INPUT(ulong) end_count, ulong size,
                  uint width, K weight, float unit, uint is_last, __global void* target, __global int4* sources) {
    for (uint turn = 0; turn < 4; turn++) {
        const ulong quad = ((ulong)GROUP_ID * 4 + turn) * GROUP + LOCAL_ID, word_start = quad / 8 * 32;
        if (quad * 4 >= size) return;
        const uint word = bits[quad / 8], first = quad % 8 * 4;
        union { VECTOR(K, 4) vector; K lane[4]; } squares = {(VECTOR(K, 4))(0)};
        union { int4 vector; int lane[4]; } nearest;
        if (WITH_INDICES || (~word >> first & 15)) {
            // From the word's first pixel to the background before the word, and after it.
            uint gap_before = width, gap_after = width + 32;
            if (!(word << (31 - first)) || !(word >> (first + 3))) {
                const uint rank = ranks[quad / 8], next = rank + (word != 0);
                if (rank) gap_before = min(word_start - ends[rank - 1].y, (ulong)gap_before);
                if (next < *end_count) gap_after = min(ends[next].x - word_start, (ulong)gap_after);
            }
            uint x = quad * 4 % width;
            UNROLL for (uint lane = 0; lane < 4; lane++) {
                const uint bit = first + lane, below = word << (31 - bit), above = word >> bit;
                uint left = below ? clz(below) : gap_before + bit, right = above ? lowest_bit(above) : gap_after - bit;
                if (left > x) left = UINT_MAX;
                if (right >= width - x) right = UINT_MAX;
                const uint steps = min(left, right);
                squares.lane[lane] = steps == UINT_MAX ? FAR : weight * steps * steps;
                nearest.lane[lane] = steps == UINT_MAX ? -1 : left <= right ? x - left : x + right;
                x = x + 1 == width ? 0 : x + 1;
            }
        }
        if (WITH_INDICES) sources[quad] = nearest.vector;
#define DISTANCE(n) distance_of(squares.lane[n], unit)
        if (is_last) ((__global float4*)target)[quad] = (float4)(DISTANCE(0), DISTANCE(1), DISTANCE(2), DISTANCE(3));
        else ((__global VECTOR(K, 4)*)target)[quad] = squares.vector;
    }
}

