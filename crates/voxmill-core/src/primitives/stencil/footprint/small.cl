
// What small.rs puts in the frame of march.cl. `partial[z]` are the results that have just taken the
// footprint's section z.

typedef struct { T weights[WEIGHTS]; } Extra;

#if defined(WEIGHTED_SUM)
#define TAKE(z, i, value, weight) partial[z][i] += extra.weights[weight] * value;
#elif defined(LOWERED_MAXIMUM)
#define TAKE(z, i, value, weight) partial[z][i] = GREATER(partial[z][i], LOWERED(value, REPEATED(extra.weights[weight])));
#else
#define TAKE(z, i, value, weight) partial[z][i] = GREATER(partial[z][i], value);
#endif

#define BEGIN R partial[DEPTH][ROWS] = {0};
#define STEP                                                                                 \
    EACH(k, DEPTH - 1) EACH(i, ROWS) partial[DEPTH - 1 - k][i] = partial[DEPTH - 2 - k][i];  \
    EACH(i, ROWS) partial[0][i] = START;                                                     \
    FOLD_PLANE                                                                               \
    EACH(i, ROWS) results[i] = partial[DEPTH - 1][i];
