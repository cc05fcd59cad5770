// Reductions along lines. A line's elements are dealt out in turn to its work-items, each team
// joins its items in a tree, and the parts of a line are joined by another launch. Every element
// is read once, and the order of all steps is fixed by the shape.

#define LANES (128 / T_BITS)
#if T_BITS == 8
typedef VECTOR(T, 16) Vector;
#elif T_BITS == 16
typedef VECTOR(T, 8) Vector;
#elif T_BITS == 32
typedef VECTOR(T, 4) Vector;
#else
typedef VECTOR(T, 2) Vector;
#endif
typedef union { Vector vector; T lane[LANES]; } Lanes;

// Runs TAKE(value, index) for `index` from its present value up to `end`, with `batch` loads in
// flight at a time.
#define FOR_EACH(Type, batch, source, stride, end, TAKE)                                        \
    for (; index + ((batch) - 1) * ways < (end); index += (batch) * ways) {                     \
        Type values[batch];                                                                     \
        UNROLL for (int i = 0; i < (batch); i++) values[i] = (source)[(index + i * ways) * (stride)]; \
        UNROLL for (int i = 0; i < (batch); i++) TAKE(values[i], index + i * ways);             \
    }                                                                                           \
    for (; (batch) > 1 && index < (end); index += ways) {                                       \
        const Type value = (source)[index * (stride)];                                          \
        TAKE(value, index);                                                                     \
    }

// `results` takes states unless `finishes`.
#define REDUCTION(name, Source, take_share)                                                     \
    KERNEL name(INPUT(Source) input, Teams teams, Goal goal, uint finishes, __global void* results) { \
        __local State shared[GROUP];                                                            \
        const Duty duty = duty_of(teams);                                                       \
        const ulong ways = teams.parts << teams.member_bits;                                    \
        const ulong way = ((ulong)duty.part << teams.member_bits) + duty.member;                \
        State state = take_share(input, duty, teams.inner, way, ways, goal);                    \
        for (uint reach = (1 << teams.member_bits) / 2; reach > 0; reach /= 2) {                \
            if (duty.member >= reach && duty.member < 2 * reach) shared[LOCAL_ID] = state;      \
            SYNC;                                                                               \
            if (duty.member < reach) state = join(state, shared[LOCAL_ID + (reach << teams.lane_bits)]); \
        }                                                                                       \
        if (duty.member == 0 && duty.length > 0) {                                              \
            if (finishes) finish(state, goal, results, duty.result);                            \
            else RESULTS(State)[duty.result] = state;                                           \
        }                                                                                       \
        SYNC;                                                                                   \
    }

#define ADD(value, index) state = add(state, value, index, goal)
#define JOIN(other, index) state = join(state, other)
#define ADD_LANES(loaded, index)                                                                \
    {                                                                                           \
        const Lanes lanes = {loaded};                                                           \
        UNROLL for (int lane = 0; lane < LANES; lane++) ADD(lanes.lane[lane], head + (index) * LANES + lane); \
    }

// A row is read in aligned vectors, with single elements before and after them.
INLINE State share_of_row(GLOBAL(T) input, Duty duty, ulong inner, ulong way, ulong ways, Goal goal) {
    const ulong head = min(-duty.start & (LANES - 1), duty.length);
    const ulong vectors = (duty.length - head) / LANES;
    State state = nothing();
    for (ulong at = way; at < head; at += ways) ADD(input[duty.start + at], at);
    ulong index = way;
    FOR_EACH(Vector, BATCH_OF(LANES > 4 ? 2 : 4), (GLOBAL(Vector))(input + duty.start + head), 1, vectors, ADD_LANES)
    for (ulong at = head + vectors * LANES + way; at < duty.length; at += ways) ADD(input[duty.start + at], at);
    return state;
}

INLINE State share_of_column(GLOBAL(T) input, Duty duty, ulong inner, ulong index, ulong ways, Goal goal) {
    State state = nothing();
    FOR_EACH(T, BATCH_OF(8), input + duty.start, inner, duty.length, ADD)
    return state;
}

INLINE State share_of_parts(GLOBAL(State) input, Duty duty, ulong inner, ulong index, ulong ways, Goal goal) {
    State state = nothing();
    FOR_EACH(State, BATCH_OF(4), input + duty.start, inner, duty.length, JOIN)
    return state;
}

REDUCTION(reduce_rows, T, share_of_row)
// It takes a third of the time to compile.
#ifdef ALONG_AXES
REDUCTION(reduce_columns, T, share_of_column)
#endif
REDUCTION(reduce_parts, State, share_of_parts)
