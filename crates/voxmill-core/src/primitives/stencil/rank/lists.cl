// A rank of a large box, as it slides down a column. Each of its rows (a slab, in a volume) is sorted
// once, by a generated network, into a ring in local memory. A cursor in each list marks where the
// last result cuts it. Replacing a list moves the cut by a few values, which are walked one by one.
// A pixel is read once for each place in a slab, from the cache. T is unsigned.

#define lesser LEAST_INTEGER
#define greater GREATEST_INTEGER
#define EACH_LIST(list) UNROLL for (int list = 0; list < HEIGHT; list++)

typedef uint Wide;
#define KEY(bits) KEY_OF(bits, IS_FLOAT)
#define LOAD(z, x) \
    KEY(unless((uint)(source + (planes[z] + row))[columns[x]] ^ flip, is_row_out | planes_out[z] | columns_out[x], outside))

// A list's next value, above its place in the ring. Places have a gap at each end of a list.
#if T_BITS == 32
typedef ulong Head;
#else
typedef uint Head;
#endif
#define PITCH (SLAB + 1)

DEFINE_UNLESS(uint)

// A gap comes after every value. `reversal` turns a walk down into one up.
INLINE Head head_at(__local const T* ring, uint place, uint reversal) {
    const Head head = (Head)(ring[place * GROUP] ^ reversal) << 16 | place;
    return place % PITCH ? head : (Head)-1;
}

KERNEL slide_rank(SWEEP_PARAMETERS, long4 first, int rank) {
    __local T rings[(HEIGHT * PITCH + 1) * GROUP];
    __local T* ring = rings + LOCAL_ID;
    TAKE_COLUMN
    if (column.rows == 0) return;
    FIND_OFFSETS(planes, DEPTH, plane + first.z, borders.z, grid.height * grid.width)
    FIND_OFFSETS(columns, WIDTH, column.x + first.x, borders.x, 1)
    target += column.at;
    ring[0] = 0;
    EACH_LIST(list) ring[(list + 1) * PITCH * GROUP] = 0;

    // The first place above the cut in each list, and how many values lie below them all.
    uint cursors[HEIGHT], cut = 0;
    int below = 0;
    EACH_LIST(list) cursors[list] = list * PITCH + 1;
    for (int step = 0; step < column.rows + HEIGHT - 1; step++) {
        const long y = index_or_constant(column.y + first.y + step, borders.y), row = max(y, 0L) * grid.width;
        const int is_row_out = y < 0, newest = step % HEIGHT;
        const uint start = newest * PITCH + 1;
        NETWORK
        const uint sorted[] = {RESULTS};
        UNROLL for (int at = 0; at < SLAB; at++) ring[(start + at) * GROUP] = sorted[at];
        if (step == 0) cut = sorted[SLAB / 2];

        uint cursor = start;
        UNROLL for (int left = SLAB; left > 1; left -= left / 2)
            cursor += ring[(cursor + left / 2 - 1) * GROUP] < cut ? left / 2 : 0;
        cursor += ring[cursor * GROUP] < cut;
        EACH_LIST(list) if (list == newest) below += cursor - cursors[list], cursors[list] = cursor;
        if (step < HEIGHT - 1) continue;

        const bool is_down = below > rank;
        const uint reversal = is_down ? ALL : 0, onward = is_down ? -1 : 1;
        Head heads[HEIGHT], least = 0;
        EACH_LIST(list) heads[list] = head_at(ring, cursors[list] - is_down, reversal);
        for (int left = is_down ? below - rank : rank + 1 - below; left > 0; left--) {
            least = heads[0];
            EACH_LIST(list) least = min(least, heads[list]);
            const Head next = head_at(ring, (uint)(least & 0xffff) + onward, reversal);
            EACH_LIST(list) heads[list] = heads[list] == least ? next : heads[list];
        }
        EACH_LIST(list) {
            const uint end = is_down ? list * PITCH : (list + 1) * PITCH;
            cursors[list] = (heads[list] == (Head)-1 ? end : (uint)(heads[list] & 0xffff)) + is_down;
        }
        below = rank + !is_down, cut = (uint)(least >> 16) ^ reversal;
        *target = BITS_OF(cut, IS_FLOAT) ^ flip;
        target += grid.width;
    }
}
