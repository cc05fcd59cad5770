// The transform where no distance is long, as within small objects. A work-item takes 16 positions
// of a line. It solves them among themselves, and then tries sources outward while one could still
// win. Squares stop at `limit`, and a result that reaches it is reported. The first of these passes
// finds the distances along rows from the packed bits, so a plane is written once and never read.

KERNEL pack_near(INPUT(uint4) mask, ulong size, OUTPUT(uint) bits, OUTPUT(uint) is_too_far) {
    if (ITEM_ID == 0) *is_too_far = 0;
    if (ITEM_ID * 32 < size) bits[ITEM_ID] = background_bits(mask, size);
}

// The square at a position of a line: of the pass before, or of the distance along its row.
INLINE uint near_square(__global const void* source, ulong at, uint x, const Lines lines, uint row_weight, uint limit,
                        const bool from_bits) {
    if (!from_bits) return ((GLOBAL(ushort))source)[at];
    GLOBAL(uint) word = (GLOBAL(uint))source + at / 32;
    const uint own = *word, bit = at % 32;
    if (own >> bit & 1) return 0;
    const uint below = upsample(own, at >= 32 ? word[-1] : 0) >> (bit + 1);
    const uint above = upsample(lines.stride - x > 32 - bit ? word[1] : 0, own) >> bit;
    const uint left = clz(below), right = above ? lowest_bit(above) : 32;
    const uint steps = min(left <= x ? left : 32, right < lines.stride - x ? right : 32);
    return steps < 32 ? min(row_weight * steps * steps, limit) : limit;
}

INLINE void solve_near(__global const void* source, const Lines lines, uint row_weight, uint weight, uint limit, float unit,
                       uint is_last, __global void* target, __global uint* is_too_far, const bool from_bits) {
    const ulong row = ITEM_ID / lines.stride, x = ITEM_ID - row * lines.stride, slab = row / lines.blocks;
    if (slab >= lines.slabs) return;
    const uint position = (row - slab * lines.blocks) * BLOCK, count = min(lines.length - position, (ulong)BLOCK);
    const ulong first = (slab * lines.length + position) * lines.stride + x;
#define SQUARE_AT(i) near_square(source, first + (long)(i) * (long)lines.stride, x, lines, row_weight, limit, from_bits)
    uint best[BLOCK], inside = 0;
    UNROLL for (int i = 0; i < BLOCK; i++) {
        const ulong at = first + min(i, (int)count - 1) * lines.stride;
        best[i] = from_bits ? ~((GLOBAL(uint))source)[at / 32] >> at % 32 & 1 : SQUARE_AT(min(i, (int)count - 1));
        inside |= best[i];
    }
    if (inside) {
        if (is_last && load_shared(is_too_far)) return;
        uint own[BLOCK];
        UNROLL for (int i = 0; i < BLOCK; i++) own[i] = i >= count ? limit : from_bits && best[i] ? SQUARE_AT(i) : best[i];
        UNROLL for (int i = 0; i < BLOCK; i++) {
            best[i] = own[i];
            UNROLL for (int j = 0; j < BLOCK; j++) if (j != i) best[i] = min(best[i], own[j] + weight * ((i - j) * (i - j)));
        }
        // A source beyond an end can win somewhere only if it wins at that end.
        _Pragma("unroll 1") for (int away = 1; weight * away * away < max(best[0], count == BLOCK ? best[BLOCK - 1] : 0); away++) {
            const bool looks_back = away <= position && weight * away * away < best[0];
            const bool looks_on = (ulong)position + BLOCK - 1 + away < lines.length && weight * away * away < best[BLOCK - 1];
            const uint before = looks_back ? SQUARE_AT(-away) : limit, after = looks_on ? SQUARE_AT(BLOCK - 1 + away) : limit;
            UNROLL for (int i = 0; i < BLOCK; i++) {
                const uint cost = weight * ((away + i) * (away + i));
                best[i] = min(best[i], before + cost);
                best[BLOCK - 1 - i] = min(best[BLOCK - 1 - i], after + cost);
            }
        }
    }
    bool is_cut = false;
    UNROLL for (int i = 0; i < BLOCK; i++) if (i < count) {
        is_cut |= best[i] == limit;
        if (is_last) ((__global float*)target)[first + i * lines.stride] = inside ? distance_of(best[i], unit) : 0;
        else ((__global ushort*)target)[first + i * lines.stride] = best[i];
    }
    if (is_cut && is_last) atomic_or(is_too_far, 1);
}

#define NEAR_PARAMETERS __global const void* source, Lines lines, uint row_weight, uint weight, uint limit, \
    float unit, uint is_last, __global void* target, __global uint* is_too_far

KERNEL near_from_bits(NEAR_PARAMETERS) { solve_near(source, lines, row_weight, weight, limit, unit, is_last, target, is_too_far, true); }

KERNEL near_from_squares(NEAR_PARAMETERS) { solve_near(source, lines, row_weight, weight, limit, unit, is_last, target, is_too_far, false); }
