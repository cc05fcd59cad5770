// A statistic of each pixel's window; see mod.rs. A work-item reads its window several times through
// the cache: once for each bit of a rank's value, or once for each stretch of BINS values that occur.

#define RANKS 0
#define BAND 1
#define NEAR 2
#define GAP 3
#define ENTROPY 4
#define COMMONEST 5
#define OTSU 6

#define BINS 128
#define ABSENT UINT_MAX
#define EACH_VALUE for (uint n = 0, value; n < count && (value = padded[offsets[n]], true); n++)

#if HAS_FLOAT64
typedef double Real;
#else
typedef float Real;
#endif

// For each value that occurs, in increasing order.
#define TRY_THRESHOLD(value, times)                                             \
    {                                                                           \
        so_far += times, sum += times * value;                                  \
        if (value && so_far < population) {                                     \
            const Real gap = (long)total * so_far - (long)sum * population;     \
            const Real variance = gap * gap / (so_far * (population - so_far)); \
            if (variance > best) best = variance, first = value;                \
        }                                                                       \
    }

#ifndef SLIDING
KERNEL statistic(OUTPUT(uint) target, INPUT(uint) padded, INPUT(int) centres, INPUT(ulong) offsets, INPUT(int2) table,
                 ulong size, ulong4 sizes, int4 numbers) {
#if STATISTIC >= ENTROPY
    __local ushort counts[BINS][GROUP];
#endif
    const ulong at = ITEM_ID, row = at / sizes.x, plane = row / sizes.y;
    if (at >= size) return;
    padded += plane * sizes.w + (row - plane * sizes.y) * sizes.z + (at - row * sizes.x);
    const int count = numbers.x;
    uint first = 0, second = 0, population = 0;

#if STATISTIC == NEAR || STATISTIC == GAP
    const int centre = centres[at];
    if (STATISTIC == GAP) first = ABSENT;
    EACH_VALUE {
        const int difference = (int)value - centre;
        const bool is_near = value != ABSENT && difference > numbers.z && difference < numbers.w;
        population += value != ABSENT;
        if (STATISTIC == GAP) first = min(first, value == ABSENT ? ABSENT : abs(difference));
        else first += is_near, second += is_near ? value : 0;
    }
#else
    uint least = ABSENT, total = 0;
    int greatest = 0;
    EACH_VALUE {
        population += value != ABSENT, total += max((int)value, 0);
        least = min(least, value), greatest = max(greatest, (int)value);
    }
#endif

#if STATISTIC <= BAND
    // The greatest numbers that have no more values below them than their ranks.
    const int2 ranks = table[population];
    if (population) {
        first = second = least;
        for (uint step = 1u << (31 - clz((greatest - least) | 1)); step; step >>= 1) {
            int below_first = 0, below_second = 0;
            EACH_VALUE below_first += value < first + step, below_second += value < second + step;
            first += below_first <= ranks.x ? step : 0;
            second += below_second <= ranks.y ? step : 0;
        }
    }
    const uint end = numbers.y - (STATISTIC == RANKS);
    first = ranks.x < 0 ? 0 : ranks.x >= (int)population ? end : first;
    second = ranks.y < 0 ? 0 : ranks.y >= (int)population ? end : second;
    if (STATISTIC == BAND) {
        const uint from = first, to = second;
        first = second = 0;
        EACH_VALUE if (value >= from && value < to) first++, second += value;
    }
#elif STATISTIC >= ENTROPY
    for (int bin = 0; bin < BINS; bin++) counts[bin][LOCAL_ID] = 0;
    ulong entropy = as_ulong(table[population]);
    uint most = 0, so_far = 0, sum = 0;
    Real best = 0;
    while (least != ABSENT) {
        const uint start = least;
        ulong low = 0, high = 0;
        least = ABSENT;
        EACH_VALUE {
            const uint bin = value - start;
            if (bin < BINS) {
                counts[bin][LOCAL_ID]++;
                low |= (ulong)(bin < 64) << bin, high |= (ulong)(bin >= 64) << bin;
            } else if (value > start) least = min(least, value);
        }
        while (low | high) {
            const ulong bits = low ? low : high, bit = bits & -bits;
            const uint bin = (low ? 63 : 127) - clz(bit), value = start + bin, times = counts[bin][LOCAL_ID];
            if (low) low ^= bit; else high ^= bit;
            counts[bin][LOCAL_ID] = 0;
            if (STATISTIC == ENTROPY) entropy -= as_ulong(table[times]);
            if (STATISTIC == COMMONEST && times > most) most = times, first = value;
            if (STATISTIC == OTSU) TRY_THRESHOLD(value, times)
        }
    }
    if (STATISTIC == ENTROPY) first = entropy, second = entropy >> 32;
#endif
    target[at] = first, target[size + at] = second, target[2 * size + at] = population;
}
#endif
