// Order statistics of large windows, by counting. A work-item keeps only a few values for each of its
// results, and sweeps their windows again for each guess. T is unsigned.

typedef R Wide;
#undef ADAPT
#define ADAPT(bits) KEY_OF(bits, is_float)
#define RESULT(i) FLIP(BITS_OF(found[i], is_float), flip)

#define SWEEP(STEP) FOR_EACH_CHORD(SLIDE_TAPS(FETCH_ALONG, 0, taps, STEP))

// Whether any work-item of the group says so.
INLINE bool any_in_group(bool own, __local int* flag) {
    if (LOCAL_ID == 0) *flag = 0;
    SYNC;
    if (own) atomic_or(flag, 1);
    SYNC;
    const bool any = *flag;
    SYNC;
    return any;
}

#define WIDEN_RANGE(i, weight, key) found[i] = min(found[i], key), highest[i] = max(highest[i], key)
#define COUNT_THROUGH(i, weight, key) if ((key) <= guesses[i]) through[i]++

// Bisection between the window's extremes: a sweep for each bit of their difference.
KERNEL search_rank(CHORD_PARAMETERS, uint is_float, uint rank) {
    __local int flag;
    TAKE_COLUMN_IN_TILE
    R found[SPAN], highest[SPAN] = {0};
    EACH(i, SPAN) found[i] = ALL;
    SWEEP(WIDEN_RANGE)
    bool is_open;
    do {
        R guesses[SPAN];
        uint through[SPAN] = {0};
        EACH(i, SPAN) guesses[i] = found[i] + (highest[i] - found[i]) / 2;
        SWEEP(COUNT_THROUGH)
        is_open = false;
        EACH(i, SPAN) {
            highest[i] = through[i] > rank ? guesses[i] : highest[i];
            found[i] = through[i] > rank ? found[i] : guesses[i] + 1;
            is_open |= i < column.rows && found[i] < highest[i];
        }
    } while (any_in_group(is_open, &flag));
    STORE_COLUMN(RESULT)
    SYNC;
}

#define COUNT_AND_FIND_NEXT(i, weight, key) \
    if ((key) == guesses[i]) equal[i]++;    \
    if ((key) > guesses[i]) next[i] = min(next[i], key)

// A sweep for each distinct value, in increasing order, until too few pixels are left to win.
KERNEL search_commonest(CHORD_PARAMETERS, uint is_float, uint rank) {
    __local int flag;
    TAKE_COLUMN_IN_TILE
    R found[SPAN] = {0}, guesses[SPAN] = {0};
    uint most[SPAN] = {0}, unseen[SPAN];
    EACH(i, SPAN) unseen[i] = i < column.rows ? counts.pixels : 0;
    bool is_open;
    do {
        R next[SPAN];
        uint equal[SPAN] = {0};
        EACH(i, SPAN) next[i] = ALL;
        SWEEP(COUNT_AND_FIND_NEXT)
        is_open = false;
        EACH(i, SPAN) if (unseen[i] > most[i]) {
            if (equal[i] > most[i]) most[i] = equal[i], found[i] = guesses[i];
            unseen[i] -= equal[i], guesses[i] = next[i];
            is_open |= unseen[i] > most[i];
        }
    } while (any_in_group(is_open, &flag));
    STORE_COLUMN(RESULT)
    SYNC;
}
