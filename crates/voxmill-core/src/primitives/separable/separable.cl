// Sliding windows along one axis, or along y and x at once.
//
// A work-item makes SPAN consecutive results from a window of values that it keeps in registers, so
// each value is loaded once for up to SPAN uses. The window's length is an argument: a new sigma or
// size compiles nothing. Each launch reads and writes the array once, with overlaps from the cache.

#define SPAN (T_BITS == 64 ? 8 : 16)
#define CHUNK 8

#ifdef MAXIMUM
#define WEIGHT(weights, tap) 0
#if T_IS_FLOAT
#define STEP(result, weight, value) GREATER_OF(result, value)
#else
#define STEP(result, weight, value) max(result, value)
#endif
#else
#define WEIGHT(weights, tap) (weights)[tap]
#define STEP(result, weight, value) ((result) + (weight) * (value))
#endif

typedef struct {
    Border border;
    int first, taps;
} Window;

// Folds LOAD(i), ..., LOAD(i + taps - 1) into results[i], always in that order.
#define SLIDE(results, LOAD, weights, taps)                                                   \
    {                                                                                         \
        T values[SPAN + CHUNK - 1];                                                           \
        UNROLL for (int i = 0; i < SPAN; i++) results[i] = start;                             \
        UNROLL for (int i = 0; i < SPAN - 1; i++) values[i] = LOAD(i);                        \
        for (int done = 0; done < (taps); done += CHUNK) {                                    \
            const int left = (taps) - done;                                                   \
            UNROLL for (int tap = 0; tap < CHUNK; tap++)                                      \
                values[SPAN - 1 + tap] = tap < left ? LOAD(done + SPAN - 1 + tap) : start;    \
            UNROLL for (int tap = 0; tap < CHUNK; tap++) if (tap < left) {                    \
                const T weight = WEIGHT(weights, done + tap);                                 \
                UNROLL for (int i = 0; i < SPAN; i++)                                         \
                    results[i] = STEP(results[i], weight, values[i + tap]);                   \
            }                                                                                 \
            UNROLL for (int i = 0; i < SPAN - 1; i++) values[i] = values[i + CHUNK];          \
        }                                                                                     \
    }

// The results from `row` on, down a column of global memory.
INLINE void slide_down(T* results, GLOBAL(SOURCE) column, long stride, long row, const Window window,
                       GLOBAL(T) weights, T start, T outside) {
    const long first = row + window.first;
    if (first >= 0 && first + SPAN + window.taps - 1 <= window.border.length) {
        // Loads come in order, so a running pointer serves.
        __global const SOURCE* next = column + (first - 1) * stride;
#define LOAD_INSIDE(i) (T)*(next += stride)
        SLIDE(results, LOAD_INSIDE, weights, window.taps)
    } else {
#define LOAD_NEAR_BORDER(i)                             \
    (takes_constant(first + (i), window.border) ? outside \
                                                : (T)column[inside_index(first + (i), window.border) * stride])
        SLIDE(results, LOAD_NEAR_BORDER, weights, window.taps)
    }
}

// Along any axis. Neighbouring work-items take neighbouring columns, 2^lane_bits of them a group.
KERNEL slide_columns(OUTPUT(T) target, T start, T outside, INPUT(SOURCE) source, Window window,
                     INPUT(T) weights, ulong stride, ulong strips, uint lane_bits) {
    const uint lanes = 1 << lane_bits, groups_across = (stride + lanes - 1) >> lane_bits;
    const ulong column = ((ulong)(GROUP_ID % groups_across) << lane_bits) + (LOCAL_ID & (lanes - 1));
    const ulong strip = (ulong)(GROUP_ID / groups_across) * (GROUP >> lane_bits) + (LOCAL_ID >> lane_bits);
    if (column >= stride || strip >= strips) return;

    const ulong length = window.border.length, strips_a_slab = (length + SPAN - 1) / SPAN;
    const ulong slab = strip / strips_a_slab, row = (strip - slab * strips_a_slab) * SPAN;
    const ulong top = slab * length * stride + column;
    T results[SPAN];
    slide_down(results, source + top, stride, row, window, weights, start, outside);

    const int rows = min(length - row, (ulong)SPAN);
    target += top + row * stride;
    UNROLL for (int i = 0; i < SPAN; i++, target += stride) if (i < rows) *target = results[i];
}

// Along y into a tile of local memory, one column a work-item, and then along x within the tile.
KERNEL slide_plane(OUTPUT(T) target, T start, T outside, INPUT(SOURCE) source, Window along_y,
                   INPUT(T) y_weights, Window along_x, INPUT(T) x_weights, uint tile_width,
                   uint2 tiles) {
    // The odd pitch puts the rows of a column in different banks.
    __local T tile[SPAN][GROUP + 1];
    const long width = along_x.border.length, height = along_y.border.length;
    const uint strip = GROUP_ID / tiles.x;
    const long left_edge = (long)(GROUP_ID - strip * tiles.x) * tile_width;
    const long row = (long)(strip % tiles.y) * SPAN, plane = strip / tiles.y * height * width;
    const int columns = min(width - left_edge, (long)tile_width);

    T results[SPAN];
    if (LOCAL_ID < columns + along_x.taps - 1) {
        const long x = left_edge + along_x.first + LOCAL_ID;
        slide_down(results, source + plane + inside_index(x, along_x.border), width, row, along_y,
                   y_weights, start, outside);
        const bool is_outside = takes_constant(x, along_x.border);
        UNROLL for (int i = 0; i < SPAN; i++) tile[i][LOCAL_ID] = is_outside ? outside : results[i];
    }
    SYNC;

    const int first_column = LOCAL_ID / SPAN * SPAN;
    __local T* stretch = &tile[LOCAL_ID % SPAN][first_column];
#define LOAD_FROM_TILE(i) stretch[i]
    if (first_column < columns) SLIDE(results, LOAD_FROM_TILE, x_weights, along_x.taps)
    SYNC;
    // Back through the tile, so that the stores to global memory are contiguous.
    if (first_column < columns) UNROLL for (int i = 0; i < SPAN; i++) stretch[i] = results[i];
    SYNC;

    if (LOCAL_ID < columns) {
        const int rows = min(height - row, (long)SPAN);
        target += plane + row * width + left_edge + LOCAL_ID;
        UNROLL for (int i = 0; i < SPAN; i++, target += width) if (i < rows) *target = tile[i][LOCAL_ID];
    }
}
