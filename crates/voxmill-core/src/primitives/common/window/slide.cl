// A window that slides along a line.
//
// A work-item makes SPAN consecutive results from values that it keeps in registers, so each value
// is loaded once for up to SPAN uses. The window's length is an argument: a new size compiles
// nothing. FETCH(to, at, count) gives up to CHUNK of the line's values from `at` on.

#define SPAN (T_BITS == 64 ? 8 : 16)
#define ROWS SPAN
#define CHUNK 8
// Unrolled by a CPU's driver too, for the short loops in which a long window spends its time.
#define EACH_HOT(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

INLINE void fetch_along(R* to, int count, __local const R* from) {
    EACH_HOT(k, CHUNK) if (k < count) to[k] = from[k];
}
#define FETCH_ALONG(to, at, count) fetch_along(to, count, stretch + (at))

// Weights come a chunk at a time, ahead of their use. Their tables are padded for it.
#if defined(WEIGHTED_SUM) || defined(LOWERED_MAXIMUM)
#define WEIGHT(tap) weights[tap]
#else
#define WEIGHT(tap) 0
#endif

// Calls STEP(i, weight, value) for each result and each of `taps` values from `from + i` on, in order.
#define SLIDE_TAPS(FETCH, from, taps, STEP)                                     \
    {                                                                           \
        R values[SPAN + CHUNK - 1] = {0};                                       \
        FETCH(values, from, CHUNK - 1);                                         \
        if (SPAN > CHUNK) FETCH(values + CHUNK - 1, (from) + CHUNK - 1, CHUNK); \
        for (int done = 0; done < (taps); done += CHUNK) {                      \
            const int left = (taps) - done;                                     \
            R chunk[CHUNK];                                                     \
            EACH(tap, CHUNK) chunk[tap] = WEIGHT(done + tap);                   \
            FETCH(values + SPAN - 1, (from) + done + SPAN - 1, left);           \
            EACH(tap, CHUNK) {                                                  \
                if (tap >= left) break;                                         \
                EACH(i, SPAN) { STEP(i, chunk[tap], values[i + tap]); }         \
            }                                                                   \
            EACH(i, SPAN - 1) values[i] = values[i + CHUNK];                    \
        }                                                                       \
    }

// Each form of SLIDE(FETCH, taps) folds the windows into `results`, with `weights` if it has any.
#if defined(WEIGHTED_SUM)
#define ADD_WEIGHTED(i, weight, value) results[i] += (weight) * (value)
#define SLIDE(FETCH, taps) SLIDE_TAPS(FETCH, 0, taps, ADD_WEIGHTED)

#elif defined(LOWERED_MAXIMUM)
#define TAKE_LOWERED(i, weight, value) results[i] = GREATER(results[i], LOWERED(value, weight))
#define SLIDE(FETCH, taps) SLIDE_TAPS(FETCH, 0, taps, TAKE_LOWERED)

#elif defined(MEAN) || defined(VARIANCE)
// Sums of eight neighbours are made by doubling, for three additions each, and shared by all the
// windows that hold them. Unlike a running sum, this rounds the same wherever the image starts, and
// lets neither NaN nor a large value's error out of its windows.
typedef struct { T shrink, last, pairs[2], fours[4]; } Doubling;

INLINE void sums_of_eight(T* sums, const T* values, Doubling* state) {
    EACH_HOT(k, CHUNK) {
        const T value = state->shrink * values[k], pair = state->last + value;
        const T four = state->pairs[k % 2] + pair;
        sums[k] = state->fours[k % 4] + four;
        state->last = value, state->pairs[k % 2] = pair, state->fours[k % 4] = four;
    }
}

// Values are summed times the caller's `shrink`.
#define ADD(i, weight, value) results[i] += shrink * (value)
#define SLIDE(FETCH, taps)                                                      \
    {                                                                           \
        const int doubled = (taps) < 2 * CHUNK ? 0 : (taps) / CHUNK * CHUNK;    \
        if (doubled) {                                                          \
            Doubling state = {shrink};                                          \
            T values[CHUNK] = {0}, sums[SPAN];                                  \
            FETCH(values + 1, 0, CHUNK - 1);                                    \
            sums_of_eight(sums + SPAN - CHUNK, values, &state);                 \
            if (SPAN > CHUNK) {                                                 \
                FETCH(values, CHUNK - 1, CHUNK);                                \
                sums_of_eight(sums + SPAN - CHUNK, values, &state);             \
            }                                                                   \
            for (int done = 0; done < doubled; done += CHUNK) {                 \
                EACH_HOT(i, SPAN - CHUNK) sums[i] = sums[i + CHUNK];            \
                FETCH(values, done + SPAN - 1, CHUNK);                          \
                sums_of_eight(sums + SPAN - CHUNK, values, &state);             \
                EACH_HOT(i, SPAN) results[i] += sums[i];                        \
            }                                                                   \
        }                                                                       \
        if (doubled < (taps)) SLIDE_TAPS(FETCH, doubled, (taps) - doubled, ADD) \
    }

#elif defined(MAXIMUM)
// `count` windows of at least as many taps share their middle. Each adds the end of the values
// before it and the start of those after it (van Herk 1992), for about four steps a result.
#define SLIDE_SHARED(FETCH, taps, from, count)                                             \
    {                                                                                      \
        R head[count], tail[count], running = START;                                       \
        EACH(c, (count) / CHUNK) FETCH(head + c * CHUNK, (from) + c * CHUNK, CHUNK);       \
        for (int at = (count); at < (taps); at += CHUNK) {                                 \
            EACH_HOT(k, CHUNK) tail[k] = START;                                            \
            FETCH(tail, (from) + at, (taps) - at);                                         \
            EACH_HOT(k, 4) tail[k] = GREATER(tail[k], tail[k + 4]);                        \
            EACH_HOT(k, 2) tail[k] = GREATER(tail[k], tail[k + 2]);                        \
            running = GREATER(running, GREATER(tail[0], tail[1]));                         \
        }                                                                                  \
        EACH(c, (count) / CHUNK)                                                           \
            FETCH(tail + c * CHUNK, (from) + (taps) + c * CHUNK, (count) - 1 - c * CHUNK); \
        EACH(k, count) {                                                                   \
            const int i = (count) - 1 - k;                                                 \
            running = GREATER(running, head[i]);                                           \
            results[(from) + i] = GREATER(results[(from) + i], running);                   \
        }                                                                                  \
        running = START;                                                                   \
        EACH(k, (count) - 1) {                                                             \
            running = GREATER(running, tail[k]);                                           \
            results[(from) + k + 1] = GREATER(results[(from) + k + 1], running);           \
        }                                                                                  \
    }

#define TAKE(i, weight, value) results[i] = GREATER(results[i], value)
#define SLIDE(FETCH, taps)                                                      \
    if ((taps) >= SPAN) {                                                       \
        SLIDE_SHARED(FETCH, taps, 0, SPAN)                                      \
    } else if ((taps) >= CHUNK) {                                               \
        EACH(part, SPAN / CHUNK) SLIDE_SHARED(FETCH, taps, part * CHUNK, CHUNK) \
    } else {                                                                    \
        SLIDE_TAPS(FETCH, 0, min(taps, CHUNK - 1), TAKE)                        \
    }
#endif
