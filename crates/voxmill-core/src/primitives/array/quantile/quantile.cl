// Radix selection (Alabi et al., 2012) of several ranks in each row at once. For each byte from the
// highest, one launch finds the last byte's digit that holds the rank, and counts this byte's among
// the keys that begin so. Every element is read once a byte, and none is moved.

#define MAX_RANKS 16
#define BATCH BATCH_OF(8)
#if T_BITS == 64
typedef ulong Word;
#else
typedef uint Word;
#endif

// The digits found so far, and the rank among the keys that begin with them. Ranks increase, so
// those with one prefix are neighbours, and the first of them keeps the counts.
typedef struct { ulong prefix, rank; } Goal;

// Puts a row's goals in `narrowed`, each with one more digit, from the counts of that digit. Sixteen
// work-items a goal take sixteen digits each. Without counts the goals stay as they are.
INLINE void narrow(GLOBAL(Goal) goals, GLOBAL(ulong) totals, bool has_counts, uint picks,
                   __local ulong* sums, __local Goal* narrowed) {
#define FOR_EACH_MEMBER for (uint at = LOCAL_ID; at < picks * 16; at += GROUP)
#define FIND_COUNTS                                                       \
    uint owner = at / 16;                                                 \
    Goal goal = goals[owner];                                             \
    while (owner > 0 && goals[owner - 1].prefix == goal.prefix) owner--;  \
    ulong counts[16], own = 0;                                            \
    UNROLL for (int i = 0; i < 16; i++) own += counts[i] = totals[owner * 256 + at % 16 * 16 + i];
    if (has_counts) FOR_EACH_MEMBER {
        FIND_COUNTS
        sums[at] = own;
    }
    SYNC;
    if (has_counts) FOR_EACH_MEMBER {
        FIND_COUNTS
        // A rank among earlier digits wraps round, and so is not less than `own`.
        for (uint back = 1; back <= at % 16; back++) goal.rank -= sums[at - back];
        if (goal.rank >= own) continue;
        uint digit = 0;
        UNROLL for (int i = 0; i < 15; i++)
            if (digit == i && goal.rank >= counts[i]) goal.rank -= counts[i], digit++;
        narrowed[at / 16] = (Goal){goal.prefix << 8 | (at % 16 * 16 + digit), goal.rank};
    }
    if (!has_counts && LOCAL_ID < picks) narrowed[LOCAL_ID] = goals[LOCAL_ID];
    SYNC;
}

// `totals` has the axes (byte, row, rank, digit). Before the first digit all rows have the same goals.
#define NARROW(row, byte)                                                                         \
    __local ulong sums[16 * MAX_RANKS];                                                           \
    __local Goal own_goals[MAX_RANKS];                                                            \
    narrow(goals + ((byte) < 2 ? 0 : (ulong)(row) * picks), TOTALS_OF(row, max((byte), 1u) - 1),  \
           (byte) > 0, picks, sums, own_goals);
#define TOTALS_OF(row, byte) (totals + ((byte) * rows + (row)) * picks * 256)

KERNEL count_next_digit(INPUT(T) input, ulong length, ulong rows, uint parts, Coding coding, INPUT(Goal) goals,
                        uint picks, uint byte, __global ulong* totals, OUTPUT(Goal) narrowed) {
    __local uint counters[256 * MAX_RANKS], owners[MAX_RANKS], slot_count;
    __local T prefixes[MAX_RANKS];
    const uint row = GROUP_ID / parts, part = GROUP_ID - row * parts, shift = T_BITS - 8 - 8 * byte;
    for (uint at = LOCAL_ID; at < 256 * MAX_RANKS; at += GROUP) counters[at] = 0;
    NARROW(row, byte)
    if (LOCAL_ID < picks) {
        prefixes[LOCAL_ID] = own_goals[LOCAL_ID].prefix;
        if (part == 0) narrowed[(ulong)row * picks + LOCAL_ID] = own_goals[LOCAL_ID];
    }
    SYNC;
    if (LOCAL_ID == 0) {
        uint slots = 0;
        for (uint pick = 0; pick < picks; pick++) {
            const T prefix = prefixes[pick];
            if (slots > 0 && prefix == prefixes[slots - 1]) continue;
            prefixes[slots] = prefix, owners[slots++] = pick;
        }
        slot_count = slots;
    }
    SYNC;

    // Spare counters become copies, since a flat background sends most keys to one digit.
    const uint copy_bits = 31 - clz(MAX_RANKS / slot_count), copy = LOCAL_ID & ((1 << copy_bits) - 1);
    const uint slots = slot_count;
    GLOBAL(T) values = input + row * length;
    for (ulong first = (ulong)part * GROUP * BATCH + LOCAL_ID; first < length; first += (ulong)parts * GROUP * BATCH) {
        const uint left = min(length - first, (ulong)GROUP * BATCH);
        Word keys[BATCH];
        UNROLL for (uint i = 0; i < BATCH; i++) keys[i] = values[first + (i * GROUP < left ? i * GROUP : 0)];
        UNROLL for (uint i = 0; i < BATCH; i++) keys[i] = encoded(keys[i], coding) >> shift;
        for (uint slot = 0; slot < slots; slot++) {
            const Word lowest = (Word)prefixes[slot] << 8;
            __local uint* own = counters + (slot << 8 << copy_bits) + copy;
            UNROLL for (uint i = 0; i < BATCH; i++)
                if (keys[i] - lowest < 256 & i * GROUP < left) atomic_inc(own + ((uint)(keys[i] - lowest) << copy_bits));
        }
    }
    SYNC;

    for (uint at = LOCAL_ID; at < slot_count * 256; at += GROUP) {
        uint count = 0;
        for (uint i = 0; i < 1 << copy_bits; i++) count += counters[at << copy_bits | (i ^ copy)];
        if (count) add_to_total(TOTALS_OF(row, byte) + owners[at >> 8] * 256 + (at & 255), count);
    }
    SYNC;
}

// A group takes a row.
KERNEL choose_digit(INPUT(ulong) totals, ulong rows, Coding coding, INPUT(Goal) goals, uint picks, OUTPUT(T) results) {
    NARROW(GROUP_ID, T_BITS / 8u)
    if (LOCAL_ID < picks) results[(ulong)GROUP_ID * picks + LOCAL_ID] = decoded(own_goals[LOCAL_ID].prefix, coding);
}
