// A round of Chambolle's projection in one launch, which reads the image and the field and writes the
// next field. The neighbours' changes are found again from the cache instead of being stored.
// `numbers` holds the weight, its inverse, the step and the tolerance.

#ifdef DEEP
#define IF_DEEP(value) (value)
#else
#define IF_DEEP(value) 0
#endif

// The field's components x, y and z are volumes that follow each other.
INLINE T3 vector_at(GLOBAL(T) field, long size) { return (T3)(field[0], field[size], IF_DEEP(field[2 * size])); }

// From a pixel to those before it. A component is 0 at the end of its axis, and nothing flows in at
// the start, so the end stands for what is before the start and no load needs a condition.
INLINE long3 steps_back(const Column column, const Grid grid) {
    const long3 strides = (long3)(1, grid.width, grid.height * grid.width);
    return strides * (long3)(column.x ? -1 : grid.width - 1, column.y ? -1 : grid.height - 1, column.z ? -1 : grid.depth - 1);
}

INLINE T change_of(T3 inflow, T3 own) {
    const T3 net = inflow - own;
    return net.x + net.y + net.z;
}

INLINE T3 inflow_at(GLOBAL(T) field, long size, long3 back) {
    return (T3)(field[back.x], field[size + back.y], IF_DEEP(field[2 * size + back.z]));
}

// The sum of the group's values, in a fixed order, for its first work-item.
INLINE T group_sum(__local T* shared, T value) {
    shared[LOCAL_ID] = value;
    for (uint reach = GROUP / 2; reach > 0; reach /= 2) {
        SYNC;
        if (LOCAL_ID < reach) shared[LOCAL_ID] += shared[LOCAL_ID + reach];
    }
    SYNC;
    return shared[0];
}

KERNEL move_field(INPUT(T) image, INPUT(T) field, OUTPUT(T) next, Grid grid, T4 numbers,
                  OUTPUT(T) parts, INPUT(ulong) stop) {
    __local T shared[GROUP];
    const Column column = column_of(grid);
    T energy = 0;
    if (column.rows > 0 && *stop == 0) {
        const long plane = grid.height * grid.width, size = grid.depth * plane;
        const long right = column.x + 1 < grid.width, behind = column.z + 1 < grid.depth ? plane : 0;
        const long3 back = steps_back(column, grid);
        image += column.at, field += column.at, next += column.at;
        T3 own = vector_at(field, size);
        T value = *image, change = change_of(inflow_at(field, size, back), own);
        // What flows down into the neighbours along x and z.
        T2 from_above = (T2)(field[size + right + back.y], IF_DEEP(field[size + behind + back.y]));
        const int rows_below = min(grid.height - 1 - column.y, (long)ROWS);
        _Pragma("unroll 2") for (int i = 0; i < column.rows; i++) {
            const long below = i < rows_below ? grid.width : 0;
            const T3 at_x = vector_at(field + right, size), at_y = vector_at(field + below, size);
            const T3 at_z = IF_DEEP(vector_at(field + behind, size));
            const T3 values = (T3)(image[right], image[below], IF_DEEP(image[behind]));
            const T3 changes = (T3)(
                change_of((T3)(own.x, from_above.x, IF_DEEP(field[2 * size + right + back.z])), at_x),
                change_of((T3)(field[below + back.x], own.y, IF_DEEP(field[2 * size + below + back.z])), at_y),
                IF_DEEP(change_of((T3)(field[behind + back.x], from_above.y, own.z), at_z)));
            const T3 found = (values - value) * numbers.y + (changes - change);
            const T3 slopes = (T3)(right && isfinite(found.x) ? found.x : 0, below && isfinite(found.y) ? found.y : 0,
                                   IF_DEEP(behind && isfinite(found.z) ? found.z : 0));
            const T norm = QUICK(sqrt)(sum_of_squares(slopes));
            const T3 moved = (own - numbers.z * slopes) * RECIPROCAL(1 + numbers.z * norm);
            next[0] = moved.x, next[size] = moved.y;
            IF_DEEP(next[2 * size] = moved.z);
            energy += change * change + norm;
            value = values.y, change = changes.y, own = at_y, from_above = (T2)(at_x.y, at_z.y);
            image += below, field += below, next += below;
        }
    }
    energy = group_sum(shared, energy);
    if (LOCAL_ID == 0) parts[GROUP_ID] = energy;
    SYNC;
}

// `energies` keeps the first round's and the previous one's. `stop` becomes the round that ends the work.
KERNEL judge(INPUT(T4) parts, uint count, __global T* energies, T4 numbers, ulong round, __global ulong* stop) {
    __local T shared[GROUP];
    T4 sums = 0;
    _Pragma("unroll 8") for (uint at = LOCAL_ID; at < count; at += GROUP) sums += parts[at];
    const T energy = group_sum(shared, (sums.x + sums.y) + (sums.z + sums.w));
    if (LOCAL_ID == 0 && *stop == 0) {
        if (round == 0) energies[0] = energy;
        else if (fabs(energies[1] - energy) < numbers.w * energies[0]) *stop = round;
        energies[1] = energy;
    }
    SYNC;
}

KERNEL apply(INPUT(T) image, INPUT(T) field, OUTPUT(T) target, Grid grid, T4 numbers) {
    const long size = grid.depth * grid.height * grid.width;
    for (Column column = column_of(grid); column.rows > 0; column.rows--, column.y++, column.at += grid.width) {
        const T3 inflow = inflow_at(field + column.at, size, steps_back(column, grid));
        target[column.at] = image[column.at] + numbers.x * change_of(inflow, vector_at(field + column.at, size));
    }
}
