// Sums of 128 bits for each label, in two's complement. They are exact, so nothing cancels in them
// and the order of the atomics does not matter.

typedef ulong2 Wide;

INLINE Wide wide(ulong low) { return (Wide)(low, 0); }
INLINE Wide plus(Wide a, Wide b) { return (Wide)(a.x + b.x, a.y + b.y + (a.x + b.x < a.x)); }
INLINE Wide minus(Wide a, Wide b) { return (Wide)(a.x - b.x, a.y - b.y - (a.x < b.x)); }
INLINE Wide times(Wide a, ulong factor) { return (Wide)(a.x * factor, a.y * factor + mul_hi(a.x, factor)); }

// A kernel has `most` sums a label, of which the first `count` are in use and the others 0.
#define SUM_PARAMETERS TILE_PARAMETERS, __global uint* sums, uint count
#define SUMS_OF(id) (sums + (ulong)record_of(id, ids, grid.slots) * count * 4)

#define BEGIN_SUMS(most)                                            \
    __local uint owners[LOCAL_SLOTS], parts[LOCAL_SLOTS][4 * most]; \
    const Strip strip = noted_strip(marks, grid);                   \
    Wide amounts[most];                                             \
    CLEAR_SLOTS(4 * most)

#define ADD_AMOUNTS_TO(target, most) \
    UNROLL for (int sum = 0; sum < most; sum++) ADD_TO_WORDS(target + 4 * sum, 4, amounts[sum].x, amounts[sum].y)

#define ADD_AMOUNTS(most)                              \
    if (claim(owners, id)) {                           \
        ADD_AMOUNTS_TO(parts[id % LOCAL_SLOTS], most)  \
    } else {                                           \
        __global uint* own = SUMS_OF(id);              \
        ADD_AMOUNTS_TO(own, most)                      \
    }

#define END_SUMS(most)                                                          \
    SYNC;                                                                       \
    for (uint at = LOCAL_ID; at < LOCAL_SLOTS * most; at += GROUP) {            \
        const uint slot = at / most, sum = at % most;                           \
        if (owners[slot] && sum < count) {                                      \
            const Wide amount = as_ulong2(vload4(sum, parts[slot]));            \
            __global uint* own = SUMS_OF(owners[slot]) + 4 * sum;               \
            ADD_TO_WORDS(own, 4, amount.x, amount.y)                            \
        }                                                                       \
    }                                                                           \
    SYNC;

