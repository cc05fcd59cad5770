// Moves elements between strided layouts. Each is read and written once.
//
// A group takes a tile of the last two axes, so only its corner costs divisions. If the source runs
// along the tile's columns, the tile turns in local memory and both sides move whole lines.
// T has the elements' size. G is the guide's type, and a flag says what the guide does.

#define AXES 5
#define TURNS (T_BITS >= 64 ? 512 / T_BITS : 16)
#define TILE (GROUP * TURNS)
#define EACH_TURN UNROLL for (uint turn = 0, at = LOCAL_ID; turn < TURNS; turn++, at += GROUP)

typedef struct { long strides[AXES], start; } Walk;

typedef struct {
    // Along the last two axes these count tiles.
    uint counts[AXES], width_bits;
    long height, width;
    Walk from, to, guide;
} Plan;

typedef struct {
    long from, to, guide;
    uint last_y, last_x;
} Tile;

INLINE Tile own_tile(const Plan plan) {
    Tile tile = {plan.from.start, plan.to.start, plan.guide.start, plan.height - 1, plan.width - 1};
    const uint width = 1 << plan.width_bits, height = TILE >> plan.width_bits;
    uint rest = GROUP_ID;
    UNROLL for (int axis = AXES - 1; axis >= 0; axis--) {
        if (plan.counts[axis] == 1) continue;
        const uint outer = rest < plan.counts[axis] ? 0 : rest / plan.counts[axis];
        const uint extent = axis == AXES - 1 ? width : axis == AXES - 2 ? height : 1;
        const long first = (long)(rest - outer * plan.counts[axis]) * extent;
        if (axis == AXES - 1) tile.last_x = min(plan.width - first, (long)width) - 1;
        if (axis == AXES - 2) tile.last_y = min(plan.height - first, (long)height) - 1;
        tile.from += first * plan.from.strides[axis];
        tile.to += first * plan.to.strides[axis];
        tile.guide += first * plan.guide.strides[axis];
        rest = outer;
    }
    return tile;
}

#define ROW(at) ((at) >> plan.width_bits)
#define COLUMN(at) ((at) & ((1 << plan.width_bits) - 1))
#define IS_INSIDE(at) (ROW(at) <= tile.last_y && COLUMN(at) <= tile.last_x)
// Places past the edge stand for the edge, so that loads need no branch and can overlap in time.
#define OFFSET(side, y, x)                                            \
    (tile.side + min(y, tile.last_y) * plan.side.strides[AXES - 2] + \
     min(x, tile.last_x) * plan.side.strides[AXES - 1])
#define PLACE(side, at) OFFSET(side, ROW(at), COLUMN(at))

#if defined(TRANSPOSE)

// Keeps a column out of one bank.
#define SKEWED(at) ((at) + (at) / 32)

KERNEL copy_turned(INPUT(T) source, OUTPUT(T) target, Plan plan) {
    __local T shared[SKEWED(TILE)];
    const Tile tile = own_tile(plan);
    const uint height_bits = 31 - clz((uint)TILE) - plan.width_bits;
    EACH_TURN {
        const uint y = at & ((1 << height_bits) - 1), x = at >> height_bits;
        shared[SKEWED((y << plan.width_bits) + x)] = source[OFFSET(from, y, x)];
    }
    SYNC;
    EACH_TURN if (IS_INSIDE(at)) target[PLACE(to, at)] = shared[SKEWED(at)];
}

#elif !defined(G)

KERNEL copy(INPUT(T) source, OUTPUT(T) target, Plan plan) {
    const Tile tile = own_tile(plan);
    T values[TURNS];
    EACH_TURN values[turn] = source[PLACE(from, at)];
    EACH_TURN if (IS_INSIDE(at)) target[PLACE(to, at)] = values[turn];
}

#else

INLINE long from_start(long index, long length) { return index < 0 ? index + length : index; }

// Of equal indices the last wins. They meet in a hash table of 2^bits slots, which hold 0 or one
// more than a place among the indices. Which slot an index gets may vary, but not who ends in it.
#define INDEX(place) from_start(guide[place], length)
#define FOR_EACH_SLOT(slot, index) \
    for (ulong slot = (index) * 0x9E3779B97F4A7C15UL >> (64 - bits);; slot = (slot + 1) & ((1UL << bits) - 1))

#ifdef ORDERED
KERNEL claim(INPUT(G) guide, ulong size, long length, __global uint* slots, uint bits) {
    if (ITEM_ID >= size) return;
    const long index = INDEX(ITEM_ID);
    FOR_EACH_SLOT(slot, index) {
        const uint holder = atomic_cmpxchg(slots + slot, 0, (uint)ITEM_ID + 1);
        if (holder == 0) break;
        if (INDEX(holder - 1) != index) continue;
        if (holder <= ITEM_ID) atomic_max(slots + slot, (uint)ITEM_ID + 1);
        break;
    }
}

INLINE bool is_last(long place, GLOBAL(G) guide, long length, GLOBAL(uint) slots, uint bits) {
    const long index = INDEX(place);
    FOR_EACH_SLOT(slot, index) if (INDEX(slots[slot] - 1) == index) return slots[slot] - 1 == place;
}
#endif

KERNEL copy_guided(INPUT(T) source, OUTPUT(T) target, Plan plan, INPUT(G) guide, long length, long stride
#ifdef ORDERED
            , INPUT(uint) slots, uint bits
#elif defined(GATHER)
            , uint checks, OUTPUT(uchar) strays
#endif
) {
    const Tile tile = own_tile(plan);
#if defined(GATHER)
    // An index that fails its check reads the first element, and its group says so.
    __local uint has_stray;
    if (LOCAL_ID == 0) has_stray = 0;
    SYNC;
    T values[TURNS];
    bool is_astray = false;
    G indices[TURNS];
    EACH_TURN indices[turn] = guide[PLACE(guide, at)];
    EACH_TURN {
        const long index = from_start(indices[turn], G_IS_SIGNED ? length : 0);
        const bool is_stray = ((ulong)index >= (ulong)length) & checks;
        is_astray |= is_stray;
        values[turn] = source[PLACE(from, at) + (is_stray ? 0 : index) * stride];
    }
    EACH_TURN if (IS_INSIDE(at)) target[PLACE(to, at)] = values[turn];
    if (is_astray) atomic_or(&has_stray, 1);
    SYNC;
    if (LOCAL_ID == 0) strays[GROUP_ID] = has_stray;
#elif defined(MASK)
    uint chosen = 0;
    EACH_TURN chosen |= (uint)(guide[PLACE(guide, at)] & IS_INSIDE(at)) << turn;
    EACH_TURN if (chosen >> turn & 1) target[PLACE(to, at)] = source[PLACE(from, at)];
#else
    for (uint at = LOCAL_ID; at < TILE; at += GROUP) {
        if (!IS_INSIDE(at)) continue;
#ifdef ORDERED
        if (!is_last(PLACE(guide, at), guide, length, slots, bits)) continue;
#endif
        target[PLACE(to, at) + INDEX(PLACE(guide, at)) * stride] = source[PLACE(from, at)];
    }
#endif
}

#endif
