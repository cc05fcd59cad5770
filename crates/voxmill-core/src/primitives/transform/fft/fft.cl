// Fourier transforms of lines that fit in local memory. A group loads some neighbouring lines, takes
// them through mixed-radix stages and stores them, so a launch reads and writes the array once.
//
// The stages work in place, by decimation in frequency (Gentleman and Sande 1966), which needs one
// barrier each and leaves the frequencies in digit-reversed order; a table undoes that on the way out.
// A filter multiplies them where they lie, and the same stages, run backwards, restore the order.
// Only forward transforms are computed: an inverse conjugates what it loads and what it stores.

// See launch.rs and tile.rs for all of these.
enum { COMPLEX, REALS, PAIRS, HALF, PACKED };
enum { KEEP, DIVIDE, MULTIPLY };
typedef struct { long length, limit, first, advance, step, period; int form, is_along; } Side;
typedef struct { ulong outer, step, inner; } Steps;
typedef struct {
    Side from, to;
    Steps filter, weights;
    ulong lines, inner, parts, whole;
    uint size, skip, lane_bits, pitch, stages, root_bits, has_chirp, finish;
} Launch;
typedef struct { uint radix, count, stride, butterflies, has_twiddles; } Stage;

#define BATCH BATCH_OF(8)
#define STORE_BATCH BATCH_OF(8)
#define PAIR_BATCH BATCH_OF(4)
#define TWIDDLE_RUN 16
#define EACH(index, count) UNROLL for (uint index = 0; index < (count); index++)

INLINE T2 times(T2 a, T2 b) { return (T2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
INLINE T2 conjugate(T2 a) { return (T2)(a.x, -a.y); }

// A work-item's share of one line: every `team`th point from `start`.
typedef struct {
    __local T2* line;
    uint start, team;
    ulong outer, column, phase;
    // Where the line's axis starts in memory, and its first point along that axis.
    long origin, position, limit;
} Cursor;

INLINE Cursor cursor_of(const Launch* launch, const Side* side, __local T2* tile) {
    const uint bits = launch->lane_bits, team = GROUP >> bits;
    const uint lane = side->is_along ? LOCAL_ID >> (31 - clz(team)) : LOCAL_ID & ((1 << bits) - 1);
    const ulong line = ((ulong)GROUP_ID << bits) + lane, valid = min(line, launch->lines - 1);
    const ulong row = launch->inner == 1 ? valid : valid / launch->inner;
    const ulong outer = launch->parts == 1 ? row : row / launch->parts, part = row - outer * launch->parts;
    const ulong turn = side->period == 1 ? part : part / side->period, phase = part - turn * side->period;
    const ulong column = valid - row * launch->inner;
    const Cursor cursor = {
        tile + lane * launch->pitch, side->is_along ? LOCAL_ID & (team - 1) : LOCAL_ID >> bits, team,
        outer, column, phase, outer * side->length * launch->inner + column,
        side->first + turn * side->advance + phase, line == valid ? side->limit : 0};
    return cursor;
}

// The first of a line's points that lie inside the array if it starts at `position`, and their number.
INLINE uint2 inside(long position, const Cursor* at, const Side* side, uint size) {
    long low = max(-position, 0L), high = max(at->limit - position, 0L);
    if (side->step > 1) low = (low + side->step - 1) / side->step, high = (high + side->step - 1) / side->step;
    high = min(high, (long)size), low = min(low, high);
    return (uint2)(low, high - low);
}

// A work-item's way through an array: offsets count real values, and the points of a pair have a range each.
typedef struct { long offset, jump; uint2 first, second; } Walk;

INLINE Walk walk_of(int form, const Cursor* at, const Side* side, const Launch* launch, uint start) {
    const long width = form == COMPLEX ? 2 : 1, stride = side->step * launch->inner * width;
    const Walk walk = {(at->origin + at->position * (long)launch->inner) * width + start * stride, at->team * stride,
                       inside(at->position, at, side, launch->size),
                       form == PAIRS ? inside(at->position + 1, at, side, launch->size) : (uint2)0};
    return walk;
}

#define HOLDS(range, point) ((point) - (range).x < (range).y)

// A point, which is 0 outside the array.
INLINE T2 fetch(int form, GLOBAL(T) data, uint point, const Walk* walk, long inner) {
    T2 value = 0;
    if (form == COMPLEX && HOLDS(walk->first, point)) value = *(GLOBAL(T2))data;
    if (form != COMPLEX && HOLDS(walk->first, point)) value.x = *data;
    if (form == PAIRS && HOLDS(walk->second, point)) value.y = data[inner];
    return value;
}

#define POINT (first + k * at->team)
#define EACH_BATCH(start, end, batch) for (uint first = (start); first < (end); first += (batch) * at->team)

INLINE void load_line(int form, GLOBAL(T) source, const Cursor* at, const Launch* launch, GLOBAL(uint) places,
                      T sign) {
    const Walk walk = walk_of(form, at, &launch->from, launch, at->start);
    source += walk.offset;
    EACH_BATCH(at->start, launch->size, BATCH) {
        T2 values[BATCH];
        uint place[BATCH];
        EACH(k, BATCH) {
            values[k] = fetch(form, source, POINT, &walk, launch->inner);
            place[k] = places[min(POINT, launch->size)];
            source += walk.jump;
        }
        EACH(k, BATCH) if (POINT < launch->size) at->line[place[k]] = (T2)(values[k].x, sign * values[k].y);
    }
}

INLINE void load_half(GLOBAL(T2) source, const Cursor* at, const Launch* launch, GLOBAL(uint) places, T sign) {
    for (uint point = at->start; point < launch->size; point += at->team) {
        const long position = at->position + point * launch->from.step, mirrored = (long)launch->whole - position;
        const long nearer = min(position, mirrored);
        T2 value = 0;
        if (mirrored > 0 && nearer < at->limit) value = source[at->origin + nearer * launch->inner];
        value.y = nearer == 0 || position == mirrored ? 0 : value.y * (position > mirrored ? -sign : sign);
        at->line[places[point]] = value;
    }
}

// `numbers` are a division's; see pass.rs.
INLINE T finished(T value, T other, uint finish, T4 numbers) {
    const T inverse = value < numbers.y | fabs(value) < numbers.z ? 0 : RECIPROCAL(value + numbers.x);
    return other * (finish == MULTIPLY ? value : inverse);
}

INLINE void store_line(int form, __global T* target, GLOBAL(T) other, const Cursor* at, const Launch* launch,
                       GLOBAL(uint) places, T2 scale, T4 numbers) {
    const Walk walk = walk_of(form, at, &launch->to, launch, launch->skip + at->start);
    target += walk.offset, other += walk.offset;
    EACH_BATCH(launch->skip + at->start, launch->size, STORE_BATCH) {
        T2 values[STORE_BATCH];
        EACH(k, STORE_BATCH) values[k] = at->line[places[POINT < launch->size ? POINT : first]] * scale;
        if (launch->finish != KEEP) EACH(k, STORE_BATCH) {
            const T2 partner = fetch(form, other, POINT, &walk, launch->inner);
            values[k].x = finished(values[k].x, partner.x, launch->finish, numbers);
            values[k].y = finished(values[k].y, partner.y, launch->finish, numbers);
            other += walk.jump;
        }
        EACH(k, STORE_BATCH) {
            if (form == COMPLEX && HOLDS(walk.first, POINT)) *(__global T2*)target = values[k];
            if (form != COMPLEX && HOLDS(walk.first, POINT)) *target = values[k].x;
            if (form == PAIRS && HOLDS(walk.second, POINT)) target[launch->inner] = values[k].y;
            target += walk.jump;
        }
    }
}

// Real values are transformed as half as many complex ones. This turns two opposite frequencies of
// those into the real values' own, and their conjugates back.
INLINE T4 untangled(T2 low, T2 high, T2 root) {
    const T2 even = low + conjugate(high), odd = times(low - conjugate(high), (T2)(root.y, -root.x));
    return (T4)(even + odd, conjugate(even - odd));
}

INLINE void load_packed(GLOBAL(T2) source, const Cursor* at, const Launch* launch, GLOBAL(uint) places,
                        GLOBAL(T2) roots) {
    const uint size = launch->size, end = size / 2 + 1, count = min(at->limit, size + 1L);
    const long jump = at->team * launch->inner;
    GLOBAL(T2) up = source + at->origin + at->start * launch->inner;
    GLOBAL(T2) down = source + at->origin + ((long)size - at->start) * launch->inner;
    EACH_BATCH(at->start, end, PAIR_BATCH) {
        T2 lows[PAIR_BATCH], highs[PAIR_BATCH];
        EACH(k, PAIR_BATCH) {
            lows[k] = highs[k] = 0;
            if (POINT < min(end, count)) lows[k] = *up;
            if (POINT < end && size - POINT < count) highs[k] = *down;
            up += jump, down -= jump;
        }
        if (first == 0) lows[0].y = highs[0].y = 0;
        EACH(k, PAIR_BATCH) {
            const uint low = min(POINT, size / 2), place = places[low], opposite = places[size - low];
            const T4 both = untangled(conjugate(lows[k]), conjugate(highs[k]), roots[low]);
            if (POINT < end) at->line[place] = both.lo;
            if (POINT < end && low > 0) at->line[opposite] = both.hi;
        }
    }
}

INLINE void store_packed(__global T2* target, const Cursor* at, const Launch* launch, GLOBAL(uint) places,
                         GLOBAL(T2) roots, T scale) {
    const uint size = launch->size, end = at->limit > 0 ? size / 2 + 1 : 0;
    const long jump = at->team * launch->inner;
    __global T2* up = target + at->origin + at->start * launch->inner;
    __global T2* down = target + at->origin + ((long)size - at->start) * launch->inner;
    EACH_BATCH(at->start, end, PAIR_BATCH) {
        T4 boths[PAIR_BATCH];
        EACH(k, PAIR_BATCH) {
            const uint low = min(POINT, size / 2), high = low ? size - low : 0;
            boths[k] = untangled(at->line[places[low]], at->line[places[high]], roots[low]) * (scale / 2);
        }
        EACH(k, PAIR_BATCH) {
            if (POINT < end) *up = boths[k].lo, *down = boths[k].hi;
            up += jump, down -= jump;
        }
    }
    for (uint point = size + 1 + at->start; point < at->limit; point += at->team)
        target[at->origin + point * launch->inner] = 0;
}

// Multiplies a line's first `count` points by values that lie `stride` apart, and their imaginary
// parts then by `sign`.
INLINE void weigh(GLOBAL(T2) weights, long stride, uint count, T sign, const Cursor* at, GLOBAL(uint) places) {
    weights += at->start * stride;
    EACH_BATCH(at->start, count, BATCH) {
        T2 values[BATCH];
        uint place[BATCH];
        EACH(k, BATCH) {
            values[k] = 0;
            if (POINT < count) values[k] = *weights;
            place[k] = places[min(POINT, count)];
            weights += at->team * stride;
        }
        EACH(k, BATCH) if (POINT < count) {
            const T2 product = times(at->line[place[k]], values[k]);
            at->line[place[k]] = (T2)(product.x, sign * product.y);
        }
    }
}

INLINE long offset_in(const Steps* steps, const Cursor* at) {
    return at->outer * steps->outer + at->column * steps->inner;
}

// NVIDIA's compiler would keep every point's address in a register, and so run fewer groups at once.
#if IS_NVIDIA
#define FORGET(value) asm volatile("" : "+r"(value))
#else
#define FORGET(value)
#endif

#define TWIDDLE(radix) EACH(k, radix - 1) v[k + 1] = times(v[k + 1], own[k * TWIDDLE_RUN]);
#define STAGE(radix)                                                                        \
    case radix:                                                                             \
        for (uint at = LOCAL_ID >> lane_bits; at < stage.count; at += GROUP >> lane_bits) { \
            const uint butterfly = table[stage.butterflies + at];                           \
            GLOBAL(T2) own = twiddles + (butterfly >> 16);                                  \
            uint place = (line + (butterfly & 0xffff)) * sizeof(T2);                         \
            T2 v[radix];                                                                    \
            EACH(k, radix) {                                                                \
                v[k] = *(__local T2*)((__local char*)tile + place);                         \
                place += stage.stride * sizeof(T2);                                         \
                FORGET(place);                                                              \
            }                                                                               \
            if (stage.has_twiddles && is_backwards) TWIDDLE(radix)                          \
            dft_##radix(v);                                                                 \
            if (stage.has_twiddles && !is_backwards) TWIDDLE(radix)                         \
            EACH(k, radix) {                                                                \
                place -= stage.stride * sizeof(T2);                                         \
                FORGET(place);                                                              \
                *(__local T2*)((__local char*)tile + place) = v[radix - 1 - k];             \
            }                                                                               \
        }                                                                                   \
        break;

INLINE void run_stage(const Stage stage, bool is_backwards, __local T2* tile, uint line, uint lane_bits,
                      GLOBAL(uint) table, GLOBAL(T2) twiddles) {
    switch (stage.radix) { EACH_RADIX(STAGE) }
}

// `signs` has the sign of the source's imaginary parts, nothing, and the factors of the target's parts.
KERNEL transform_lines(OUTPUT(T) target, INPUT(T) source, const Launch launch, INPUT(Stage) stages,
                       INPUT(uint) table, INPUT(T2) twiddles, INPUT(T2) roots, INPUT(T2) chirp, INPUT(T2) filter,
                       INPUT(T2) weights, INPUT(T) other, T4 signs, T4 numbers, __local T2* tile) {
    const uint size = launch.size;
    GLOBAL(uint) in_order = table;
    GLOBAL(uint) reversed = table + size;

    const Cursor from = cursor_of(&launch, &launch.from, tile);
    switch (launch.from.form) {
        case COMPLEX: load_line(COMPLEX, source, &from, &launch, in_order, signs.x); break;
        case REALS: load_line(REALS, source, &from, &launch, in_order, signs.x); break;
        case PAIRS: load_line(PAIRS, source, &from, &launch, in_order, signs.x); break;
        case HALF: load_half((GLOBAL(T2))source, &from, &launch, in_order, signs.x); break;
        default: load_packed((GLOBAL(T2))source, &from, &launch, in_order, twiddles);
    }
    if (launch.has_chirp) {
        Cursor whole = from;
        whole.limit = launch.whole;
        const uint count = inside(from.position, &whole, &launch.from, size).y;
        weigh(chirp + from.position, launch.from.step, count, -1, &from, in_order);
    }
    if (launch.root_bits) {
        // The twiddles between two launches of a long transform, each as the product of two.
        const uint fine = 1 << launch.root_bits;
        for (uint point = from.start; point < size; point += from.team) {
            const ulong power = point * from.phase;
            const T2 root = times(roots[power & (fine - 1)], roots[fine + (power >> launch.root_bits)]);
            from.line[in_order[point]] = times(from.line[in_order[point]], root);
        }
    }

    const uint last = launch.stages, steps = launch.filter.step ? 2 * last + 1 : last;
    const uint line = (LOCAL_ID & ((1 << launch.lane_bits) - 1)) * launch.pitch;
    for (uint step = 0; step < steps; step++) {
        SYNC;
        if (step == last) weigh(filter + offset_in(&launch.filter, &from), launch.filter.step, size, -1, &from, reversed);
        else run_stage(stages[min(step, 2 * last - step)], step > last, tile, line, launch.lane_bits, table, twiddles);
    }
    SYNC;

    const Cursor to = cursor_of(&launch, &launch.to, tile);
    GLOBAL(uint) places = launch.filter.step ? in_order : reversed;
    if (launch.weights.step) {
        GLOBAL(T2) first = weights + offset_in(&launch.weights, &to) + to.position * launch.weights.step;
        const uint count = inside(to.position, &to, &launch.to, size).y;
        weigh(first, launch.to.step * launch.weights.step, count, 1, &to, places);
    }
    switch (launch.to.form) {
        case COMPLEX: store_line(COMPLEX, target, other, &to, &launch, places, signs.hi, numbers); break;
        case REALS: store_line(REALS, target, other, &to, &launch, places, signs.hi, numbers); break;
        case PAIRS: store_line(PAIRS, target, other, &to, &launch, places, signs.hi, numbers); break;
        default: store_packed((__global T2*)target, &to, &launch, places, twiddles, signs.z);
    }
    SYNC;
}
