// A breadth-first search with one queue for all steps. After one pass over the image, each filled
// pixel looks at its neighbours three times, mostly in the cache.
//
// `ends[step % 4]` is where a step's pixels end in the queue, and `ends[4]` is the queue's length.

#define PARAMETERS                                                                                        \
    __global uint *labels, __global uchar *open, __global uint *queue, __global uint *found, __global uint *ends, \
        uint depth, uint height, uint width, uint step
#define END_OF(steps_back) ends[(step - (steps_back)) % 4]

// Runs its statement with `other` at each pixel of the box around one, or at those that share a face.
#define FOR_NEIGHBOURS(pixel, is_box, statement)                                                   \
    {                                                                                              \
        const uint x = (pixel) % width, y = (pixel) / width % height, z = (pixel) / width / height; \
        UNROLL for (int place = 0; place < 27; place++) {                                          \
            const int dz = place / 9 - 1, dy = place / 3 % 3 - 1, dx = place % 3 - 1;              \
            const uint other = (pixel) + (dz * height + dy) * width + dx;                          \
            if (z + dz < depth && y + dy < height && x + dx < width &&                             \
                ((is_box) || dz * dz + dy * dy + dx * dx == 1)) {                                  \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
    }

KERNEL reach_first(PARAMETERS) {
    for (ulong at = ITEM_ID; at < (ulong)depth * height * width; at += ITEM_COUNT) {
        if (!open[at]) continue;
        uint label = 0;
        FOR_NEIGHBOURS((uint)at, true, label |= labels[other])
        if (!label) continue;
        open[at] = 0;
        queue[atomic_inc(ends + 4)] = at;
    }
}

// The labels are kept aside, since this step's pixels must not see each other's.
KERNEL choose_labels(PARAMETERS) {
    if (ITEM_ID == 0) END_OF(0) = ends[4];
    for (ulong at = END_OF(1) + ITEM_ID; at < ends[4]; at += ITEM_COUNT) {
        const uint pixel = queue[at];
        uint label = 0;
        FOR_NEIGHBOURS(pixel, step % 2 == 0, label = max(label, labels[other]))
        found[at] = label;
    }
}

// True for the one work-item that closes a pixel.
INLINE bool claims(__global uchar* open, uint pixel) {
    __global uint* word = (__global uint*)open + pixel / 4;
    const uint bit = 1u << pixel % 4 * 8;
    return load_shared(word) & bit && atomic_and(word, ~bit) & bit;
}

// Before a step to all neighbours, the pixels of the step before this one have had no turn at their corners.
KERNEL reach_next(PARAMETERS) {
    const bool is_box = step % 2;
    for (ulong at = END_OF(1 + is_box) + ITEM_ID; at < END_OF(0); at += ITEM_COUNT) {
        const uint pixel = queue[at];
        labels[pixel] = found[at];
        FOR_NEIGHBOURS(pixel, is_box, if (claims(open, other)) queue[atomic_inc(ends + 4)] = other)
    }
}
