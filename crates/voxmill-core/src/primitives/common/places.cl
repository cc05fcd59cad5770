// Places in a list for what a group's work-items add to it. All of them must call these.

#define SUMMING_WORDS (GROUP + GROUP / 16 + 1)

// The sum of the earlier work-items' counts.
INLINE uint sum_before(uint count, __local uint* shared) {
    shared[LOCAL_ID] = count;
    SYNC;
    uint sum = 0;
    UNROLL for (uint n = 0; n < 15; n++) sum += n < LOCAL_ID % 16 ? shared[LOCAL_ID / 16 * 16 + n] : 0;
    if (LOCAL_ID % 16 == 15) shared[GROUP + LOCAL_ID / 16] = sum + count;
    SYNC;
    UNROLL for (uint n = 0; n < GROUP / 16 - 1; n++) sum += n < LOCAL_ID / 16 ? shared[GROUP + n] : 0;
    return sum;
}

// The first of `count` new places in a list. Groups come in any order. A length past 32 bits sets
// the word after it.
INLINE uint appended(uint count, __global uint* length, __local uint* shared) {
    const uint before = sum_before(count, shared), total = before + count;
    if (LOCAL_ID == GROUP - 1) {
        const uint first = total ? atomic_add(length, total) : 0;
        if (first + total < first) atomic_or(length + 1, 1);
        shared[SUMMING_WORDS - 1] = first;
    }
    SYNC;
    return shared[SUMMING_WORDS - 1] + before;
}

