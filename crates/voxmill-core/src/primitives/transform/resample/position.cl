// Positions along an axis, with 64 bits on each side of the point, and the float64 arithmetic that
// defines them. A device without float64 does that arithmetic in integers, with the same roundings.

typedef struct { long whole; ulong fraction; } Position;

// As in mod.rs.
#define FARTHEST (1L << 50)

INLINE Position negated(Position position) {
    return (Position){-position.whole - (position.fraction != 0), -position.fraction};
}

// For a float or a double. A fraction too small to hold stays above 0.
#define POSITION_OF(type, position, real)                                                    \
    {                                                                                        \
        const type size = fmin(fabs(real), (type)FARTHEST), whole = floor(size);             \
        position = (Position){(long)whole, (ulong)ceil((size - whole) * (type)0x1p64f)};     \
        if ((real) < 0) position = negated(position);                                        \
    }

// Without its last 1 to 63 bits, to nearest with ties to even.
INLINE ulong rounded_off(ulong digits, int bits) {
    const ulong kept = digits >> bits, dropped = digits << (64 - bits);
    return kept + ((dropped | (kept & 1)) > 1UL << 63);
}

// What float64 keeps of a position that is not negative.
INLINE Position as_in_float64(Position position) {
    const int bits = 75 - clz(position.whole);
    const ulong kept = rounded_off(position.fraction, bits);
    return (Position){position.whole + (kept >> (64 - bits)), kept << bits};
}

#if HAS_FLOAT64
typedef double Float64;
INLINE Float64 from_bits(ulong bits) { return as_double(bits); }
INLINE Float64 from_index(long index) { return index; }
INLINE Float64 sum_of(Float64 a, Float64 b) { return a + b; }
// The compiler would merge a plain product with the sum that follows, and round only once.
INLINE Float64 product_of(Float64 a, Float64 b) { return fma(a, b, 0.0); }

INLINE Position to_position(Float64 real) {
    Position position;
    POSITION_OF(double, position, real)
    return position;
}
#else
// digits * 2^exponent, where the size of the digits is 0 or from 2^52 to 2^53.
typedef struct { long digits; int exponent; } Float64;

INLINE Float64 normalised(long digits, int exponent) {
    const ulong size = abs(digits);
    const int excess = 11 - (int)clz(size);
    const long kept = excess > 0 ? rounded_off(size, excess) : size << -excess;
    return (Float64){digits < 0 ? -kept : kept, digits ? exponent + excess : -9999};
}

// The last bit also tells whether any were lost, which is all that a later rounding needs.
INLINE long shifted_down(long digits, int bits) {
    bits = min(bits, 63);
    return digits >> bits | ((digits & ((1UL << bits) - 1)) != 0);
}

INLINE Float64 from_bits(ulong bits) {
    const int field = bits >> 52 & 0x7ff;
    const long size = (bits & ((1UL << 52) - 1)) | (ulong)(field > 0) << 52;
    return normalised(bits >> 63 ? -size : size, max(field, 1) - 1075);
}

INLINE Float64 from_index(long index) { return normalised(index, 0); }

INLINE Float64 sum_of(Float64 a, Float64 b) {
    const int top = max(a.exponent, b.exponent);
    return normalised(shifted_down(a.digits * 256, top - a.exponent) + shifted_down(b.digits * 256, top - b.exponent), top - 8);
}

INLINE Float64 product_of(Float64 a, Float64 b) {
    const ulong first = abs(a.digits) << 10, second = abs(b.digits) << 10;
    const long size = mul_hi(first, second) | (first * second != 0);
    return normalised((a.digits ^ b.digits) < 0 ? -size : size, a.exponent + b.exponent + 44);
}

INLINE Position to_position(Float64 real) {
    const ulong size = abs(real.digits);
    const int point = -real.exponent;
    const Position position = point < 3    ? (Position){FARTHEST, 0}
                              : point < 64 ? (Position){size >> point, size << (64 - point)}
                                           : (Position){0, shifted_down(size, point - 64)};
    return real.digits < 0 ? negated(position) : position;
}
#endif
