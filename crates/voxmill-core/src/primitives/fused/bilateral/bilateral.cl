// The bilateral filter on a padded copy of the image. A work-item slides its ROWS values down each
// column of the window, so a load serves ROWS taps and the time goes to one exponential a tap.

INLINE long folded(long index, long period, const Border border) {
    const bool is_far = period > 0 && (index < -period || index >= period);
    return inside_index(is_far ? index % period : index, border);
}

KERNEL pad(INPUT(T) source, OUTPUT(T) padded, Grid grid, long4 radii, long4 periods, Border along_z,
           Border along_y, Border along_x, T outside) {
    const Column column = column_of(grid);
    const long x = column.x - radii.x, z = column.z - radii.z, plane = along_y.length * along_x.length;
    const bool is_beside = takes_constant(x, along_x) | takes_constant(z, along_z);
    source += folded(z, periods.z, along_z) * plane + folded(x, periods.x, along_x);
    for (int i = 0; i < column.rows; i++) {
        const long y = column.y + i - radii.y, row = folded(y, periods.y, along_y) * along_x.length;
        for (int channel = 0; channel < CHANNELS; channel++)
            padded[(channel * grid.depth * grid.height + i) * grid.width + column.at] =
                is_beside | takes_constant(y, along_y) ? outside : source[channel * along_z.length * plane + row];
    }
}

#define EACH_ROW UNROLL for (int i = 0; i < ROWS; i++)
#define EACH_CHANNEL for (int c = 0; c < CHANNELS; c++)

// A weight is 2 to minus the squares of the distance times factors.x and of the difference times factors.y.
KERNEL average(INPUT(T) padded, OUTPUT(T) target, Grid grid, long4 long_radii, T2 factors) {
    const Column column = column_of(grid);
    if (column.rows == 0) return;
    const int4 radii = convert_int4(long_radii);
    const long row = grid.width + 2 * radii.x, plane = row * (grid.height + 2 * radii.y);
    const long volume = plane * (grid.depth + 2 * radii.z);
    // Spare rows read the last one of the padded plane again.
    const int last_row = column.rows - 1 + 2 * radii.y;
    padded += (column.z + radii.z) * plane + column.y * row + column.x + radii.x;

    T centres[ROWS][CHANNELS], values[ROWS + 1][CHANNELS], sums[ROWS][CHANNELS], totals[ROWS];
    EACH_ROW {
        totals[i] = 0;
        EACH_CHANNEL centres[i][c] = padded[c * volume + min(i + radii.y, last_row) * row], sums[i][c] = 0;
    }
    for (int dz = -radii.z; dz <= radii.z; dz++) {
        for (int dx = -radii.x; dx <= radii.x; dx++) {
            const T across = sum_of_squares((T3)(dx, dz, 0) * factors.x);
            __global const T* next = padded + dz * plane + dx;
            EACH_ROW {
                EACH_CHANNEL values[i][c] = next[c * volume];
                next += i < last_row ? row : 0;
            }
            for (int dy = -radii.y; dy <= radii.y; dy++) {
                EACH_CHANNEL values[ROWS][c] = next[c * volume];
                next += dy + radii.y + ROWS < last_row ? row : 0;
                const T down = dy * factors.x, distance = across + down * down;
                EACH_ROW {
                    T exponent = -distance, differences[CHANNELS];
                    EACH_CHANNEL {
                        differences[c] = values[i][c] - centres[i][c];
                        const T scaled = differences[c] * factors.y;
                        exponent -= scaled * scaled;
                        values[i][c] = values[i + 1][c];
                    }
                    const T weight = QUICK(exp2)(exponent);
                    totals[i] += weight;
                    EACH_CHANNEL sums[i][c] += weight * differences[c];
                }
            }
        }
    }
    EACH_ROW if (i < column.rows) EACH_CHANNEL
        target[(c * grid.depth * grid.height + i) * grid.width + column.at] = centres[i][c] + sums[i][c] / totals[i];
}
