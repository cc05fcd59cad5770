// Contrast-limited adaptive histogram equalisation; see mod.rs. The image is read once, and its
// 16-bit bins twice. Counts are integers, so the tables are the same on every device.

#define TOP 16383
#define NO_BIN 65535
#define SEGMENT 1024
#define LOCAL_BINS 4096

INLINE ushort bin_of(T value, GLOBAL(T) edges, uint used, T2 guess) {
    uint bin = fmin(fmax((value - guess.x) * guess.y, (T)0), (T)(used - 1));
    while (value < edges[bin]) bin--;
    while (value >= edges[bin + 1]) bin++;
    return isnan(value) ? NO_BIN : bin;
}

KERNEL find_bins(INPUT(T4) image, OUTPUT(ushort4) bins, ulong size, INPUT(T) edges, uint used, T2 guess) {
    if (ITEM_ID * 4 >= size) return;
    const T4 values = image[ITEM_ID];
#define BIN(lane) bin_of(values.lane, edges, used, guess)
    bins[ITEM_ID] = (ushort4)(BIN(x), BIN(y), BIN(z), BIN(w));
}

INLINE long mirrored(long index, long length) {
    if (index < length) return index;
    const long period = max(2 * length - 2, 1L), phase = index < period ? index : index % period;
    return min(phase, period - phase);
}

// `parts` groups share a tile, and 2^lane_bits work-items a segment of one of its rows.
KERNEL count(INPUT(ushort) bins, __global uint* tables, Grid grid, uint4 tile, uint4 tiles,
             uint bin_count, uint used, uint parts, uint lane_bits) {
    __local uint counts[LOCAL_BINS];
    const uint local_bins = min(used, (uint)LOCAL_BINS), number = GROUP_ID / parts;
    for (uint bin = LOCAL_ID; bin < local_bins; bin += GROUP) counts[bin] = 0;
    SYNC;
    tables += (ulong)number * bin_count;
    const long left = (long)(number % tiles.x) * tile.x, top = (long)(number / tiles.x % tiles.y) * tile.y;
    const long front = (long)(number / tiles.x / tiles.y) * tile.z;
    const uint across = (tile.x + SEGMENT - 1) / SEGMENT, at_once = GROUP >> lane_bits, lanes = 1 << lane_bits;
    for (uint segment = GROUP_ID % parts * at_once + (LOCAL_ID >> lane_bits); segment < across * tile.y * tile.z;
         segment += parts * at_once) {
        const uint row = segment / across, start = (segment - row * across) * SEGMENT, z = row / tile.y;
        const long y = mirrored(top + (row - z * tile.y), grid.height);
        __global const ushort* line = bins + (mirrored(front + z, grid.depth) * grid.height + y) * grid.width;
        for (uint x = start + (LOCAL_ID & (lanes - 1)); x < min(start + SEGMENT, tile.x); x += lanes) {
            const uint bin = line[mirrored(left + x, grid.width)];
            if (bin < LOCAL_BINS) atomic_inc(counts + bin);
            else if (bin != NO_BIN) atomic_inc(tables + bin);
        }
    }
    SYNC;
    for (uint bin = LOCAL_ID; bin < local_bins; bin += GROUP)
        if (counts[bin]) atomic_add(tables + bin, counts[bin]);
    SYNC;
}

// The sums of both values over the group, for every work-item.
INLINE uint2 group_sums(__local uint* sums, uint first, uint second) {
    if (LOCAL_ID < 2) sums[LOCAL_ID] = 0;
    SYNC;
    if (first) atomic_add(sums, first);
    if (second) atomic_add(sums + 1, second);
    SYNC;
    const uint2 totals = (uint2)(sums[0], sums[1]);
    SYNC;
    return totals;
}

// A group per tile, in which a work-item keeps to its own stretch of bins. cpu.rs explains the steps.
KERNEL to_levels(__global uint* tables, uint bins, uint limit) {
    __local uint sums[2], stretches[GROUP], sixteens[GROUP / 16];
    __global uint* counts = tables + (ulong)GROUP_ID * bins;
    const uint stretch = (bins + GROUP - 1) / GROUP, first = LOCAL_ID * stretch, end = min(first + stretch, bins);
#define EACH_BIN for (uint bin = first; bin < end; bin++)

    uint a = 0, b = 0;
    EACH_BIN a += counts[bin], b += sub_sat(counts[bin], limit);
    uint2 found = group_sums(sums, a, b);
    const uint total = found.x, share = found.y / bins;
    a = b = 0;
    EACH_BIN {
        const uint raised = min(counts[bin], limit) + share;
        counts[bin] = raised < sub_sat(limit, share) ? raised : limit;
        a += counts[bin], b += counts[bin] < limit;
    }
    found = group_sums(sums, a, b);
    uint left = sub_sat(total, found.x), open = found.y;
    for (uint start = 0; left > 0 && open > 0; start = (start + 1) % bins) {
        const uint step = max(open / left, 1u);
        a = b = 0;
        EACH_BIN if (bin >= start && (bin - start) % step == 0 && counts[bin] < limit) a++, b += ++counts[bin] == limit;
        found = group_sums(sums, a, b);
        left = sub_sat(left, found.x), open -= found.y;
    }

    uint sum = 0;
    EACH_BIN sum += counts[bin];
    stretches[LOCAL_ID] = sum;
    if (LOCAL_ID < GROUP / 16) sixteens[LOCAL_ID] = 0;
    SYNC;
    atomic_add(sixteens + LOCAL_ID / 16, sum);
    SYNC;
    sum = 0;
    for (uint block = 0; block < LOCAL_ID / 16; block++) sum += sixteens[block];
    for (uint item = LOCAL_ID / 16 * 16; item < LOCAL_ID; item++) sum += stretches[item];
    EACH_BIN {
        sum += counts[bin];
        counts[bin] = total == 0 ? bin * TOP / bins : (ulong)min(sum, total) * TOP / total;
    }
    SYNC;
}

// The tile whose centre is the first after a pixel, and how far the pixel is past the centre before.
typedef struct {
    uint after, past;
} Place;

INLINE Place place_of(long index, uint length) {
    const ulong shifted = index + length / 2;
    const uint after = shifted >> 32 ? shifted / length : (uint)shifted / length;
    const Place place = {after, shifted - (ulong)after * length};
    return place;
}

// The offsets of the tables before and after a place.
INLINE long2 tables_at(const Place place, uint tiles, long stride) {
    return (long2)(sub_sat(place.after, 1u), min(place.after, tiles - 1)) * stride;
}

KERNEL blend(INPUT(ushort) bins, INPUT(uint) tables, OUTPUT(T) target, Grid grid, uint4 tile, uint4 tiles,
             uint bin_count) {
    const Column column = column_of(grid);
    if (column.rows == 0) return;
    const Place x = place_of(column.x, tile.x), z = place_of(column.z, tile.z);
    const long row = (long)tiles.x * bin_count;
    const long2 columns = tables_at(x, tiles.x, bin_count), planes = tables_at(z, tiles.z, tiles.y * row);
    const T share_x = x.past * RECIPROCAL((T)tile.x), share_z = z.past * RECIPROCAL((T)tile.z);
    Place y = place_of(column.y, tile.y);
    ushort own[ROWS];
    UNROLL for (int i = 0; i < ROWS; i++) own[i] = bins[column.at + min(i, column.rows - 1) * grid.width];
    UNROLL for (int i = 0; i < ROWS; i++) if (i < column.rows) {
        __global const uint* level = tables + (own[i] == NO_BIN ? 0 : own[i]);
        const long2 rows = tables_at(y, tiles.y, row);
        const T share_y = y.past * RECIPROCAL((T)tile.y);
#define IN_ROW(start) lerp(level[(start) + columns.x], level[(start) + columns.y], share_x)
#define IN_PLANE(start) lerp(IN_ROW(start + rows.x), IN_ROW(start + rows.y), share_y)
        T result = IN_PLANE(planes.x);
        if (planes.x != planes.y) result = lerp(result, IN_PLANE(planes.y), share_z);
        target[column.at + i * grid.width] = own[i] == NO_BIN ? NAN : result;
        if (++y.past == tile.y) y.after++, y.past = 0;
    }
}
