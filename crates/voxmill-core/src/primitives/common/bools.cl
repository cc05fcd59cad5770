// Sixteen bools, which are bytes of 0 or 1, to the low bits of a word and back. Each product moves
// four bits at once.

INLINE uint packed_bools(const uint4 bools) {
    const uint4 nibbles = ((bools & 0x01010101u) * 0x01020408u >> 24) << (uint4)(0, 4, 8, 12);
    return nibbles.x | nibbles.y | nibbles.z | nibbles.w;
}

INLINE uint4 unpacked_bools(uint bits) {
    return ((uint4)(bits) >> (uint4)(0, 4, 8, 12) & 15) * 0x00204081u & 0x01010101u;
}

