// A 3x3 convolution with its bias and ReLU, and any pooling or upsampling before it.
//
// Values are half floats by plane, eight channels, row, column and channel. A group copies a tile
// of inputs to local memory and keeps its sums in registers, so a result is written once.

#define SAME 0
#define POOLED 1

// See gpu.rs. The sizes are those of the result, and `floor` is 0 for a ReLU.
typedef struct {
    uint height, width, eights, output_blocks, input, tiles_y, tiles_x, warps_y, warps_x, weights, biases;
    float floor;
} Layer;

// Eight channels of the layer's input, which are 0 beyond the plane. `eight` counts through all planes.
INLINE uint4 input_at(GLOBAL(uint4) values, GLOBAL(uint4) skip, Layer layer, uint eight, uint y, uint x) {
    if (y >= layer.height || x >= layer.width) return 0;
    const uint row = eight * layer.height + y;
    if (layer.input == POOLED) {
        GLOBAL(ushort8) upper = (GLOBAL(ushort8))values + 2 * (2 * row * layer.width + x);
        GLOBAL(ushort8) lower = upper + 2 * layer.width;
        // After a ReLU, the bits are in the order of the values.
        return as_uint4(max(max(upper[0], upper[1]), max(lower[0], lower[1])));
    }
    if (layer.input == SAME) return values[row * layer.width + x];
    const uint4 coarse = values[row / 2 * (layer.width / 2) + x / 2], fine = skip[row * layer.width + x];
    return (uint4)(sum_of_halves(coarse.x, fine.x), sum_of_halves(coarse.y, fine.y),
                   sum_of_halves(coarse.z, fine.z), sum_of_halves(coarse.w, fine.w));
}

#define FLOORED(values) ((values) > layer.floor ? (values) : layer.floor)

#ifdef TENSOR_CORES

// Each 32 work-items make 16 channels of 8 rows of 16 positions. A row of inputs is the left matrix
// for three rows of results, and the weights come straight from the cache.
#define ROWS 8

__kernel void convolve_matrices(GLOBAL(uint4) values, GLOBAL(uint4) skip, INPUT(uint4) weights, INPUT(float) biases,
                                Layer layer, OUTPUT(uint) results, __local uint4* tile) {
    const uint plane = GROUP_ID / (layer.tiles_x * layer.tiles_y);
    const uint top = GROUP_ID / layer.tiles_x % layer.tiles_y * layer.warps_y * ROWS;
    const uint left = GROUP_ID % layer.tiles_x * layer.warps_x * 16;
    const uint pitch = layer.warps_x * 16 + 2, gap = pitch * (layer.warps_y * ROWS + 2);
    _Pragma("nounroll") for (uint at = LOCAL_ID; at < gap; at += get_local_size(0)) {
        const uint y = top + at / pitch - 1, x = left + at % pitch - 1;
        if (layer.input == SAME) {
            const bool is_inside = y < layer.height && x < layer.width;
            GLOBAL(uint4) source = values + (is_inside ? (plane * layer.eights * layer.height + y) * layer.width + x : 0);
            _Pragma("unroll 2") for (uint eight = 0; eight < layer.eights; eight++)
                start_copy(tile + eight * gap + at, source + eight * layer.height * layer.width, is_inside);
            continue;
        }
        _Pragma("nounroll") for (uint eight = 0; eight < layer.eights; eight += 2) {
            const uint4 first = input_at(values, skip, layer, plane * layer.eights + eight, y, x);
            const uint4 second = input_at(values, skip, layer, plane * layer.eights + eight + 1, y, x);
            tile[eight * gap + at] = first;
            tile[(eight + 1) * gap + at] = second;
        }
    }
    FINISH_COPIES;

    const uint lane = LOCAL_ID % 32, block = LOCAL_ID / 32 % layer.output_blocks, warp = LOCAL_ID / 32 / layer.output_blocks;
    const uint down = warp / layer.warps_x * ROWS, across = warp % layer.warps_x * 16;
    if (top + down >= layer.height || left + across >= layer.width) return;
    biases += layer.biases + block * 16 + lane % 4 * 2;
    weights += layer.weights + block * (layer.eights / 2) * 9 * 32;
    __local const uint4* inputs = tile + down * pitch + across;
    float8 sums[ROWS];
    UNROLL for (int row = 0; row < ROWS; row++) sums[row] = (float8)(vload2(0, biases).xyxy, vload2(4, biases).xyxy);
    _Pragma("nounroll") for (uint eight = 0; eight < layer.eights; eight += 2, inputs += 2 * gap, weights += 9 * 32) {
        _Pragma("nounroll") for (int dx = 0; dx < 3; dx++) {
            RightMatrix taps[3];
            UNROLL for (int dy = 0; dy < 3; dy++) taps[dy] = right_matrix(weights + (dy * 3 + dx) * 32, lane);
            UNROLL for (int row = 0; row < ROWS + 2; row++) {
                const LeftMatrix positions = left_matrix(inputs + row * pitch + dx, gap, lane);
                UNROLL for (int dy = 0; dy < 3; dy++)
                    if (row >= dy && row - dy < ROWS) sums[row - dy] = ADD_PRODUCT(sums[row - dy], positions, taps[dy]);
            }
        }
    }

    const uint x = left + across + lane / 4, next_eight = layer.height * layer.width * 4;
    results += (((plane * layer.output_blocks + block) * 2 * layer.height + top + down) * layer.width + x) * 4 + lane % 4;
    UNROLL for (int row = 0; row < ROWS; row++, results += layer.width * 4) {
        if (top + down + row >= layer.height) return;
        const float8 own = FLOORED(sums[row]);
        if (x < layer.width) {
            results[0] = packed_halves(own.s0, own.s1);
            results[next_eight] = packed_halves(own.s4, own.s5);
        }
        if (x + 8 < layer.width) {
            results[32] = packed_halves(own.s2, own.s3);
            results[next_eight + 32] = packed_halves(own.s6, own.s7);
        }
    }
}

#else

// A work-item makes 16 channels of four rows of one column, from eight channels at a time.
#define COLUMNS 16
#define PITCH (COLUMNS + 2)
#define TILE (PITCH * (GROUP / COLUMNS * 4 + 2))
#define EACH_ROW(step) step(0) step(1) step(2) step(3)

KERNEL convolve_columns(GLOBAL(uint4) values, GLOBAL(uint4) skip, INPUT(float16) weights, INPUT(float16) biases,
                        Layer layer, __global half* results) {
    __local float tile[8 * TILE];
    const uint block = GROUP_ID % layer.output_blocks, number = GROUP_ID / layer.output_blocks;
    const uint plane = number / (layer.tiles_x * layer.tiles_y);
    const uint top = number / layer.tiles_x % layer.tiles_y * (GROUP / COLUMNS * 4), left = number % layer.tiles_x * COLUMNS;
    const uint down = LOCAL_ID / COLUMNS * 4, across = LOCAL_ID % COLUMNS;
    const bool has_results = top + down < layer.height && left + across < layer.width;
    weights += layer.weights / 4 + block * layer.eights * 8 * 9;
#define START(row) float16 sums##row = biases[layer.biases / 16 + block];
    EACH_ROW(START)
    for (uint eight = 0; eight < layer.eights; eight++) {
        for (uint at = LOCAL_ID; at < TILE; at += GROUP) {
            const uint4 halves = input_at(values, skip, layer, plane * layer.eights + eight, top + at / PITCH - 1, left + at % PITCH - 1);
            const float8 floats = vload_half8(0, (const half*)&halves);
#define PUT(channel) tile[channel * TILE + at] = floats.s##channel;
            PUT(0) PUT(1) PUT(2) PUT(3) PUT(4) PUT(5) PUT(6) PUT(7)
        }
        SYNC;
        if (has_results) {
            _Pragma("nounroll") for (uint channel = 0; channel < 8; channel++) {
                UNROLL for (uint dx = 0; dx < 3; dx++) {
                    __local const float* column = tile + channel * TILE + down * PITCH + across + dx;
                    GLOBAL(float16) taps = weights + (eight * 8 + channel) * 9 + dx;
                    const float16 upper = taps[0], middle = taps[3], lower = taps[6];
#define ADD(row) sums##row = column[(row + 2) * PITCH] * lower + (column[(row + 1) * PITCH] * middle + (column[row * PITCH] * upper + sums##row));
                    EACH_ROW(ADD)
                }
            }
        }
        SYNC;
    }
    if (!has_results) return;
    const uint first = ((plane * layer.output_blocks + block) * 2 * layer.height + top + down) * layer.width + left + across;
#define STORE(row)                                                                                     \
    if (top + down + row < layer.height) {                                                             \
        vstorea_half8(FLOORED(sums##row.lo), first + row * layer.width, results);                      \
        vstorea_half8(FLOORED(sums##row.hi), first + (layer.height + row) * layer.width, results);     \
    }
    EACH_ROW(STORE)
}

#endif
