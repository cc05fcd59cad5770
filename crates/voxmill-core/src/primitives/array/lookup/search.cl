// A bisection for each element. The first steps of all of them share the cache.

KERNEL find_places(INPUT(T) sorted, ulong length, INPUT(T) input, ulong size, Coding coding, OUTPUT(ulong) places) {
    if (ITEM_ID >= size) return;
    const T key = encoded(input[ITEM_ID], coding);
    ulong low = 0, high = length;
    while (low < high) {
        const ulong middle = (low + high) / 2;
        if (encoded(sorted[middle], coding) < key) low = middle + 1; else high = middle;
    }
    places[ITEM_ID] = low;
}
