
// With few bins, a work-item keeps its window's histogram in local memory as it slides down a column
// (Huang, Yang and Tang 1979). A step reads both ends of each of the window's columns, from the cache.

#define MOST_BINS 256
#define COUNT_OF(bin) counts[bin][LOCAL_ID]

// A bin, with the count and the sum of the values below it.
typedef struct { uint bin, sum; int below; } Cursor;

#define CHANGE(pixel, by)                                                                           \
    {                                                                                               \
        const uint value = pixel;                                                                   \
        if (value != ABSENT) {                                                                      \
            const uint times = COUNT_OF(value);                                                     \
            COUNT_OF(value) = times + by, population += by, total += by * value;                    \
            if (STATISTIC == ENTROPY) terms += as_ulong(table[times + by]) - as_ulong(table[times]); \
            UNROLL for (int k = 0; k < 2; k++)                                                      \
                if (value < cursors[k].bin) cursors[k].below += by, cursors[k].sum += by * value;   \
        }                                                                                           \
    }

// `offsets` has the window's pixels, and then the first of each column with the one after its last.
KERNEL slide_histogram(OUTPUT(uint) target, INPUT(uint) padded, INPUT(int) centres, INPUT(ulong) offsets,
                       INPUT(int2) table, ulong size, ulong4 sizes, int4 numbers) {
    __local ushort counts[MOST_BINS][GROUP];
    const int count = numbers.x, bins = numbers.y, columns = numbers.z, rows = numbers.w;
    const ulong strips = (sizes.y + rows - 1) / rows, strip = ITEM_ID / sizes.x, plane = strip / strips;
    const ulong x = ITEM_ID - strip * sizes.x, y = (strip - plane * strips) * rows;
    ulong at = (plane * sizes.y + y) * sizes.x + x, terms = 0;
    if (at >= size) return;
    padded += plane * sizes.w + y * sizes.z + x;

    uint population = 0, total = 0;
    Cursor cursors[2] = {0};
    for (int bin = 0; bin < bins; bin++) COUNT_OF(bin) = 0;
    for (int n = 0; n < count; n += 4) {
        uint values[4];
        UNROLL for (int i = 0; i < 4; i++) values[i] = n + i < count ? padded[offsets[n + i]] : ABSENT;
        UNROLL for (int i = 0; i < 4; i++) CHANGE(values[i], 1)
    }
    for (int left = min(sizes.y - y, (ulong)rows);; padded += sizes.z, at += sizes.x) {
        uint first = 0, second = 0;
#if STATISTIC <= BAND
        const int ranks[] = {table[population].x, table[population].y};
        UNROLL for (int k = 0; k < 2; k++) {
            Cursor it = cursors[k];
            while (it.bin > 0 && it.below > ranks[k]) {
                const uint times = COUNT_OF(--it.bin);
                it.below -= times, it.sum -= times * it.bin;
            }
            for (; it.bin < bins - (STATISTIC == RANKS); it.bin++) {
                const int times = COUNT_OF(it.bin);
                if (it.below + times > ranks[k]) break;
                it.below += times, it.sum += times * it.bin;
            }
            cursors[k] = it;
        }
        if (STATISTIC == RANKS) first = cursors[0].bin, second = cursors[1].bin;
        else if (cursors[0].bin < cursors[1].bin)
            first = cursors[1].below - cursors[0].below, second = cursors[1].sum - cursors[0].sum;
#elif STATISTIC == ENTROPY
        const ulong entropy = as_ulong(table[population]) - terms;
        first = entropy, second = entropy >> 32;
#elif STATISTIC == COMMONEST
        uint most = 0;
        _Pragma("unroll 16") for (uint bin = 0; bin < bins; bin++) most = max(most, COUNT_OF(bin) * MOST_BINS + (MOST_BINS - 1 - bin));
        first = MOST_BINS - 1 - most % MOST_BINS;
#else
        uint so_far = 0, sum = 0;
        Real best = 0;
        for (uint bin = 0; so_far < population; bin++) {
            const uint times = COUNT_OF(bin);
            if (times) TRY_THRESHOLD(bin, times)
        }
#endif
        target[at] = first, target[size + at] = second, target[2 * size + at] = population;
        if (--left == 0) break;
        for (int n = 0; n < 2 * columns; n += 8) {
            uint values[8];
            UNROLL for (int i = 0; i < 8; i++) values[i] = n + i < 2 * columns ? padded[offsets[count + n + i]] : ABSENT;
            UNROLL for (int i = 0; i < 8; i++) CHANGE(values[i], (i % 2 ? 1 : -1))
        }
    }
}
