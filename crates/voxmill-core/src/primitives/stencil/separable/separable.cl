// Sliding windows along one axis, or along y and x at once. Each launch reads and writes the array
// once, with overlaps from the cache.

// See gpu.rs.
typedef struct { long length, stride, low, high; } Edges;

typedef struct {
    GLOBAL(SOURCE) top;
    GLOBAL(long) near_edges;
    Edges edges;
    long row;
    T flip, outside;
} Column;

INLINE void fetch_near_edge(R* to, int count, GLOBAL(SOURCE) top, GLOBAL(long) offsets, T flip, T outside) {
    EACH(k, CHUNK) if (k < count) {
        const long offset = offsets[k];
        to[k] = offset < 0 ? outside : FLIP(top[offset], flip);
    }
}

#ifdef MAXIMUM
// A maximum fetches in so many places that inlining this makes it slow to compile. Sums fetch in few,
// and a call would slow them.
typedef struct { R values[CHUNK]; } Chunk;

static __attribute__((noinline)) Chunk chunk_near_edge(GLOBAL(SOURCE) top, GLOBAL(long) offsets, T flip, T outside) {
    Chunk chunk;
    fetch_near_edge(chunk.values, CHUNK, top, offsets, flip, outside);
    return chunk;
}
#endif

INLINE void fetch_down(R* to, int at, int count, const Column* column) {
    const long row = column->row + at, stride = column->edges.stride;
    const bool is_inside = row >= 0 && row + CHUNK <= column->edges.length;
    if (is_inside) {
        GLOBAL(SOURCE) next = column->top + row * stride;
        EACH_HOT(k, CHUNK) {
            if (k < count) to[k] = FLIP(*next, column->flip);
            next += stride;
        }
    } else {
        GLOBAL(long) offsets = column->near_edges + (row + (row < 0 ? column->edges.low : column->edges.high));
#ifdef MAXIMUM
        const Chunk chunk = chunk_near_edge(column->top, offsets, column->flip, column->outside);
        EACH(k, CHUNK) to[k] = k < count ? chunk.values[k] : to[k];
#else
        fetch_near_edge(to, count, column->top, offsets, column->flip, column->outside);
#endif
    }
}
#define FETCH_DOWN(to, at, count) fetch_down(to, at, count, &column)

typedef struct { int first, taps; } Window;

#define PASS_PARAMETERS                                                                             \
    OUTPUT(T) target, INPUT(SOURCE) source, T flip, T outside, Edges edges, INPUT(long) near_edges, \
        Window down, INPUT(T) down_weights

#ifdef MEAN
#define FOLD(FETCH, taps)                                                           \
    const T shrink = (taps) > 1 ? shrink_for(taps) : 1, count = shrink * (taps);    \
    SLIDE(FETCH, taps)                                                              \
    if ((taps) > 1) {                                                               \
        const T inverse = 1 / count;                                                \
        EACH(i, SPAN) results[i] = mean_of(results[i], count, inverse);             \
    }
#else
#define FOLD SLIDE
#endif

#define SLIDE_WINDOW(FETCH, window, its_weights) \
    {                                            \
        GLOBAL(T) weights = its_weights;         \
        EACH(i, SPAN) results[i] = START;        \
        FOLD(FETCH, window.taps)                 \
    }

// Along any axis. Neighbouring work-items take neighbouring columns, 2^lane_bits of them a group.
KERNEL slide_columns(PASS_PARAMETERS, ulong strips, uint lane_bits) {
    const ulong stride = edges.stride, length = edges.length;
    const uint lanes = 1 << lane_bits, groups_across = (stride + lanes - 1) >> lane_bits;
    const ulong x = ((ulong)(GROUP_ID % groups_across) << lane_bits) + (LOCAL_ID & (lanes - 1));
    const ulong strip = (ulong)(GROUP_ID / groups_across) * (GROUP >> lane_bits) + (LOCAL_ID >> lane_bits);
    if (x >= stride || strip >= strips) return;

    const ulong strips_a_slab = (length + SPAN - 1) / SPAN;
    const ulong slab = strip / strips_a_slab, row = (strip - slab * strips_a_slab) * SPAN;
    const ulong top = slab * length * stride + x;
    const Column column = {source + top, near_edges, edges, row + down.first, flip, outside};
    R results[SPAN];
    SLIDE_WINDOW(FETCH_DOWN, down, down_weights)

    const int rows = min(length - row, (ulong)SPAN);
    target += top + row * stride;
    UNROLL for (int i = 0; i < SPAN; i++, target += stride) if (i < rows) *target = FLIP(results[i], flip);
}

// Along y into a tile of local memory, one column per work-item, and then along x within the tile.
KERNEL slide_plane(PASS_PARAMETERS, Border along_x, Window across, INPUT(T) across_weights,
                   uint tile_width, uint2 tiles) {
    // The odd pitch puts the rows of a column in different banks.
    __local R tile[SPAN][GROUP + 1];
    const long width = edges.stride, height = edges.length;
    const uint strip = GROUP_ID / tiles.x;
    const long left_edge = (long)(GROUP_ID - strip * tiles.x) * tile_width;
    const long row = (long)(strip % tiles.y) * SPAN, plane = strip / tiles.y * height * width;
    const int columns = min(width - left_edge, (long)tile_width);

    R results[SPAN];
    if (LOCAL_ID < columns + across.taps - 1) {
        const long x = left_edge + across.first + LOCAL_ID;
        const Column column = {source + plane + inside_index(x, along_x), near_edges, edges,
                               row + down.first, flip, outside};
        SLIDE_WINDOW(FETCH_DOWN, down, down_weights)
        const bool is_outside = takes_constant(x, along_x);
        EACH(i, SPAN) tile[i][LOCAL_ID] = is_outside ? outside : results[i];
    }
    SYNC;

    const int first_column = LOCAL_ID / SPAN * SPAN;
    __local R* stretch = &tile[LOCAL_ID % SPAN][first_column];
    if (first_column < columns) SLIDE_WINDOW(FETCH_ALONG, across, across_weights)
    SYNC;
    // Back through the tile, so that the stores to global memory are contiguous.
    if (first_column < columns) EACH(i, SPAN) stretch[i] = results[i];
    SYNC;

    if (LOCAL_ID < columns) {
        const int rows = min(height - row, (long)SPAN);
        target += plane + row * width + left_edge + LOCAL_ID;
        UNROLL for (int i = 0; i < SPAN; i++, target += width)
            if (i < rows) *target = FLIP(tile[i][LOCAL_ID], flip);
    }
}
