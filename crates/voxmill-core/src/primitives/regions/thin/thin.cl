// Thinning on packed words, a work-item each; mod.rs has the layout and rules.rs the logic's
// reasons. A large image is a few megabytes of bits, which stay in the cache between launches.

#define CENTRE 13
#define FACE_CELL(face) (CENTRE + ((face) % 2 * 2 - 1) * ((face) < 2 ? 9 : (face) < 4 ? 3 : 1))

typedef struct { ulong depth, height, width, pairs, row, plane; } Grid;

INLINE ulong start_of(ulong z, ulong y, const Grid grid) { return (z + 1) * grid.plane + (y + 1) * grid.row + 2; }

// The work-item's word among those of all planes, or 0. The padding is empty, so it needs no test.
INLINE ulong own_word(const Grid grid) { return ITEM_ID < grid.depth * grid.plane ? grid.plane + ITEM_ID : 0; }

KERNEL pack_object(INPUT(uchar) mask, Grid grid, OUTPUT(uint) words) {
    const ulong row = ITEM_ID / (2 * grid.pairs), index = ITEM_ID - row * 2 * grid.pairs, z = row / grid.height;
    if (z >= grid.depth) return;
    const ulong x = index / 2 * 64 + index % 2;
    uint bits = 0;
    for (uint bit = 0; bit < 32; bit++)
        if (x + 2 * bit < grid.width) bits |= (uint)mask[row * grid.width + x + 2 * bit] << bit;
    words[start_of(z, row - z * grid.height, grid) + index] = bits;
}

KERNEL unpack(INPUT(uint) words, Grid grid, OUTPUT(uint) mask) {
    const ulong row = ITEM_ID * 4 / grid.width;
    ulong x = ITEM_ID * 4 - row * grid.width, z = row / grid.height, y = row - z * grid.height;
    if (z >= grid.depth) return;
    uint bools = 0;
    for (uint lane = 0; lane < 4 && z < grid.depth; lane++) {
        bools |= (words[start_of(z, y, grid) + x / 64 * 2 + x % 2] >> (x % 64 / 2) & 1) << (8 * lane);
        if (++x == grid.width) x = 0, y++;
        if (y == grid.height) y = 0, z++;
    }
    mask[ITEM_ID] = bools;
}

// The neighbours of a word's pixels in one cell of their 3×3×3 cubes.
INLINE uint neighbours(GLOBAL(uint) words, ulong at, int cell, const Grid grid) {
    const bool is_odd = at % 2;
    at += (cell / 9 - 1) * grid.plane + (cell / 3 % 3 - 1) * grid.row;
    if (cell % 3 == 1) return words[at];
    const uint before = words[at - 1], after = words[at + 1];
    if (cell % 3 == 0) return is_odd ? before : (uint)(upsample(after, before) >> 31);
    return is_odd ? (uint)(upsample(after, before) >> 1) : after;
}

// Where at least one of some words is set, at least two, and at least three.
INLINE uint3 counted(const uint3 counts, uint word) { return counts | ((uint3)(~0u, counts.xy) & word); }
// A sum modulo 8, a bit a component.
INLINE uint3 added(const uint3 sum, uint word) { return sum ^ ((uint3)(~0u, sum.x, sum.x & sum.y) & word); }

// The simple pixels of a word; with `spares_ends`, only those that have two neighbours or more.
INLINE uint simple(GLOBAL(uint) words, ulong at, const Grid grid, bool spares_ends) {
    uint free[27], faces[6], edges[6][6];
    uint3 around = 0, sum = 0, pieces = 0;
    UNROLL for (int cell = 0; cell < 27; cell++) if (cell != CENTRE) {
        free[cell] = ~neighbours(words, at, cell, grid);
        around = counted(around, ~free[cell]);
    }
    UNROLL for (int a = 0; a < 6; a++) {
        sum = added(sum, faces[a] = free[FACE_CELL(a)]);
        UNROLL for (int b = 0; b < 6; b++) {
            const bool is_edge = b < a / 2 * 2;
            edges[a][b] = is_edge ? faces[a] & faces[b] & free[FACE_CELL(a) + FACE_CELL(b) - CENTRE] : 0;
            if (is_edge) sum = added(sum, ~edges[a][b]);
        }
    }
    UNROLL for (int corner = 0; corner < 8; corner++) {
        const int a = 4 + corner / 4, b = 2 + corner / 2 % 2, c = corner % 2;
        sum = added(sum, edges[a][b] & edges[a][c] & edges[b][c] & free[FACE_CELL(a) + FACE_CELL(b) + FACE_CELL(c) - 2 * CENTRE]);
    }
    UNROLL for (int a = 5; a >= 0; a--) {
        UNROLL for (int b = 0; b < 6; b++) if (b < a) {
            faces[a] &= ~edges[a][b];
            UNROLL for (int c = 0; c < 4; c++) if (c < b) edges[b][c] |= edges[a][b] & edges[a][c];
        }
        pieces = counted(pieces, faces[a]);
    }
    return pieces.x & ~pieces.y & sum.x & ~sum.y & sum.z & (spares_ends ? around.y : ~0u);
}

KERNEL mark_side(INPUT(uint) words, Grid grid, int cell, uint round, OUTPUT(uint) marks, __global uint* last_change) {
    const ulong at = own_word(grid);
    if (!at) return;
    uint marked = words[at];
    if (marked) marked &= ~neighbours(words, at, cell, grid);
    if (marked) marked &= simple(words, at, grid, true);
    marks[at] = marked;
    if (marked && load_shared(last_change) != round) atomic_xchg(last_change, round);
}

KERNEL clear_subfield(__global uint* words, INPUT(uint) marks, Grid grid, uint subfield) {
    const ulong row = ITEM_ID / grid.pairs, rows = (grid.height + 1) / 2, plane = row / rows;
    const ulong z = plane * 2 + subfield / 4, y = (row - plane * rows) * 2 + subfield / 2 % 2;
    if (z >= grid.depth || y >= grid.height) return;
    const ulong at = start_of(z, y, grid) + (ITEM_ID - row * grid.pairs) * 2 + subfield % 2;
    if (marks[at]) words[at] &= ~(marks[at] & simple(words, at, grid, false));
}

KERNEL peel_corner(INPUT(uint) words, Grid grid, uint is_opposite, uint round, OUTPUT(uint) peeled,
                   __global uint* last_change) {
    const ulong at = own_word(grid);
    if (!at) return;
    uint marked = words[at];
    if (marked) {
        const int cells[8] = {10, 11, 14, 17, 16, 15, 12, 9};
        uint from_north[8], ring[8];
        uint3 arcs = 0, set = 0, clear = 0;
        UNROLL for (int n = 0; n < 8; n++) from_north[n] = neighbours(words, at, cells[n], grid);
        UNROLL for (int n = 0; n < 8; n++) ring[n] = is_opposite ? from_north[n ^ 4] : from_north[n];
        UNROLL for (int n = 0; n < 8; n++) {
            arcs = counted(arcs, ~ring[n] & ring[(n + 1) % 8]);
            set = counted(set, ring[n]);
            clear = counted(clear, ~ring[n]);
        }
        const uint is_corner_of_square = ring[2] & ring[3] & ring[4] & ~(ring[0] | ring[1] | ring[5] | ring[6] | ring[7]);
        marked &= arcs.x & ~arcs.y & set.z & clear.y & ~(ring[2] & ring[4] & (ring[0] | ring[6])) & ~is_corner_of_square;
    }
    peeled[at] = words[at] ^ marked;
    if (marked && load_shared(last_change) != round) atomic_xchg(last_change, round);
}
