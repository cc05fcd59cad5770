
// The commonest value of a window that a network has sorted: the first of its longest runs.

#undef STEP
#define STEP                                                    \
    _Pragma("nounroll") for (int i = 0; i < ROWS; i++) {        \
        NETWORK                                                 \
        const R sorted[] = {RESULTS};                           \
        const R found = first_of_longest(sorted);               \
        EACH(k, ROWS) results[k] = k == i ? found : results[k]; \
        EACH(k, RING) planes[k] += TILE_WIDTH;                  \
    }                                                           \
    MARK_NAN

#ifdef PAIRED
// Counts are paired too. A difference is 0 or more in either half, and is cut down to 1.
INLINE R first_of_longest(const R* sorted) {
    const uint one = 0x10001;
    uint run = 0, longest = 0, found = sorted[0];
    EACH(k, SORTED - 1) {
        run = (run + one) & ~(lesser_pair(sorted[k + 1] - sorted[k], one) * 0xffff);
        const uint most = greater_pair(longest, run), grew = (most - longest) * 0xffff;
        found = (found & ~grew) | (sorted[k + 1] & grew), longest = most;
    }
    return found;
}
#else
INLINE R first_of_longest(const R* sorted) {
    int run = 0, longest = 0;
    R found = sorted[0];
    EACH(k, SORTED - 1) {
        run = sorted[k + 1] == sorted[k] ? run + 1 : 0;
        if (run > longest) longest = run, found = sorted[k + 1];
    }
    return found;
}
#endif
