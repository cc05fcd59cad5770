// Shortest paths by eliminating nodes, as in Gaussian elimination with sums for products and minima
// for sums (Carre, 1971). The number of rounds depends on how wide the mask is, not on how long.
//
// A round takes out nodes that do not touch. Each passes its key to its neighbours, and links them
// to each other by the paths that went through it. Once the rest is solved, it takes the least key
// that they offer. A round on a chain takes a third of the nodes, and moves about 100 bytes a node.

#define MAX_DEGREE 32
#define FAR (1u << 31)

// Its links lie together from `start` on.
typedef struct { uint pixel, start, degree; } Node;
// It leads to a node, or to a pixel if its own node has been taken out.
typedef struct { uint target, length; } Link;

// Where a pixel's or a node's own node and links go in the next graph.
typedef struct { uint node, start; } Place;

KERNEL unsettled(INPUT(uchar) whole, uint count, INPUT(uint) distances, INPUT(uint) labels, uint least,
                 OUTPUT(uchar) mask) {
    if (ITEM_ID < count) mask[ITEM_ID] = whole[ITEM_ID] && (!labels[ITEM_ID] || distances[ITEM_ID] >= least);
}

INLINE uint moves_within(GLOBAL(uchar) mask, uint pixel, GLOBAL(Moves) moves) {
    const uint ends = ends_at(pixel, moves);
    uint found = 0;
    for (uint n = 0; n < moves->count; n++) found |= (uint)(!(moves->list[n].blocked_by & ends) && mask[moved(pixel, n, moves)]) << n;
    return found;
}

// A thick mask is thinned to little more than a tree, which is quick to solve: the moves by which
// keys have come so far, and enough others to connect it all. Solving that carries each improvement
// down the whole tree at once, as in Howard's policy iteration.
//
// A pixel chooses the move to the best offer of its own label, and to the best of another: all those
// would make a knot too tight to undo where labels meet. One without a key also chooses each move to
// an earlier pixel that no detour through moves along later axes can stand in for.
KERNEL choose_moves(INPUT(uchar) mask, INPUT(Moves) moves, uint count, INPUT(uint) distances, INPUT(uint) labels,
                    uint takes_all, OUTPUT(uint) chosen) {
    if (ITEM_ID >= count || !mask[ITEM_ID]) return;
    const uint pixel = ITEM_ID, label = labels[pixel], possible = moves_within(mask, pixel, moves);
    uint kept = takes_all ? possible : 0, best_move = 0, nearest = label ? distances[pixel] + 1 : 0;
    uint rival_move = 0, nearest_rival = UINT_MAX;
    for (uint left = possible & ~kept; left; left &= left - 1) {
        const uint n = lowest_bit(left), other = moved(pixel, n, moves);
        const uint offer = distances[other] + moves->list[n].length;
        if (labels[other] != label) {
            if (labels[other] && offer < nearest_rival) nearest_rival = offer, rival_move = 1 << n;
        } else if (label) {
            if (offer < nearest) nearest = offer, best_move = 1 << n;
        } else if (other < pixel) {
            const uint sides = moves->list[n].blocked_by;
            bool has_detour = false;
            for (uint aside = possible; aside && !has_detour; aside &= aside - 1) {
                const uint k = lowest_bit(aside), side = moves->list[k].blocked_by, beside = moved(pixel, k, moves);
                if (k == n || labels[beside]) continue;
                const uint across = moved(other, k, moves);
                const bool is_back_along_later_axis = popcount(sides | side) == 2 && side < sides && (side & 0x2A);
                has_detour = !(side & ~sides) || (is_back_along_later_axis && mask[across] && !labels[across]);
            }
            kept |= (uint)!has_detour << n;
        }
    }
    chosen[pixel] = kept | best_move | rival_move;
}

// A move is a link if either of its ends has chosen it.
INLINE uint linked_moves(GLOBAL(uchar) mask, GLOBAL(uint) chosen, uint pixel, GLOBAL(Moves) moves) {
    uint found = chosen[pixel];
    for (uint left = moves_within(mask, pixel, moves) & ~found; left; left &= left - 1) {
        const uint n = lowest_bit(left);
        found |= (chosen[moved(pixel, n, moves)] >> moves->list[n].reverse & 1) << n;
    }
    return found;
}

KERNEL count_links(INPUT(uchar) mask, INPUT(Moves) moves, uint count, INPUT(uint) chosen, OUTPUT(Place) places,
                   OUTPUT(uint) linked, __global uint* totals) {
    __local uint shared[2][SUMMING_WORDS];
    const bool is_node = ITEM_ID < count && mask[ITEM_ID];
    const uint found = is_node ? linked_moves(mask, chosen, ITEM_ID, moves) : 0;
    const uint node = appended(is_node, totals, shared[0]), start = appended(popcount(found), totals + 2, shared[1]);
    if (is_node) places[ITEM_ID] = (Place){node, start}, linked[ITEM_ID] = found;
}

KERNEL list_links(INPUT(uchar) mask, INPUT(Moves) moves, uint count, INPUT(uint) linked, INPUT(Place) places,
                  OUTPUT(Node) nodes, OUTPUT(Link) links) {
    if (ITEM_ID >= count || !mask[ITEM_ID]) return;
    Node node = {ITEM_ID, places[ITEM_ID].start, 0};
    for (uint left = linked[ITEM_ID]; left; left &= left - 1) {
        const uint n = lowest_bit(left);
        links[node.start + node.degree++] = (Link){places[moved(node.pixel, n, moves)].node, moves->list[n].length};
    }
    nodes[places[node.pixel].node] = node;
}

// Nodes with few links go first, since they add few. Among those the order is shuffled.
INLINE ulong turn_of(const Node node, uint round) {
    const uint degree = node.degree;
    uint shuffled = (node.pixel + round) * 0x9E3779B1u;
    shuffled = (shuffled ^ shuffled >> 15) * 0x85EBCA6Bu;
    return upsample(degree > MAX_DEGREE ? 32 : 32 - clz(max(degree, 2u) - 1), (shuffled ^ shuffled >> 13) * 0xC2B2AE35u);
}

KERNEL choose(INPUT(Node) nodes, INPUT(Link) links, uint count, uint round, OUTPUT(uchar) goes) {
    if (ITEM_ID >= count) return;
    const Node node = nodes[ITEM_ID];
    const ulong turn = turn_of(node, round);
    bool is_first = node.degree <= MAX_DEGREE;
    for (uint n = 0; is_first && n < node.degree; n++) {
        const uint other = links[node.start + n].target;
        is_first = turn < turn_of(nodes[other], round);
    }
    goes[ITEM_ID] = is_first;
}

// The totals are of the nodes that stay, room for their links, the nodes that go, and their links.
KERNEL count_room(INPUT(Node) nodes, INPUT(Link) links, uint count, INPUT(uchar) goes, OUTPUT(Place) places,
                  __global uint* all_totals, uint round) {
    __local uint shared[2][SUMMING_WORDS], firsts[4];
    const bool exists = ITEM_ID < count, stays = exists && !goes[ITEM_ID];
    const Node node = nodes[exists ? ITEM_ID : 0];
    uint room = 0;
    for (uint n = 0; stays && n < node.degree; n++) {
        const uint other = links[node.start + n].target;
        room += goes[other] ? nodes[other].degree - 1 : 1;
    }
    // Two counts are small enough to share a sum.
    const uint small = stays ? 1 << 16 : exists ? node.degree : 0;
    const uint small_before = sum_before(small, shared[0]), room_before = sum_before(room, shared[1]);
    if (LOCAL_ID == GROUP - 1) {
        __global uint* totals = all_totals + 8 * (round + 1);
        const uint staying = (small_before + small) >> 16, present = min(count - GROUP_ID * GROUP, (uint)GROUP);
        const uint amounts[4] = {staying, room_before + room, present - staying, (small_before + small) & 0xFFFF};
        uint starts[4];
        UNROLL for (int n = 0; n < 4; n++) starts[n] = atomic_add(totals + 2 * n, amounts[n]);
        UNROLL for (int n = 0; n < 4; n++) {
            if (starts[n] + amounts[n] < starts[n]) atomic_or(totals + 2 * n + 1, 1);
            firsts[n] = starts[n];
        }
    }
    SYNC;
    if (exists) places[ITEM_ID] = stays ? (Place){firsts[0] + (small_before >> 16), firsts[1] + room_before}
                                        : (Place){firsts[2] + LOCAL_ID - (small_before >> 16), firsts[3] + (small_before & 0xFFFF)};
}

INLINE void take_offer(uint pixel, uint source, uint length, __global uint* distances, __global uint* labels) {
    const uint label = labels[source];
    if (!label) return;
    const ulong offer = upsample(add_sat(distances[source], length), label);
    if (offer < (labels[pixel] ? upsample(distances[pixel], labels[pixel]) : upsample(FAR, 0u))) {
        distances[pixel] = offer >> 32;
        labels[pixel] = label;
    }
}

KERNEL eliminate(INPUT(Node) nodes, INPUT(Link) links, uint count, INPUT(uchar) goes, INPUT(Place) places,
                 OUTPUT(Node) kept_nodes, __global Link* kept_links, OUTPUT(Node) gone_nodes, OUTPUT(Link) gone_links,
                 uint2 gone_before, __global uint* distances, __global uint* labels) {
    if (ITEM_ID >= count) return;
    const uint index = ITEM_ID;
    const Node node = nodes[index];
    if (goes[index]) {
        const uint start = gone_before.y + places[index].start;
        for (uint n = 0; n < node.degree; n++) {
            const Link link = links[node.start + n];
            gone_links[start + n] = (Link){nodes[link.target].pixel, link.length};
        }
        gone_nodes[gone_before.x + places[index].node] = (Node){node.pixel, start, node.degree};
        return;
    }
    const uint start = places[index].start;
    uint end = start;
    for (uint n = 0; n < node.degree; n++) {
        const Link link = links[node.start + n];
        if (!goes[link.target]) kept_links[end++] = (Link){places[link.target].node, link.length};
    }
    for (uint n = 0, left = node.degree - (end - start); left; n++) {
        const Link link = links[node.start + n];
        if (!goes[link.target]) continue;
        left--;
        const Node gone = nodes[link.target];
        take_offer(node.pixel, gone.pixel, link.length, distances, labels);
        for (uint k = 0; k < gone.degree; k++) {
            const Link onward = links[gone.start + k];
            if (onward.target == index) continue;
            const Link through = {places[onward.target].node, add_sat(link.length, onward.length)};
            uint place = start;
            while (place < end && kept_links[place].target != through.target) place++;
            if (place == end || through.length < kept_links[place].length) kept_links[place] = through;
            end += place == end;
        }
    }
    kept_nodes[places[index].node] = (Node){node.pixel, start, end - start};
}

KERNEL restore(INPUT(Node) nodes, INPUT(Link) links, uint first, uint count, __global uint* distances, __global uint* labels) {
    if (ITEM_ID >= count) return;
    const Node node = nodes[first + ITEM_ID];
    for (uint n = node.start; n < node.start + node.degree; n++) take_offer(node.pixel, links[n].target, links[n].length, distances, labels);
}
