// A float sum that carries its rounding error beside it (Knuth's two-sum), and so needs no float64.

#pragma OPENCL FP_CONTRACT OFF

#if T_IS_FLOAT
#define REAL T
#else
#define REAL float
#endif
typedef VECTOR(REAL, 2) Pair;

INLINE Pair plus(Pair sum, REAL value) {
    const REAL total = sum.x + value, from_value = total - sum.x;
    return (Pair)(total, sum.y + ((sum.x - (total - from_value)) + (value - from_value)));
}

INLINE Pair plus_pair(Pair a, Pair b) { return plus((Pair)(a.x, a.y + b.y), b.x); }

// Beside an infinity the error is NaN, and must not spread.
INLINE REAL rounded(Pair sum) { return isfinite(sum.y) ? sum.x + sum.y : sum.x; }

