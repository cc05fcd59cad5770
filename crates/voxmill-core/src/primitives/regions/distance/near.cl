// The transform where no distance is long, as within small objects. A work-item takes 16 positions
// of a line. It solves them among themselves, and then tries sources outward while one could still
// win. Squares stop at `limit`, and a result that reaches it is reported. The first of these passes
// finds the distances along rows from the packed bits, so a plane is written once and never read.

// The bits have a spare word at each end.
KERNEL pack_near(INPUT(uint4) mask, ulong size, OUTPUT(uint) bits, OUTPUT(uint) is_too_far) {
    if (ITEM_ID == 0) *is_too_far = 0;
    if (ITEM_ID * 32 < size) bits[ITEM_ID + 1] = background_bits(mask, size);
}

// The square of the pass before, or of the distance along the row. `in_row` says which of the 32
// pixels up to this one, and of the 32 from it on, are in its row.
INLINE uint near_square(__global const void* source, uint at, uint2 in_row, uint row_weight, uint limit, const bool from_bits) {
    if (!from_bits) return ((GLOBAL(ushort))source)[at];
    const uint3 words = vload3(0, (GLOBAL(uint))source + at / 32);
    const uint below = upsample(words.y, words.x) >> (at % 32 + 1), above = upsample(words.z, words.y) >> at % 32;
    const uint onward = above & in_row.y, steps = min(clz(below & in_row.x), popcount((onward & -onward) - 1));
    return min(row_weight * steps * steps, limit);
}

INLINE void solve_near(__global const void* source, const Lines lines, uint row_weight, uint weight, uint limit, float unit,
                       uint is_last, __global void* target, __global uint* is_too_far, const bool from_bits) {
    const uint stride = lines.stride, length = lines.length, blocks = lines.blocks;
    const uint row = (uint)ITEM_ID / stride, x = (uint)ITEM_ID - row * stride, slab = row / blocks;
    if (slab >= lines.slabs) return;
    const uint position = (row - slab * blocks) * BLOCK, count = min(length - position, (uint)BLOCK);
    const uint first = (slab * length + position) * stride + x;
    const uint2 in_row = (uint2)(~0u << (31 - min(x, 31u)), ~0u >> (32 - min(stride - x, 32u)));
#define SQUARE_AT(i) near_square(source, first + (i) * stride, in_row, row_weight, limit, from_bits)
    uint own[BLOCK], best[BLOCK], inside = 0;
    UNROLL for (uint i = 0; i < BLOCK; i++) {
        const uint at = first + min(i, count - 1) * stride;
        own[i] = from_bits ? ~((GLOBAL(uint))source)[at / 32 + 1] >> at % 32 & 1 : SQUARE_AT(min(i, count - 1));
        inside |= own[i];
    }
    if (!inside) {
        UNROLL for (uint i = 0; i < BLOCK; i++) best[i] = 0;
    } else {
        if (from_bits) UNROLL for (uint i = 0; i < BLOCK; i++) own[i] = SQUARE_AT(min(i, count - 1));
        // Only within a large object is it worth asking whether the work is in vain.
        if (is_last && own[0] == limit && own[BLOCK - 1] == limit && load_shared(is_too_far)) return;
        // Past the line's end its last source is repeated, which is farther from all and cannot win.
        UNROLL for (int i = 0; i < BLOCK; i++) {
            best[i] = own[i];
            UNROLL for (int j = 0; j < BLOCK; j++) if (j != i) best[i] = min(best[i], own[j] + weight * ((i - j) * (i - j)));
        }
        // A source beyond an end can win somewhere only if it wins at that end. Past the line's ends
        // the last is repeated here too.
        const uint after = length - 1 - position;
        _Pragma("unroll 1") for (uint away = 1; weight * away * away < max(position ? best[0] : 0, after >= BLOCK ? best[BLOCK - 1] : 0); away += 2) {
            uint back[2], on[2];
            UNROLL for (uint n = 0; n < 2; n++) back[n] = SQUARE_AT(-min(away + n, position)), on[n] = SQUARE_AT(min(BLOCK - 1 + away + n, after));
            UNROLL for (uint i = 0; i <= BLOCK; i++) {
                const uint cost = weight * (away + i) * (away + i);
                UNROLL for (uint n = 0; n < 2; n++) if (i >= n && i - n < BLOCK) {
                    best[i - n] = min(best[i - n], back[n] + cost);
                    best[BLOCK - 1 - i + n] = min(best[BLOCK - 1 - i + n], on[n] + cost);
                }
            }
        }
        if (is_last) {
            bool is_cut = false;
            UNROLL for (uint i = 0; i < BLOCK; i++) {
                is_cut |= i < count && best[i] == limit;
                best[i] = as_uint(distance_of(best[i], unit));
            }
            if (is_cut) atomic_or(is_too_far, 1);
        }
    }
    if (is_last) {
        UNROLL for (uint i = 0; i < BLOCK; i++) if (i < count) ((__global uint*)target)[first + i * stride] = best[i];
    } else {
        UNROLL for (uint i = 0; i < BLOCK; i++) if (i < count) ((__global ushort*)target)[first + i * stride] = best[i];
    }
}

#define NEAR_PARAMETERS __global const void* source, Lines lines, uint row_weight, uint weight, uint limit, \
    float unit, uint is_last, __global void* target, __global uint* is_too_far

KERNEL near_from_bits(NEAR_PARAMETERS) { solve_near(source, lines, row_weight, weight, limit, unit, is_last, target, is_too_far, true); }

KERNEL near_from_squares(NEAR_PARAMETERS) { solve_near(source, lines, row_weight, weight, limit, unit, is_last, target, is_too_far, false); }
