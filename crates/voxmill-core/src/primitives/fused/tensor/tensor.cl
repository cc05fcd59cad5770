// A symmetric matrix of RANK rows at each pixel. Each element is read once, each result written once.
// cpu.rs derives the eigenvalues' formula. The measures are those of Sato et al. (1998) and Frangi
// et al. (1998).

#define PIXELS_AN_ITEM 2
#define ELEMENTS (RANK * (RANK + 1) / 2)
#define NORM 2
#define SATO 3

// A stack is given six times over, with the stride between its elements.
#define SHARED_PARAMETERS                                                                      \
    OUTPUT(T) target, ulong pixels, ulong stride, INPUT(T) e0, INPUT(T) e1, INPUT(T) e2, INPUT(T) e3, \
        INPUT(T) e4, INPUT(T) e5

// Runs a statement with `at` and its `count` elements `m`, after all of a work-item's loads.
#define FOR_EACH_PIXEL(count, statement)                                                        \
    const ulong first = (ulong)GROUP_ID * (PIXELS_AN_ITEM * GROUP) + LOCAL_ID;                 \
    T loaded[PIXELS_AN_ITEM][6];                                                               \
    UNROLL for (int turn = 0; turn < PIXELS_AN_ITEM; turn++) {                                 \
        const ulong at = min(first + turn * GROUP, pixels - 1);                                \
        T* m = loaded[turn];                                                                   \
        m[0] = e0[at];                                                                         \
        m[1] = count > 1 ? e1[at + stride] : 0;                                                \
        m[2] = count > 2 ? e2[at + 2 * stride] : 0;                                            \
        m[3] = count > 3 ? e3[at + 3 * stride] : 0;                                            \
        m[4] = count > 3 ? e4[at + 4 * stride] : 0;                                            \
        m[5] = count > 3 ? e5[at + 5 * stride] : 0;                                            \
    }                                                                                          \
    UNROLL for (int turn = 0; turn < PIXELS_AN_ITEM; turn++) {                                 \
        const ulong at = first + turn * GROUP;                                                 \
        T* m = loaded[turn];                                                                   \
        if (at < pixels) statement                                                             \
    }

// From the greatest down, and 0 past RANK.
INLINE T3 eigenvalues(const T* m) {
#if RANK == 1
    return (T3)(m[0] + 0 * m[0], 0, 0);
#elif RANK == 2
    const T mean = m[0] / 2 + m[2] / 2, radius = length_of((T3)(m[0] / 2 - m[2] / 2, m[1], 0));
    return (T3)(mean + radius, mean - radius, 0);
#else
    const T third = 1 / REAL(3.0), sixth = 1 / REAL(6.0), mean = m[0] * third + m[3] * third + m[5] * third;
    T3 d = (T3)(m[0], m[3], m[5]) - mean, o = (T3)(m[4], m[2], m[1]);
    const T scale = fmax(scale_of(d), scale_of(o)), inverse = 1 / scale;
    d *= inverse, o *= inverse;
    const T spread = QUICK(sqrt)((sum_of_squares(d) + 2 * sum_of_squares(o)) * sixth);
    const T unit = RECIPROCAL(fmax(spread, LEAST_NORMAL));
    d *= unit, o *= unit;

    const T3 squares = o * o, weighted = d * squares;
    const T determinant = d.x * d.y * d.z + 2 * o.x * o.y * o.z - (weighted.x + weighted.y + weighted.z);
    const T cosine = clamp(determinant / 2, (T)-1, (T)1), r = fabs(cosine);
    const T3 rest_d = d * (d - cosine) + squares.yzx + squares.zxy - 2;
    const T3 rest_o = o * (d.yzx + d.zxy - cosine) + o.yzx * o.zxy;
    const T sine = QUICK(sqrt)((sum_of_squares(rest_d) + 2 * sum_of_squares(rest_o)) * sixth);

    const T root_3 = REAL(1.7320508075688772);
    T x = root_3 + r * (third + r * (REAL(-0.085041) + r * REAL(0.019657)));
    UNROLL for (int step = 0; step < (T_BITS == 64 ? 3 : 1); step++)
        x -= (x * (x * x - 3) - 2 * r) * RECIPROCAL(3 * (x * x - 1));
    const T gap = root_3 * sine * RECIPROCAL(x * x - 1);
    const T3 roots = (T3)(x, gap - x / 2, -gap - x / 2);
    return mean + (scale * spread) * (cosine < 0 ? -roots.zyx : roots);
#endif
}

KERNEL outer_products(SHARED_PARAMETERS) {
    FOR_EACH_PIXEL(RANK, {
        __global T* next = target + at;
        for (int row = 0; row < RANK; row++)
            for (int column = row; column < RANK; column++, next += pixels) *next = m[row] * m[column];
    })
}

KERNEL all_eigenvalues(SHARED_PARAMETERS) {
    FOR_EACH_PIXEL(ELEMENTS, {
        const T3 values = eigenvalues(m);
        target[at] = values.x;
        if (RANK > 1) target[at + pixels] = values.y;
        if (RANK > 2) target[at + 2 * pixels] = values.z;
    })
}

INLINE T square(T x) { return x * x; }

INLINE T3 without_noise(T3 values) {
    return (T3)(values.x, values.y < 2 * EPSILON * scale_of(values) ? 0 : values.y, values.z);
}

INLINE T sato(T3 values) {
    const T3 positive = fmax(values, (T)0);
    return RANK < 3 ? positive.x : QUICK(sqrt)(positive.x) * QUICK(sqrt)(positive.y);
}

INLINE T frangi(T3 values, T3 factors) {
    const T along = RANK == 1 ? 0 : RANK == 2 ? values.y : values.z, across = RANK < 3 ? values.x : values.y;
    if (!(across > fabs(along) || (across > 0 && across == along))) return 0;
    const T not_plate = RANK < 3 ? 1 : -expm1(-square(across / values.x * factors.x));
    const T blobness = along / (RANK < 3 ? across : sato(values));
    return not_plate * exp(-square(blobness * factors.y)) * -expm1(-sum_of_squares(values * factors.z));
}

KERNEL measure(SHARED_PARAMETERS, uint task, T4 factors, INPUT(T) best, uint has_best) {
    FOR_EACH_PIXEL(ELEMENTS, {
        const T before = has_best ? best[at] : 0;
        for (int i = 0; i < ELEMENTS; i++) m[i] *= factors.x;
        const T3 values = eigenvalues(m);
        const T found = task == NORM   ? length_of(values)
                        : task == SATO ? factors.y * sato(without_noise(values))
                                       : frangi(values, factors.yzw);
        target[at] = isnan(values.x) ? values.x : GREATER_OF(before, found);
    })
}
