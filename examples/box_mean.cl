// The mean of each pixel's 3x3 neighbourhood, for any pixel type and storage.
__constant sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void box_mean(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst, float gain) {
    const int2 here = (int2)(get_global_id(0), get_global_id(1));
    float sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += READ_IMAGE(src, sampler, here + (int2)(dx, dy)).x;
    WRITE_IMAGE(dst, here, CONVERT_dst_PIXEL_TYPE(gain * sum / 9));
}
