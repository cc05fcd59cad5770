// Whole-array reductions. Work-items stride over the array in vectors, and each group joins its
// items in a tree and writes one pair. Every element is read once.
//
// A float sum carries its rounding error beside it (Knuth's two-sum), so it needs no float64.

#pragma OPENCL FP_CONTRACT OFF

#if T_BITS <= 16
#define LANES 16
#else
#define LANES 4
#endif
typedef union { VECTOR(T, LANES) vector; T lane[LANES]; } Lanes;

#define REDUCE(Pair, start, FROM_VALUE, join)                                           \
    __local Pair shared[GROUP];                                                         \
    Pair total = start;                                                                 \
    const ulong vectors = size / LANES, stride = ITEM_COUNT;                            \
    _Pragma("unroll 4") for (ulong at = ITEM_ID; at < vectors; at += stride) {          \
        Lanes values;                                                                   \
        values.vector = ((__global const VECTOR(T, LANES)*)input)[at];                  \
        UNROLL for (int i = 0; i < LANES; i++) total = join(total, FROM_VALUE(values.lane[i])); \
    }                                                                                   \
    if (vectors * LANES + ITEM_ID < size)                                               \
        total = join(total, FROM_VALUE(input[vectors * LANES + ITEM_ID]));              \
    shared[LOCAL_ID] = total;                                                           \
    for (uint reach = GROUP / 2; reach > 0; reach /= 2) {                               \
        SYNC;                                                                           \
        if (LOCAL_ID < reach) shared[LOCAL_ID] = join(shared[LOCAL_ID], shared[LOCAL_ID + reach]); \
    }                                                                                   \
    if (LOCAL_ID == 0) pairs[GROUP_ID] = shared[0];

typedef VECTOR(T, 2) Range;
#define RANGE_OF(value) (Range)(value)

INLINE Range join_ranges(Range a, Range b) {
    return (Range)((T)LESSER_OF(a.x, b.x), (T)GREATER_OF(a.y, b.y));
}

KERNEL min_max(INPUT(T) input, ulong size, OUTPUT(Range) pairs) {
    REDUCE(Range, RANGE_OF(input[0]), RANGE_OF, join_ranges)
}

#if T_IS_FLOAT
typedef VECTOR(T, 2) Sum;
#define SUM_OF(value) (Sum)(value, 0)

INLINE Sum join_sums(Sum a, Sum b) {
    const T total = a.x + b.x, from_b = total - a.x;
    const T error = (a.x - (total - from_b)) + (b.x - from_b);
    // Beside an infinity the error is NaN, and must not spread.
    return (Sum)(total, a.y + b.y + (isfinite(error) ? error : 0));
}
#else
typedef ulong2 Sum;
#define SUM_OF(value) (Sum)((ulong)(value), 0)

INLINE Sum join_sums(Sum a, Sum b) { return a + b; }
#endif

KERNEL sum(INPUT(T) input, ulong size, OUTPUT(Sum) pairs) {
    REDUCE(Sum, (Sum)(0), SUM_OF, join_sums)
}
