// Matrix products. In the tiled kernel a group makes a tile of the result from slices of both
// factors in local memory, and each work-item keeps a square of it in registers (Volkov and Demmel,
// 2008), so a factor is read once for each tile along the other.

typedef struct { ulong batch[3], steps[2][3], rows, depth, columns, parts; } Product;

// Where both factors of one product in the batch start.
INLINE ulong2 starts_of(ulong matrix, const Product product) {
    ulong2 starts = 0;
    UNROLL for (int axis = 2; axis >= 0; axis--) {
        const ulong rest = matrix < product.batch[axis] ? 0 : matrix / product.batch[axis];
        starts += (matrix - rest * product.batch[axis]) * (ulong2)(product.steps[0][axis], product.steps[1][axis]);
        matrix = rest;
    }
    return starts * (ulong2)(product.rows, product.columns) * product.depth;
}

#define BATCH BATCH_OF(4)

// A work-item a result and part. The parts take terms in turn, so that they read a row together.
KERNEL multiply_thin(INPUT(T) a, INPUT(T) b, Product product, OUTPUT(T) output) {
    const ulong strip = ITEM_ID / product.columns, row = product.parts == 1 ? strip : strip / product.parts;
    const ulong matrix = row < product.rows ? 0 : row / product.rows;
    if (matrix >= product.batch[0] * product.batch[1] * product.batch[2]) return;
    const ulong2 starts = starts_of(matrix, product);
    GLOBAL(T) left = a + starts.x + (row - matrix * product.rows) * product.depth;
    GLOBAL(T) right = b + starts.y + (ITEM_ID - strip * product.columns);
    T sum = 0;
    ulong k = strip - row * product.parts;
    for (; k + (BATCH - 1) * product.parts < product.depth; k += BATCH * product.parts) {
        T lefts[BATCH], rights[BATCH];
        UNROLL for (int i = 0; i < BATCH; i++) {
            lefts[i] = left[k + i * product.parts];
            rights[i] = right[(k + i * product.parts) * product.columns];
        }
        UNROLL for (int i = 0; i < BATCH; i++) sum += lefts[i] * rights[i];
    }
    for (; BATCH > 1 && k < product.depth; k += product.parts) sum += left[k] * right[k * product.columns];
    output[ITEM_ID] = sum;
}

// For one tall matrix and up to four columns. A work-item takes a part of four rows and every
// column, so that the left factor is read once, and the right one seldom.
KERNEL multiply_narrow(INPUT(T) a, INPUT(T) b, Product product, OUTPUT(T) output) {
    const ulong top = ITEM_ID / product.parts * 4, part = ITEM_ID % product.parts;
    if (top >= product.rows) return;
    T sums[16];
    UNROLL for (int i = 0; i < 16; i++) sums[i] = 0;
    for (ulong first = part; first < product.depth; first += BATCH * product.parts) {
        T lefts[BATCH][4], rights[BATCH][4];
        UNROLL for (uint i = 0; i < BATCH * 4; i++) {
            const ulong k = min(first + i / 4 * product.parts, product.depth - 1);
            lefts[i / 4][i % 4] = a[min(top + i % 4, product.rows - 1) * product.depth + k];
            rights[i / 4][i % 4] = b[k * product.columns + min(i % 4, (uint)product.columns - 1)];
        }
        UNROLL for (uint term = 0; term < BATCH; term++)
            if (first + term * product.parts < product.depth)
                UNROLL for (int i = 0; i < 16; i++) sums[i] += lefts[term][i / 4] * rights[term][i % 4];
    }
    UNROLL for (uint i = 0; i < 16; i++)
        if (top + i / 4 < product.rows && i % 4 < product.columns)
            output[((top + i / 4) * product.parts + part) * product.columns + i % 4] = sums[i];
}

// A work-item's square is QUADS by QUADS blocks of four by four, spread evenly over the tile.
#define QUADS (64 / T_BITS)
#define SIDE (4 * QUADS)
#define ACROSS (GROUP == 64 ? 8 : 16)
#define DOWN (GROUP / ACROSS)
#define WIDTH (ACROSS * SIDE)
#define HEIGHT (DOWN * SIDE)
#define SLICE 8
#define BLOCK 512
#define LEFT_LOADS (HEIGHT * SLICE / GROUP)
#define RIGHT_LOADS (WIDTH * SLICE / GROUP)
typedef VECTOR(T, 4) Quad;
typedef union { Quad quads[QUADS]; T lane[SIDE]; } Side;

// Fetches the slices from `first` on into registers, with zeros past the last term. Rows and columns
// past the edge stand for the edge, since their sums are dropped.
#define FETCH(first)                                                                              \
    UNROLL for (int i = 0; i < LEFT_LOADS; i++)                                                   \
        next_left[i] = (first) + LOCAL_ID % SLICE < depth ? left_rows[i][first] : 0;              \
    UNROLL for (int i = 0; i < RIGHT_LOADS; i++, b += GROUP / WIDTH * product.columns)            \
        next_right[i] = (first) + i * (GROUP / WIDTH) + LOCAL_ID / WIDTH < depth ? *b : 0;
#define PUT(copy)                                                                                 \
    UNROLL for (int i = 0; i < LEFT_LOADS; i++)                                                   \
        ((__local T*)lefts[copy][LOCAL_ID % SLICE])[i * (GROUP / SLICE) + LOCAL_ID / SLICE] = next_left[i]; \
    UNROLL for (int i = 0; i < RIGHT_LOADS; i++) ((__local T*)rights[copy])[i * GROUP + LOCAL_ID] = next_right[i];

KERNEL multiply_tiles(INPUT(T) a, INPUT(T) b, Product product, __global T* output) {
    // The left slice is transposed, and its padding spreads that over the banks. One copy of the
    // slices is filled while the other is used.
    __local Quad lefts[2][SLICE][HEIGHT / 4 + 1], rights[2][SLICE][WIDTH / 4];
    const uint across = (product.columns + WIDTH - 1) / WIDTH, down = (product.rows + HEIGHT - 1) / HEIGHT;
    const uint part = GROUP_ID / across / down % (uint)product.parts;
    const uint matrix = GROUP_ID / across / down / (uint)product.parts;
    const ulong top = (ulong)(GROUP_ID / across % down) * HEIGHT, side = (ulong)(GROUP_ID % across) * WIDTH;
    const ulong start = product.depth * part / product.parts;
    const uint depth = product.depth * (part + 1) / product.parts - start;
    const uint height = min(product.rows - top, (ulong)HEIGHT), width = min(product.columns - side, (ulong)WIDTH);
    const ulong2 starts = starts_of(matrix, product);
    GLOBAL(T) left_rows[LEFT_LOADS];
    UNROLL for (int i = 0; i < LEFT_LOADS; i++) {
        const uint y = min(i * (GROUP / SLICE) + LOCAL_ID / SLICE, height - 1);
        left_rows[i] = a + starts.x + (top + y) * product.depth + start + LOCAL_ID % SLICE;
    }
    b += starts.y + (start + LOCAL_ID / WIDTH) * product.columns + side + min(LOCAL_ID % WIDTH, width - 1);
    output += ((matrix * product.rows + top) * product.parts + part) * product.columns + side;
    const uint own_x = LOCAL_ID % ACROSS, own_y = LOCAL_ID / ACROSS;

    T next_left[LEFT_LOADS], next_right[RIGHT_LOADS];
    uint copy = 0;
    FETCH(0)
    PUT(0)
    // Each block's sums are added to the result by themselves, which keeps rounding errors small.
    for (uint block = 0; block < depth; block += BLOCK) {
        T sums[SIDE][SIDE];
        UNROLL for (int i = 0; i < SIDE * SIDE; i++) sums[i / SIDE][i % SIDE] = 0;
        for (uint first = block; first < min(block + BLOCK, depth); first += SLICE) {
            SYNC;
            FETCH(first + SLICE)
            UNROLL for (int k = 0; k < SLICE; k++) {
                Side left, right;
                UNROLL for (int i = 0; i < QUADS; i++) {
                    left.quads[i] = lefts[copy][k][i * DOWN + own_y];
                    right.quads[i] = rights[copy][k][i * ACROSS + own_x];
                }
                UNROLL for (int i = 0; i < SIDE * SIDE; i++)
                    sums[i / SIDE][i % SIDE] += left.lane[i / SIDE] * right.lane[i % SIDE];
            }
            copy ^= 1;
            PUT(copy)
        }
        UNROLL for (int i = 0; i < SIDE * QUADS; i++) {
            const int row = i / QUADS, quad = i % QUADS;
            const uint y = (row / 4 * DOWN + own_y) * 4 + row % 4, x = (quad * ACROSS + own_x) * 4;
            const T* own = sums[row] + quad * 4;
            __global T* target = output + y * product.parts * product.columns + x;
            if (y < height && x < width && product.columns % 4 == 0) {
                const Quad sum = (Quad)(own[0], own[1], own[2], own[3]);
                *(__global Quad*)target = block ? *(__global Quad*)target + sum : sum;
            } else if (y < height) {
                UNROLL for (int lane = 0; lane < 4; lane++)
                    if (x + lane < width) target[lane] = block ? target[lane] + own[lane] : own[lane];
            }
        }
    }
    SYNC;
}
