// A key is an unsigned integer in the order of the intensities, with 32-bit types in its upper half.
#if T_BITS == 64
#define KEY_SHIFT 0
#define KEY ulong
#define SIGNED long
#else
#define KEY_SHIFT 32
#define KEY uint
#define SIGNED int
#endif
#define SIGN ((KEY)1 << (63 - KEY_SHIFT))

#if T_IS_FLOAT
INLINE KEY key_of(T value) {
    const KEY bits = PASTE(as_, KEY)(value);
    return bits & SIGN ? ~bits : bits ^ SIGN;
}
INLINE T value_of(KEY key) { return PASTE(as_, T)(key & SIGN ? key ^ SIGN : ~key); }
#elif T_IS_SIGNED
INLINE KEY key_of(T value) { return (KEY)(SIGNED)value ^ SIGN; }
#else
INLINE KEY key_of(T value) { return value; }
#endif

// The complement of the key, and the key. NaN is the greatest of both, so it wins both ways.
INLINE ulong2 range_keys(T value) {
    const KEY key = key_of(value);
    return value != value ? (ulong2)(~0UL) : (ulong2)((ulong)~key, (ulong)key) << KEY_SHIFT;
}

INLINE KEY stored_key(__global const uint* words) { return upsample(words[1], words[0]) >> KEY_SHIFT; }

