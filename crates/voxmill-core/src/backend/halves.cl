// The prelude's helpers for half floats, for the programs that use them.

// Two to a uint.
#if NVIDIA_GENERATION >= 8
INLINE uint packed_halves(float low, float high) {
    uint both;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
    return both;
}
INLINE uint sum_of_halves(uint a, uint b) {
    asm("add.rn.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}
#else
INLINE uint packed_halves(float low, float high) {
    uint both;
    vstore_half2((float2)(low, high), 0, (half*)&both);
    return both;
}
INLINE uint sum_of_halves(uint a, uint b) {
    const float2 sum = vload_half2(0, (const half*)&a) + vload_half2(0, (const half*)&b);
    return packed_halves(sum.x, sum.y);
}
#endif

// Copies 16 bytes to local memory, or zeros if they are not wanted. They are there after `FINISH_COPIES`.
#if NVIDIA_GENERATION >= 8
INLINE void start_copy(__local uint4* target, GLOBAL(uint4) source, bool is_wanted) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" :: "r"((uint)(size_t)target), "l"(source), "r"(is_wanted ? 16 : 0));
}
#define FINISH_COPIES asm volatile("cp.async.wait_all;" ::: "memory"); SYNC
#else
INLINE void start_copy(__local uint4* target, GLOBAL(uint4) source, bool is_wanted) { *target = is_wanted ? *source : (uint4)(0); }
#define FINISH_COPIES SYNC
#endif

// Products of 16x16 matrices of half floats, which 32 work-items share as PTX's `mma.m16n8k16` does.
//
// The left one has eight columns of a row in each uint4, with its last eight columns `gap` after
// its first. The right one is 32 uint4, one for each item; see `tensor_weights` in network/gpu.rs.
// An item's sums are those of rows lane / 4 and 8 more, and of two columns from lane % 4 * 2 and 8 more.
#if NVIDIA_GENERATION >= 8
typedef uint4 LeftMatrix, RightMatrix;

INLINE LeftMatrix left_matrix(__local const uint4* rows, uint gap, uint lane) {
    uint a, b, c, d;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"((uint)(size_t)(rows + lane % 16 + lane / 16 * gap)));
    return (uint4)(a, b, c, d);
}

INLINE RightMatrix right_matrix(GLOBAL(uint4) parts, uint lane) { return parts[lane]; }

INLINE float4 add_half_product(float4 sums, uint4 left, uint2 right) {
    float a = sums.x, b = sums.y, c = sums.z, d = sums.w;
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
                 : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y));
    return (float4)(a, b, c, d);
}
#define ADD_PRODUCT(sums, left, right) \
    (float8)(add_half_product((sums).lo, left, (right).lo), add_half_product((sums).hi, left, (right).hi))
#else
typedef __local const uint4* LeftMatrix;
typedef GLOBAL(uint4) RightMatrix;
#define left_matrix(rows, gap, lane) (rows)
#define right_matrix(parts, lane) (parts)

INLINE float8 matrix_product(LeftMatrix left, uint gap, RightMatrix right, uint lane) {
    float8 sums = 0;
    for (uint pair = 0; pair < 8; pair++) {
        __local const half* row = (__local const half*)(left + pair / 4 * gap + lane / 4);
        const float2 upper = vload_half2(pair % 4, row), lower = vload_half2(pair % 4 + 32, row);
        GLOBAL(half) column = (GLOBAL(half))(right + lane % 4 * 8 + pair % 4);
        const float8 even = vload_half8(0, column), odd = vload_half8(4, column);
        const float4 first = pair < 4 ? (float4)(even.s04, odd.s04) : (float4)(even.s26, odd.s26);
        const float4 second = pair < 4 ? (float4)(even.s15, odd.s15) : (float4)(even.s37, odd.s37);
        const float4 above = upper.x * first + upper.y * second, below = lower.x * first + lower.y * second;
        sums += (float8)(above.xz, below.xz, above.yw, below.yw);
    }
    return sums;
}
#define ADD_PRODUCT(sums, left, right) ((sums) + matrix_product(left, gap, right, lane))
#endif
