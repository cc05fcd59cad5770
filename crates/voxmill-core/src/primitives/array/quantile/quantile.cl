// Radix selection (Alabi et al., 2012) of several ranks in each row at once. For each byte from the
// highest, one launch counts that digit among the keys that begin as a rank's key is known to, and
// another finds the digit that holds the rank. Every element is read once a byte, and none is moved.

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

// At the first byte all rows have the same goals.
#define GOALS_OF(row) (goals + (shift == T_BITS - 8 ? 0 : (ulong)(row) * picks))

KERNEL count_next_digit(INPUT(T) input, ulong length, uint parts, Coding coding, INPUT(Goal) goals,
                        uint picks, uint shift, __global ulong* totals) {
    __local uint counters[256 * MAX_RANKS], owners[MAX_RANKS], slot_count;
    __local T prefixes[MAX_RANKS];
    const uint row = GROUP_ID / parts, part = GROUP_ID - row * parts;
    for (uint at = LOCAL_ID; at < 256 * MAX_RANKS; at += GROUP) counters[at] = 0;
    if (LOCAL_ID < picks) prefixes[LOCAL_ID] = GOALS_OF(row)[LOCAL_ID].prefix;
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
        if (count) add_to_total(totals + ((ulong)row * picks + owners[at >> 8]) * 256 + (at & 255), count);
    }
    SYNC;
}

// Sixteen work-items a goal take sixteen digits each.
KERNEL choose_digit(INPUT(ulong) totals, ulong count, Coding coding, INPUT(Goal) goals, uint picks,
                    uint shift, OUTPUT(Goal) narrowed, OUTPUT(T) results) {
    __local ulong sums[GROUP];
    const ulong index = min(ITEM_ID / 16, count - 1), row = index / picks;
    const uint member = LOCAL_ID % 16;
    uint owner = index - row * picks;
    Goal goal = GOALS_OF(row)[owner];
    while (owner > 0 && GOALS_OF(row)[owner - 1].prefix == goal.prefix) owner--;
    GLOBAL(ulong) counts = totals + (row * picks + owner) * 256 + member * 16;
    ulong own = 0;
    UNROLL for (int i = 0; i < 16; i++) own += counts[i];
    sums[LOCAL_ID] = own;
    SYNC;
    // A rank among earlier digits wraps round, and so is not less than `own`.
    for (uint back = 1; back <= member; back++) goal.rank -= sums[LOCAL_ID - back];
    if (goal.rank < own && ITEM_ID / 16 < count) {
        uint digit = 0;
        while (goal.rank >= counts[digit]) goal.rank -= counts[digit++];
        goal.prefix = goal.prefix << 8 | (member * 16 + digit);
        narrowed[index] = goal;
        results[index] = decoded(goal.prefix, coding);
    }
    SYNC;
}
