// Each group counts in local memory and then adds to the totals once. With few bins it keeps
// several interleaved copies, since a flat background sends most pixels to the same bin. Bins that
// do not fit locally are counted in global memory. Equal neighbours are added together. Every
// element is read once.
//
// Bins start where a table says. With EQUAL they are computed: a bin for each integer, or equal
// parts of a range of floats. With SPANNING that range is the array's, from those of its parts.

#pragma OPENCL FP_CONTRACT OFF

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

#ifdef EQUAL
// As `equal_edges` in mod.rs rounds it.
#define START(bin) min((T)((bin) * step + first), end)
#else
#define START(bin) starts[bin]
#endif

// The last bin that starts at or below the value, which the first does.
INLINE uint bin_of(T value, float2 bias_and_scale, GLOBAL(T) starts, uint bins, T first, T end, T step) {
#if defined(EQUAL) && !T_IS_FLOAT
    return (uint)value - (uint)first;
#else
    const float position = (DISTANCE(value, first) + bias_and_scale.x) * bias_and_scale.y;
    const uint guess = (uint)fmin(fmax(position, 0.0f), bins - 1), next = min(guess + 1, bins - 1);
    if ((START(guess) <= value) & (next == guess | value < START(next))) return guess;
    uint low = 0, high = bins;
    while (high - low > 1) {
        const uint middle = (low + high) / 2;
        if (START(middle) <= value) low = middle; else high = middle;
    }
    return low;
#endif
}

// With SPANNING, `starts` has the ends of so many `parts`, and the totals follow a head of three words:
// the least element, the greatest, and the bins' width. Nothing is counted if the bins cannot span them.
KERNEL histogram(INPUT(VECTOR(T, LANES)) input, ulong size, INPUT(T) starts, uint parts, uint bins, T first,
                 T end, float2 bias_and_scale, INPUT(ulong) weights, __global ulong* totals) {
    __local Count counters[LOCAL_COUNTERS];
    T step = 1;
#ifdef SPANNING
    __local T lows[GROUP], highs[GROUP];
    first = starts[0], end = starts[1];
    for (uint part = LOCAL_ID; part < parts; part += GROUP) {
        const T low = starts[2 * part], high = starts[2 * part + 1];
        first = LESSER_OF(first, low), end = GREATER_OF(end, high);
    }
    lows[LOCAL_ID] = first, highs[LOCAL_ID] = end;
    SYNC;
    if (LOCAL_ID < 16) {
        for (uint at = LOCAL_ID + 16; at < GROUP; at += 16) first = LESSER_OF(first, lows[at]), end = GREATER_OF(end, highs[at]);
        lows[LOCAL_ID] = first, highs[LOCAL_ID] = end;
    }
    SYNC;
    first = lows[0], end = highs[0];
    for (uint at = 1; at < 16; at++) first = LESSER_OF(first, lows[at]), end = GREATER_OF(end, highs[at]);
#if T_IS_FLOAT
    step = (end - first) / bins;
    bias_and_scale = (float2)(0, 1 / step);
    if (!isnormal(step)) size = 0;
#else
    const ulong span = (ulong)end - (ulong)first;
    if (span < bins) bins = span + 1; else size = 0;
#endif
    if (ITEM_ID == 0) *(__global T*)totals = first, *(__global T*)(totals + 1) = end, *(__global T*)(totals + 2) = step;
    totals += 3;
#endif
    const uint local_bins = min(bins, (uint)LOCAL_COUNTERS);
    const uint copies = 1 << (31 - clz(min(LOCAL_COUNTERS / local_bins, (uint)MAX_COPIES)));
    for (uint at = LOCAL_ID; at < local_bins * copies; at += GROUP) counters[at] = 0;
    SYNC;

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
                const uint bin = bin_of(value, bias_and_scale, starts, bins, first, end, step);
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
        for (uint copy = 0; copy < copies; copy++) count += counters[bin * copies + (copy ^ (LOCAL_ID & (copies - 1)))];
        if (count) add_to_total(totals + bin, count);
    }
}
