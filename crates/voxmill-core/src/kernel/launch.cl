// What every user's kernel starts with, so that it means the same on every device.

// Fusing a multiply and an add changes the rounding, and vendors differ on when they do it.
#pragma OPENCL FP_CONTRACT OFF
#if VM_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#endif

// The hidden last parameter of every function: the launch as the user asked for it, which the driver
// may get rounded up or in pieces, and each array's size. All are x first.
typedef struct {
    long global_size[3], group_count[3], first_group[3], arrays[VM_ARRAYS + 1][3];
} vm_sizes;

#define VM_ALONG(sizes, axis, beyond) \
    ((size_t)((axis) == 0 ? sizes[0] : (axis) == 1 ? sizes[1] : (axis) == 2 ? sizes[2] : beyond))
#define VM_GLOBAL_SIZE(axis) VM_ALONG(vm_launch.global_size, axis, 1)
#define VM_GROUP_COUNT(axis) \
    (vm_launch.group_count[0] ? VM_ALONG(vm_launch.group_count, axis, 1) : get_num_groups(axis))
#define VM_GROUP_ID(axis) (VM_ALONG(vm_launch.first_group, axis, 0) + get_group_id(axis))
#define VM_GLOBAL_OFFSET(axis) ((size_t)0)
#define VM_IS_SURPLUS                                                                    \
    (get_global_id(0) >= VM_GLOBAL_SIZE(0) || get_global_id(1) >= VM_GLOBAL_SIZE(1) || \
     get_global_id(2) >= VM_GLOBAL_SIZE(2))

