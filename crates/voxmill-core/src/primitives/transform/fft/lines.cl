// Moving lines between an array and local memory, in each of the forms that launch.rs describes.

enum { COMPLEX, REALS, PAIRS, HALF, PACKED };
enum { KEEP, DIVIDE, MULTIPLY, ADD };
typedef struct { long length, limit, first, advance, step, period, twin; int form, is_along; } Side;
typedef struct { ulong outer, step, inner; } Steps;
typedef struct { uint size, span, rounds, stages, outputs, roots, chirps, filter; } Plan;
typedef struct {
    Side from, to;
    Steps filter, weights;
    ulong lines, twins, inner, parts, whole;
    Plan plan;
    uint skip, lane_bits, pitch, root_bits, has_chirp, finish, has_factors, root_rows;
} Launch;

#define BATCH BATCH_OF(8)
#define PAIR_BATCH BATCH_OF(4)
#define EACH(index, count) UNROLL for (uint index = 0; index < (count); index++)

INLINE T2 times(T2 a, T2 b) { return (T2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
INLINE T2 conjugate(T2 a) { return (T2)(a.x, -a.y); }
// Times -i.
INLINE T2 turned(T2 a) { return (T2)(a.y, -a.x); }

// NVIDIA's compiler would keep whatever follows from the value in registers, and so run fewer groups at once.
#if IS_NVIDIA
#define FORGET(value) asm volatile("" : "+r"(value))
#else
#define FORGET(value)
#endif

// A work-item's share of one line: every `team`th point from `start`.
typedef struct {
    __local T2* line;
    uint start, team;
    ulong outer, column, phase;
    // Where the line's axis starts in memory, and its first point along that axis.
    long origin, position, limit;
    // Each point's place in `line`, and its factor if there are any.
    GLOBAL(uint) places;
    GLOBAL(T2) chirp;
} Cursor;

INLINE Cursor cursor_of(const Launch* launch, const Side* side, __local T2* tile, GLOBAL(uint) places,
                        GLOBAL(T2) chirp) {
    uint item = LOCAL_ID;
    FORGET(item);
    const uint bits = launch->lane_bits, team = GROUP >> bits;
    const uint lane = side->is_along ? item >> (31 - clz(team)) : item & ((1 << bits) - 1);
    const ulong line = ((ulong)GROUP_ID << bits) + lane, valid = min(line, launch->lines - 1);
    const ulong row = launch->inner == 1 ? valid : valid / launch->inner;
    const ulong outer = launch->parts == 1 ? row : row / launch->parts, part = row - outer * launch->parts;
    const ulong turn = side->period == 1 ? part : part / side->period, phase = part - turn * side->period;
    const ulong column = valid - row * launch->inner;
    const Cursor cursor = {
        tile + lane * launch->pitch, side->is_along ? item & (team - 1) : item >> bits, team,
        outer, column, phase, outer * side->length * launch->inner + column,
        side->first + turn * side->advance + phase, line == valid ? side->limit : 0, places, chirp};
    return cursor;
}

// The first of a line's points that lie inside the array if it starts at `position`, and their number.
INLINE uint2 inside(long position, const Cursor* at, const Side* side, uint size) {
    long low = max(-position, 0L), high = max(at->limit - position, 0L);
    if (side->step > 1) low = (low + side->step - 1) / side->step, high = (high + side->step - 1) / side->step;
    high = min(high, (long)size), low = min(low, high);
    return (uint2)(low, high - low);
}

// A work-item's way through an array: offsets count real values, and the values of a pair have a range each.
typedef struct { long offset, jump, apart; uint2 first, second; } Walk;

INLINE Walk walk_of(int form, const Cursor* at, const Side* side, const Launch* launch, uint start) {
    const long width = form == COMPLEX ? 2 : 1, stride = side->step * launch->inner * width;
    Walk walk = {(at->origin + at->position * (long)launch->inner) * width + start * stride, at->team * stride,
                 side->twin ? side->twin : (long)launch->inner, inside(at->position, at, side, launch->plan.size), (uint2)0};
    if (form == PAIRS && !side->twin) walk.second = inside(at->position + 1, at, side, launch->plan.size);
    if (form == PAIRS && at->outer < launch->twins) walk.second = walk.first;
    return walk;
}

#define HOLDS(range, point) ((point) - (range).x < (range).y)

// A point, which is 0 outside the array.
INLINE T2 fetch(int form, GLOBAL(T) data, uint point, const Walk* walk) {
    T2 value = 0;
    if (form == COMPLEX && HOLDS(walk->first, point)) value = *(GLOBAL(T2))data;
    if (form != COMPLEX && HOLDS(walk->first, point)) value.x = *data;
    if (form == PAIRS && HOLDS(walk->second, point)) value.y = data[walk->apart];
    return value;
}

// Any frequency of a real line, from the first half of them. A twin's is added, times i.
INLINE T2 fetch_half(GLOBAL(T2) line, uint point, const Cursor* at, const Launch* launch) {
    const long position = at->position + point * launch->from.step, mirrored = (long)launch->whole - position;
    const long nearer = min(position, mirrored);
    const bool is_there = mirrored > 0 && nearer < at->limit;
    T4 both = 0;
    if (is_there) both.lo = line[nearer * launch->inner];
    if (is_there && at->outer < launch->twins) both.hi = line[nearer + launch->from.twin];
    if (position > mirrored) both.odd = -both.odd;
    if (nearer == 0 || position == mirrored) both.odd = 0;
    return both.lo - turned(both.hi);
}

// Real values are transformed as half as many complex ones. Two opposite frequencies of those give
// twice the spectra of their real and of their imaginary parts.
INLINE T4 untangled(T2 low, T2 high) { return (T4)(low + conjugate(high), turned(low - conjugate(high))); }

INLINE T2 fetch_packed(GLOBAL(T2) line, uint point, const Cursor* at, const Launch* launch, GLOBAL(T2) roots) {
    const uint size = launch->plan.size, count = min(at->limit, size + 1L), low = min(point, size);
    T4 both = 0;
    if (low < count) both.lo = line[low * launch->inner];
    if (size - low < count) both.hi = line[(size - low) * launch->inner];
    if (low == 0) both.odd = 0;
    both = untangled(conjugate(both.lo), conjugate(both.hi));
    return conjugate(both.lo + times(both.hi, roots[low]));
}

#define POINT (first + k * at->team)
#define EACH_BATCH(start, end, batch) for (uint first = (start); first < (end); first += (batch) * at->team)

// Points beyond the plan's span are added to those that lie a span before them.
INLINE void load_line(int form, GLOBAL(T) source, const Cursor* at, const Launch* launch, GLOBAL(T2) roots, T sign) {
    const uint size = launch->plan.size, span = launch->plan.span, batch = form < HALF ? BATCH : PAIR_BATCH;
    GLOBAL(T2) half_line = (GLOBAL(T2))source + at->origin;
    for (uint fold = 0; fold < size; fold += span) {
        const uint end = min(size, fold + span);
        const Walk walk = walk_of(form, at, &launch->from, launch, fold + at->start);
        GLOBAL(T) data = source + walk.offset;
        EACH_BATCH(fold + at->start, end, batch) {
            T2 values[BATCH];
            uint place[BATCH];
            EACH(k, BATCH) if (k < batch) {
                values[k] = form == HALF     ? fetch_half(half_line, POINT, at, launch)
                            : form == PACKED ? fetch_packed(half_line, POINT, at, launch, roots)
                                             : fetch(form, data, POINT, &walk);
                place[k] = at->places[min(POINT, size)];
                data += walk.jump;
            }
            EACH(k, BATCH) if (k < batch) values[k].y *= sign;
            if (launch->has_factors) EACH(k, BATCH) if (k < batch) values[k] = times(values[k], at->chirp[min(POINT, size - 1)]);
            if (fold) EACH(k, BATCH) if (k < batch) if (POINT < end) values[k] += at->line[place[k]];
            EACH(k, BATCH) if (k < batch) if (POINT < end) at->line[place[k]] = values[k];
        }
    }
}

// `numbers` are a division's; see pass.rs.
INLINE T finished(T value, T other, uint finish, T4 numbers) {
    const T inverse = value < numbers.y | fabs(value) < numbers.z ? 0 : RECIPROCAL(value + numbers.x);
    return finish == ADD ? other + value : other * (finish == MULTIPLY ? value : inverse);
}

INLINE void store_line(int form, __global T* target, GLOBAL(T) other, const Cursor* at, const Launch* launch,
                       T2 scale, uint finish, T4 numbers) {
    const Walk walk = walk_of(form, at, &launch->to, launch, launch->skip + at->start);
    const uint size = launch->plan.size;
    target += walk.offset, other += walk.offset;
    EACH_BATCH(launch->skip + at->start, size, BATCH) {
        T2 values[BATCH];
        EACH(k, BATCH) values[k] = at->line[at->places[POINT < size ? POINT : first]];
        if (launch->plan.chirps) EACH(k, BATCH) values[k] = times(values[k], at->chirp[min(POINT, size)]);
        EACH(k, BATCH) values[k] *= scale;
        if (finish != KEEP) EACH(k, BATCH) {
            const T2 partner = fetch(form, other, POINT, &walk);
            values[k].x = finished(values[k].x, partner.x, finish, numbers);
            values[k].y = finished(values[k].y, partner.y, finish, numbers);
            other += walk.jump;
        }
        EACH(k, BATCH) {
            if (form == COMPLEX && HOLDS(walk.first, POINT)) *(__global T2*)target = values[k];
            if (form != COMPLEX && HOLDS(walk.first, POINT)) *target = values[k].x;
            if (form == PAIRS && HOLDS(walk.second, POINT)) target[walk.apart] = values[k].y;
            target += walk.jump;
        }
    }
}

// Opposite frequencies give two results: both ends of one line's half spectrum, or one each of twins'.
INLINE void store_untangled(__global T2* target, const Cursor* at, const Launch* launch, GLOBAL(T2) roots, T scale,
                            bool adds) {
    const uint size = launch->plan.size, end = at->limit > 0 ? size / 2 + 1 : 0;
    const long jump = at->team * launch->inner, twin = launch->to.twin;
    __global T2* one = target + at->origin + at->start * launch->inner;
    __global T2* two = twin ? one + twin : target + at->origin + ((long)size - at->start) * launch->inner;
    EACH_BATCH(at->start, end, PAIR_BATCH) {
        T4 boths[PAIR_BATCH];
        EACH(k, PAIR_BATCH) {
            const uint low = min(POINT, size / 2), high = low ? size - low : 0;
            T4 both = (T4)(at->line[at->places[low]], at->line[at->places[high]]);
            if (launch->plan.chirps) both = (T4)(times(both.lo, at->chirp[low]), times(both.hi, at->chirp[high]));
            both = untangled(both.lo, both.hi) * (scale / 2);
            const T2 odd = times(both.hi, roots[low]);
            boths[k] = twin ? both : (T4)(both.lo + odd, conjugate(both.lo - odd));
        }
        EACH(k, PAIR_BATCH) {
            const bool has_two = POINT < end && (twin ? at->outer < launch->twins : 2 * POINT != size);
            if (adds && POINT < end) boths[k].lo += *one;
            if (adds && has_two) boths[k].hi += *two;
            if (POINT < end) *one = boths[k].lo;
            if (has_two) *two = boths[k].hi;
            one += jump, two += twin ? jump : -jump;
        }
    }
    for (uint point = size + 1 + at->start; point < at->limit; point += at->team)
        target[at->origin + point * launch->inner] = 0;
}

// Multiplies a line's first `count` points by values that lie `stride` apart, and their imaginary
// parts then by `sign`.
INLINE void weigh(GLOBAL(T2) weights, long stride, uint count, T sign, const Cursor* at) {
    weights += at->start * stride;
    EACH_BATCH(at->start, count, PAIR_BATCH) {
        T2 values[PAIR_BATCH];
        uint place[PAIR_BATCH];
        EACH(k, PAIR_BATCH) {
            values[k] = 0;
            if (POINT < count) values[k] = *weights;
            place[k] = at->places[min(POINT, count - 1)];
            weights += at->team * stride;
        }
        EACH(k, PAIR_BATCH) if (POINT < count) {
            const T2 product = times(at->line[place[k]], values[k]);
            at->line[place[k]] = (T2)(product.x, sign * product.y);
        }
    }
}

INLINE long offset_in(const Steps* steps, const Cursor* at) {
    return at->outer * steps->outer + at->column * steps->inner;
}
