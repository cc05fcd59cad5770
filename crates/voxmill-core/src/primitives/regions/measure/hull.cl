// Convex hulls of 2D regions; hull.rs has the method. One pass finds how far each row of each region
// reaches, and then a work-item per region does the rest in place.

typedef struct { uint reach[2], corner[2]; } Row;

KERNEL list_heights(INPUT(Record) records, ulong count, OUTPUT(uint) heights) {
    if (ITEM_ID >= count) return;
    GLOBAL(Record) record = records + ITEM_ID;
    heights[ITEM_ID] = record->area ? record->last[1] - ~record->inverted_start[1] + 1 : 0;
}

// `offsets` counts the rows of all earlier records, and `rows` holds those from `begin` to `end`.
#define HULL_PARAMETERS INPUT(ulong) offsets, ulong begin, ulong end, __global Row* rows

KERNEL gather_reaches(TILE_PARAMETERS, HULL_PARAMETERS) {
    const Strip strip = noted_strip(marks, grid);
    const uint3 at = position_on(strip, 0);
    FOR_EACH_RUN(strip) {
        const uint record = record_of(id, ids, grid.slots);
        if (record < begin || record >= end) continue;
        const ulong top = offsets[record] - offsets[begin] + at.y - ~records[record].inverted_start[1];
        FOR_EACH_ROW {
            GLOBAL(uint) pixel = &ON_ROW(labels);
            if (at.x == 0 || pixel[-1] != id) atomic_max(rows[top + row].reach, grid.width - at.x);
            if (at.x + 1 == grid.width || pixel[1] != id) atomic_max(rows[top + row].reach + 1, at.x + 1);
        }
    }
}

// A corner's reach and row.
INLINE long2 corner_of(GLOBAL(Row) rows, int side, uint index) {
    const uint y = rows[index].corner[side];
    return (long2)(rows[y].reach[side], y);
}

INLINE bool is_steeper(long2 a, long2 b) { return a.x * b.y > b.x * a.y; }

INLINE uint find_corners(__global Row* rows, uint height, int side) {
    uint count = 0;
    long2 before = 0, latest = 0;
    for (uint y = 0; y < height; y++) {
        const long2 point = (long2)(rows[y].reach[side], y);
        if (!point.x) continue;
        while (count >= 2 && !is_steeper(latest - before, point - before)) {
            latest = before;
            if (--count >= 2) before = corner_of(rows, side, count - 2);
        }
        rows[count++].corner[side] = y;
        before = latest, latest = point;
    }
    return count;
}

// Returns the sum of the new reaches.
INLINE ulong fill_side(__global Row* rows, int side, uint corners) {
    long2 from = corner_of(rows, side, 0);
    ulong total = from.x;
    for (uint corner = 1; corner < corners; corner++) {
        const long2 to = corner_of(rows, side, corner), inner = to.x < from.x ? to : from;
        const ulong rise = to.y - from.y, run = abs(to.x - from.x), whole = run / rise, part = 2 * (run % rise);
        ulong reach = inner.x + max(run, rise) / (2 * rise), remainder = max(run, rise) % (2 * rise);
        // The edge sets every row but that of its outer end, so that one of all rows is left over.
        total += max(to.x - from.x, 0L);
        for (ulong step = 0; step < rise; step++) {
            rows[to.x < from.x ? inner.y - step : inner.y + step].reach[side] = reach;
            total += reach;
            reach += whole, remainder += part;
            if (remainder >= 2 * rise) reach++, remainder -= 2 * rise;
        }
        from = to;
    }
    return total;
}

INLINE Wide squared_length(ulong2 steps, ulong2 scale) {
    const ulong2 length = steps * scale;
    return plus(times(wide(length.x), length.x), times(wide(length.y), length.y));
}

KERNEL wrap_hulls(uint width, ulong2 scale, OUTPUT(ulong2) hulls, HULL_PARAMETERS) {
    const ulong record = begin + ITEM_ID;
    if (record >= end || offsets[record] == offsets[record + 1]) return;
    __global Row* own = rows + (offsets[record] - offsets[begin]);
    const uint height = offsets[record + 1] - offsets[record];
    ulong area = -(ulong)height * width;
    uint corners[2];
    for (int side = 0; side < 2; side++) {
        area += fill_side(own, side, find_corners(own, height, side));
        corners[side] = find_corners(own, height, side);
    }

    ulong2 longest = 0;
    Wide greatest = 0;
    for (uint up = corners[0] - 1, down = 0;;) {
        const long2 left = corner_of(own, 0, up), right = corner_of(own, 1, down);
        const ulong2 apart = abs((long2)(left.x + right.x - width - 1, right.y - left.y));
        for (int axis = 0; axis < 2; axis++) {
            const ulong2 steps = apart + (ulong2)(1 - axis, axis);
            const Wide length = squared_length(steps, scale);
            if ((long)minus(greatest, length).y < 0) greatest = length, longest = steps;
        }
        const bool goes_down = down + 1 < corners[1];
        if (!up && !goes_down) break;
        if (!up || (goes_down && is_steeper(corner_of(own, 1, down + 1) - right, (corner_of(own, 0, up - 1) - left) * (long2)(1, -1))))
            down++;
        else
            up--;
    }
    hulls[record] = (ulong2)(area, longest.y << 32 | longest.x);
}
