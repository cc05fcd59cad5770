#define TWICE(x) (2 * (x)) /* a macro */
__constant sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
typedef struct { float a[2]; } Pair;
inline float at(IMAGE_src_TYPE src, int x) { return READ_IMAGE(src, sampler, POS_src_INSTANCE(x, 0.5f, 0, 0)).x; }
__kernel void other(void) {}
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst, __local double* l, sampler_t s) {
    const int x = get_global_id(0); // "one"
    if (x < GET_IMAGE_WIDTH(dst)) WRITE_dst_IMAGE(dst, x, CONVERT_dst_PIXEL_TYPE(at(src, x) * 'a' * 1e-3));
}
