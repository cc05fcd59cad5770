// How many of the runs that start in a word do so up to a bit.
INLINE uint runs_through(uint starts, uint bit) { return popcount(starts << (31 - bit)); }
