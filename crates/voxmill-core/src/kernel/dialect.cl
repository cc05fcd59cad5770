// The CLIJ dialect. Borders and interpolation are done here for buffers and images alike, because a
// kernel cannot inspect a hardware sampler, and hardware filters with coarse weights or not at all.
// dialect.rs adds the macros of each array.

#define VM_FUNCTION static inline __attribute__((overloadable, always_inline, unused))
#define VM_PASTE_TOKENS(a, b) a##b
#define VM_PASTE(a, b) VM_PASTE_TOKENS(a, b)
#define vm_index4 VM_PASTE(vm_index, 4)

#define READ_IMAGE(array, sampler, position) READ_##array##_IMAGE(array, sampler, position)
#define WRITE_IMAGE(array, position, value) WRITE_##array##_IMAGE(array, position, value)
#define GET_IMAGE_WIDTH(array) IMAGE_SIZE_##array##_WIDTH
#define GET_IMAGE_HEIGHT(array) IMAGE_SIZE_##array##_HEIGHT
#define GET_IMAGE_DEPTH(array) IMAGE_SIZE_##array##_DEPTH

// Samplers are plain integers; sampler_bits in dialect.rs makes the same.
typedef uint vm_sample;
#define vm_global __constant vm_sample
#undef CLK_NORMALIZED_COORDS_FALSE
#undef CLK_NORMALIZED_COORDS_TRUE
#undef CLK_ADDRESS_NONE
#undef CLK_ADDRESS_CLAMP_TO_EDGE
#undef CLK_ADDRESS_CLAMP
#undef CLK_ADDRESS_REPEAT
#undef CLK_ADDRESS_MIRRORED_REPEAT
#undef CLK_FILTER_NEAREST
#undef CLK_FILTER_LINEAR
#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 16
#define CLK_FILTER_LINEAR 32

#if VM_FLOAT64
#define VM_IF_FLOAT64(text) text
#else
#define VM_IF_FLOAT64(text)
#endif
#define VM_EACH_WIDE_INTEGER(DEFINE, a, b) DEFINE(int, a, b) DEFINE(uint, a, b) DEFINE(long, a, b) DEFINE(ulong, a, b)
#define VM_EACH_REAL(DEFINE, a, b) DEFINE(float, a, b) VM_IF_FLOAT64(DEFINE(double, a, b))

// Conversions clamp and truncate, take NaN to 0, and keep integers exact.
#define VM_FROM_INTEGER(From, To, limits) \
    VM_FUNCTION To clij_convert_##To##_sat(From value) { return convert_##To##_sat(value); }
#define VM_FROM_REAL(From, To, NAME)                                                          \
    VM_FUNCTION To clij_convert_##To##_sat(From value) {                                      \
        const To high = NAME##_MAX, low = (To)-1 < 0 ? -high - 1 : 0;                         \
        return value != value ? 0 : value <= low ? low : value >= high ? high : (To)value;    \
    }
#define VM_TO_REAL(From, To, unused) VM_FUNCTION To clij_convert_##To##_sat(From value) { return value; }
#define VM_CONVERSIONS(To, NAME) VM_EACH_WIDE_INTEGER(VM_FROM_INTEGER, To, NAME) VM_EACH_REAL(VM_FROM_REAL, To, NAME)
VM_CONVERSIONS(uchar, UCHAR)
VM_CONVERSIONS(char, SCHAR)
VM_CONVERSIONS(ushort, USHRT)
VM_CONVERSIONS(short, SHRT)
VM_CONVERSIONS(uint, UINT)
VM_CONVERSIONS(int, INT)
VM_CONVERSIONS(ulong, ULONG)
VM_CONVERSIONS(long, LONG)
VM_EACH_WIDE_INTEGER(VM_TO_REAL, float, 0)
VM_EACH_REAL(VM_TO_REAL, float, 0)
#if VM_FLOAT64
VM_EACH_WIDE_INTEGER(VM_TO_REAL, double, 0)
VM_EACH_REAL(VM_TO_REAL, double, 0)
#endif

// Any position becomes (x, y, z, how many of them were given), in whole or in fractional pixels.
#define VM_POSITIONS(From, To, convert)                                                                 \
    VM_FUNCTION To vm_position(From p) { return convert((From##4)(p, 0, 0, 1)); }                       \
    VM_FUNCTION To vm_position(From##2 p) { return convert((From##4)(p, 0, 2)); }                       \
    VM_FUNCTION To vm_position(From##3 p) { return convert((From##4)(p, 3)); }                          \
    VM_FUNCTION To vm_position(From##4 p) { return convert((From##4)(p.xyz, 3)); }
#define VM_TO_INDEX VM_PASTE(VM_PASTE(convert_, vm_index4), _sat)
VM_EACH_WIDE_INTEGER(VM_POSITIONS, vm_index4, VM_TO_INDEX)
VM_EACH_REAL(VM_POSITIONS, float4, convert_float4)

VM_FUNCTION vm_index4 vm_whole(vm_index4 position) { return position; }
VM_FUNCTION vm_index4 vm_whole(float4 position) { return VM_TO_INDEX(floor(position)); }

// POS_K_INSTANCE keeps a fraction if any coordinate is a float.
#define VM_KEEPING(From, To, unused) VM_FUNCTION To vm_coordinate(From sum) { return sum; }
VM_EACH_WIDE_INTEGER(VM_KEEPING, vm_index, 0)
VM_EACH_REAL(VM_KEEPING, float, 0)
#define VM_VECTORS(Scalar, unused_a, unused_b)                                                                  \
    VM_FUNCTION Scalar vm_vector1(Scalar x) { return x; }                                                       \
    VM_FUNCTION VM_PASTE(Scalar, 2) vm_vector2(Scalar x, Scalar y) { return (VM_PASTE(Scalar, 2))(x, y); }      \
    VM_FUNCTION VM_PASTE(Scalar, 4) vm_vector4(Scalar x, Scalar y, Scalar z) { return (VM_PASTE(Scalar, 4))(x, y, z, 0); }
VM_VECTORS(vm_index, 0, 0)
VM_VECTORS(float, 0, 0)
#define VM_KEPT(sum) __typeof__(vm_coordinate(sum))
#define VM_INSTANCE_1(Scalar, x, y, z) vm_vector1((Scalar)(x))
#define VM_INSTANCE_2(Scalar, x, y, z) vm_vector2((Scalar)(x), (Scalar)(y))
#define VM_INSTANCE_3(Scalar, x, y, z) vm_vector4((Scalar)(x), (Scalar)(y), (Scalar)(z))

// The index that a sampler reads, or -1 for the border's colour.
VM_FUNCTION vm_index vm_address(vm_index index, vm_index length, vm_sample sampler) {
    switch (sampler & 14) {
        case CLK_ADDRESS_CLAMP:
            return index < 0 || index >= length ? -1 : index;
        case CLK_ADDRESS_REPEAT:
            return index < 0 ? length - 1 - (-1 - index) % length : index % length;
        case CLK_ADDRESS_MIRRORED_REPEAT: {
            const vm_index away = index < 0 ? -1 - index : index;
            return away / length % 2 ? length - 1 - away % length : away % length;
        }
        default:
            return clamp(index, (vm_index)0, length - 1);
    }
}

#if VM_INTERPOLATES
#define VM_INTERPOLATE(name, Blend, N)                                                          \
    if (sampler & CLK_FILTER_LINEAR) {                                                          \
        const int axes = min(N, (int)position.w);                                               \
        const float4 from_centre = select((float4)(0), position - 0.5f, (int4)(0, 1, 2, 3) < axes); \
        const float4 fraction = from_centre - floor(from_centre);                               \
        Blend##4 sum = 0;                                                                       \
        for (int corner = 0; corner < 1 << N; corner++) {                                       \
            const int4 step = (int4)(corner & 1, corner >> 1 & 1, corner >> 2, 0);              \
            const float4 shares = select(1 - fraction, fraction, step == 1);                    \
            const Blend weight = shares.x * shares.y * shares.z;                                \
            const vm_index4 at = add_sat(vm_whole(from_centre), VM_TO_INDEX(step));             \
            if (weight != 0) sum += weight * convert_##Blend##4(name(array, sampler, at, size)); \
        }                                                                                       \
        return sum;                                                                             \
    }
#else
#define VM_INTERPOLATE(name, Blend, N)
#endif

// Reads of N dimensions, from `fetch(array, position inside, size)`.
#define VM_DEFINE_READ(name, fetch, Array, Pixel, Blend, N, border_alpha)                       \
    VM_FUNCTION Pixel##4 name(Array array, vm_sample sampler, vm_index4 position, vm_index4 size) { \
        const vm_index4 at = (vm_index4)(vm_address(position.x, size.x, sampler),               \
                                         N > 1 ? vm_address(position.y, size.y, sampler) : 0,   \
                                         N > 2 ? vm_address(position.z, size.z, sampler) : 0, 0); \
        if ((at.x | at.y | at.z) < 0) return (Pixel##4)(0, 0, 0, border_alpha);                 \
        return fetch(array, at, size);                                                          \
    }                                                                                           \
    VM_FUNCTION Blend##4 name(Array array, vm_sample sampler, float4 position, vm_index4 size) { \
        if (sampler & CLK_NORMALIZED_COORDS_TRUE) position.xyz *= convert_float3(size.xyz);     \
        VM_INTERPOLATE(name, Blend, N)                                                          \
        return convert_##Blend##4(name(array, sampler, vm_whole(position), size));              \
    }

// Writes of N dimensions, to `store(array, position inside, size, pixel)`.
#define VM_DEFINE_WRITE(name, store, Array, Pixel, N)                                           \
    VM_FUNCTION void name(Array array, vm_index4 position, vm_index4 size, Pixel##4 pixel) {    \
        const vm_index4 at = (vm_index4)(position.x, N > 1 ? position.y : 0, N > 2 ? position.z : 0, 0); \
        if (all(at.xyz >= 0 & at.xyz < size.xyz)) store(array, at, size, pixel);                \
    }

// A pixel from any vector, or from one value for all its channels.
#define VM_FROM_SCALAR(From, name, Pixel) VM_FUNCTION Pixel##4 name(From value) { return (Pixel##4)((Pixel)value); }
#define VM_FROM_VECTORS(From, name, Pixel)                                                      \
    VM_FUNCTION Pixel##4 name(From##4 value) { return convert_##Pixel##4(value); }              \
    VM_FUNCTION Pixel##4 name(From##3 value) { return name((From##4)(value, 1)); }              \
    VM_FUNCTION Pixel##4 name(From##2 value) { return name((From##4)(value, 0, 1)); }
#define VM_DEFINE_PIXEL(name, Pixel)                                                            \
    VM_EACH_WIDE_INTEGER(VM_FROM_SCALAR, name, Pixel) VM_EACH_REAL(VM_FROM_SCALAR, name, Pixel) \
    VM_EACH_WIDE_INTEGER(VM_FROM_VECTORS, name, Pixel) VM_EACH_REAL(VM_FROM_VECTORS, name, Pixel) \
    VM_FROM_VECTORS(uchar, name, Pixel) VM_FROM_VECTORS(char, name, Pixel)                      \
    VM_FROM_VECTORS(ushort, name, Pixel) VM_FROM_VECTORS(short, name, Pixel)

#define VM_OFFSET(at, size) (at.x + size.x * (at.y + size.y * (long)at.z))
#define VM_COORDINATES_1(at) (int)at.x
#define VM_COORDINATES_2(at) convert_int2(at.xy)
#define VM_COORDINATES_3(at) convert_int4(at)

// The stored value nearest to each normalised one.
VM_FUNCTION float4 vm_quantise(float4 value, float low, float scale) {
    return rint(select(clamp(value, low, 1.0f), (float4)(0), isnan(value)) * scale);
}

VM_FUNCTION float4 vm_round_to_half(float4 value) {
    ushort4 bits;
    vstore_half4_rte(value, 0, (__private half*)&bits);
    return vload_half4(0, (__private half*)&bits);
}

// OpenCL's own read functions, for a plain image beside the dialect's arrays.
#if VM_IMAGE_READS
VM_FUNCTION vm_index4 vm_size_of(__read_only image1d_t image) { return (vm_index4)(get_image_width(image), 1, 1, 0); }
VM_FUNCTION vm_index4 vm_size_of(__read_only image2d_t image) { return VM_TO_INDEX((int4)(get_image_dim(image), 1, 0)); }
VM_FUNCTION vm_index4 vm_size_of(__read_only image3d_t image) { return VM_TO_INDEX(get_image_dim(image)); }
#define VM_IMAGE_READ(suffix, Pixel, N, Whole, Real)                                                        \
    VM_FUNCTION Pixel##4 vm_r_image##suffix(__read_only image##N##d_t image, Whole at) { return read_image##suffix(image, at); } \
    VM_FUNCTION Pixel##4 vm_fetch##suffix(__read_only image##N##d_t image, vm_index4 at, vm_index4 size) {  \
        return read_image##suffix(image, VM_COORDINATES_##N(at));                                           \
    }                                                                                                       \
    VM_DEFINE_READ(vm_read##suffix, vm_fetch##suffix, __read_only image##N##d_t, Pixel, float, N,           \
                   get_image_channel_order(array) != CLK_RGBA)                                              \
    VM_FUNCTION Pixel##4 vm_r_image##suffix(__read_only image##N##d_t image, vm_sample sampler, Whole at) { \
        return vm_read##suffix(image, sampler, vm_position(at), vm_size_of(image));                         \
    }                                                                                                       \
    VM_FUNCTION Pixel##4 vm_r_image##suffix(__read_only image##N##d_t image, vm_sample sampler, Real at) {  \
        float4 position = vm_position(at);                                                                  \
        const vm_index4 size = vm_size_of(image);                                                           \
        if ((Pixel)0.5f != 0) return convert_##Pixel##4(vm_read##suffix(image, sampler, position, size));   \
        if (sampler & CLK_NORMALIZED_COORDS_TRUE) position.xyz *= convert_float3(size.xyz);                 \
        return vm_read##suffix(image, sampler, vm_whole(position), size);                                   \
    }
#define VM_IMAGE_READS_OF(suffix, Pixel) \
    VM_IMAGE_READ(suffix, Pixel, 1, int, float) VM_IMAGE_READ(suffix, Pixel, 2, int2, float2) VM_IMAGE_READ(suffix, Pixel, 3, int4, float4)
VM_IMAGE_READS_OF(f, float)
VM_IMAGE_READS_OF(i, int)
VM_IMAGE_READS_OF(ui, uint)
#endif

