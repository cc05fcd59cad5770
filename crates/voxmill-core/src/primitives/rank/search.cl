// Order statistics of large windows, by counting. A work-item keeps only a few values for each of its
// results, and sweeps their windows again for each guess. T is unsigned.

// A float's bits are in order once the negative ones are reversed and put first.
#define SIGN (T)((T)1 << (T_BITS - 1))
#define KEY(bits) (T)(is_float ? (bits) ^ ((bits) & SIGN ? (T)-1 : SIGN) : (bits))
#define RESULT(i) FLIP(is_float ? found[i] ^ (found[i] & SIGN ? SIGN : (T)-1) : found[i], flip)

#define FETCH_KEYS(to, at, count)                               \
    do {                                                        \
        FETCH_DOWN(to, at, count);                              \
        EACH(k, CHUNK) if (k < (count)) (to)[k] = KEY((to)[k]); \
    } while (0)
#define SWEEP(STEP) FOR_EACH_CHORD(SLIDE_TAPS(FETCH_KEYS, 0, taps, STEP))

#define WIDEN_RANGE(i, tap, key) found[i] = min(found[i], key), highest[i] = max(highest[i], key)
#define COUNT_THROUGH(i, tap, key) through[i] += (key) <= guesses[i]

// Bisection between the window's extremes: a sweep for each bit of their difference.
KERNEL search_rank(CHORD_PARAMETERS, uint is_float, uint rank) {
    TAKE_PLACE(SPAN)
    T found[SPAN], highest[SPAN] = {0};
    EACH(i, SPAN) found[i] = (T)-1;
    SWEEP(WIDEN_RANGE)
    for (bool is_open = true; is_open;) {
        T guesses[SPAN];
        uint through[SPAN] = {0};
        EACH(i, SPAN) guesses[i] = found[i] + (T)(highest[i] - found[i]) / 2;
        SWEEP(COUNT_THROUGH)
        is_open = false;
        EACH(i, SPAN) {
            if (through[i] > rank) highest[i] = guesses[i];
            else found[i] = guesses[i] + 1;
            is_open |= found[i] < highest[i];
        }
    }
    STORE_COLUMN(SPAN, RESULT)
}

#define COUNT_AND_FIND_NEXT(i, tap, key) \
    equal[i] += (key) == guesses[i], next[i] = (key) > guesses[i] ? min(next[i], key) : next[i]

// A sweep for each distinct value, in increasing order, until too few pixels are left to win.
KERNEL search_commonest(CHORD_PARAMETERS, uint is_float, uint rank) {
    TAKE_PLACE(SPAN)
    T found[SPAN] = {0}, guesses[SPAN] = {0};
    uint most[SPAN] = {0}, left[SPAN];
    EACH(i, SPAN) left[i] = counts.y;
    for (bool is_open = true; is_open;) {
        T next[SPAN];
        uint equal[SPAN] = {0};
        EACH(i, SPAN) next[i] = (T)-1;
        SWEEP(COUNT_AND_FIND_NEXT)
        is_open = false;
        EACH(i, SPAN) if (left[i] > most[i]) {
            if (equal[i] > most[i]) most[i] = equal[i], found[i] = guesses[i];
            left[i] -= equal[i], guesses[i] = next[i];
            is_open |= left[i] > most[i];
        }
    }
    STORE_COLUMN(SPAN, RESULT)
}
