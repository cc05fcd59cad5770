// A stable radix sort of long rows, a byte per pass from the lowest (Satish, Harris and Garland,
// 2009). One launch counts each tile's digits, a scan turns the counts into places, and another
// launch sorts each tile by the digit in local memory so that it writes in runs. A pass reads every
// key twice and writes it once.

#if T_BITS == 64
typedef ulong Word;
#define RUN 8
#else
typedef uint Word;
#define RUN 16
#endif
#define TILE (GROUP * RUN)
#define COPIES 4
// A gap after every 32 words spreads strided accesses over the banks.
#define SLOT(index) ((index) + ((index) >> 5))

typedef struct {
    // How the keys are read and written: as elements only by the first and the last pass.
    Coding from, to;
    uint length, tiles, shift, is_first, is_last, unused;
} Pass;

#define DIGIT(key) ((uint)((key) >> pass.shift) & 255)
#define PLACE_OF(digit) (((ulong)row * 256 + (digit)) * pass.tiles + tile)

#define LOAD_TILE                                                                  \
    const uint row = GROUP_ID / pass.tiles, tile = GROUP_ID - row * pass.tiles;    \
    const uint valid = min(pass.length - tile * TILE, (uint)TILE);                 \
    const ulong start = (ulong)row * pass.length, first = start + tile * TILE;     \
    T keys[RUN];                                                                   \
    UNROLL for (int i = 0; i < RUN; i++) keys[i] = input[first + min(i * GROUP + LOCAL_ID, valid - 1)]; \
    if (pass.is_first) UNROLL for (int i = 0; i < RUN; i++) keys[i] = encoded(keys[i], pass.from);

KERNEL count_digits(INPUT(T) input, Pass pass, OUTPUT(uint) counts) {
    __local uint counters[256 * COPIES];
    LOAD_TILE
    for (uint at = LOCAL_ID; at < 256 * COPIES; at += GROUP) counters[at] = 0;
    SYNC;
    UNROLL for (int i = 0; i < RUN; i++)
        if (i * GROUP + LOCAL_ID < valid) atomic_inc(counters + DIGIT(keys[i]) * COPIES + LOCAL_ID % COPIES);
    SYNC;
    for (uint digit = LOCAL_ID; digit < 256; digit += GROUP) {
        uint count = 0;
        UNROLL for (int copy = 0; copy < COPIES; copy++) count += counters[digit * COPIES + copy];
        counts[PLACE_OF(digit)] = count;
    }
    SYNC;
}

// Sorts the tile's entries by four of their bits. Each work-item counts its run in a column of
// 16-bit counters, two a word, and a scan of all columns gives every entry's place.
INLINE void sort_entries(__local Word* entries, uint shift, __local uint* counters, __local uint* sums) {
    uint run[RUN];
    UNROLL for (int word = 0; word < 8; word++) counters[SLOT(word * GROUP + LOCAL_ID)] = 0;
    // An entry has 20 bits, and gets its rank among the item's equal digits above them.
#define COUNTER(entry) counters[SLOT(((entry) >> shift & 7) * GROUP + LOCAL_ID)]
#define HALF(entry) (((entry) >> shift & 8) * 2)
    UNROLL for (int i = 0; i < RUN; i++) {
        const uint entry = entries[SLOT(LOCAL_ID * RUN + i)], before = COUNTER(entry);
        COUNTER(entry) = before + (1 << HALF(entry));
        run[i] = entry | before >> HALF(entry) << 20;
    }
    SYNC;
    uint own = 0, side = 0;
    UNROLL for (int word = 0; word < 8; word++) own += counters[SLOT(LOCAL_ID * 8 + word)];
    uint through = sums[LOCAL_ID] = own;
    for (uint reach = 1; reach < GROUP; reach *= 4) {
        SYNC;
        UNROLL for (uint back = 1; back < 4; back++)
            if (LOCAL_ID >= back * reach) through += sums[side + LOCAL_ID - back * reach];
        side ^= GROUP;
        sums[side + LOCAL_ID] = through;
    }
    SYNC;
    uint before = through - own + (sums[side + GROUP - 1] << 16);
    UNROLL for (int word = 0; word < 8; word++) {
        const uint count = counters[SLOT(LOCAL_ID * 8 + word)];
        counters[SLOT(LOCAL_ID * 8 + word)] = before;
        before += count;
    }
    SYNC;
    UNROLL for (int i = 0; i < RUN; i++) {
        const uint place = (COUNTER(run[i]) >> HALF(run[i]) & 0xffff) + (run[i] >> 20);
        entries[SLOT(place)] = run[i] & 0xfffff;
    }
    SYNC;
}

// With POSITIONS, each key's first position moves with it, and the last pass writes only those.
KERNEL move_keys(INPUT(T) input, Pass pass, INPUT(uint) places, OUTPUT(T) output,
                 INPUT(uint) positions, OUTPUT(uint) moved_positions) {
    __local Word entries[SLOT(TILE)];
    __local uint counters[SLOT(8 * GROUP)], sums[2 * GROUP], bases[256];
    LOAD_TILE
    // The scan ran over all rows, and wrapped as the row's start does.
    for (uint digit = LOCAL_ID; digit < 256; digit += GROUP) bases[digit] = places[PLACE_OF(digit)] - (uint)start;
    UNROLL for (int i = 0; i < RUN; i++) {
        const uint index = i * GROUP + LOCAL_ID;
        entries[SLOT(index)] = (index < valid ? DIGIT(keys[i]) : 255) << 12 | index;
    }
    SYNC;
    for (uint shift = 12; shift < 20; shift += 4) sort_entries(entries, shift, counters, sums);

    uint sorted[RUN];
    UNROLL for (int i = 0; i < RUN; i++) {
        const uint index = i * GROUP + LOCAL_ID;
        sorted[i] = entries[SLOT(index)];
        if (index > 0 && sorted[i] >> 12 != entries[SLOT(index - 1)] >> 12) bases[sorted[i] >> 12] -= index;
    }
    SYNC;
#define FOR_EACH_KEY \
    UNROLL for (uint i = 0, index = LOCAL_ID; i < RUN; i++, index += GROUP) if (index < valid)
#define TARGET (start + (bases[sorted[i] >> 12] + index))
#ifdef POSITIONS
    FOR_EACH_KEY entries[index] = pass.is_first ? tile * TILE + index : positions[first + index];
    SYNC;
    FOR_EACH_KEY {
        const uint position = entries[sorted[i] & 0xfff];
        if (pass.is_last) ((__global ulong*)moved_positions)[TARGET] = position;
        else moved_positions[TARGET] = position;
    }
    SYNC;
    const bool writes_keys = !pass.is_last;
#else
    const bool writes_keys = true;
#endif
    FOR_EACH_KEY entries[index] = keys[i];
    SYNC;
    if (writes_keys) FOR_EACH_KEY output[TARGET] = decoded(entries[sorted[i] & 0xfff], pass.to);
    SYNC;
}

KERNEL pick_ranks(INPUT(T) sorted, ulong length, INPUT(uint) ranks, ulong picks, ulong count, OUTPUT(T) output) {
    if (ITEM_ID < count) output[ITEM_ID] = sorted[ITEM_ID / picks * length + ranks[ITEM_ID % picks]];
}
