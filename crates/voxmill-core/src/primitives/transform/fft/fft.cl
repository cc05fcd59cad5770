// Fourier transforms of lines that fit in local memory. A group loads some neighbouring lines, takes
// them through mixed-radix stages and stores them, so a launch reads and writes the array once.
//
// The stages work in place, by decimation in frequency (Gentleman and Sande 1966), which needs one
// barrier each and leaves the frequencies in digit-reversed order; a table undoes that on the way out.
// A filter multiplies them where they lie, and the same stages, run backwards, restore the order.
// Large primes are such filters too (Rader 1968, Bluestein 1968), as in VkFFT (Tolmachev 2023).
// Only forward transforms are computed: an inverse conjugates what it loads and what it stores.

// A stated size of group would override the limit on registers; see program.rs.
#if IS_NVIDIA
#undef KERNEL
#define KERNEL __kernel void
#endif

// Where the filter of the line starts that a work-item has in the stages.
INLINE long filter_offset(const Launch* launch) {
    if (launch->filter.inner == 0) return 0;
    const uint lane = LOCAL_ID & ((1 << launch->lane_bits) - 1);
    const ulong line = min(((ulong)GROUP_ID << launch->lane_bits) + lane, launch->lines - 1), row = line / launch->inner;
    return row / launch->parts * launch->filter.outer + (line - row * launch->inner) * launch->filter.inner;
}

INLINE void load_tile(GLOBAL(T) source, const Cursor* from, const Launch* launch, GLOBAL(T2) halves, GLOBAL(T2) chirp,
                      GLOBAL(T2) roots, T sign) {
    const uint size = launch->plan.size;
    switch (launch->from.form) {
        case COMPLEX: load_line(COMPLEX, source, from, launch, halves, sign); break;
        case REALS: load_line(REALS, source, from, launch, halves, sign); break;
        case PAIRS: load_line(PAIRS, source, from, launch, halves, sign); break;
        case HALF: load_line(HALF, source, from, launch, halves, sign); break;
        default: load_line(PACKED, source, from, launch, halves, sign);
    }
    for (uint point = size + from->start; point < launch->plan.span; point += from->team)
        from->line[from->places[point]] = 0;
    if (launch->has_chirp) {
        Cursor whole = *from;
        whole.limit = launch->whole;
        weigh(chirp + from->position, launch->from.step, inside(from->position, &whole, &launch->from, size).y, -1, from);
    }
    if (launch->root_bits) {
        // The twiddles between two launches of a very long transform, each as the product of two.
        const uint fine = 1 << launch->root_bits;
        for (uint point = from->start; point < size; point += from->team) {
            const ulong power = point * from->phase;
            const T2 root = times(roots[power & (fine - 1)], roots[fine + (power >> launch->root_bits)]);
            from->line[from->places[point]] = times(from->line[from->places[point]], root);
        }
    }
}

INLINE void store_tile(__global T* target, GLOBAL(T) other, const Cursor* to, const Launch* launch, GLOBAL(T2) halves,
                       GLOBAL(T2) weights, T2 scale, T4 numbers) {
    if (launch->weights.step) {
        GLOBAL(T2) first = weights + offset_in(&launch->weights, to) + to->position * launch->weights.step;
        const uint count = inside(to->position, to, &launch->to, launch->plan.size).y;
        weigh(first, launch->to.step * launch->weights.step, count, 1, to);
    }
    const uint finish = launch->finish;
    GLOBAL(T) partner = finish == ADD ? target : other;
    switch (launch->to.form) {
        case COMPLEX: store_line(COMPLEX, target, partner, to, launch, scale, finish, numbers); break;
        case REALS: store_line(REALS, target, partner, to, launch, scale, finish, numbers); break;
        case PAIRS: store_line(PAIRS, target, partner, to, launch, scale, finish, numbers); break;
        default: store_untangled((__global T2*)target, to, launch, halves, scale.x, finish == ADD);
    }
}

// `signs` has the sign of the source's imaginary parts, nothing, and the factors of the target's parts.
KERNEL transform_lines(__global T* target, INPUT(T) source, const Launch launch, INPUT(Stage) stages,
                       INPUT(uint) table, INPUT(T2) twiddles, INPUT(T2) roots, INPUT(T2) chirp, INPUT(T2) filter,
                       INPUT(T2) weights, INPUT(T) other, T4 signs, T4 numbers, __local T2* tile) {
    GLOBAL(T2) halves = twiddles + launch.plan.roots;
    GLOBAL(T2) chirps = twiddles + launch.plan.chirps;
    Cursor from = cursor_of(&launch, &launch.from, tile, table, chirps);
    if (launch.root_rows) from.chirp = roots + from.phase * launch.plan.size;
    load_tile(source, &from, &launch, halves, chirp, roots, signs.x);

    GLOBAL(T2) own = filter + launch.plan.filter + filter_offset(&launch);
    const Work work = {tile, launch.lane_bits, launch.pitch, table, twiddles, own, launch.filter.step};
    for (uint step = 0; step < launch.plan.stages; step++) {
        SYNC;
        run_stage(stages[step], &work);
        run_prime_stage(stages[step], &work);
    }
    SYNC;

    const Cursor to = cursor_of(&launch, &launch.to, tile, table + launch.plan.outputs, chirps + launch.plan.size);
    store_tile(target, other, &to, &launch, halves, weights, signs.hi, numbers);
    SYNC;
}

// A real array's whole spectrum, from the first half of each row. The lengths are one transform's.
KERNEL mirror_half(OUTPUT(T2) target, INPUT(T2) source, ulong count, ulong depth, ulong height, ulong width) {
    if (ITEM_ID >= count) return;
    const T2 value = source[ITEM_ID];
    const ulong row = ITEM_ID / (width / 2 + 1), x = ITEM_ID - row * (width / 2 + 1);
    const ulong plane = row / height, y = row - plane * height, z = plane % depth;
    const ulong opposite = (z ? plane - z + depth - z : plane) * height + (y ? height - y : 0);
    target[row * width + x] = value;
    if (x > 0 && 2 * x < width) target[opposite * width + width - x] = conjugate(value);
}
