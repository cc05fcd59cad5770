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
typedef struct { int length, below, above, slope, is_constant, first, taps; } Axis;
typedef struct { uint tiles, bands, rows, tile_width; } Layout;
typedef struct { float down[DOWN + 1], across[ACROSS + 1]; } Weights;

// Loads widen for nothing.
#if SOURCE_BITS < 32
typedef int Fetched;
#else
typedef SOURCE Fetched;
#endif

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
#define FOLD(results, values, weights, taps, reach)                                     \
    {                                                                                   \
        EACH(i, SPAN) results[i] = 0;                                                   \
        EACH(tap, (reach) + 1) if (tap < (reach) - 7 || tap < (taps))                   \
            EACH(i, SPAN) results[i] += weights[tap] * values[i + tap];                 \
        EACH(i, SPAN) results[i] = FINISH_SUM(results[i], taps);                        \
    }
#endif

#ifdef COMBINATION
#if T_IS_FLOAT
#define DIFFERENCE(a, b) ((a) - (b))
#else
#define DIFFERENCE LOWERED
#endif

// See combination.rs.
INLINE R combined(R result, R other, float2 numbers) {
#if COMBINATION == 0
    return result < numbers.y ? 0 : other / (result + numbers.x);
#elif COMBINATION == 1
    return other * result;
#elif COMBINATION == 2
    return DIFFERENCE(other, result);
#elif COMBINATION == 3
    return DIFFERENCE(result, other);
#elif COMBINATION == 4
    return other + result;
#elif COMBINATION == 5
    return hypot(other, result);
#else
    return other + (other - result) * numbers.x;
#endif
}
#endif

// As inside_index, in 32 bits. Sets a `bit` of `outside` if the index stands for the constant.
INLINE uint place_of(int index, const Axis axis, uint* outside, int bit) {
    *outside |= (axis.is_constant && (uint)index >= axis.length) << bit;
    if (index < 0) index = axis.below + axis.slope * index;
    if (index >= axis.length) index = axis.above + axis.slope * index;
    if (index < 0) index = axis.below + axis.slope * index;
    return clamp(index, 0, axis.length - 1);
}

// Fetched pixels as a flipped value, with the constant for those whose bit is set.
INLINE R value_of(const Fetched* fetched, uint outside, T flip, T constant_value) {
    R pixels[PIXELS];
    EACH(p, PIXELS) pixels[p] = outside >> p & 1 ? FLIP(constant_value, flip) : (R)fetched[p];
    return FLIP(JOINED(pixels), REPEATED(flip));
}

#define TAKE_IN(newest)                           \
    EACH(i, history) values[i] = values[i + SPAN]; \
    EACH(i, SPAN) values[history + i] = newest;

KERNEL stream(OUTPUT(T) target, INPUT(SOURCE) source, INPUT(T) other, T flip, T outside, Axis y, Axis x,
              Layout layout, float2 numbers, Weights weights) {
    const uint width = x.length, part = (width + PIXELS - 1) / PIXELS;
    const uint band = GROUP_ID / layout.tiles, left = (GROUP_ID - band * layout.tiles) * layout.tile_width;
    const int top = band % layout.bands * layout.rows, rows = min(y.length - top, (int)layout.rows);
    const int columns = min(part - left, layout.tile_width);
    const long slab = (long)(band / layout.bands) * y.length * width;
    const int history = WHOLE_SPANS(REACH(DOWN, y.taps));
    source += slab;

    uint columns_out = 0, rows_out = 0;
    GLOBAL(SOURCE) tops[PIXELS];
    // From a constant start, the compiler would convert values as they are fetched, and so wait for them.
    Fetched fetched[SPAN][PIXELS];
    EACH(i, SPAN) EACH(p, PIXELS) fetched[i][p] = layout.rows;
    EACH(p, PIXELS) tops[p] = source + place_of(left + p * part + LOCAL_ID + x.first, x, &columns_out, p);
#if ACROSS
    __local R tile[SPAN * PITCH] __attribute__((aligned(16))), turned[SPAN * (GROUP + 4)] __attribute__((aligned(16)));
    const int margin = REACH(ACROSS, x.taps) / SHARERS, margin_row = LOCAL_ID / SHARERS;
    const int margin_column = GROUP + LOCAL_ID % SHARERS;
    uint places[ACROSS / SHARERS][PIXELS], margin_out[PIXELS] = {0};
    Fetched beyond[ACROSS / SHARERS][PIXELS];
    EACH(k, margin) EACH(p, PIXELS) beyond[k][p] = layout.rows;
    EACH(k, margin) EACH(p, PIXELS)
        places[k][p] = place_of(left + p * part + margin_column + k * SHARERS + x.first, x, margin_out + p, k);
#else
    if (LOCAL_ID >= columns) return;
#endif

    R values[WHOLE_SPANS(DOWN) + SPAN] = {0};
    // A step fetches the rows from `next` on, and finishes those that lie a history and a span before.
    // Even the first and the last step fetch and shift, because a test there would double the registers.
    for (int next = 0; next < rows + history + SPAN; next += SPAN) {
        const int done = next - history - SPAN, row = top + y.first + min(next, rows + y.taps - 2);
        R results[SPAN];
#if ACROSS
        __local R* to = tile + margin_row * PITCH + margin_column;
        EACH(i, SPAN) tile[i * PITCH + LOCAL_ID] = value_of(fetched[i], 0, flip, outside);
        EACH(k, margin) to[k * SHARERS] = value_of(beyond[k], 0, flip, outside);
        if (columns_out | rows_out | margin_out[0] | margin_out[PIXELS - 1]) {
            EACH(i, SPAN) tile[i * PITCH + LOCAL_ID] = value_of(fetched[i], columns_out | -(rows_out >> i & 1), flip, outside);
            EACH(k, margin) {
                const uint out = (margin_out[0] >> k & 1) | (margin_out[PIXELS - 1] >> k & 1) << 1;
                to[k * SHARERS] = value_of(beyond[k], out | -(rows_out >> margin_row & 1), flip, outside);
            }
        }
#else
        TAKE_IN(value_of(fetched[i], 0, flip, outside))
        if (rows_out) EACH(i, SPAN) if (rows_out >> i & 1) values[history + i] = REPEATED(outside);
#endif

        rows_out = 0;
        if (row >= 0 && row + SPAN <= y.length) {
            EACH(p, PIXELS) {
                GLOBAL(SOURCE) from = tops[p] + (ulong)(uint)row * width;
                EACH(i, SPAN) fetched[i][p] = *from, from += width;
            }
        } else {
            EACH(i, SPAN) {
                const ulong offset = (ulong)place_of(row + i, y, &rows_out, i) * width;
                EACH(p, PIXELS) fetched[i][p] = tops[p][offset];
            }
        }
#if ACROSS
        uint unused = 0;
        GLOBAL(SOURCE) line = source + (ulong)place_of(row + margin_row, y, &unused, 0) * width;
        EACH(k, margin) EACH(p, PIXELS) beyond[k][p] = line[places[k][p]];
#endif

        const long corner = slab + (long)(top + done) * width + left + LOCAL_ID;
        const int count = done >= 0 && LOCAL_ID < columns ? rows - done : 0;
        const int counts[] = {count, left + part + LOCAL_ID < width ? count : 0};
#ifdef COMBINATION
        R others[SPAN][PIXELS];
        EACH(p, PIXELS) {
            GLOBAL(T) from = other + corner + p * part;
            EACH(i, SPAN) others[i][p] = i < counts[p] ? *from : 0, from += width;
        }
#endif

#if ACROSS
        SYNC;
        const int own_row = LOCAL_ID % SPAN, own_column = LOCAL_ID / SPAN * SPAN;
        if (own_column < columns && next && next - SPAN < rows + y.taps - 1) {
            R stretch[SPAN + ACROSS];
            EACH(k, SPAN + REACH(ACROSS, x.taps)) stretch[k] = tile[own_row * PITCH + own_column + k];
            FOLD(results, stretch, weights.across, x.taps, REACH(ACROSS, x.taps))
            EACH(i, SPAN) turned[own_row * (GROUP + 4) + own_column + i] = results[i];
        }
        SYNC;
        TAKE_IN(turned[i * (GROUP + 4) + LOCAL_ID])
#endif
        if (count > 0) {
            FOLD(results, values, weights.down, y.taps, REACH(DOWN, y.taps))
            EACH(i, SPAN) results[i] = FLIP(results[i], REPEATED(flip));
#ifdef COMBINATION
            EACH(i, SPAN) results[i] = combined(results[i], JOINED(others[i]), numbers);
#endif
            EACH(p, PIXELS) {
                __global T* to = target + corner + p * part;
                EACH(i, SPAN) {
                    if (i < counts[p]) *to = PIXEL_OF(results[i], p);
                    to += width;
                }
            }
        }
    }
}
