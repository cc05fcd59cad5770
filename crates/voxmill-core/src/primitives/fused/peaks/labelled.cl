// Peaks within labels, a pixel to a work-item; see labelled.rs. Most pixels read a few neighbours.

typedef struct { long z, y, x; } Triple;

KERNEL find_peaks(INPUT(T) values, Coding coding, INPUT(uint) labels, Triple extent, INPUT(Triple) offsets, uint count,
                  OUTPUT(uchar) peaks) {
    const ulong row = ITEM_ID / extent.x, plane = row / extent.y;
    if (plane >= extent.z) return;
    const uint label = labels[ITEM_ID];
    const T own = encoded(values[ITEM_ID], coding);
    bool is_peak = label;
    for (uint n = 0; is_peak && n < count; n++) {
        const ulong z = plane + offsets[n].z, y = row - plane * extent.y + offsets[n].y, x = ITEM_ID - row * extent.x + offsets[n].x;
        const ulong other = (z * extent.y + y) * extent.x + x;
        if (z < extent.z && y < extent.y && x < extent.x && labels[other] == label) is_peak = encoded(values[other], coding) <= own;
    }
    peaks[ITEM_ID] = is_peak;
}
