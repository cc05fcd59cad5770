// How a volume goes on past its edges.

typedef struct { Border z, y, x; } Borders;

// The index that stands for `index`, however far out it is, or -1 for the constant.
INLINE long index_or_constant(long index, const Border border) {
    if (takes_constant(index, border)) return -1;
    while ((ulong)index >= (ulong)border.length)
        index = (index < 0 ? border.below : border.above) + border.slope * index;
    return index;
}

