// Exclusive prefix sum in two launches, since no group may wait for another: sum each block, then
// scan each block from the sums of those before it. Two reads and one write a count.

// The work-item's eight counts, with zeros past the end.
INLINE uint8 load_counts(__global const uint* counts, ulong item, ulong size) {
    if (item * 8 >= size) return (uint8)(0);
    const uint8 valid = (uint8)((uint)min(size - item * 8, 8UL));
    return ((__global const uint8*)counts)[item] & as_uint8((uint8)(0, 1, 2, 3, 4, 5, 6, 7) < valid);
}

// The sums before each of the group's counts. The group's total is left in `shared[GROUP - 1]`.
INLINE uint8 scan_group(uint8 counts, __local uint* shared) {
    uint8 sums = counts;
    sums += (uint8)(0, sums.s012, sums.s3456);
    sums += (uint8)(0, 0, sums.s01, sums.s2345);
    sums += (uint8)((uint4)(0), sums.lo);
    uint through = sums.s7;
    shared[LOCAL_ID] = through;
    SYNC;
    for (uint reach = 1; reach < GROUP; reach *= 2) {
        if (LOCAL_ID >= reach) through += shared[LOCAL_ID - reach];
        SYNC;
        shared[LOCAL_ID] = through;
        SYNC;
    }
    return sums - counts + (through - sums.s7);
}

KERNEL sum_blocks(__global const uint* counts, ulong size, OUTPUT(uint) sums) {
    __local uint shared[GROUP];
    scan_group(load_counts(counts, ITEM_ID, size), shared);
    if (LOCAL_ID == 0) sums[GROUP_ID] = shared[GROUP - 1];
}

// Unless the blocks' sums are scanned already, each group adds up the earlier ones, and the last
// leaves the total.
KERNEL scan_blocks(__global uint* counts, ulong size, INPUT(uint) sums, uint are_scanned, __global ulong* total) {
    __local uint shared[GROUP];
    __local ulong earlier[GROUP];
    ulong start = are_scanned && LOCAL_ID == 0 ? sums[GROUP_ID] : 0;
    for (uint block = LOCAL_ID; block < (are_scanned ? 0 : GROUP_ID); block += GROUP) start += sums[block];
    earlier[LOCAL_ID] = start;
    const uint8 before = scan_group(load_counts(counts, ITEM_ID, size), shared);
    if (LOCAL_ID < 16)
        for (uint at = LOCAL_ID + 16; at < GROUP; at += 16) earlier[LOCAL_ID] += earlier[at];
    SYNC;
    start = 0;
    UNROLL for (int at = 0; at < 16; at++) start += earlier[at];
    if (ITEM_ID * 8 < size) ((__global uint8*)counts)[ITEM_ID] = before + (uint)start;
    if (!are_scanned && ITEM_ID == ITEM_COUNT - 1) *total = start + shared[GROUP - 1];
}
