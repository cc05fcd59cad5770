// Binary morphology on bits; see mod.rs. A work-item takes a word. It spreads the bits under each
// of the element's chords by doubling, so a chord of 32 pixels costs five shifts. The mask is read
// once and written once, and a step moves three bits a pixel.

typedef struct { uint depth, height, width, row, plane, margin, words; } Layout;
typedef struct { int words; uint bits, length; } Chord;

// The bits of up to 32 bools from `first` to `last`, and anything above them.
INLINE uint bools_between(GLOBAL(uint4) bools, ulong first, ulong last) {
    ulong bits = 0;
    UNROLL for (uint part = 0; part < 3; part++)
        if (first / 16 + part <= last / 16) bits |= (ulong)packed_bools(bools[first / 16 + part]) << 16 * part;
    return bits >> first % 16;
}

KERNEL pack_mask(GLOBAL(uint4) mask, GLOBAL(uint4) within, uint is_limited, Layout layout, uint border,
                 OUTPUT(uint) bits, OUTPUT(uint) changeable) {
    if (ITEM_ID >= layout.words) return;
    const uint word = ITEM_ID, place = word - layout.margin, z = place / layout.plane;
    const uint y = (place - z * layout.plane) / layout.row, x = (place - z * layout.plane - y * layout.row) * 32;
    uint own = border, open = 0;
    if (word >= layout.margin && z < layout.depth && y < layout.height && x < layout.width) {
        const uint count = min(layout.width - x, 32u);
        const ulong first = ((ulong)z * layout.height + y) * layout.width + x, last = first + count - 1;
        open = ~0u >> (32 - count);
        own = bitselect(border, bools_between(mask, first, last), open);
        if (is_limited) open &= bools_between(within, first, last);
    }
    bits[word] = own;
    changeable[word] = open;
}

KERNEL dilate_bits(INPUT(uint) before, INPUT(uint) changeable, uint words, INPUT(Chord) chords, uint count, uint flip,
                   OUTPUT(uint) after) {
    if (ITEM_ID >= words) return;
    const uint open = changeable[ITEM_ID];
    uint any = 0;
    if (open) {
        _Pragma("unroll 2") for (uint n = 0; n < count; n++) {
            const Chord chord = chords[n];
            const uint3 near = vload3(0, before + ITEM_ID + chord.words) ^ flip;
            ulong under = upsample(near.y, near.x) >> chord.bits | (ulong)near.z << 1 << (63 - chord.bits);
            for (uint covered = 1; covered < chord.length; covered *= 2) under |= under >> min(covered, chord.length - covered);
            any |= (uint)under;
        }
    }
    after[ITEM_ID] = bitselect(before[ITEM_ID], any ^ flip, open);
}

KERNEL unpack_mask(INPUT(uint) bits, Layout layout, OUTPUT(uint4) mask) {
    const ulong row = ITEM_ID * 16 / layout.width;
    if (row >= (ulong)layout.depth * layout.height) return;
    const uint x = ITEM_ID * 16 - row * layout.width, z = (uint)row / layout.height, y = (uint)row - z * layout.height;
    const uint start = layout.margin + z * layout.plane + y * layout.row, left = layout.width - x;
    uint own = upsample(bits[start + x / 32 + 1], bits[start + x / 32]) >> x % 32;
    if (left < 16) {
        const uint next = y + 1 < layout.height ? start + layout.row : layout.margin + (z + 1) * layout.plane;
        own = (own & ((1u << left) - 1)) | bits[next] << left;
    }
    mask[ITEM_ID] = unpacked_bools(own);
}
