// Sorts short lines in local memory, as many a group as fit its tile, with Batcher's bitonic network
// (1968). A work-item does several of its stages in registers between two barriers. Every element
// is read once, and only the wanted ranks are written.

// With POSITIONS an item is a key and then its position, so that ties keep their order.
#if !defined(POSITIONS)
#define RESULT T
#define ITEM_BITS T_BITS
#define ITEM_OF(key, position) (key)
#define RESULT_OF(item) decoded(item, coding)
#else
#define RESULT ulong
#define ITEM_BITS (T_BITS + 16)
#if T_BITS < 64
#define ITEM_OF(key, position) ((Item)(key) << 16 | (position))
#define RESULT_OF(item) ((item) & 0xffff)
#else
#define ITEM_OF(key, position) (Item)((key), (position))
#define RESULT_OF(item) (item).y
#endif
#endif

#if ITEM_BITS <= 32
typedef uint Item;
#define RUN_BITS 4
#elif ITEM_BITS <= 64
typedef ulong Item;
#define RUN_BITS 3
#else
typedef ulong2 Item;
#define RUN_BITS 2
#endif
#define RUN (1 << RUN_BITS)
#define TILE (GROUP * RUN)
#define TILE_BITS (31 - clz(TILE))
// Spreads every stride over the banks. It commutes with exclusive or.
#define SLOT(index) ((index) ^ ((index) >> RUN_BITS & 31))

INLINE void order(Item* a, Item* b) {
    const Item x = *a, y = *b;
#if ITEM_BITS <= 64
    *a = min(x, y), *b = max(x, y);
#else
    if (y.x < x.x || (y.x == x.x && y.y < x.y)) *a = y, *b = x;
#endif
}

// A tile holds rows one after another, but columns interleaved, as they lie in the array.
typedef struct { ulong count, inner, block, column; uint position_bits, line_bits; } Tile;

INLINE uint line_of(uint index, Tile tile) {
    return tile.inner == 1 ? index >> tile.position_bits : index & ((1 << tile.line_bits) - 1);
}

INLINE uint position_of(uint index, Tile tile) {
    return tile.inner == 1 ? index & ((1 << tile.position_bits) - 1) : index >> tile.line_bits;
}

// In an array whose lines have this length.
INLINE ulong offset_of(uint line, uint position, uint length, Tile tile) {
    if (tile.inner == 1) return tile.block * length + (line * length + position);
    const ulong column = tile.column + line;
    const uint ahead = tile.inner >= TILE ? column >= tile.inner : (uint)column / (uint)tile.inner;
    return (tile.block * length + (ahead * (length - 1) + position)) * tile.inner + column;
}

// Writes `picks` results a line: those of `ranks`, or if `picks_all`, every one.
KERNEL sort_tiles(INPUT(T) input, ulong lines, uint length, ulong inner, Coding coding,
                  INPUT(uint) ranks, uint picks, uint picks_all, OUTPUT(RESULT) output) {
    __local Item items[TILE];
    Tile tile;
    tile.position_bits = 32 - clz(length - 1);
    tile.line_bits = TILE_BITS - tile.position_bits;
    const ulong first = (ulong)GROUP_ID << tile.line_bits;
    tile.count = lines - first, tile.inner = inner;
    tile.block = first / inner, tile.column = first - tile.block * inner;

    T loaded[RUN];
    UNROLL for (int i = 0; i < RUN; i++) {
        const uint index = i * GROUP + LOCAL_ID, line = line_of(index, tile), position = position_of(index, tile);
        loaded[i] = line < tile.count && position < length ? input[offset_of(line, position, length, tile)] : 0;
    }
    UNROLL for (int i = 0; i < RUN; i++) {
        const uint index = i * GROUP + LOCAL_ID, position = position_of(index, tile);
        items[SLOT(index)] = position < length ? ITEM_OF(encoded(loaded[i], coding), position) : ~(Item)(0);
    }

    // A merge compares along the bits of the index from `end` down to `bottom`.
    const uint bottom = inner == 1 ? 0 : tile.line_bits, last = bottom + tile.position_bits;
    for (uint end = bottom + 1, top = end; end <= last;) {
        SYNC;
        const uint low = max(top, (uint)RUN_BITS) - RUN_BITS, descending = end < last ? 1 << end : 0;
        const uint base = (LOCAL_ID >> low << (low + RUN_BITS)) | (LOCAL_ID & ((1 << low) - 1));
        Item run[RUN];
        // Inverted items sort the other way.
#define INVERTED(item, i) ((base | (i) << low) & descending ? ~(item) : (item))
        UNROLL for (uint i = 0; i < RUN; i++) {
            const Item item = items[SLOT(base) ^ SLOT(i << low)];
            run[i] = INVERTED(item, i);
        }
        UNROLL for (int bit = RUN_BITS - 1; bit >= 0; bit--) {
            if (low + bit >= bottom && low + bit < top) {
                UNROLL for (int i = 0; i < RUN; i++)
                    if (!(i >> bit & 1)) order(run + i, run + (i | 1 << bit));
            }
        }
        UNROLL for (uint i = 0; i < RUN; i++) items[SLOT(base) ^ SLOT(i << low)] = INVERTED(run[i], i);
        top = low > bottom ? low : ++end;
    }
    SYNC;

    const uint sorted_bits = tile.position_bits;
    tile.position_bits = 32 - clz(picks - 1);
    for (uint index = LOCAL_ID; index < 1 << (tile.position_bits + tile.line_bits); index += GROUP) {
        const uint line = line_of(index, tile), pick = position_of(index, tile);
        if (line < tile.count && pick < picks) {
            const uint rank = picks_all ? pick : ranks[pick];
            const uint from = inner == 1 ? line << sorted_bits | rank : rank << tile.line_bits | line;
            const Item item = items[SLOT(from)];
            output[offset_of(line, pick, picks, tile)] = RESULT_OF(item);
        }
    }
    SYNC;
}
