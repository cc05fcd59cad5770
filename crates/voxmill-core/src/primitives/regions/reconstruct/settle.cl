// Reconstruction with steps that cannot all be reversed, where merging trees does not apply.
//
// A group raises the cells of a tile until they stop changing, and then wakes the tiles around it.
// Tiles are no shorter than a step, and one launch takes only tiles of one colour, which never
// touch. So no group reads what another writes.

KERNEL settle_levels(__global K* levels, INPUT(K) limits, INPUT(long) steps, uint step_count, Grid grid, ulong4 tile_size,
              ulong4 colour, __global uint* settled, uint round, __global uint* last_wake) {
    __local uint last_change;
    const ulong3 size = (ulong3)(grid.width, grid.height, grid.depth), side = tile_size.xyz;
    const ulong3 tiles = (size + side - 1) / side, of_colour = (tiles + 1 - colour.xyz) / 2;
    const ulong3 tile = colour.xyz + 2 * (ulong3)(GROUP_ID % of_colour.x, GROUP_ID / of_colour.x % of_colour.y,
                                                  GROUP_ID / of_colour.x / of_colour.y);
    const ulong3 corner = tile * side;
    const uint3 span = convert_uint3(min(side, size - corner));
    __global uint* is_settled = settled + (tile.z * tiles.y + tile.y) * tiles.x + tile.x;
    const uint pixels = *is_settled ? 0 : span.x * span.y * span.z;
    if (LOCAL_ID == 0) last_change = 0;
    SYNC;

    // The tile is visited a group's worth at a time, until a whole lap has changed nothing.
    const uint lap = (pixels + GROUP - 1) / GROUP;
    uint turn = 0;
    while (turn < last_change + lap) {
        const uint pixel = turn++ % lap * GROUP + LOCAL_ID, row = pixel / span.x;
        const ulong cell = cell_at(corner.z + row / span.y, corner.y + row % span.y, corner.x + pixel % span.x, grid);
        const K held = pixel < pixels ? levels[cell] : 0, limit = pixel < pixels ? limits[cell] : 0;
        K best = held;
        for (uint n = 0; n < step_count && best < limit; n++) best = max(best, levels[cell - steps[n]]);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (best > held) {
            levels[cell] = min(best, limit);
            last_change = turn;
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }

    const ulong3 neighbour = tile - 1 + (ulong3)(LOCAL_ID % 3, LOCAL_ID / 3 % 3, LOCAL_ID / 9);
    if (pixels && LOCAL_ID == 13) *is_settled = 1;
    if (last_change && LOCAL_ID < 27 && LOCAL_ID != 13 && all(neighbour < tiles)) {
        settled[(neighbour.z * tiles.y + neighbour.y) * tiles.x + neighbour.x] = 0;
        *last_wake = round;
    }
    SYNC;
}
