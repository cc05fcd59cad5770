// The bits of an element as an unsigned key in the same order, and back; see keys.rs.

typedef struct { ulong sign, negative, infinity, merges; } Coding;

INLINE T encoded(T bits, const Coding coding) {
    const T sign = coding.sign, negative = coding.negative;
#if T_BITS >= 32
    const T magnitude = bits & negative;
    const bool is_nan = magnitude > (T)coding.infinity, merges = (uint)coding.merges;
    if (is_nan & merges) return ~(T)0;
    if (is_nan | (merges & (magnitude == 0))) bits = magnitude;
    if (bits & sign) bits ^= negative;
#endif
    return bits ^ sign;
}

INLINE T decoded(T key, const Coding coding) {
    return key ^ (T)coding.sign ^ (key & (T)coding.sign ? 0 : (T)coding.negative);
}

