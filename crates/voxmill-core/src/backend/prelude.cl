// What every built-in kernel shares. Anything specific to a vendor or an extension lives here,
// beside its portable form.
//
// Buffers are aligned and padded to 512 bytes, so a kernel may move their last elements as part of
// a whole vector. The padding holds anything.

#if HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define IS_NVIDIA (NVIDIA_GENERATION > 0)
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))
// Unrolled loops and batched loads keep a GPU busy. A CPU's driver would only take seconds longer to
// compile them.
#if IS_CPU
#define UNROLL _Pragma("nounroll")
#define BATCH_OF(loads) 1
#else
#define UNROLL _Pragma("unroll")
#define BATCH_OF(loads) (loads)
#endif
#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)
#define VECTOR(type, lanes) PASTE(type, lanes)
#define INPUT(type) __global const type* restrict
#define OUTPUT(type) __global type* restrict
// For helpers' parameters, where Oclgrind cannot run `restrict`.
#define GLOBAL(type) __global const type*
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

#define LOCAL_ID ((uint)get_local_id(0))
// A long launch comes in pieces. Their offsets count the groups before them, and all the others.
#define GROUP_ID ((uint)get_group_id(0) + (uint)get_global_offset(1))
#define GROUP_COUNT ((uint)get_num_groups(0) + (uint)get_global_offset(2))
// Not get_global_id, which some drivers compute in 32 bits.
#define ITEM_ID ((ulong)GROUP_ID * GROUP + LOCAL_ID)
#define ITEM_COUNT ((ulong)GROUP_COUNT * GROUP)

// NaN wins from either side, unlike with fmax and fmin.
#define GREATER_OF(a, b) ((b) > (a) || (b) != (b) ? (b) : (a))
#define LESSER_OF(a, b) ((b) < (a) || (b) != (b) ? (b) : (a))

// For selection networks. Intel's CPU runtime 2026.2 crashes while compiling a long chain of `min` and `max`,
// and PoCL takes minutes for one of comparisons.
#if IS_NVIDIA || defined(POCL_DEVICE_ADDRESS_BITS)
#define LEAST_INTEGER min
#define GREATEST_INTEGER max
#else
#define LEAST_INTEGER(a, b) ((b) < (a) ? (b) : (a))
#define GREATEST_INTEGER(a, b) ((b) > (a) ? (b) : (a))
#endif

INLINE float greater_float(float a, float b) {
#if NVIDIA_GENERATION >= 8
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    return GREATER_OF(a, b);
#endif
}
#if HAS_FLOAT64
INLINE double greater_double(double a, double b) { return GREATER_OF(a, b); }
#endif

// Of two 16-bit unsigned integers in each word.
#if NVIDIA_GENERATION >= 9
#define DEFINE_FOR_PAIRS(name, pick) \
    INLINE uint name(uint a, uint b) { asm(#pick ".u16x2 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
#else
#define DEFINE_FOR_PAIRS(name, pick) \
    INLINE uint name(uint a, uint b) { return as_uint(pick(as_ushort2(a), as_ushort2(b))); }
#endif
DEFINE_FOR_PAIRS(lesser_pair, min)
DEFINE_FOR_PAIRS(greater_pair, max)

// A function of floats in its quickest form that is known to be precise. NVIDIA's native ones are
// within two units in the last place.
#if IS_NVIDIA
#define QUICK_IN(type, function) PASTE(QUICK_IN_, type)(function)
#define QUICK_IN_float(function) native_##function
#define QUICK_IN_double(function) function
#else
#define QUICK_IN(type, function) function
#endif
#define recip(x) (1 / (x))

// A warp is 32 neighbouring work-items. The whole group must reach its barrier.
#if NVIDIA_GENERATION >= 7
#define SYNC_WARP asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#else
#define SYNC_WARP SYNC
#endif

// A bit for each work-item of the warp that has the same byte. The warp has 256 words of `zeros`,
// which are zeros again after its next barrier.
INLINE uint lanes_with_byte(uint byte, __local uint* zeros) {
#if NVIDIA_GENERATION >= 7
    uint lanes = ~0u;
    UNROLL for (uint bit = 1; bit < 256; bit *= 2) {
        uint agreeing;
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }"
                     : "=r"(agreeing) : "r"(byte & bit));
        lanes &= agreeing;
    }
#else
    atomic_or(zeros + byte, 1u << LOCAL_ID % 32);
    SYNC;
    const uint lanes = zeros[byte];
    SYNC;
    if (lanes >> LOCAL_ID % 32 == 1) zeros[byte] = 0;
#endif
    return lanes;
}

// The position of the lowest set bit.
INLINE uint lowest_bit(uint bits) { return 31 - clz(bits & -bits); }

// Reads a value that other groups change atomically.
INLINE uint load_shared(__global uint* value) {
#if IS_NVIDIA
    return *(volatile __global uint*)value;
#else
    return atomic_or(value, 0);
#endif
}

// Adds to a counter of `count` 32-bit words, least significant first. Each carry is added by the
// work-item that caused it, so the total is exact once all have finished.
#define ADD_TO_WORDS(words, count, amount_low, amount_high)                                  \
    {                                                                                        \
        ulong carry = 0;                                                                     \
        UNROLL for (int word = 0; word < (count); word++) {                                  \
            const ulong half_of_amount = word < 2 ? (amount_low) : (amount_high);            \
            carry += (uint)(half_of_amount >> (word % 2 * 32));                              \
            if ((uint)carry) carry += atomic_add((words) + word, (uint)carry);               \
            carry >>= 32;                                                                    \
        }                                                                                    \
    }

#if HAS_INT64_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
INLINE void add_to_total(__global ulong* total, ulong amount) { atom_add(total, amount); }
#else
INLINE void add_to_total(__global ulong* total, ulong amount) {
    ADD_TO_WORDS((__global uint*)total, 2, amount, 0)
}
#endif

// One axis and how it goes on past its ends; see border.rs.
typedef struct {
    long length, below, above;
    int slope, is_constant;
} Border;

// The index that stands for `index`, which is less than a period outside. Any other index gives a
// valid one, for work-items whose results are dropped.
INLINE long inside_index(long index, const Border border) {
    if (index < 0) index = border.below + border.slope * index;
    if (index >= border.length) index = border.above + border.slope * index;
    if (index < 0) index = border.below + border.slope * index;
    return clamp(index, 0L, border.length - 1);
}

INLINE bool takes_constant(long index, const Border border) {
    return border.is_constant && (ulong)index >= (ulong)border.length;
}
