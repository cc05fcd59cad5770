// The maximum over a list of offsets, one pixel a work-item. It makes one cached read an offset.
// An offset is (x, y, z, the distance in memory).

KERNEL maximum(INPUT(T) source, OUTPUT(T) target, INPUT(long4) offsets, uint count, long4 reach,
               Border along_z, Border along_y, Border along_x, T outside) {
    const long3 size = (long3)(along_x.length, along_y.length, along_z.length);
    const long row = ITEM_ID / size.x;
    const long3 here = (long3)((long)ITEM_ID - row * size.x, row % size.y, row / size.y);
    if (here.z >= size.z) return;

    T greatest;
    if (all(here >= reach.xyz & here + reach.xyz < size)) {
        __global const T* centre = source + ITEM_ID;
        greatest = centre[offsets[0].w];
        _Pragma("unroll 8") for (uint i = 1; i < count; i++) {
            const T value = centre[((__global const long*)offsets)[4 * i + 3]];
            greatest = GREATER_OF(greatest, value);
        }
    } else {
        for (uint i = 0; i < count; i++) {
            const long3 at = here + offsets[i].xyz;
            const long row = inside_index(at.z, along_z) * size.y + inside_index(at.y, along_y);
            const bool is_outside =
                takes_constant(at.z, along_z) | takes_constant(at.y, along_y) | takes_constant(at.x, along_x);
            const T value = is_outside ? outside : source[row * size.x + inside_index(at.x, along_x)];
            greatest = i == 0 ? value : GREATER_OF(greatest, value);
        }
    }
    target[ITEM_ID] = greatest;
}
