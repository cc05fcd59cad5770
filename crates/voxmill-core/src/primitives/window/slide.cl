// A window that slides along a line.
//
// A work-item makes SPAN consecutive results from values that it keeps in registers, so each value
// is loaded once for up to SPAN uses. The window's length is an argument: a new size compiles
// nothing. FETCH(to, at, count) gives up to CHUNK of the line's values from `at` on.

#define SPAN (T_BITS == 64 ? 8 : 16)
#define CHUNK 8
#define EACH(i, count) UNROLL for (int i = 0; i < (count); i++)

// See Working in fold.rs.
#if !T_IS_FLOAT
#define FLIPPED(value, flip) (T)((value) ^ (flip))
#elif T_BITS == 32
#define FLIPPED(value, flip) as_float(as_uint(value) ^ as_uint(flip))
#else
#define FLIPPED(value, flip) as_double(as_ulong(value) ^ as_ulong(flip))
#endif

#if defined(WEIGHTED_SUM) || defined(MEAN) || defined(VARIANCE)
#define START (T)0
#define FLIP(value, flip) (T)(value)
#elif T_IS_FLOAT
#define START (T)-INFINITY
#define FLIP FLIPPED
#define LOWERED(value, depth) ((value) - (depth))
#define GREATER PASTE(greater_, T)
#else
#define START (T)0
#define FLIP FLIPPED
#define LOWERED(value, depth) (T)(max(value, depth) - (depth))
#define GREATER max
#endif

// See columns.rs.
typedef struct { long length, stride, low, high; } Edges;

typedef struct {
    GLOBAL(SOURCE) top;
    GLOBAL(long) near_edges;
    Edges edges;
    long row;
    bool is_outside;
    T flip, outside;
} Column;

INLINE void fetch_down(T* to, int at, int count, const Column* column) {
    const long row = column->row + at, stride = column->edges.stride;
    const bool is_inside = row >= 0 && row + CHUNK <= column->edges.length;
    if (column->is_outside) {
        EACH(k, CHUNK) if (k < count) to[k] = column->outside;
    } else if (is_inside) {
        GLOBAL(SOURCE) next = column->top + row * stride;
        EACH(k, CHUNK) {
            if (k < count) to[k] = FLIP(*next, column->flip);
            next += stride;
        }
    } else {
        GLOBAL(long) offsets = column->near_edges + (row + (row < 0 ? column->edges.low : column->edges.high));
        EACH(k, CHUNK) if (k < count) {
            const long offset = offsets[k];
            to[k] = offset < 0 ? column->outside : FLIP(column->top[offset], column->flip);
        }
    }
}
#define FETCH_DOWN(to, at, count) fetch_down(to, at, count, &column)

// Calls STEP(i, tap, value) for each result and each of `taps` values from `from + i` on, in order.
#define SLIDE_TAPS(FETCH, from, taps, STEP)                                       \
    {                                                                             \
        T values[SPAN + CHUNK - 1] = {0};                                         \
        FETCH(values, from, CHUNK - 1);                                           \
        if (SPAN > CHUNK) FETCH(values + CHUNK - 1, (from) + CHUNK - 1, CHUNK);   \
        for (int done = 0; done < (taps); done += CHUNK) {                        \
            const int left = (taps) - done;                                       \
            FETCH(values + SPAN - 1, (from) + done + SPAN - 1, left);             \
            EACH(tap, CHUNK) if (tap < left) {                                    \
                EACH(i, SPAN) { STEP(i, done + tap, values[i + tap]); }           \
            }                                                                     \
            EACH(i, SPAN - 1) values[i] = values[i + CHUNK];                      \
        }                                                                         \
    }

// Each form of SLIDE(FETCH, taps) folds the windows into `results`, with `weights` if it has any.
#if defined(WEIGHTED_SUM)
#define ADD_WEIGHTED(i, tap, value) results[i] += weights[tap] * (value)
#define SLIDE(FETCH, taps) SLIDE_TAPS(FETCH, 0, taps, ADD_WEIGHTED)

#elif defined(LOWERED_MAXIMUM)
#define TAKE_LOWERED(i, tap, value) results[i] = GREATER(results[i], LOWERED(value, weights[tap]))
#define SLIDE(FETCH, taps) SLIDE_TAPS(FETCH, 0, taps, TAKE_LOWERED)

#elif defined(MEAN) || defined(VARIANCE)
// Sums of eight neighbours are made by doubling, for three additions each, and shared by all the
// windows that hold them. Unlike a running sum, this rounds the same wherever the image starts, and
// lets neither NaN nor a large value's error out of its windows.
typedef struct { T last, pairs[2], fours[4]; } Doubling;

INLINE void sums_of_eight(T* sums, const T* values, Doubling* state) {
    EACH(k, CHUNK) {
        const T pair = state->last + values[k], four = state->pairs[k % 2] + pair;
        sums[k] = state->fours[k % 4] + four;
        state->last = values[k], state->pairs[k % 2] = pair, state->fours[k % 4] = four;
    }
}

#define ADD(i, tap, value) results[i] += (value)
#define SLIDE(FETCH, taps)                                                \
    {                                                                     \
        const int doubled = (taps) < 2 * CHUNK ? 0 : (taps) / CHUNK * CHUNK; \
        if (doubled) {                                                    \
            Doubling state = {0};                                         \
            T values[CHUNK] = {0}, sums[SPAN];                            \
            FETCH(values + 1, 0, CHUNK - 1);                              \
            sums_of_eight(sums + SPAN - CHUNK, values, &state);           \
            if (SPAN > CHUNK) {                                           \
                FETCH(values, CHUNK - 1, CHUNK);                          \
                sums_of_eight(sums + SPAN - CHUNK, values, &state);       \
            }                                                             \
            for (int done = 0; done < doubled; done += CHUNK) {           \
                EACH(i, SPAN - CHUNK) sums[i] = sums[i + CHUNK];          \
                FETCH(values, done + SPAN - 1, CHUNK);                    \
                sums_of_eight(sums + SPAN - CHUNK, values, &state);       \
                EACH(i, SPAN) results[i] += sums[i];                      \
            }                                                             \
        }                                                                 \
        if (doubled < (taps)) SLIDE_TAPS(FETCH, doubled, (taps) - doubled, ADD) \
    }

#elif defined(MAXIMUM)
// `count` windows of at least as many taps share their middle. Each adds the end of the values
// before it and the start of those after it (van Herk 1992), for about four steps a result.
#define SLIDE_SHARED(FETCH, taps, from, count)                                             \
    {                                                                                      \
        T head[count], tail[count], running = START;                                       \
        EACH(c, (count) / CHUNK) FETCH(head + c * CHUNK, (from) + c * CHUNK, CHUNK);       \
        for (int at = (count); at < (taps); at += CHUNK) {                                 \
            EACH(k, CHUNK) tail[k] = START;                                                \
            FETCH(tail, (from) + at, (taps) - at);                                         \
            EACH(k, CHUNK) running = GREATER(running, tail[k]);                            \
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

#define TAKE(i, tap, value) results[i] = GREATER(results[i], value)
#define SLIDE(FETCH, taps)                                       \
    {                                                            \
        if ((taps) >= SPAN) SLIDE_SHARED(FETCH, taps, 0, SPAN)   \
        else SLIDE_TAPS(FETCH, 0, taps, TAKE)                    \
    }
#endif

#if T_IS_FLOAT
// One correction makes this as good as a division, so the mean of equal integers is exact.
INLINE T mean_of(T sum, T count, T inverse) {
    const T rough = sum * inverse;
    return isfinite(rough) ? fma(fma(-rough, count, sum), inverse, rough) : rough;
}
#endif
