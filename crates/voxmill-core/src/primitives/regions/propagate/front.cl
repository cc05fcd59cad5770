// Growth by fronts, which is Dial's form of Dijkstra's algorithm (1969). A launch takes the pixels
// whose distance lies in a band as wide as the shortest step, so none can lower another. Each pulls
// its label from the neighbours that its distance came from, and offers distances to the others.
// So a pixel looks at its neighbours once. One without a label is not final, or not reached.

#define FAR (1u << 31)

// A stale distance is only ever too high, which costs an atomic. Only NVIDIA's are known not to tear.
#if IS_NVIDIA
#define DISTANCE_AT(pixel) distances[pixel]
#else
#define DISTANCE_AT(pixel) load_shared(distances + (pixel))
#endif

// Lists the labelled pixels of the mask, and makes the others in it FAR. Those outside it get 0,
// which no offer beats. Without `has_keys`, labels are copied from the seeds at the distance 0.
KERNEL list_seeds(INPUT(uint) mask, ulong size, GLOBAL(uint4) seeds, uint has_keys, __global uint4* labels,
                  __global uint4* distances, OUTPUT(uint) front, uint capacity, __global uint* lengths) {
    __local uint shared[SUMMING_WORDS];
    const ulong first = (ulong)GROUP_ID * 8 * GROUP + LOCAL_ID;
    uint bytes[8], found = 0;
    UNROLL for (int turn = 0; turn < 8; turn++) bytes[turn] = (first + turn * GROUP) * 4 < size ? mask[first + turn * GROUP] : 0;
    UNROLL for (int turn = 0; turn < 8; turn++) {
        const ulong quad = first + turn * GROUP;
        if (quad * 4 >= size) continue;
        const uint4 lanes = (uint4)(0, 1, 2, 3);
        const uint4 inside = as_uint4(((uint4)(bytes[turn]) >> 8 * lanes & 1) != 0 & lanes < (uint)min(size - quad * 4, 4UL));
        uint4 label = 0, distance = 0;
        if (bytes[turn]) {
            label = seeds[quad] & inside;
            if (has_keys) distance = distances[quad];
            distance = select((uint4)(FAR), distance, label != 0) & inside;
        }
        if (!has_keys) labels[quad] = label;
        distances[quad] = distance;
        const uint4 bits = as_uint4(label != 0) & (uint4)(1, 2, 4, 8);
        found |= (bits.x | bits.y | bits.z | bits.w) << 4 * turn;
    }
    for (uint place = appended(popcount(found), lengths, shared); found && place < capacity; found &= found - 1)
        front[place++] = (first + lowest_bit(found) / 4 * GROUP) * 4 + lowest_bit(found) % 4;
}

// Gives a pixel with a final distance its label, and returns the moves to those it reaches first.
INLINE uint finish(uint pixel, uint distance, __global uint* labels, __global uint* distances, GLOBAL(Moves) moves) {
    const uint ends = ends_at(pixel, moves), count = moves->count;
    uint sources = 0, targets = 0;
    _Pragma("unroll 1") for (uint first = 0; first < count; first += BATCH_OF(9)) {
        uint held[BATCH_OF(9)];
        UNROLL for (uint n = 0; n < BATCH_OF(9); n++) {
            const Move move = moves->list[min(first + n, count - 1)];
            held[n] = first + n < count && !(move.blocked_by & ends) ? DISTANCE_AT(pixel + (uint)move.offset) : distance;
        }
        UNROLL for (uint n = 0; n < BATCH_OF(9); n++) {
            const uint length = moves->list[min(first + n, count - 1)].length;
            sources |= (uint)(held[n] + length == distance) << (first + n);
            targets |= (uint)(held[n] > distance + length) << (first + n);
        }
    }
    // Counted from 0, no label is the greatest.
    uint least = labels[pixel] - 1, reached = 0;
    for (; sources; sources &= sources - 1) least = min(least, labels[moved(pixel, lowest_bit(sources), moves)] - 1);
    labels[pixel] = least + 1;
    while (targets) {
        uint bits[BATCH_OF(4)], held[BATCH_OF(4)];
        UNROLL for (int n = 0; n < BATCH_OF(4); n++) {
            bits[n] = targets & -targets;
            targets ^= bits[n];
            const Move move = moves->list[bits[n] ? lowest_bit(bits[n]) : 0];
            held[n] = bits[n] ? atomic_min(distances + (pixel + (uint)move.offset), distance + move.length) : 0;
        }
        UNROLL for (int n = 0; n < BATCH_OF(4); n++) {
            if (held[n] == FAR) reached |= bits[n];
            else if (bits[n] && held[n] > distance + moves->list[lowest_bit(bits[n])].length)
                labels[moved(pixel, lowest_bit(bits[n]), moves)] = 0;
        }
    }
    return reached;
}

// `lengths` has two words for each front. One that has overflowed ends the work, and so do all after it.
KERNEL advance_front(INPUT(uint) front, __global uint* lengths, uint number, uint capacity, uint bound, INPUT(Moves) moves,
                     __global uint* labels, __global uint* distances, OUTPUT(uint) next) {
    __local uint shared[SUMMING_WORDS];
    lengths += 2 * number;
    const bool is_lost = lengths[0] > capacity || lengths[1];
    if (is_lost && ITEM_ID == 0) lengths[3] = 1;
    const uint count = is_lost ? 0 : lengths[0];
    for (uint first = GROUP_ID * GROUP; first < count; first += GROUP_COUNT * GROUP) {
        uint pixel = 0, reached = 0, waits = 0;
        if (first + LOCAL_ID < count) {
            pixel = front[first + LOCAL_ID];
            const uint distance = DISTANCE_AT(pixel);
            waits = distance >= bound;
            if (!waits) reached = finish(pixel, distance, labels, distances, moves);
        }
        uint place = appended(waits + popcount(reached), lengths + 2, shared);
        if (waits && place < capacity) next[place] = pixel;
        for (; reached && place < capacity; reached &= reached - 1) next[place++] = moved(pixel, lowest_bit(reached), moves);
    }
    SYNC;
}
