// Whether each listed peak has another near it in their mask. Most read all of their box.

typedef struct { long z, y, x; } Triple;

KERNEL find_crowded(INPUT(long) places, ulong count, INPUT(uchar) mask, Triple extent, long reach, OUTPUT(uchar) crowded) {
    if (ITEM_ID >= count) return;
    const long row = places[ITEM_ID] / extent.x, plane = row / extent.y;
    const long3 at = (long3)(places[ITEM_ID] - row * extent.x, row - plane * extent.y, plane);
    const long3 first = max(at - reach, (long3)(0)), end = min(at + reach + 1, (long3)(extent.x, extent.y, extent.z));
    const int width = end.x - first.x;
    uint seen = 0;
    for (long z = first.z; z < end.z && seen < 2; z++) for (long y = first.y; y < end.y && seen < 2; y++) {
        GLOBAL(uchar) line = mask + (z * extent.y + y) * extent.x + first.x;
        _Pragma("unroll 4") for (int x = 0; x < width; x++) seen += line[x];
    }
    crowded[ITEM_ID] = seen > 1;
}
