// Each group counts in local memory and then adds to the totals once. With few bins it keeps
// several interleaved copies, since a flat background sends most pixels to the same bin. Bins that
// do not fit locally are counted in global memory. Equal neighbours are added together. Every
// element is read once.

#ifdef WEIGHTED
typedef ulong Count;
#define WEIGHT(at) weights[at]
#define ADD_LOCALLY(counter, amount) ADD_TO_WORDS((__local uint*)(counter), 2, amount, 0)
#else
typedef uint Count;
#define WEIGHT(at) 1
#define ADD_LOCALLY(counter, amount) { atomic_add(counter, amount); }
#endif
#define LOCAL_COUNTERS (uint)(16384 / sizeof(Count))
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
                 float2 bias_and_scale, INPUT(ulong) weights, __global ulong* totals) {
    __local Count counters[LOCAL_COUNTERS];
    const uint local_bins = min(bins, (uint)LOCAL_COUNTERS);
    const uint copies = 1 << (31 - clz(min(LOCAL_COUNTERS / local_bins, (uint)MAX_COPIES)));
    for (uint at = LOCAL_ID; at < local_bins * copies; at += GROUP) counters[at] = 0;
    SYNC;

    const T first = starts[0];
    __local Count* own_copy = counters + (LOCAL_ID & (copies - 1));
    for (ulong at = ITEM_ID; at * LANES < size; at += ITEM_COUNT) {
        Lanes values;
        values.vector = input[at];
        const uint valid = min(size - at * LANES, (ulong)LANES);
        Count run = 0;
        UNROLL for (uint lane = 0; lane < LANES; lane++) {
            const T value = values.lane[lane];
            if (lane < valid && first <= value && value <= end) {
                run += WEIGHT(at * LANES + lane);
                if (lane + 1 < valid && values.lane[(lane + 1) % LANES] == value) continue;
                const float position = (DISTANCE(value, first) + bias_and_scale.x) * bias_and_scale.y;
                const uint bin = bin_of(value, (uint)fmin(fmax(position, 0.0f), bins - 1), starts, bins);
                if (bin < LOCAL_COUNTERS)
                    ADD_LOCALLY(own_copy + bin * copies, run)
                else
                    add_to_total(totals + bin, run);
                run = 0;
            }
        }
    }
    SYNC;

    for (uint bin = LOCAL_ID; bin < local_bins; bin += GROUP) {
        Count count = 0;
        for (uint copy = 0; copy < copies; copy++) count += counters[bin * copies + copy];
        if (count) add_to_total(totals + bin, count);
    }
}
