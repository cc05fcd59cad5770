// What all kernels that fold windows share; see fold.rs.

#define EACH(i, count) UNROLL for (int i = 0; i < (count); i++)

// What registers and local memory hold. Narrower types would be widened again for each step.
#if T_BITS < 32
typedef uint R;
#else
typedef T R;
#endif

// With PAIRED, an R holds two unsigned pixels of up to 16 bits, which are compared at once. They lie
// far apart in the image, so neither alignment nor a window's shifts concern them.
#ifdef PAIRED
#define PIXELS 2
#define JOINED(pixels) ((R)(pixels)[0] | (R)(pixels)[1] << 16)
#define PIXEL_OF(value, which) (T)((value) >> 16 * (which))
#define REPEATED(pixel) ((R)(pixel) * 0x10001)
#else
#define PIXELS 1
#define JOINED(pixels) (R)(pixels)[0]
#define PIXEL_OF(value, which) (T)(value)
#define REPEATED(pixel) (R)(pixel)
#endif

// See Working in fold.rs.
#if !T_IS_FLOAT
#define FLIPPED(value, flip) ((R)(value) ^ (R)(flip))
#elif T_BITS == 32
#define FLIPPED(value, flip) as_float(as_uint(value) ^ as_uint(flip))
#else
#define FLIPPED(value, flip) as_double(as_ulong(value) ^ as_ulong(flip))
#endif

#if defined(WEIGHTED_SUM) || defined(MEAN) || defined(VARIANCE)
#define START (R)0
#define FLIP(value, flip) (T)(value)
#elif T_IS_FLOAT
#define START (T)-INFINITY
#define FLIP FLIPPED
#define LOWERED(value, depth) ((value) - (depth))
#define GREATER PASTE(greater_, T)
#else
#define START (R)0
#define FLIP FLIPPED
#define LOWERED(value, depth) (GREATER(value, (R)(depth)) - (depth))
#ifdef PAIRED
#define GREATER greater_pair
#else
#define GREATER max
#endif
#endif

#if T_IS_FLOAT
// See fold.rs.
INLINE T shrink_for(int count) { return as_float((95 + clz(count)) << 23); }

// One correction makes this as good as a division, so the mean of equal integers is exact.
INLINE T mean_of(T sum, T count, T inverse) {
    const T rough = sum * inverse;
    return isfinite(rough) ? fma(fma(-rough, count, sum), inverse, rough) : rough;
}
#endif

// What a sum of so many taps gives, if a mean's weights are its `shrink_for`.
#ifdef MEAN
#define FINISH_SUM(sum, taps) mean_of(sum, shrink_for(taps) * (taps), 1 / (shrink_for(taps) * (taps)))
#else
#define FINISH_SUM(sum, taps) (sum)
#endif
