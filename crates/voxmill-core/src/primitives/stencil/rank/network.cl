
// What a generated selection network (network.rs) puts in the frame of march.cl.

typedef struct { uint one, minus_one; } Extra;

#if T_IS_FLOAT
#define lesser fmin
#define greater fmax
#elif defined(PAIRED)
#define lesser lesser_pair
#define greater greater_pair
#else
#define lesser LEAST_INTEGER
#define greater GREATEST_INTEGER
#endif

// The greater of two values is their sum less the lesser, by their bits. NVIDIA's multipliers would
// idle while its comparators limit the speed, so they take on two gates in three. The factors are
// arguments, or the compiler would add.
#define BY_MULTIPLIERS(gate) (IS_NVIDIA && T_BITS <= 32 && gate % 3)
#if T_BITS <= 32
INLINE R other_by_sum(R a, R b, R least, const Extra extra) {
    const uint bits = (as_uint(a) * extra.one + as_uint(b)) + as_uint(least) * extra.minus_one;
#if T_IS_FLOAT
    return as_float(bits);
#else
    return bits;
#endif
}
#define other(gate, a, b, least) (BY_MULTIPLIERS(gate) ? other_by_sum(a, b, least, extra) : greater(a, b))
#else
#define other(gate, a, b, least) greater(a, b)
#endif

// NaN has no place in the order, and leaves anything in its windows.
#if T_IS_FLOAT
#define MARK_NAN                                                                                     \
    if (has_nan) _Pragma("nounroll") for (int cell = 0; cell < DEPTH * HEIGHT * WIDTH; cell++) {     \
        const int z = cell / (HEIGHT * WIDTH), y = cell / WIDTH % HEIGHT;                            \
        __local const R* first = ring + (step + 1 + z) % RING * PLANE + (strip_row + y) * TILE_WIDTH + lane + cell % WIDTH; \
        if (selected[cell]) EACH(i, ROWS) results[i] = isnan(first[i * TILE_WIDTH]) ? (T)NAN : results[i]; \
    }
__constant uchar selected[] = {SELECTED};
#else
#define MARK_NAN
#endif

#define BEGIN
#define STEP                              \
    NETWORK                               \
    const R ranked[] = {RESULTS};         \
    EACH(i, ROWS) results[i] = ranked[i]; \
    MARK_NAN
