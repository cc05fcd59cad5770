// A stable radix sort of long rows, a byte per pass from the lowest (Satish, Harris and Garland,
// 2009). One launch counts each tile's digits, a scan turns the counts into places, and another
// launch sorts each tile by the digit in local memory so that it writes in runs. A pass reads every
// key twice and writes it once. With few tiles in a row, each adds up the counts for itself.

#if T_BITS == 64
typedef ulong Word;
#define RUN 8
#else
typedef uint Word;
#define RUN 16
#endif
#define TILE (GROUP * RUN)
#define COPIES 4
#define WARPS (GROUP / 32)

typedef struct {
    // How the keys are read and written: as elements only by the first and the last pass.
    Coding from, to;
    uint length, tiles, shift, is_first, is_last, is_scanned;
} Pass;

#define DIGIT(key) ((uint)((key) >> pass.shift) & 255)
#define PLACE_OF(digit, tile) \
    ((ulong)row * 256 * pass.tiles + (pass.is_scanned ? (digit) * pass.tiles + (tile) : (tile) * 256 + (digit)))
// Each 32 work-items take one stretch of the tile.
#define INDEX_OF(i) (LOCAL_ID / 32 * 32 * RUN + (i) * 32 + LOCAL_ID % 32)

#define LOAD_TILE                                                                  \
    const uint row = GROUP_ID / pass.tiles, tile = GROUP_ID - row * pass.tiles;    \
    const uint valid = min(pass.length - tile * TILE, (uint)TILE);                 \
    const ulong start = (ulong)row * pass.length, first = start + tile * TILE;     \
    T keys[RUN];                                                                   \
    UNROLL for (int i = 0; i < RUN; i++) keys[i] = input[first + min(INDEX_OF(i), valid - 1)]; \
    if (pass.is_first) UNROLL for (int i = 0; i < RUN; i++) keys[i] = encoded(keys[i], pass.from);

KERNEL count_digits(INPUT(T) input, Pass pass, OUTPUT(uint) counts) {
    __local uint counters[256 * COPIES];
    LOAD_TILE
    for (uint at = LOCAL_ID; at < 256 * COPIES; at += GROUP) counters[at] = 0;
    SYNC;
    UNROLL for (int i = 0; i < RUN; i++)
        if (INDEX_OF(i) < valid) atomic_inc(counters + DIGIT(keys[i]) * COPIES + LOCAL_ID % COPIES);
    SYNC;
    for (uint digit = LOCAL_ID; digit < 256; digit += GROUP) {
        uint count = 0;
        UNROLL for (int copy = 0; copy < COPIES; copy++) count += counters[digit * COPIES + copy];
        counts[PLACE_OF(digit, tile)] = count;
    }
    SYNC;
}

#define FOR_EACH_DIGIT for (uint digit = LOCAL_ID; digit < 256; digit += GROUP)
#define FOR_EACH_KEY UNROLL for (uint i = 0, index = LOCAL_ID; i < RUN; i++, index += GROUP)

// With POSITIONS, each key's first position moves with it, and the last pass writes only those.
KERNEL move_keys(INPUT(T) input, Pass pass, INPUT(uint) places, OUTPUT(T) output,
                 INPUT(uint) positions, OUTPUT(uint) moved_positions) {
    __local Word entries[TILE];
    __local uint counters[WARPS * 256], bases[256];
    // How many keys have each digit and each sixteen digits: in the tile, and in the row.
    __local uint2 totals[256 + 16];
    LOAD_TILE
    __local uint* own = counters + LOCAL_ID / 32 * 256;
    __local uint* scratch = (__local uint*)entries + LOCAL_ID / 32 * 256;
    for (uint digit = LOCAL_ID % 32; digit < 256; digit += 32) own[digit] = scratch[digit] = 0;
    SYNC_WARP;

    // A key's rank among those with its digit: in its stretch, and then in the tile.
    uint ranks[RUN];
    UNROLL for (int i = 0; i < RUN; i++) {
        if (INDEX_OF(i) >= valid) keys[i] = ~(T)0;
        const uint digit = DIGIT(keys[i]), peers = lanes_with_byte(digit, scratch);
        const uint earlier = popcount(peers & ((1u << LOCAL_ID % 32) - 1));
        ranks[i] = own[digit] + earlier;
        SYNC_WARP;
        if (earlier == 0) own[digit] = ranks[i] + popcount(peers);
        SYNC_WARP;
    }
    SYNC;
    FOR_EACH_DIGIT {
        uint2 total = 0;
        UNROLL for (int warp = 0; warp < WARPS; warp++) total.x += counters[warp * 256 + digit];
        // The scan ran over all rows, and wrapped as the row's start does.
        uint base = pass.is_scanned ? places[PLACE_OF(digit, tile)] - (uint)start : 0;
        const uint unscanned = pass.is_scanned ? 0 : pass.tiles;
        for (uint others = 0; others < unscanned; others += BATCH_OF(16))
            UNROLL for (uint i = 0; i < BATCH_OF(16); i++) {
                const uint other = others + i, count = places[PLACE_OF(digit, min(other, unscanned - 1))];
                total.y += other < unscanned ? count : 0, base += other < tile ? count : 0;
            }
        totals[digit] = total, bases[digit] = base;
    }
    SYNC;
    if (LOCAL_ID < 16) {
        uint2 sum = 0;
        UNROLL for (int i = 0; i < 16; i++) sum += totals[LOCAL_ID * 16 + (i + LOCAL_ID) % 16];
        totals[256 + LOCAL_ID] = sum;
    }
    SYNC;
    FOR_EACH_DIGIT {
        uint2 before = 0;
        UNROLL for (uint i = 0; i < 15; i++) {
            if (i < digit / 16) before += totals[256 + i];
            if (i < digit % 16) before += totals[digit / 16 * 16 + i];
        }
        bases[digit] += before.y - before.x;
        UNROLL for (int warp = 0; warp < WARPS; warp++) {
            const uint count = counters[warp * 256 + digit];
            counters[warp * 256 + digit] = before.x;
            before.x += count;
        }
    }
    SYNC;
    UNROLL for (int i = 0; i < RUN; i++) {
        ranks[i] += own[DIGIT(keys[i])];
        entries[ranks[i]] = keys[i];
    }
    SYNC;

#ifdef POSITIONS
    uint targets[RUN];
    FOR_EACH_KEY {
        targets[i] = bases[DIGIT(entries[index])] + index;
        if (index < valid && !pass.is_last) output[start + targets[i]] = entries[index];
    }
    SYNC;
    UNROLL for (int i = 0; i < RUN; i++) {
        const uint index = min(INDEX_OF(i), valid - 1);
        entries[ranks[i]] = pass.is_first ? tile * TILE + index : positions[first + index];
    }
    SYNC;
    FOR_EACH_KEY if (index < valid) {
        if (pass.is_last) ((__global ulong*)moved_positions)[start + targets[i]] = entries[index];
        else moved_positions[start + targets[i]] = entries[index];
    }
#else
    FOR_EACH_KEY if (index < valid) {
        const T key = entries[index];
        output[start + (bases[DIGIT(key)] + index)] = pass.is_last ? decoded(key, pass.to) : key;
    }
#endif
    SYNC;
}

KERNEL pick_ranks(INPUT(T) sorted, ulong length, INPUT(uint) ranks, ulong picks, ulong count, OUTPUT(T) output) {
    if (ITEM_ID < count) output[ITEM_ID] = sorted[ITEM_ID / picks * length + ranks[ITEM_ID % picks]];
}
