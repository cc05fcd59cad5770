// A rank over a large footprint of any shape. A group sorts its tile of the image once, margins
// included, and cuts that order into LEVELS. Each level has a bit for every pixel of the tile, which
// is set if the pixel lies in that level or below, so one word counts 32 pixels of a window. A result
// finds its level by bisection, and then walks that level's pixels in order. T is unsigned.

#define HELD 16
#define COUNT (HELD * GROUP)
#define LEVELS 32
#define LEVEL (COUNT / LEVELS)
// Odd numbers of words put the levels in different banks.
#define WORDS (COUNT / 32 + 1)
#define ORDER_PITCH (LEVEL + 2)

// A value above its place in the tile.
#if T_BITS == 32
typedef ulong Key;
#else
typedef uint Key;
#endif
typedef uint Wide;

// See tiles.rs. Each array is in (z, y, x) order.
typedef struct { uint length, reciprocal; } Divisor;
typedef struct { long first[3]; Divisor sides[3], results[3]; uint tiles[3], words; } Tiling;

typedef union {
    Key keys[COUNT];
    struct { uint levels[LEVELS * WORDS]; ushort order[LEVELS * ORDER_PITCH]; uchar is_in_window[COUNT]; uint nans; } sorted;
} Shared;

// Where the `at`-th cell of a box with these sides lies.
INLINE uint4 cell_of(uint at, const Divisor y, const Divisor x) {
    const uint row = mul_hi(2 * at, x.reciprocal), z = mul_hi(2 * row, y.reciprocal);
    return (uint4)(at - row * x.length, row - z * y.length, z, 0);
}

INLINE uint pixel_at(GLOBAL(T) source, long4 corner, uint4 cell, const Borders borders, T flip, T outside) {
    const long x = index_or_constant(corner.x + cell.x, borders.x), y = index_or_constant(corner.y + cell.y, borders.y);
    const long z = index_or_constant(corner.z + cell.z, borders.z);
    return (x | y | z) < 0 ? outside : source[(z * borders.y.length + y) * borders.x.length + x] ^ flip;
}

#define EXCHANGE(a, b) { const Key least = LEAST_INTEGER(a, b); b = GREATEST_INTEGER(a, b), a = least; }

// Where a work-item's keys lie, if they differ in the four bits from `bit` up. No two lanes share a bank.
INLINE uint slot(int bit, uint k) {
    const uint own = LOCAL_ID >> bit << (bit + 4) | (LOCAL_ID & ((1 << bit) - 1)), step = k << bit;
    return (own ^ (own >> 4 & 31)) ^ (step ^ (step >> 4 & 31));
}

KERNEL rank_in_tiles(OUTPUT(T) target, INPUT(T) source, Borders borders, T flip, T outside, Tiling tiling,
                     INPUT(uint2) words, uint is_float, uint rank) {
    __local Shared shared;
    const uint band = GROUP_ID / tiling.tiles[2], slab = band / tiling.tiles[1], volume = slab / tiling.tiles[0];
    const long4 origin = (long4)((long)(GROUP_ID - band * tiling.tiles[2]) * tiling.results[2].length,
                                 (long)(band - slab * tiling.tiles[1]) * tiling.results[1].length,
                                 (long)(slab - volume * tiling.tiles[0]) * tiling.results[0].length, 0);
    const long4 corner = origin + (long4)(tiling.first[2], tiling.first[1], tiling.first[0], 0);
    const long start = volume * borders.z.length * borders.y.length * borders.x.length;
    const uint used = tiling.sides[0].length * tiling.sides[1].length * tiling.sides[2].length;
    source += start, target += start;

    // NaN comes last, after the cells that the tile does not use.
    _Pragma("unroll 4") for (uint at = LOCAL_ID; at < COUNT; at += GROUP) {
        const uint4 cell = cell_of(min(at, used - 1), tiling.sides[1], tiling.sides[2]);
        const uint bits = pixel_at(source, corner, cell, borders, flip, outside);
        const uint key = at >= used ? ALL - is_float : is_float && isnan(as_float(bits)) ? ALL : KEY_OF(bits, is_float);
        shared.keys[at] = (Key)key << 16 | at;
    }
    Key keys[HELD];
    EACH(k, HELD) keys[k] = shared.keys[LOCAL_ID + k * GROUP];
    SYNC;

    // A bitonic sort, four stages at a time in registers. Keys that must descend are complemented.
    EACH(size, 4) EACH(stage, size + 1) EACH(k, HELD) {
        const int partner = k ^ (stage ? 1 << (size - stage) : (2 << size) - 1);
        if (partner > k) EXCHANGE(keys[k], keys[partner])
    }
    if (LOCAL_ID & 1) EACH(k, HELD / 2) { const Key last = keys[HELD - 1 - k]; keys[HELD - 1 - k] = keys[k], keys[k] = last; }
    for (int size = 5, bit = 0, pending = 5; 1 << size <= COUNT;) {
        if (pending == size) {
            const Key change = -(Key)((LOCAL_ID >> (size - 4) ^ (size > 5 ? LOCAL_ID >> (size - 5) : 0)) & 1);
            EACH(k, HELD) keys[k] ^= change;
        }
        EACH(k, HELD) shared.keys[slot(bit, k)] = keys[k];
        bit = max(pending - 4, 0);
        SYNC;
        EACH(k, HELD) keys[k] = shared.keys[slot(bit, k)];
        EACH(stage, 4) if (bit + 3 - stage < pending)
            EACH(k, HELD) if (!(k & 8 >> stage)) EXCHANGE(keys[k], keys[k | 8 >> stage])
        pending = bit ? bit : ++size;
    }
    SYNC;

    for (int at = LOCAL_ID; at < LEVELS * WORDS; at += GROUP) shared.sorted.levels[at] = 0;
    EACH(k, HELD) shared.sorted.is_in_window[LOCAL_ID * HELD + k] = 0;
    if (LOCAL_ID == 0) shared.sorted.nans = 0;
    SYNC;
    const uint own_level = LOCAL_ID * HELD / LEVEL;
    uint nans = 0;
    EACH(k, HELD) {
        const uint at = keys[k] & 0xffff;
        shared.sorted.order[own_level * ORDER_PITCH + LOCAL_ID * HELD % LEVEL + k] = at;
        atomic_or(shared.sorted.levels + own_level * WORDS + at / 32, 1u << at % 32);
        nans += is_float && keys[k] >> 16 == ALL;
    }
    if (nans) atomic_add(&shared.sorted.nans, nans);
    for (uint at = LOCAL_ID; at < 32 * tiling.words; at += GROUP)
        if (words[at / 32].y >> at % 32 & 1) shared.sorted.is_in_window[words[at / 32].x + at % 32] = 1;
    SYNC;
    if (LOCAL_ID < WORDS) {
        uint bits = 0;
        EACH(level, LEVELS) shared.sorted.levels[level * WORDS + LOCAL_ID] = bits |= shared.sorted.levels[level * WORDS + LOCAL_ID];
    }
    SYNC;

    const uint results = tiling.results[0].length * tiling.results[1].length * tiling.results[2].length;
    for (uint result = LOCAL_ID; result < results; result += GROUP) {
        const uint4 cell = cell_of(result, tiling.results[1], tiling.results[2]);
        const long4 at = origin + convert_long4(cell);
        if (at.x >= borders.x.length || at.y >= borders.y.length || at.z >= borders.z.length) continue;
        const uint window = (cell.z * tiling.sides[1].length + cell.y) * tiling.sides[2].length + cell.x;
#define IS_IN_WINDOW(place) shared.sorted.is_in_window[((place) - window) % COUNT]

        uint level = 0, seen = 0;
        for (uint step = LEVELS / 2; step; step /= 2) {
            __local const uint* bits = shared.sorted.levels + (level + step - 1) * WORDS;
            uint through = 0;
            _Pragma("unroll 4") for (uint word = 0; word < tiling.words; word++) {
                const uint from = window + words[word].x;
                through += popcount((uint)(upsample(bits[from / 32 + 1], bits[from / 32]) >> from % 32) & words[word].y);
            }
            if (through <= rank) level += step, seen = through;
        }
        __local const ushort* order = shared.sorted.order + level * ORDER_PITCH;
        uint passed = 0;
        for (uint next = 0; seen <= rank; next += 8) EACH(k, 8) {
            seen += IS_IN_WINDOW(order[next + k]);
            passed += seen <= rank;
        }
        uint found = order[passed];
        for (uint last = COUNT - shared.sorted.nans; last < COUNT; last++) {
            const uint place = shared.sorted.order[last / LEVEL * ORDER_PITCH + last % LEVEL];
            if (IS_IN_WINDOW(place)) { found = place; break; }
        }
        const uint bits = pixel_at(source, corner, cell_of(found, tiling.sides[1], tiling.sides[2]), borders, flip, outside);
        target[(at.z * borders.y.length + at.y) * borders.x.length + at.x] = bits ^ flip;
    }
}
