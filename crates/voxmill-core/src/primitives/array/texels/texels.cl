// Between an array's elements and an image's own layout, one value per work-item. `channels` holds the
// array's number and then the image's. Every value is read once and written once.

#ifdef HALF
#define STORED half
#define LOAD(stored, at) vload_half(at, stored)
#define STORE(stored, at, value) vstore_half_rte(value, at, stored)
#else
#define STORED T
#define LOAD(stored, at) (stored)[at]
#define STORE(stored, at, value) (stored)[at] = (value)
#endif

KERNEL pack_texels(INPUT(T) elements, OUTPUT(STORED) stored, ulong count, uint2 channels, T opaque) {
    if (ITEM_ID >= count) return;
    const uint channel = ITEM_ID & (channels.y - 1);
    const ulong pixel = ITEM_ID >> lowest_bit(channels.y);
    const T padding = channel == 3 ? opaque : 0;
    STORE(stored, ITEM_ID, channel < channels.x ? elements[pixel * channels.x + channel] : padding);
}

KERNEL unpack_texels(INPUT(STORED) stored, OUTPUT(T) elements, ulong count, uint2 channels) {
    if (ITEM_ID >= count) return;
    const ulong pixel = ITEM_ID / channels.x;
    elements[ITEM_ID] = LOAD(stored, ITEM_ID + pixel * (channels.y - channels.x));
}
