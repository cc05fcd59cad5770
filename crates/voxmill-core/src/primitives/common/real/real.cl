// What kernels that compute in the float type T share; see mod.rs.

typedef VECTOR(T, 2) T2;
typedef VECTOR(T, 3) T3;
typedef VECTOR(T, 4) T4;

#if T_BITS == 64
#define REAL(literal) literal
#define LEAST_NORMAL DBL_MIN
#define EPSILON DBL_EPSILON
#else
#define REAL(literal) literal##f
#define LEAST_NORMAL FLT_MIN
#define EPSILON FLT_EPSILON
#endif

#define QUICK(function) QUICK_IN(T, function)
#define RECIPROCAL QUICK(recip)

INLINE T lerp(T from, T to, T share) { return from + share * (to - from); }

INLINE T scale_of(T3 values) {
    const T3 sizes = fabs(values);
    return fmax(fmax(sizes.x, sizes.y), fmax(sizes.z, LEAST_NORMAL));
}

INLINE T sum_of_squares(T3 values) {
    return values.x * values.x + values.y * values.y + values.z * values.z;
}

INLINE T length_of(T3 vector) {
    const T scale = scale_of(vector);
    return scale * QUICK(sqrt)(sum_of_squares(vector * (1 / scale)));
}

