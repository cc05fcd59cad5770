// One pass of local means and variances along an axis; see mod.rs.
//
// A work-item makes SPAN consecutive results from a ring of pixels in registers, so each is loaded
// once for up to SPAN uses. For each image a pass writes two planes, and reads one or three.

#define SPAN 4
#define EACH(i) UNROLL for (int i = 0; i < SPAN; i++)

#ifdef PAIR
typedef VECTOR(T, 2) V;
#define PLANES(form, name) form(T) name##0, form(T) name##1
#define NAMES(name) name##0, name##1
#define LOAD(name, at) (V)(name##0[at], name##1[at])
#define STORE(name, at, value) name##0[at] = (value).x, name##1[at] = (value).y
INLINE V squares(V d) { return (V)(d.x * d.x + d.y * d.y, (d.x - d.y) * (d.x - d.y)); }
#else
typedef T V;
#define PLANES(form, name) form(T) name##0
#define NAMES(name) name##0
#define LOAD(name, at) name##0[at]
#define STORE(name, at, value) name##0[at] = (value)
INLINE V squares(V d) { return d * d; }
#endif
#define WRITTEN(type) __global type*

// The continued axis repeats after `period`, and in between runs back from `turn`.
typedef struct { long items, length, stride, period, turn, taps; } Axis;
typedef struct { V value, shift, variance; } Pixel;

INLINE long mirrored(long index, const Axis axis) {
    if ((ulong)index < (ulong)axis.length) return index;
    if (index < 0) index = axis.turn - axis.period - index;
    if (index >= axis.period) index %= axis.period;
    return index < axis.length ? index : axis.turn - index;
}

#define FETCH(pixel, index)                                        \
    {                                                              \
        const long at = top + mirrored(index, axis) * axis.stride; \
        pixel.value = LOAD(image, at);                             \
        pixel.shift = is_first ? (V)0 : LOAD(shift, at);           \
        pixel.variance = is_first ? (V)0 : LOAD(variance, at);     \
    }

#define PARAMETERS(READ, WRITE)                                                        \
    Axis axis, READ(T) weights, VECTOR(T, 2) factors, PLANES(WRITE, new_shift),        \
        PLANES(WRITE, new_variance), PLANES(READ, image), PLANES(READ, shift), PLANES(READ, variance)
#define ARGUMENTS                                                                \
    axis, weights, factors, NAMES(new_shift), NAMES(new_variance), NAMES(image), \
        NAMES(shift), NAMES(variance)

INLINE void slide(const bool is_first, PARAMETERS(GLOBAL, WRITTEN)) {
    const ulong strips = (axis.length + SPAN - 1) / SPAN;
    const ulong strip = axis.stride == 1 ? ITEM_ID : ITEM_ID / axis.stride, slab = strip / strips;
    const long top = slab * axis.length * axis.stride + (ITEM_ID - strip * axis.stride);
    const long row = (strip - slab * strips) * SPAN, first = row - axis.taps / 2;
    const int taps = axis.taps;

    Pixel centres[SPAN], ring[SPAN];
    V sums[SPAN], spreads[SPAN];
    EACH(i) {
        FETCH(centres[i], row + i)
        if (i < SPAN - 1) FETCH(ring[i], first + i)
        sums[i] = spreads[i] = 0;
    }
    for (int done = 0; done < taps; done += SPAN) {
        EACH(k) if (done + k < taps) {
            FETCH(ring[(k + SPAN - 1) % SPAN], first + done + k + SPAN - 1)
            const T weight = weights[done + k];
            EACH(i) {
                const Pixel pixel = ring[(k + i) % SPAN];
                V distance = (pixel.value - centres[i].value) * factors.x;
                if (!is_first) distance += pixel.shift - centres[i].shift;
                sums[i] += weight * distance;
                spreads[i] += weight * (is_first ? squares(distance) : squares(distance) + pixel.variance);
            }
        }
    }
    EACH(i) if (row + i < axis.length) {
        const long at = top + (row + i) * axis.stride;
        const V mean = sums[i] * factors.y;
        const V shift = centres[i].shift + mean, variance = spreads[i] * factors.y - squares(mean);
        STORE(new_shift, at, shift);
        STORE(new_variance, at, variance);
    }
}

KERNEL first_moments(PARAMETERS(INPUT, OUTPUT)) {
    if (ITEM_ID < axis.items) slide(true, ARGUMENTS);
}

KERNEL next_moments(PARAMETERS(INPUT, OUTPUT)) {
    if (ITEM_ID < axis.items) slide(false, ARGUMENTS);
}
