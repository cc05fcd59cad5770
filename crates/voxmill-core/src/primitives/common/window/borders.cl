// How a volume goes on past its edges.

typedef struct { Border z, y, x; } Borders;

// The index that stands for `index`, however far out it is, or -1 for the constant.
INLINE long index_or_constant(long index, const Border border) {
    while ((ulong)index >= (ulong)border.length) {
        if (border.is_constant) return -1;
        index = (index < 0 ? border.below : border.above) + border.slope * index;
    }
    return index;
}

