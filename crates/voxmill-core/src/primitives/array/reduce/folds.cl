// What a reduction keeps, of which a flag picks one. Each has a State, with which `nothing` starts
// a work-item's run, of bounded length, `add` takes the next, `join` merges two, and `finish`
// writes a result.

typedef struct {
    // Which of a state's two results is wanted.
    uint is_other;
    REAL divisor;
} Goal;

#define RESULTS(type) ((__global type*)results)

#if T_IS_FLOAT
#define LOWEST (T)(-INFINITY)
#define REVERSED(value) (-(value))
#else
#define LOWEST (T)((ulong)T_IS_SIGNED << (T_BITS - 1))
#define REVERSED(value) (T)(~(value))
#endif

#if defined(SUM) && T_IS_FLOAT
typedef Pair State;
INLINE State nothing() { return (State)(0); }
INLINE State add(State sum, T value, ulong index, Goal goal) { return plus(sum, value); }
INLINE State join(State a, State b) { return plus_pair(a, b); }

INLINE void finish(State sum, Goal goal, __global void* results, ulong at) {
    RESULTS(T)[at] = rounded(sum) / goal.divisor;
}

#elif defined(SUM)
// 128 bits, so that a mean is right where the sum wraps.
typedef ulong2 State;
INLINE State nothing() { return (State)(0); }
INLINE State join(State a, State b) { return a + b + (State)(0, (ulong)(a.x + b.x < a.x)); }
INLINE State widened(ulong low) { return (State)(low, T_IS_SIGNED ? (ulong)((long)low >> 63) : 0); }

INLINE State add(State sum, T value, ulong index, Goal goal) {
    return T_BITS == 64 ? join(sum, widened(value)) : widened(sum.x + value);
}

// The other result is the mean.
INLINE void finish(State sum, Goal goal, __global void* results, ulong at) {
    if (goal.is_other) {
        const long high = sum.y + (sum.x >> 63);
        RESULTS(float)[at] = ((float)high * 0x1p64f + (float)(long)sum.x) / goal.divisor;
    } else {
        RESULTS(ulong)[at] = sum.x;
    }
}

#elif defined(PRODUCT) && T_IS_FLOAT
// The exponent is kept apart, so that no part of a product overflows unless the whole does.
typedef struct { Pair fraction; long exponent; } State;
INLINE State nothing() { return (State){(Pair)(1, 0), 0}; }

INLINE State join(State a, State b) {
    const Pair x = a.fraction, y = b.fraction;
    const T product = x.x * y.x, error = fma(x.x, y.x, -product) + (x.x * y.y + x.y * y.x);
    const T scale = fabs(product) < 0.5f ? 2 : 1;
    return (State){(Pair)(product, error) * scale, a.exponent + b.exponent - (scale == 2)};
}

INLINE State add(State product, T value, ulong index, Goal goal) {
    int exponent = 0;
    const T fraction = isfinite(value) ? frexp(value, &exponent) : value;
    return join(product, (State){(Pair)(fraction, 0), exponent});
}

INLINE void finish(State product, Goal goal, __global void* results, ulong at) {
    RESULTS(T)[at] = ldexp(rounded(product.fraction), (int)clamp(product.exponent, -4096L, 4096L));
}

#elif defined(PRODUCT)
typedef ulong State;
INLINE State nothing() { return 1; }
INLINE State add(State product, T value, ulong index, Goal goal) { return product * value; }
INLINE State join(State a, State b) { return a * b; }

INLINE void finish(State product, Goal goal, __global void* results, ulong at) {
    RESULTS(ulong)[at] = product;
}

#elif defined(MOMENTS)
// Welford's update (1962) and Chan, Golub and LeVeque's merge (1979), on distances from one of the
// elements, so that an offset costs no precision.
typedef struct { Pair mean, squares; REAL count; T origin; } State;

// The squares of 64-bit distances need a larger unit to fit a float.
#define UNIT (!T_IS_FLOAT && T_BITS == 64 ? 0x1p32f : 1.0f)
#if T_IS_FLOAT || T_BITS <= 16
#define DISTANCE(to, from) (REAL)((to) - (from))
#else
#define DISTANCE(to, from) ((float)abs_diff(to, from) * ((to) < (from) ? -1 / UNIT : 1 / UNIT))
#endif

INLINE State nothing() { return (State){(Pair)(0), (Pair)(0), 0, 0}; }

INLINE State add(State state, T value, ulong index, Goal goal) {
    if (state.count == 0) state.origin = value;
    state.count += 1;
    const REAL gap = DISTANCE(value, state.origin) - state.mean.x - state.mean.y;
    const REAL step = gap * QUICK_IN(REAL, recip)(state.count);
    state.mean = plus(state.mean, step);
    state.squares = plus(state.squares, gap * (gap - step));
    return state;
}

INLINE State join(State a, State b) {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    const REAL gap = DISTANCE(b.origin, a.origin) + (b.mean.x - a.mean.x) + (b.mean.y - a.mean.y);
    const REAL step = gap * (b.count / (a.count + b.count));
    a.squares = plus(plus_pair(a.squares, b.squares), gap * step * a.count);
    a.count += b.count;
    a.mean = plus(a.mean, step);
    return a;
}

// The other result is the standard deviation.
INLINE void finish(State state, Goal goal, __global void* results, ulong at) {
    const REAL variance = rounded(state.squares) / goal.divisor;
    RESULTS(REAL)[at] = (goal.is_other ? sqrt(variance) : variance * UNIT) * UNIT;
}

#elif defined(RANGE)
// The least and the greatest. Mesa 25.0 miscompiles a struct of the two.
typedef VECTOR(T, 2) State;
INLINE State nothing() { return (State)(REVERSED(LOWEST), LOWEST); }

INLINE State join(State a, State b) {
    return (State)((T)LESSER_OF(a.x, b.x), (T)GREATER_OF(a.y, b.y));
}

INLINE State add(State range, T value, ulong index, Goal goal) {
    return join(range, (State)(value));
}

// The other result is the minimum.
INLINE void finish(State range, Goal goal, __global void* results, ulong at) {
    RESULTS(T)[at] = goal.is_other ? range.x : range.y;
}

#elif defined(POSITION)
// Index 0 is right for a line that holds nothing but the lowest value.
typedef struct { ulong index; T value; } State;
INLINE State nothing() { return (State){0, LOWEST}; }
INLINE bool beats(T value, T best) { return !(value <= best) & (best == best); }

// The other result is the minimum's position.
INLINE State add(State best, T value, ulong index, Goal goal) {
    if (goal.is_other) value = REVERSED(value);
    if (beats(value, best.value)) best = (State){index, value};
    return best;
}

INLINE State join(State a, State b) {
    if (b.index < a.index ? !beats(a.value, b.value) : beats(b.value, a.value)) a = b;
    return a;
}

INLINE void finish(State best, Goal goal, __global void* results, ulong at) {
    RESULTS(ulong)[at] = best.index;
}
#endif

