// The arithmetic steps that are more than an operator; arithmetic.rs is the native twin.

// A fused multiply-add would round differently from NumPy and from the native device.
#pragma OPENCL FP_CONTRACT OFF

#define OVERSHOOTS(rest, divisor) ((rest) != 0 && ((rest) < 0) != ((divisor) < 0))

// The divisors 0 and -1 can trap, so they are replaced before the division and not only after it.
#define INTEGER_HELPERS(T, IS_SIGNED)                                   \
    INLINE T floor_divide_##T(T a, T b) {                               \
        const bool negates = IS_SIGNED && b == (T)-1;                   \
        const T divisor = b == 0 || negates ? 1 : b;                    \
        const T quotient = a / divisor - OVERSHOOTS(a % divisor, b);    \
        return b == 0 ? 0 : negates ? (T)(0 - (ulong)a) : quotient;     \
    }                                                                   \
    INLINE T remainder_##T(T a, T b) {                                  \
        const T rest = a % (b == 0 || (IS_SIGNED && b == (T)-1) ? 1 : b); \
        return OVERSHOOTS(rest, b) ? rest + b : rest;                   \
    }                                                                   \
    INLINE T shift_left_##T(T a, T b) {                                 \
        return (ulong)b < sizeof(T) * 8 ? (T)((ulong)a << b) : 0;       \
    }                                                                   \
    INLINE T shift_right_##T(T a, T b) {                                \
        return (ulong)b < sizeof(T) * 8 ? a >> b : -(IS_SIGNED && a < 0); \
    }                                                                   \
    INLINE T power_##T(T a, T b) {                                      \
        ulong result = 1;                                               \
        for (ulong square = a; b > 0; b >>= 1, square *= square)        \
            if (b & 1) result *= square;                                \
        return (T)result;                                               \
    }                                                                   \
    /* NVIDIA's own saturating functions are wrong for some 64-bit values. */ \
    INLINE T end_##T(bool is_low) { return convert_##T##_sat(is_low ? -INFINITY : INFINITY); } \
    INLINE T saturating_add_##T(T a, T b) {                             \
        const T sum = (T)((ulong)a + (ulong)b);                         \
        return (sum < a) != (b < 0) ? end_##T(b < 0) : sum;             \
    }                                                                   \
    INLINE T saturating_subtract_##T(T a, T b) {                        \
        const T difference = (T)((ulong)a - (ulong)b);                  \
        return (difference > a) != (b < 0) ? end_##T(b > 0) : difference; \
    }                                                                   \
    INLINE T saturating_multiply_##T(T a, T b) {                        \
        const T high = mul_hi(a, b), low = (T)((ulong)a * (ulong)b);    \
        return high != (low < 0 ? -1 : 0) ? end_##T(high < 0) : low;    \
    }                                                                   \
    INLINE T saturating_power_##T(T a, T b) {                           \
        T result = 1;                                                   \
        for (T square = a; b > 0; b >>= 1, square = saturating_multiply_##T(square, square)) \
            if (b & 1) result = saturating_multiply_##T(result, square); \
        return result;                                                  \
    }

#define FLOAT_HELPERS(T)                                                \
    INLINE T floor_divide_##T(T a, T b) {                               \
        if (b == 0) return a / b;                                       \
        const T rest = fmod(a, b);                                      \
        const T about = (a - rest) / b - OVERSHOOTS(rest, b);           \
        return copysign(floor(about) + (about - floor(about) > 0.5f), a / b); \
    }                                                                   \
    INLINE T remainder_##T(T a, T b) {                                  \
        const T rest = fmod(a, b);                                      \
        return OVERSHOOTS(rest, b) ? rest + b : copysign(rest, b);      \
    }                                                                   \
    /* A GPU's pow is inexact, and a whole number just short would be truncated to the one below. */ \
    INLINE T power_##T(T a, T b) { return b >= 0 && a == rint(a) && b == rint(b) ? rint(pow(a, b)) : pow(a, b); }

// Saturating conversion by explicit bounds, because drivers differ on NaN and at the limits.
#define SATURATED(T, value, low, high) \
    ((value) != (value) ? (T)0 : (value) <= (low) ? (T)(low) : (value) >= (high) ? (T)(high) : (T)(value))

INLINE float round_to_half(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (__private half*)&bits);
    return vload_half(0, (__private half*)&bits);
}

