// The steps from a pixel to its neighbours, in an image of fewer than 2^32 pixels; see moves.rs.

typedef struct { long offset; uint length; ushort blocked_by, reverse; } Move;
typedef struct { uint depth, height, width, count; Move list[26]; } Moves;

INLINE uint ends_at(uint pixel, GLOBAL(Moves) moves) {
    const uint row = pixel / moves->width, x = pixel - row * moves->width;
    const uint z = row / moves->height, y = row - z * moves->height;
    return !z << 5 | (z + 1 == moves->depth) << 4 | !y << 3 | (y + 1 == moves->height) << 2 | !x << 1 | (x + 1 == moves->width);
}

INLINE uint moved(uint pixel, uint move, GLOBAL(Moves) moves) { return pixel + (uint)moves->list[move].offset; }

