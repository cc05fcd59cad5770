// Numbers the ids of a label image where they are too sparse to index its records.

KERNEL collect_ids(INPUT(uint) labels, ulong size, __global uint* ids, uint slots, __global uint* is_full) {
    const uint id = ITEM_ID < size ? labels[ITEM_ID] : 0;
    if (!id || (ITEM_ID > 0 && labels[ITEM_ID - 1] == id)) return;
    for (uint probe = 0; probe < MAX_PROBES; probe++) {
        __global uint* slot = ids + ((first_slot(id, slots) + probe) & (slots - 1));
        uint held = load_shared(slot);
        if (!held) held = atomic_cmpxchg(slot, 0, id);
        if (!held || held == id || (probe == MAX_PROBES / 8 && load_shared(is_full))) return;
    }
    atomic_or(is_full, 1);
}

KERNEL number_ids(INPUT(uint) sorted, uint count, __global uint* ids, uint slots) {
    if (ITEM_ID < count) ids[slots + slot_of(sorted[ITEM_ID], ids, slots)] = ITEM_ID;
}
