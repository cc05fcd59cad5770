// Sums, extrema and variances over a footprint, chord by chord. A chord of n pixels costs
// (n + SPAN - 1) / SPAN reads of local memory a result, and at most n steps.

#define RESULT(i) FLIP(totals[i], flip)

#if defined(WEIGHTED_SUM) || defined(VARIANCE)
// Each chord is summed apart, so that a long sum does not drift.
#define ADD_CHORDS(totals)                     \
    FOR_EACH_CHORD({                           \
        T results[SPAN] = {0};                 \
        SLIDE(FETCH_ALONG, taps)               \
        EACH(i, SPAN) totals[i] += results[i]; \
    })
#endif

#define DEVIATE(i, weight, value)           \
    const T deviation = (value) - means[i]; \
    drifts[i] += deviation, results[i] += deviation * inverse * deviation

KERNEL fold_chords(CHORD_PARAMETERS) {
    TAKE_COLUMN_IN_TILE
    R totals[SPAN] = {0};
#if defined(WEIGHTED_SUM)
    ADD_CHORDS(totals)
#elif defined(VARIANCE)
    // Two passes, the second corrected for the rounding of the mean (Chan, Golub and LeVeque 1983).
    const T inverse = (T)1 / counts.pixels, shrink = shrink_for(counts.pixels);
    T means[SPAN] = {0}, drifts[SPAN] = {0};
    ADD_CHORDS(means)
    EACH(i, SPAN) means[i] = mean_of(means[i], shrink * counts.pixels, inverse / shrink);
    FOR_EACH_CHORD({
        T results[SPAN] = {0};
        SLIDE_TAPS(FETCH_ALONG, 0, taps, DEVIATE)
        EACH(i, SPAN) totals[i] += results[i];
    })
    EACH(i, SPAN) {
        const T drift = drifts[i] * inverse, variance = totals[i] - drift * drift;
        totals[i] = variance < 0 ? 0 : variance;
    }
#else
    R* results = totals;
    EACH(i, SPAN) results[i] = START;
    FOR_EACH_CHORD(SLIDE(FETCH_ALONG, taps))
#endif
    STORE_COLUMN(RESULT)
    SYNC;
}
