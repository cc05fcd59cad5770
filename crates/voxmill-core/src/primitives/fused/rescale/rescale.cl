// Integers along a line in fixed point; see mod.rs. Each element is read and written once.

#define MARGIN 3

typedef struct {
    ulong bias, first, last, start_fraction, start_whole, slope_fraction, slope_whole, fine_slope;
    ulong bottom, height, zero;
} Line;

INLINE T on_line(SOURCE value, const Line line) {
    // The mask tells the compiler which products are short.
    const ulong key = (ulong)value + line.bias, run = (key - line.first) & (SOURCE_BITS > 32 ? ULONG_MAX : UINT_MAX);
    const ulong fine = mul_hi(run, line.fine_slope);
    const ulong coarse = run * line.slope_fraction + line.start_fraction, fraction = coarse + fine;
    const ulong carry = mul_hi(run, line.slope_fraction) + (coarse < line.start_fraction) + (fraction < fine);
    const ulong whole = run * line.slope_whole + line.start_whole + carry;
    const ulong rise = whole + (whole < line.zero && fraction > MARGIN);
    return line.bottom + (key < line.first ? 0 : key > line.last ? line.height : rise);
}

KERNEL stretch(INPUT(VECTOR(SOURCE, 8)) source, OUTPUT(VECTOR(T, 8)) target, ulong size, Line line) {
    if (ITEM_ID * 8 >= size) return;
    const VECTOR(SOURCE, 8) values = source[ITEM_ID];
#define LANE(lane) on_line(values.lane, line)
    target[ITEM_ID] = (VECTOR(T, 8))(LANE(s0), LANE(s1), LANE(s2), LANE(s3), LANE(s4), LANE(s5), LANE(s6), LANE(s7));
}
