// Weighted sums in float64, in the terms' order; see mod.rs. The image is read through the cache.

typedef struct { long z, y, x, partner_z, partner_y, partner_x; double weight, pairing; } Term;
typedef struct { Border z, y, x; } Borders;

#define EACH_ROW UNROLL for (int row = 0; row < ROWS; row++)

INLINE double continued(GLOBAL(T) source, const Borders borders, long z, long y, long x, double outside) {
    if (takes_constant(z, borders.z) | takes_constant(y, borders.y) | takes_constant(x, borders.x)) return outside;
    const long row = inside_index(z, borders.z) * borders.y.length + inside_index(y, borders.y);
    return source[row * borders.x.length + inside_index(x, borders.x)];
}

// A product that no compiler can fuse with the addition after it.
INLINE double times(double value, double weight) { return fma(value, weight, 0.0); }

INLINE T stored(double sum) { return T_IS_FLOAT ? sum : (T)convert_long_sat(sum); }

KERNEL correlate(OUTPUT(T) target, INPUT(T) source, Grid grid, Borders borders, long4 reach, INPUT(Term) terms,
                 uint count, double outside) {
    const Column column = column_of(grid);
    if (column.z >= reach.x && column.z + reach.x < grid.depth && column.y >= reach.y &&
        column.y + ROWS + reach.y <= grid.height && column.x >= reach.z && column.x + reach.z < grid.width) {
        double sums[ROWS];
        EACH_ROW sums[row] = 0;
        for (uint n = 0; n < count; n++) {
            const Term term = terms[n];
            const long offset = (term.z * grid.height + term.y) * grid.width + term.x;
            const long partner = (term.partner_z * grid.height + term.partner_y) * grid.width + term.partner_x;
            EACH_ROW {
                GLOBAL(T) centre = source + column.at + row * grid.width;
                const double value = centre[offset];
                sums[row] += times(term.pairing != 0 ? value + term.pairing * centre[partner] : value, term.weight);
            }
        }
        EACH_ROW target[column.at + row * grid.width] = stored(sums[row]);
        return;
    }
    for (int row = 0; row < column.rows; row++) {
        const long z = column.z, y = column.y + row, x = column.x;
        double sum = 0;
        for (uint n = 0; n < count; n++) {
            const Term term = terms[n];
            double value = continued(source, borders, z + term.z, y + term.y, x + term.x, outside);
            if (term.pairing != 0)
                value += term.pairing * continued(source, borders, z + term.partner_z, y + term.partner_y,
                                                  x + term.partner_x, outside);
            sum += times(value, term.weight);
        }
        target[column.at + row * grid.width] = stored(sum);
    }
}
