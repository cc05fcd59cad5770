// Where the totals of a label are.

// See record.rs.
typedef struct {
    ulong area, coordinate_sums[3], height_sum;
    uint square_sum[4], inverted_min_key[2], max_key[2], inverted_start[3], last[3];
    int scale, padding;
} Record;

INLINE uint slot_of(uint id, GLOBAL(uint) ids, uint slots) {
    uint slot = first_slot(id, slots);
    while (ids[slot] != id) slot = (slot + 1) & (slots - 1);
    return slot;
}

// A hash table of ids is followed by the number of each one's record. Without one, that is the id.
INLINE uint record_of(uint id, GLOBAL(uint) ids, uint slots) { return slots ? ids[slots + slot_of(id, ids, slots)] : id; }

#define TILE_PARAMETERS INPUT(uint) labels, __global uint* marks, Grid grid, INPUT(uint) ids, __global Record* records

