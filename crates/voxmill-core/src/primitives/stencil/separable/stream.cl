// Short windows along one axis, or along x and then y, as a group streams down a band of columns.
//
// A work-item keeps its column's latest values in registers, and fetches the next SPAN rows while it
// folds the last. For the pass along x, rows first go through local memory. A pixel is read once,
// apart from the margins of tiles and bands.
//
// A program serves windows of up to DOWN + 1 rows and ACROSS + 1 columns, and up to 7 fewer: those
// are multiples of 8. A CPU's driver unrolls nothing, so there one program serves all lengths.

#define SPAN 16
#if IS_CPU
#define REACH(most, taps) max(((taps) + 6) / 8 * 8, 8)
#else
#define REACH(most, taps) (most)
#endif
#define WHOLE_SPANS(count) (((count) + SPAN - 1) / SPAN * SPAN)
// A row's margin is fetched by so many work-items, and its pitch keeps vectors of rows in different banks.
#define SHARERS (GROUP / SPAN)
#define PITCH (GROUP + ACROSS + 4)

// See stream.rs.
typedef struct { Border border; int first, taps; } Axis;
typedef struct { uint tiles, bands, rows, tile_width; } Layout;
typedef struct { float down[DOWN + 1], across[ACROSS + 1]; } Weights;
typedef struct { int kind; float offset, least; } Finish;

#ifdef MAXIMUM
// Neighbouring windows share their middle. Each adds the end of the values before it and the start
// of those after it (van Herk 1992). That covers the taps which all of a program's lengths have.
#define FOLD(results, values, weights, taps, reach)                                                     \
    {                                                                                                   \
        const int sure = (reach) - 7, block = sure > SPAN ? SPAN : sure > 8 ? 8 : 1;                    \
        UNROLL for (int from = 0; from < SPAN; from += block) {                                         \
            R running = values[from + sure - 1];                                                        \
            EACH(k, sure - block) running = GREATER(running, values[from + block + k]);                 \
            EACH(k, block) results[from + block - 1 - k] = running = GREATER(running, values[from + block - 1 - k]); \
            running = START;                                                                            \
            EACH(k, block - 1) {                                                                        \
                running = GREATER(running, values[from + sure + k]);                                    \
                results[from + k + 1] = GREATER(results[from + k + 1], running);                        \
            }                                                                                           \
        }                                                                                               \
        EACH(k, 8) if (sure + k < (taps)) EACH(i, SPAN) results[i] = GREATER(results[i], values[i + sure + k]); \
    }
#else
#ifdef MEAN
#define FINISH_SUM(sum, taps) mean_of(sum, shrink_for(taps) * (taps), 1 / (shrink_for(taps) * (taps)))
#else
#define FINISH_SUM(sum, taps) sum
#endif
#define FOLD(results, values, weights, taps, reach)                                     \
    {                                                                                   \
        EACH(i, SPAN) results[i] = 0;                                                   \
        EACH(tap, (reach) + 1) if (tap < (reach) - 7 || tap < (taps))                   \
            EACH(i, SPAN) results[i] += weights[tap] * values[i + tap];                 \
        EACH(i, SPAN) results[i] = FINISH_SUM(results[i], taps);                        \
    }
#endif

// See combination.rs.
INLINE T finished(T result, T other, const Finish finish) {
#ifdef MAXIMUM
    const T larger = finish.kind ? result : other, smaller = finish.kind ? other : result;
    return T_IS_FLOAT || larger > smaller ? larger - smaller : 0;
#else
    if (finish.kind) return other * result;
    return result < finish.least ? 0 : other / (result + finish.offset);
#endif
}

// A column's place in a row, with a bit of `outside` set if it stands for the constant.
INLINE uint place_of(long x, const Border border, uint* outside, int bit) {
    *outside |= (uint)takes_constant(x, border) << bit;
    return inside_index(x, border);
}

// Fetched pixels as a flipped value, with the constant for those whose bit is set.
INLINE R value_of(const SOURCE* fetched, uint outside, T flip, T constant_value) {
    R pixels[PIXELS];
    EACH(p, PIXELS) pixels[p] = outside >> p & 1 ? FLIP(constant_value, flip) : (R)fetched[p];
    return FLIP(JOINED(pixels), REPEATED(flip));
}

KERNEL stream(OUTPUT(T) target, INPUT(SOURCE) source, INPUT(T) other, T flip, T outside, Axis y, Axis x,
              Layout layout, Finish finish, Weights weights) {
    const uint width = x.border.length, part = (width + PIXELS - 1) / PIXELS;
    const int height = y.border.length;
    const uint band = GROUP_ID / layout.tiles, left = (GROUP_ID - band * layout.tiles) * layout.tile_width;
    const int top = band % layout.bands * layout.rows, rows = min(height - top, (int)layout.rows);
    const int columns = min(part - left, layout.tile_width);
    const long slab = (long)(band / layout.bands) * height * width;
    const int history = WHOLE_SPANS(REACH(DOWN, y.taps));
    source += slab;

    uint columns_out = 0, rows_out = 0;
    GLOBAL(SOURCE) tops[PIXELS];
    SOURCE fetched[SPAN][PIXELS];
    EACH(p, PIXELS) tops[p] = source + place_of((long)left + p * part + LOCAL_ID + x.first, x.border, &columns_out, p);
#if ACROSS
    __local R tile[SPAN * PITCH] __attribute__((aligned(16))), turned[SPAN * (GROUP + 4)] __attribute__((aligned(16)));
    const int margin = REACH(ACROSS, x.taps) / SHARERS, margin_row = LOCAL_ID / SHARERS;
    const int margin_column = GROUP + LOCAL_ID % SHARERS;
    uint places[ACROSS / SHARERS][PIXELS], margin_out[ACROSS / SHARERS] = {0};
    SOURCE beyond[ACROSS / SHARERS][PIXELS];
    EACH(k, margin) EACH(p, PIXELS)
        places[k][p] = place_of((long)left + p * part + margin_column + k * SHARERS + x.first, x.border, margin_out + k, p);
    const bool has_constant = x.border.is_constant | y.border.is_constant;
#else
    if (LOCAL_ID >= columns) return;
    const bool has_constant = y.border.is_constant;
#endif

    R values[WHOLE_SPANS(DOWN) + SPAN] = {0};
    // A step fetches the rows from `next` on, and finishes those that lie a history and a span before.
    for (int next = 0; next < rows + history + SPAN; next += SPAN) {
        const int done = next - history - SPAN, row = top + y.first + next;
        R results[SPAN];
        if (next) {
            if (has_constant) EACH(i, SPAN) results[i] = value_of(fetched[i], columns_out | -(rows_out >> i & 1), flip, outside);
            else EACH(i, SPAN) results[i] = value_of(fetched[i], 0, flip, outside);
#if ACROSS
            EACH(i, SPAN) tile[i * PITCH + LOCAL_ID] = results[i];
            EACH(k, margin) tile[margin_row * PITCH + margin_column + k * SHARERS] =
                value_of(beyond[k], margin_out[k] | -(rows_out >> margin_row & 1), flip, outside);
#endif
        }

        if (next < rows + y.taps - 1) {
            rows_out = 0;
            if (row >= 0 && row + SPAN <= height) {
                EACH(p, PIXELS) {
                    GLOBAL(SOURCE) first = tops[p] + (ulong)(uint)row * width;
                    EACH(i, SPAN) fetched[i][p] = first[(ulong)i * width];
                }
            } else {
                EACH(i, SPAN) {
                    const ulong offset = (ulong)place_of(row + i, y.border, &rows_out, i) * width;
                    EACH(p, PIXELS) fetched[i][p] = tops[p][offset];
                }
            }
#if ACROSS
            GLOBAL(SOURCE) line = source + (ulong)(uint)inside_index(row + margin_row, y.border) * width;
            EACH(k, margin) EACH(p, PIXELS) beyond[k][p] = line[places[k][p]];
#endif
        }
        if (!next) continue;

        const long corner = slab + (long)(top + done) * width + left + LOCAL_ID;
        const int count = done >= 0 && LOCAL_ID < columns ? rows - done : 0;
        const int counts[] = {count, left + part + LOCAL_ID < width ? count : 0};
#ifdef FINISHED
        T others[SPAN][PIXELS];
        EACH(p, PIXELS) EACH(i, SPAN) others[i][p] = i < counts[p] ? other[corner + p * part + (ulong)i * width] : 0;
#endif

#if ACROSS
        SYNC;
        const int own_row = LOCAL_ID % SPAN, own_column = LOCAL_ID / SPAN * SPAN;
        if (own_column < columns) {
            R stretch[SPAN + ACROSS];
            EACH(k, SPAN + REACH(ACROSS, x.taps)) stretch[k] = tile[own_row * PITCH + own_column + k];
            FOLD(results, stretch, weights.across, x.taps, REACH(ACROSS, x.taps))
            EACH(i, SPAN) turned[own_row * (GROUP + 4) + own_column + i] = results[i];
        }
        SYNC;
        EACH(i, SPAN) results[i] = turned[i * (GROUP + 4) + LOCAL_ID];
#endif
        EACH(i, history) values[i] = values[i + SPAN];
        EACH(i, SPAN) values[history + i] = results[i];
        if (count > 0) {
            FOLD(results, values, weights.down, y.taps, REACH(DOWN, y.taps))
            EACH(p, PIXELS) EACH(i, SPAN) {
                T result = PIXEL_OF(FLIP(results[i], REPEATED(flip)), p);
#ifdef FINISHED
                result = finished(result, others[i][p], finish);
#endif
                if (i < counts[p]) target[corner + p * part + (ulong)i * width] = result;
            }
        }
    }
}
