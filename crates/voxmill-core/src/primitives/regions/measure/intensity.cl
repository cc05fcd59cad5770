// Sums and medians of the intensities under each label, once its record has their range.

// See `weight_exponent` in extras.rs.
INLINE int weight_exponent(GLOBAL(Record) record) {
#if T_IS_FLOAT
    const T low = value_of(~stored_key(record->inverted_min_key)), high = value_of(stored_key(record->max_key));
    const KEY magnitude = max(PASTE(as_, KEY)(low) & ~SIGN, PASTE(as_, KEY)(high) & ~SIGN);
    return 61 - (T_BITS == 64 ? (int)((ulong)magnitude >> 52) - 1023 : (int)(magnitude >> 23) - 127);
#else
    return 0;
#endif
}

INLINE Wide weight_of(T value, int exponent) {
#if T_IS_FLOAT
    const long whole = convert_long_sat(ldexp(value, exponent));
#else
    const long whole = value;
#endif
    return (Wide)(whole, T_IS_FLOAT || T_IS_SIGNED ? whole >> 63 : 0);
}

// The weights, and their products with x, y and z.
KERNEL gather_weights(SUM_PARAMETERS, INPUT(T) values) {
    BEGIN_SUMS(4)
    FOR_EACH_RUN(strip) {
        const int exponent = weight_exponent(records + record_of(id, ids, grid.slots));
        // The sum of the running sums counts each weight once for every row from its own to the last.
        Wide weight = 0, running = 0;
        FOR_EACH_ROW {
            weight = plus(weight, weight_of(ON_ROW(values), exponent));
            running = plus(running, weight);
        }
        const uint3 past = position_on(strip, last + 1);
        amounts[0] = weight;
        amounts[1] = count > 1 ? times(weight, past.x) : 0;
        amounts[2] = count > 2 ? minus(times(weight, past.y), running) : 0;
        amounts[3] = count > 3 ? times(weight, past.z) : 0;
        ADD_AMOUNTS(4)
    }
    END_SUMS(4)
}

// Radix selection for all labels at once, four bits per pass, on each key's height above its region's
// least. Nothing is moved, so a region may have any size. Where an even count's upper middle parts
// from the lower, it is the least key with its prefix, and needs only the digits that are `seen`.
#define DIGITS 16
typedef struct {
    ulong counts[DIGITS], lower, upper, rank;
    uint seen, padding;
} Search;

KERNEL tally_digits(TILE_PARAMETERS, INPUT(T) values, __global Search* searches, uint shift) {
    __local uint owners[LOCAL_SLOTS], parts[LOCAL_SLOTS][DIGITS + 1];
    const Strip strip = noted_strip(marks, grid);
    CLEAR_SLOTS(DIGITS + 1)

    FOR_EACH_RUN(strip) {
        const uint record = record_of(id, ids, grid.slots);
        __global Search* search = searches + record;
        const KEY low = ~stored_key(records[record].inverted_min_key), lower = search->lower << 4, upper = search->upper << 4;
        // A byte a digit.
        ulong2 counts = 0;
        uint counted = 0, seen = 0;
        FOR_EACH_ROW {
            const KEY prefix = (key_of(ON_ROW(values)) - low) >> shift, digit = prefix - lower;
            if (prefix - upper < DIGITS) seen |= 1 << (prefix - upper);
            if (digit < DIGITS) counted |= 1 << digit, counts += (ulong2)(digit < 8, digit >= 8) << digit % 8 * 8;
        }
        if (!(counted | seen)) continue;
        const bool has_slot = claim(owners, id);
        if (has_slot) atomic_or(parts[id % LOCAL_SLOTS] + DIGITS, seen); else atomic_or(&search->seen, seen);
        for (; counted; counted &= counted - 1) {
            const uint digit = lowest_bit(counted), count = (uchar)((digit < 8 ? counts.x : counts.y) >> digit % 8 * 8);
            if (has_slot) atomic_add(parts[id % LOCAL_SLOTS] + digit, count); else add_to_total(search->counts + digit, count);
        }
    }
    SYNC;

    for (uint slot = LOCAL_ID; slot < LOCAL_SLOTS; slot += GROUP) if (owners[slot]) {
        __global Search* search = searches + record_of(owners[slot], ids, grid.slots);
        atomic_or(&search->seen, parts[slot][DIGITS]);
        UNROLL for (int digit = 0; digit < DIGITS; digit++)
            if (parts[slot][digit]) add_to_total(search->counts + digit, parts[slot][digit]);
    }
    SYNC;
}

// After the last pass, `middles` has the keys of the two middle values.
KERNEL choose_digits(INPUT(Record) records, ulong count, __global Search* searches, uint shift, OUTPUT(ulong2) middles) {
    if (ITEM_ID >= count || !records[ITEM_ID].area) return;
    __global Search* search = searches + ITEM_ID;
    const ulong area = records[ITEM_ID].area;
    ulong rank = shift == T_BITS - 4 ? (area - 1) / 2 : search->rank;
    uint digit = 0, seen = search->seen;
    while (rank >= search->counts[digit]) rank -= search->counts[digit++];
    if (search->lower == search->upper) seen &= ~0u << (digit + (area % 2 == 0 && rank + 1 == search->counts[digit]));
    const ulong2 prefixes = (ulong2)(search->lower, search->upper) << 4 | (ulong2)(digit, lowest_bit(seen));
    UNROLL for (int other = 0; other < DIGITS; other++) search->counts[other] = 0;
    search->lower = prefixes.x, search->upper = prefixes.y, search->rank = rank, search->seen = 0;
    if (!shift) middles[ITEM_ID] = (prefixes + (ulong)(KEY)~stored_key(records[ITEM_ID].inverted_min_key)) << KEY_SHIFT;
}
