// Values to keys in a padded grid, and back. K is uint or ulong, and holds the values' bits too.

#define TOP ((K)1 << (K_BITS - 1))

// The extent, the pitches of planes and rows, and the cell of the first pixel.
typedef struct { ulong depth, height, width, plane, row, margin; } Grid;
// See `Order` in mod.rs.
typedef struct { ulong flips[2], infinity; } Order;

INLINE bool is_nan(K value, const Order order) { return order.infinity && (value & ~TOP) > (K)order.infinity; }

INLINE K key_of(K value, const Order order) {
    if (order.infinity && value == TOP) value = 0;
    return value ^ (K)(value & TOP ? order.flips[1] : order.flips[0]);
}

INLINE ulong cell_at(ulong z, ulong y, ulong x, const Grid grid) { return grid.margin + z * grid.plane + y * grid.row + x; }

KERNEL encode(INPUT(K) seed, INPUT(K) mask, Grid grid, Order order, ulong cells, OUTPUT(K) seeds, OUTPUT(K) limits) {
    if (ITEM_ID >= cells) return;
    const ulong from_first = ITEM_ID < grid.margin ? cells : ITEM_ID - grid.margin, z = from_first / grid.plane;
    const ulong in_plane = from_first - z * grid.plane, y = in_plane / grid.row, x = in_plane - y * grid.row;
    K low = 0, high = 0;
    if (z < grid.depth && y < grid.height && x < grid.width) {
        const ulong pixel = (z * grid.height + y) * grid.width + x;
        if (!is_nan(seed[pixel], order) && !is_nan(mask[pixel], order)) {
            low = key_of(seed[pixel], order);
            high = key_of(mask[pixel], order);
        }
    }
    seeds[ITEM_ID] = low;
    limits[ITEM_ID] = high;
}

KERNEL decode(INPUT(K) levels, Grid grid, Order order, OUTPUT(K) values) {
    const ulong row = ITEM_ID / grid.width, z = row / grid.height;
    if (z >= grid.depth) return;
    const K key = levels[cell_at(z, row - z * grid.height, ITEM_ID - row * grid.width, grid)];
    values[ITEM_ID] = key ^ (K)((key ^ (K)order.flips[0]) & TOP ? order.flips[1] : order.flips[0]);
}

