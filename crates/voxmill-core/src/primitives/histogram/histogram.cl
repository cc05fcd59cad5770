// Each group counts in local memory and then adds to the totals once. With few bins it keeps
// several interleaved copies, since a flat background sends most pixels to the same bin. Bins that
// do not fit locally are counted in global memory. Every element is read once.

#define LOCAL_COUNTERS 4096
#define MAX_COPIES 16
#define LANES 8
typedef union { VECTOR(T, LANES) vector; T lane[LANES]; } Lanes;

#if T_IS_FLOAT
#define DISTANCE(value, first) (float)((value) - (first))
#elif T_BITS == 64
#define DISTANCE(value, first) (float)((ulong)(value) - (ulong)(first))
#else
#define DISTANCE(value, first) (float)((uint)(value) - (uint)(first))
#endif

// The last bin that starts at or below the value, which the first does.
INLINE uint bin_of(T value, uint guess, GLOBAL(T) starts, uint bins) {
    const uint next = min(guess + 1, bins - 1);
    if ((starts[guess] <= value) & (next == guess | value < starts[next])) return guess;
    uint low = 0, high = bins;
    while (high - low > 1) {
        const uint middle = (low + high) / 2;
        if (starts[middle] <= value) low = middle; else high = middle;
    }
    return low;
}

KERNEL histogram(INPUT(VECTOR(T, LANES)) input, ulong size, INPUT(T) starts, uint bins, T end,
                 float2 bias_and_scale, __global ulong* totals) {
    __local uint counters[LOCAL_COUNTERS];
    const uint local_bins = min(bins, (uint)LOCAL_COUNTERS);
    const uint copies = 1 << (31 - clz(min(LOCAL_COUNTERS / local_bins, (uint)MAX_COPIES)));
    for (uint at = LOCAL_ID; at < local_bins * copies; at += GROUP) counters[at] = 0;
    SYNC;

    const T first = starts[0];
    __local uint* own_copy = counters + (LOCAL_ID & (copies - 1));
    for (ulong at = ITEM_ID; at * LANES < size; at += ITEM_COUNT) {
        Lanes values;
        values.vector = input[at];
        const uint valid = min(size - at * LANES, (ulong)LANES);
        UNROLL for (uint lane = 0; lane < LANES; lane++) {
            const T value = values.lane[lane];
            if (lane < valid && first <= value && value <= end) {
                const float position = (DISTANCE(value, first) + bias_and_scale.x) * bias_and_scale.y;
                const uint bin = bin_of(value, (uint)fmin(fmax(position, 0.0f), bins - 1), starts, bins);
                if (bin < LOCAL_COUNTERS)
                    atomic_inc(own_copy + bin * copies);
                else
                    add_to_total(totals + bin, 1);
            }
        }
    }
    SYNC;

    for (uint bin = LOCAL_ID; bin < local_bins; bin += GROUP) {
        uint count = 0;
        for (uint copy = 0; copy < copies; copy++) count += counters[bin * copies + copy];
        if (count) add_to_total(totals + bin, count);
    }
}
