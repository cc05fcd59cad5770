
// Short windows along x, y and z in one trip through memory, in the frame of march.cl. Each plane is
// folded along x and y, and then into the partial results of all the planes whose windows reach it.

typedef struct { float z[DEPTH], y[HEIGHT], x[WIDTH]; } Extra;

#ifdef MAXIMUM
#define TAKE(total, weight, value) total = GREATER(total, value)
#else
#define TAKE(total, weight, value) total += (weight) * (value)
#endif

#define BEGIN R partial[DEPTH][ROWS] = {0};
#define STEP                                                                                               \
    EACH(i, ROWS) results[i] = START;                                                                      \
    EACH(row, ROWS + HEIGHT - 1) {                                                                         \
        R line = START;                                                                                    \
        EACH(x, WIDTH) TAKE(line, extra.x[x], AT(0, row, x));                                              \
        line = FINISH_SUM(line, WIDTH);                                                                    \
        EACH(y, HEIGHT) if (row >= y && row - y < ROWS) TAKE(results[row - y], extra.y[y], line);          \
    }                                                                                                      \
    EACH(i, ROWS) {                                                                                        \
        const R section = FINISH_SUM(results[i], HEIGHT);                                                  \
        EACH(k, DEPTH) {                                                                                   \
            const int z = DEPTH - 1 - k;                                                                   \
            partial[z][i] = z ? partial[max(z - 1, 0)][i] : START;                                         \
            TAKE(partial[z][i], extra.z[z], section);                                                      \
        }                                                                                                  \
        results[i] = FINISH_SUM(partial[DEPTH - 1][i], DEPTH);                                             \
    }
