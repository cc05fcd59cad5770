// Second moments and outlines, in one pass over the labels each. See extras.rs and outline.rs.

KERNEL gather_products(SUM_PARAMETERS) {
    BEGIN_SUMS(6)
    FOR_EACH_RUN(strip) {
        const ulong3 at = convert_ulong3(position_on(strip, first));
        const uint area = last - first + 1, steps = area * (area - 1) / 2;
        const Wide sum_x = wide(area * at.x), sum_y = wide(area * at.y + steps), sum_z = wide(area * at.z);
        amounts[0] = times(sum_x, at.x);
        amounts[1] = times(sum_y, at.x);
        amounts[2] = plus(times(sum_y, at.y), wide(steps * at.y + steps * (2 * area - 1) / 3));
        amounts[3] = times(sum_z, at.x);
        amounts[4] = times(sum_y, at.z);
        amounts[5] = times(sum_z, at.z);
        ADD_AMOUNTS(6)
    }
    END_SUMS(6)
}

// A bit for each of `rows` pixels down from a position that has the id. None outside the image has.
INLINE uint column_bits(GLOBAL(uint) labels, const Grid grid, long3 from, int rows, uint id) {
    if ((ulong)from.x >= grid.width || (ulong)from.z >= grid.depth) return 0;
    const long top = (from.z * grid.height + from.y) * grid.width + from.x;
    const int begin = clamp(-from.y, 0L, (long)rows), end = clamp(grid.height - from.y, 0L, (long)rows);
    uint bits = 0;
    _Pragma("unroll 4") for (int row = begin; row < end; row++)
        bits |= labels[top + (long)row * grid.width] == id ? 1 << row : 0;
    return bits;
}

typedef struct { long z, y, x, weight; } Direction;

KERNEL gather_exits(SUM_PARAMETERS, INPUT(Direction) directions, uint direction_count) {
    BEGIN_SUMS(1)
    FOR_EACH_RUN(strip) {
        const long3 at = convert_long3(position_on(strip, first));
        const int area = last - first + 1;
        ulong exits = 0;
        for (uint index = 0; index < direction_count; index++) {
            const Direction step = directions[index];
            const uint stays = column_bits(labels, grid, at + (long3)(step.x, step.y, step.z), area, id);
            exits += (area - popcount(stays)) * step.weight;
        }
        amounts[0] = wide(exits);
        ADD_AMOUNTS(1)
    }
    END_SUMS(1)
}

INLINE uint border_bits(uint left, uint own, uint right) { return own & ~(left & right & own << 1 & own >> 1); }

// The sum's halves count straight and diagonal half steps.
KERNEL gather_half_steps(SUM_PARAMETERS) {
    BEGIN_SUMS(1)
    FOR_EACH_RUN(strip) {
        const long3 at = convert_long3(position_on(strip, first));
        const int area = last - first + 1;
        uint inside[5];
        UNROLL for (int x = 0; x < 5; x++) inside[x] = column_bits(labels, grid, at + (long3)(x - 2, -2, 0), area + 4, id);
        const uint left = border_bits(inside[0], inside[1], inside[2]), own = border_bits(inside[1], inside[2], inside[3]),
                   right = border_bits(inside[2], inside[3], inside[4]);
        uint2 halves = 0;
        for (uint todo = own & ((1 << area) - 1) << 2; todo; todo &= todo - 1) {
            const uint bit = todo & -todo, beside = bit << 1 | bit >> 1;
            const uint edges = popcount(own & beside) + popcount(left & bit) + popcount(right & bit);
            const uint corners = popcount(left & beside) + popcount(right & beside);
            if ((edges == 2 || edges == 3) && corners <= 2) halves.x += 2;
            if (edges == 1 && (corners == 1 || corners == 2)) halves += 1;
            if (edges <= 1 && corners == edges + 2) halves.y += 2;
        }
        amounts[0] = convert_ulong2(halves);
        ADD_AMOUNTS(1)
    }
    END_SUMS(1)
}

