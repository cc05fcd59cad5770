KERNEL clear(OUTPUT(uint4) vectors, ulong count) {
    if (ITEM_ID < count) vectors[ITEM_ID] = 0;
}
