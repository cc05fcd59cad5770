// A picture of a plane with its labels' outlines; see mod.rs.
//
// A work-item makes one pixel. It reads one label and one value a channel, and in an object four
// more labels from the cache.

#define OUTSIDE 0xffffffffu

typedef struct { uint height, width, pitch, bold; float black, gain; } Picture;

INLINE uint label_at(GLOBAL(uint) labels, uint pitch, uint y, uint x) {
    return y == OUTSIDE || x == OUTSIDE ? 0 : labels[(ulong)y * pitch + x];
}

INLINE uchar strength_of(uint label, int shift) {
    const int hue = ((label * 0x9e3779b9u) >> 16) * 6 >> 8;
    return 50 + clamp((int)abs((hue + shift) % 1536 - 768) - 256, 0, 256) * 205 / 256;
}

KERNEL draw_outlines(GLOBAL(uint) labels, GLOBAL(T) red, GLOBAL(T) green, GLOBAL(T) blue,
                     GLOBAL(uint) places, Picture picture, OUTPUT(uchar) rgb) {
    const ulong item = ITEM_ID, row = item / picture.width;
    if (row >= picture.height) return;
    const uint bold = picture.bold, pitch = picture.pitch;
    const ulong down = row + bold, across = picture.height + 3 * bold + (item - row * picture.width);
    const uint y = places[down], x = places[across], label = label_at(labels, pitch, y, x);
    const bool is_outline = label != 0
        && (label_at(labels, pitch, places[down - bold], x) != label
            || label_at(labels, pitch, places[down + bold], x) != label
            || label_at(labels, pitch, y, places[across - bold]) != label
            || label_at(labels, pitch, y, places[across + bold]) != label);
    const ulong at = (ulong)y * pitch + x;
#define SHADE(channel) convert_uchar_sat(((float)channel[at] - picture.black) * picture.gain)
    rgb[3 * item] = is_outline ? strength_of(label, 0) : SHADE(red);
    rgb[3 * item + 1] = is_outline ? strength_of(label, 1024) : SHADE(green);
    rgb[3 * item + 2] = is_outline ? strength_of(label, 512) : SHADE(blue);
}
