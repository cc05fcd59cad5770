// An image's values at other positions. Each launch writes the result once, and reads the image
// about once through the cache. The hardware's interpolation is not used: its weights have 8 bits.
//
// An affine map steps down a column in fixed point, with 32 bits on each side. Pixels whose taps
// cross an edge, or for which the rounding of float64 could choose other taps, are done again in full.
//
// SAMPLED has a bit for each of z, y and x along which TAPS pixels are blended. Along the others,
// positions are whole numbers.

#define IS_SAMPLED(axis) (SAMPLED >> (axis) & 1)
#define TAPS_ALONG(axis) (IS_SAMPLED(axis) ? TAPS : 1)
#define EACH(index, count) UNROLL for (int index = 0; index < (count); index++)

// See gpu.rs and mode.rs.
typedef struct { Border border; long stride, period; } Axis;
typedef struct { Axis axes[3]; long mode; WEIGHT limits[16 / sizeof(WEIGHT)]; } Image;
enum { REFLECT, CONSTANT, GRID_CONSTANT, NEAREST, MIRROR, GRID_WRAP, WRAP };

#if TAPS == 1
// Bits are only moved.
#define BLEND(result, TAP, fractions) result = TAP(0, 0, 0);
#else
INLINE T weight_of(int tap, T share) {
    const T distance = tap < TAPS / 2 ? share : 1 - share, rest = tap < TAPS / 2 ? 1 - share : share;
    if (TAPS == 2) return rest;
    return tap % 3 ? (T)2 / 3 + distance * distance * (distance / 2 - 1) : rest * rest * rest * ((T)1 / 6);
}

INLINE T blended(int axis, const T* values, T share) {
    if (!IS_SAMPLED(axis)) return values[0];
    T sum = weight_of(0, share) * values[0];
    UNROLL for (int tap = 1; tap < TAPS; tap++) sum += weight_of(tap, share) * values[tap];
#if TAPS == 4 && SAMPLED == 1
    // This may follow a launch within the planes, whose constant must come through exactly.
    if (values[0] == values[1] & values[1] == values[2] & values[2] == values[3]) return values[0];
#endif
    return sum;
}

#define BLEND(result, TAP, fractions)                                \
    {                                                                \
        T planes[TAPS], lines[TAPS], pixels[TAPS];                   \
        EACH(z, TAPS_ALONG(0)) {                                     \
            EACH(y, TAPS_ALONG(1)) {                                 \
                EACH(x, TAPS_ALONG(2)) pixels[x] = TAP(z, y, x);     \
                lines[y] = blended(2, pixels, fractions[2]);         \
            }                                                        \
            planes[z] = blended(1, lines, fractions[1]);             \
        }                                                            \
        result = blended(0, planes, fractions[0]);                   \
        result = result < image->limits[0] ? image->limits[0] : result; \
        result = result > image->limits[1] ? image->limits[1] : result; \
    }
#endif

// Brings a position outside the image to within a pixel of it. See taps.rs.
INLINE Position folded(Position position, const Axis axis, int mode) {
    const bool is_below = position.whole < 0;
    const int shift = mode == REFLECT;
    if (is_below) {
        position = negated(position);
        position.whole -= shift;
    }
    if (position.whole >= axis.period) position.whole -= axis.period;
    if (position.whole >= axis.period) position.whole %= axis.period;
    const bool wraps = mode == WRAP || mode == GRID_WRAP;
    if (wraps ? is_below : position.whole >= axis.border.length - (is_below && !shift)) {
        position = negated(position);
        position.whole += axis.period - shift;
        if (wraps) position = as_in_float64(position);
    }
    return position;
}

// The offset of a tap that takes the constant. A sum with any others is still negative.
#define ABSENT (-(1L << 60))

// The value at any position.
INLINE T value_at(GLOBAL(SOURCE) source, const Image* image, const Position* positions, T outside) {
    long offsets[3][TAPS];
    WEIGHT fractions[3];
    bool is_outside = false;
    EACH(axis, 3) {
        const Axis along = image->axes[axis];
        Position position = positions[axis];
        const long length = along.border.length;
        if (position.whole < 0 || position.whole + (position.fraction != 0) >= length) {
            is_outside |= image->mode == CONSTANT;
            if (along.period) position = folded(position, along, image->mode);
        }
        // In float64, the last number before a half rounds to 1 when a half is added.
        const ulong halfway = (1UL << 63) - (position.whole ? 0 : 1 << 10);
        const int taps = TAPS_ALONG(axis);
        const long first = position.whole + (taps == 1 ? position.fraction >= halfway : 1 - taps / 2);
        fractions[axis] = (WEIGHT)position.fraction * 0x1p-64f;
        EACH(tap, taps) offsets[axis][tap] = (first + tap) * along.stride;
        if (first < 0 || first + taps > length) {
            is_outside |= along.border.is_constant && (first <= -taps || first >= length);
            EACH(tap, taps) {
                const long offset = inside_index(first + tap, along.border) * along.stride;
                offsets[axis][tap] = takes_constant(first + tap, along.border) ? ABSENT : offset;
            }
        }
    }
    T value = outside;
#define OFFSET_OF(z, y, x) (offsets[0][z] + offsets[1][y] + offsets[2][x])
#define ANY_TAP(z, y, x) (OFFSET_OF(z, y, x) < 0 ? outside : (T)source[OFFSET_OF(z, y, x)])
    if (!is_outside) BLEND(value, ANY_TAP, fractions)
    return value;
}

#define INNER_TAP(z, y, x) (corner + z * strides[0] + y * strides[1])[x]

#ifdef POINT
// See gpu.rs.
#define POINTS 4
#define POINT_BATCH BATCH_OF(TAPS_ALONG(0) * TAPS_ALONG(1) * TAPS_ALONG(2) <= 8 ? POINTS : 1)

// Does those of a work-item's points whose taps lie inside the image. Returns a bit for each of the others.
INLINE uint do_plain_points(__global T* target, GLOBAL(SOURCE) source, const Image* image, GLOBAL(POINT) points,
                            ulong count, int margin, int own) {
    uint left = (1 << own) - 1;
#if POINT_IS_FLOAT && TAPS > 1
    const uint strides[3] = {image->axes[0].stride, image->axes[1].stride, 1};
    bool fits = image->axes[0].stride * image->axes[0].border.length < 1L << 31;
    EACH(axis, 3) fits &= image->axes[axis].border.length >= TAPS_ALONG(axis);
    _Pragma("nounroll") for (int done = 0; fits && done < own; done += POINT_BATCH) {
        T results[POINT_BATCH];
        EACH(k, POINT_BATCH) {
            GLOBAL(POINT) listed = points + min(done + k, own - 1) * GROUP;
            WEIGHT fractions[3] = {0, 0, 0};
            bool is_inner = true;
            uint at = 0;
            EACH(axis, 3) if (IS_SAMPLED(axis)) {
                const POINT point = *listed, whole = floor(point);
                const uint first = (uint)convert_int_sat(whole) + margin - (TAPS / 2 - 1);
                is_inner &= fabs(point) < 0x1p30f && first <= (uint)image->axes[axis].border.length - TAPS;
                fractions[axis] = point - whole;
                at += first * strides[axis], listed += count;
            }
            // A branch would keep a batch's loads apart, so those of the others go to the first pixel.
            GLOBAL(SOURCE) corner = source + (is_inner ? at : 0);
            BLEND(results[k], INNER_TAP, fractions)
            left &= ~((uint)is_inner << (done + k));
        }
        EACH(k, POINT_BATCH) if (done + k < own) target[(done + k) * GROUP] = results[k];
    }
#endif
    return left;
}

INLINE T value_at_point(GLOBAL(SOURCE) source, const Image* image, T outside, GLOBAL(POINT) points, ulong count,
                        long margin) {
    Position positions[3];
    bool is_finite = true;
    EACH(axis, 3) {
        positions[axis] = (Position){0, 0};
        if (!IS_SAMPLED(axis)) continue;
        const POINT point = *points;
        points += count;
#if POINT_IS_FLOAT
        is_finite &= isfinite(point);
        POSITION_OF(POINT, positions[axis], point)
#else
        positions[axis].whole = clamp(point, -FARTHEST, FARTHEST);
#endif
        positions[axis].whole += margin;
    }
    return is_finite ? value_at(source, image, positions, outside) : outside;
}

KERNEL at_points(OUTPUT(T) target, INPUT(SOURCE) source, Image image, T outside, INPUT(POINT) points,
                 ulong count, long margin) {
    const ulong first = (ulong)GROUP_ID * (POINTS * GROUP) + LOCAL_ID;
    if (first >= count) return;
    const int own = min((count - first + GROUP - 1) / GROUP, (ulong)POINTS);
    target += first, points += first;
    for (uint left = do_plain_points(target, source, &image, points, count, margin, own); left; left &= left - 1) {
        const uint at = lowest_bit(left) * GROUP;
        target[at] = value_at_point(source, &image, outside, points + at, count, margin);
    }
}
#else

// See gpu.rs.
typedef struct { int first; uint count; } Span;
typedef struct {
    ulong start, steps[3];
    uint finer_steps[3], doubt;
    Span inner, outer;
    ulong exact_offset, exact_lead, exact_steps[3];
} Coordinate;
typedef struct { Coordinate coordinates[3]; int is_fixed, has_interior; } Affine;

INLINE bool holds(Span span, int index) { return (uint)index - span.first < span.count; }
INLINE int whole_of(ulong fixed) { return as_int((uint)(fixed >> 32)); }
INLINE bool is_near_whole(uint fraction, uint doubt) { return fraction + doubt < 2 * doubt; }

INLINE ulong fixed_position(const Coordinate* coordinate, const long* indices) {
    ulong sum = coordinate->start;
    EACH(axis, 3) {
        const uint index = indices[axis];
        sum += coordinate->steps[axis] * index + mul_hi(coordinate->finer_steps[axis], index);
    }
    return sum;
}

INLINE Position position_of(const Coordinate* coordinate, const long* indices, bool is_fixed) {
    const ulong fixed = fixed_position(coordinate, indices);
    // Doubling tests for halves too.
    if (is_fixed && !is_near_whole(2 * (uint)fixed, 2 * coordinate->doubt)) {
        return (Position){whole_of(fixed), fixed << 32};
    }
    Float64 sum = from_bits(coordinate->exact_offset);
    EACH(axis, 3) if (coordinate->exact_steps[axis]) {
        const Float64 index = sum_of(from_index(indices[axis]), from_bits(coordinate->exact_lead));
        sum = sum_of(sum, product_of(from_bits(coordinate->exact_steps[axis]), index));
    }
    return to_position(sum);
}

// Results whose loads are under way together.
#define ALL_TAPS (TAPS_ALONG(0) * TAPS_ALONG(1) * TAPS_ALONG(2))
#define BATCH BATCH_OF(ALL_TAPS <= 4 ? ROWS : ALL_TAPS <= 8 ? 4 : 1)

// Does those of a work-item's rows, `gap` apart, that need no care. Returns a bit for each of the others.
INLINE uint do_plain_rows(__global T* target, long pitch, GLOBAL(SOURCE) source, const Image* image,
                          const Affine* affine, const long* indices, int rows, int gap, T outside) {
    uint left = (1 << rows) - 1;
    ulong fixed[3], steps[3];
    OFFSET start = 0, advance = 0;
    const OFFSET strides[3] = {image->axes[0].stride, image->axes[1].stride, 1};
    EACH(axis, 3) {
        const Coordinate* own = &affine->coordinates[axis];
        fixed[axis] = fixed_position(own, indices);
        steps[axis] = own->steps[1] * gap + mul_hi(own->finer_steps[1], (uint)gap);
        if (IS_SAMPLED(axis)) {
            // From here on, the whole part is the first tap.
            fixed[axis] -= (TAPS - 2) * (1L << 31);
        } else {
            const int first = whole_of(fixed[axis]), last = whole_of(fixed[axis] + steps[axis] * (rows - 1));
            if (!holds(own->inner, first) || !holds(own->inner, last)) return left;
            start += first * strides[axis];
            advance += whole_of(steps[axis]) * strides[axis];
        }
    }
    _Pragma("nounroll") for (int done = 0; done < rows; done += BATCH) {
        T results[BATCH];
        EACH(row, BATCH) {
            bool is_inner = done + row < rows, is_outer = false, is_doubtful = false;
            OFFSET at = start;
            WEIGHT fractions[3] = {0, 0, 0};
            EACH(axis, 3) if (IS_SAMPLED(axis)) {
                const Coordinate* own = &affine->coordinates[axis];
                const int first = whole_of(fixed[axis]);
                is_inner &= holds(own->inner, first);
                is_outer |= !holds(own->outer, first);
                is_doubtful |= is_near_whole(fixed[axis], own->doubt);
                fractions[axis] = (uint)fixed[axis] * 0x1p-32f;
                at += first * strides[axis];
                fixed[axis] += steps[axis];
            }
            start += advance;
            // A branch would keep a batch's loads apart, so those of the others go to the first pixel.
            GLOBAL(SOURCE) corner = source + (is_inner ? at : 0);
            T value = outside;
            if (BATCH > 1 || is_inner) BLEND(value, INNER_TAP, fractions)
            results[row] = is_inner ? value : outside;
            if ((is_inner | is_outer) & !is_doubtful) left &= ~(1 << (done + row));
        }
        EACH(row, BATCH) {
            if (done + row < rows) *target = results[row];
            target += pitch;
        }
    }
    return left;
}

KERNEL transform(OUTPUT(T) target, INPUT(SOURCE) source, Image image, T outside, Grid grid, Affine affine) {
    // In a narrow group the rows of 32 work-items are interleaved, so that they read a compact patch.
    const Column column = column_of(grid);
    const int gap_bits = max(5 - (int)grid.lane_bits, 0), gap = 1 << gap_bits;
    const long top = column.y - (LOCAL_ID >> grid.lane_bits & (gap - 1)) * (ROWS - 1);
    if (column.x >= grid.width || top >= grid.height) return;
    const int rows = min((grid.height - top + gap - 1) >> gap_bits, (long)ROWS);
    const long pitch = grid.width << gap_bits;
    target += (column.z * grid.height + top) * grid.width + column.x;

    long indices[3] = {column.z, top, column.x};
    uint left = (1 << rows) - 1;
    if (affine.has_interior) left = do_plain_rows(target, pitch, source, &image, &affine, indices, rows, gap, outside);
    for (; left; left &= left - 1) {
        const int row = lowest_bit(left);
        indices[1] = top + row * gap;
        Position positions[3];
        EACH(axis, 3) positions[axis] = position_of(&affine.coordinates[axis], indices, affine.is_fixed);
        target[row * pitch] = value_at(source, &image, positions, outside);
    }
}
#endif
