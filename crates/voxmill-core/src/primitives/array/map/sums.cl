// Sums of a generated kernel's results, which are never stored. Work-items stride over the array,
// and each group leaves one sum a result, to be added afterwards. The order is fixed by the size.

#if T_IS_FLOAT
typedef Pair Sum;
#define ADD_TO(sum, value) sum = plus(sum, value)
#define JOINED plus_pair
#else
typedef ulong Sum;
#define ADD_TO(sum, value) sum += (value)
#define JOINED(a, b) ((a) + (b))
#endif

#define START_SUMS(count)                                                 \
    __local Sum shared[GROUP];                                            \
    Sum sums[count];                                                      \
    UNROLL for (int number = 0; number < (count); number++) sums[number] = (Sum)(0); \
    for (ulong first = FIRST_ID; first < size; first += ITEM_COUNT * TURNS)

#define STORE_SUMS(count)                                                 \
    UNROLL for (int number = 0; number < (count); number++) {             \
        shared[LOCAL_ID] = sums[number];                                  \
        SYNC;                                                             \
        if (LOCAL_ID < 16)                                                \
            for (uint at = LOCAL_ID + 16; at < GROUP; at += 16) shared[LOCAL_ID] = JOINED(shared[LOCAL_ID], shared[at]); \
        SYNC;                                                             \
        if (LOCAL_ID == 0) {                                              \
            Sum sum = shared[0];                                          \
            for (uint at = 1; at < 16; at++) sum = JOINED(sum, shared[at]); \
            parts[number * GROUP_COUNT + GROUP_ID] = sum;                 \
        }                                                                 \
        SYNC;                                                             \
    }
