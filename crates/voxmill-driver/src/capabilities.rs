//! What a device can do, which is all that the layers above may adapt to.

use crate::properties::Properties;
use cl3::device::*;

/// A device's features and limits.
///
/// `VOXMILL_OPENCL_DISABLE` hides features, to test the portable paths or to get round a driver's
/// fault. `docs/devices.md` lists their names.
#[derive(Clone, Debug)]
pub struct Capabilities {
    /// Bytes of global memory.
    pub memory: u64,
    /// Bytes in the largest single allocation.
    pub max_allocation: u64,
    /// Whether that memory is the host's.
    pub shares_host_memory: bool,
    /// Whether it is a CPU and nothing else, as with PoCL.
    pub is_cpu: bool,
    /// Compute units.
    pub compute_units: usize,
    /// The fewest work-items that a compute unit of its maker's runs at once.
    pub lanes: usize,
    /// Whether its compiler fits every kernel to the group that the source asks for.
    pub fits_kernels_to_groups: bool,
    /// Work-items in the largest work-group.
    pub max_group: usize,
    /// The most work-items of a group along x, y and z.
    pub max_group_sides: [usize; 3],
    /// Bytes of local memory a group.
    pub local_memory: u64,
    /// Whether kernels can use `double`.
    pub float64: bool,
    /// Whether kernels can add atomically to 64-bit integers.
    pub int64_atomics: bool,
    /// Whether float division and square root can be correctly rounded.
    pub exact_division: bool,
    /// The major compute capability of a device that takes the prelude's helpers for NVIDIA, else 0.
    pub nvidia_generation: u64,
    /// Whether the kernels for tensor cores are used. Oclgrind checks them, with portable helpers.
    pub tensor_cores: bool,
    /// Whether its buffers can lie in memory that CUDA exports as a file descriptor.
    pub shares_with_cuda: bool,
    /// Whether it compares two 16-bit integers in one step. So that those kernels can be checked,
    /// Oclgrind claims to, as does a CPU that is given the kernels for a GPU.
    pub compares_pairs: bool,
    /// Whether several threads may wait on its queue at once. Oclgrind aborts if they do.
    pub thread_safe: bool,
    /// Whether the device has images at all.
    pub images: bool,
    /// Whether it has images with fewer than four channels.
    pub narrow_images: bool,
    /// Whether those work with half floats. PoCL 3.1 offers them, and reads garbage.
    pub narrow_half_images: bool,
    /// Whether OpenCL C 1.2 declares the image functions unasked. PoCL 7 waits for a macro of 3.0.
    pub declares_images: bool,
    /// Whether a function that is not inlined may take an image. Mesa 25.0 can crash on one.
    pub images_in_helpers: bool,
    /// Whether kernels can write 3D images.
    pub image_writes_3d: bool,
    /// The greatest height and width of a 2D image; a 1D image has the same width.
    pub max_image_2d: [usize; 2],
    /// The greatest depth, height and width of a 3D image.
    pub max_image_3d: [usize; 3],
}

impl Capabilities {
    pub(crate) fn query(device: &Properties, platform: &str) -> Self {
        let disabled = std::env::var("VOXMILL_OPENCL_DISABLE").unwrap_or_default();
        let allowed = |feature| !disabled.split(',').any(|name| name.trim() == feature);
        let extensions = device.text(CL_DEVICE_EXTENSIONS);
        let has = |extension| extensions.split_whitespace().any(|name| name == extension);
        let size = |property| device.number(property) as usize;
        let is_pocl = device.text(CL_DEVICE_VERSION).to_lowercase().contains("pocl");
        let is_mesa = platform == "rusticl";
        let limit = |feature, without: u64| if allowed(feature) { u64::MAX } else { without };
        let group_limit = limit("large_groups", 64).min(limit("huge_groups", 256)) as usize;
        let is_oclgrind = device.text(CL_DEVICE_NAME).contains("Oclgrind");
        let nvidia_generation = match has("cl_nv_device_attribute_query") {
            true if allowed("vendor_helpers") => {
                device.number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)
            }
            _ => 0,
        };
        let vendor = device.text(CL_DEVICE_VENDOR);
        let is_from = |makers: &[&str]| makers.iter().any(|maker| vendor.starts_with(maker));
        Self {
            memory: device.number(CL_DEVICE_GLOBAL_MEM_SIZE),
            max_allocation: device
                .number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)
                .min(limit("large_arrays", 128 << 20)),
            shares_host_memory: device.has_old_flag(CL_DEVICE_HOST_UNIFIED_MEMORY),
            is_cpu: device.number(CL_DEVICE_TYPE) & !CL_DEVICE_TYPE_DEFAULT == CL_DEVICE_TYPE_CPU
                && allowed("cpu_kernels"),
            compute_units: size(CL_DEVICE_MAX_COMPUTE_UNITS).max(1),
            lanes: if is_from(&["NVIDIA", "Advanced Micro", "AMD", "Apple"]) { 64 } else { 8 },
            fits_kernels_to_groups: has("cl_nv_device_attribute_query"),
            max_group: size(CL_DEVICE_MAX_WORK_GROUP_SIZE).clamp(1, group_limit),
            max_group_sides: device
                .sizes(CL_DEVICE_MAX_WORK_ITEM_SIZES)
                .first_chunk()
                .copied()
                .unwrap_or([1; 3]),
            local_memory: device
                .number(CL_DEVICE_LOCAL_MEM_SIZE)
                .min(limit("large_local_memory", 32 << 10)),
            narrow_images: allowed("narrow_images"),
            shares_with_cuda: cfg!(target_os = "linux")
                && platform == "NVIDIA CUDA"
                && has("cl_khr_external_memory_opaque_fd")
                && allowed("cuda"),
            thread_safe: !is_oclgrind,
            narrow_half_images: !is_pocl,
            declares_images: !is_pocl,
            images_in_helpers: !is_mesa,
            image_writes_3d: has("cl_khr_3d_image_writes") && allowed("3d_image_writes"),
            float64: has("cl_khr_fp64") && allowed("float64"),
            int64_atomics: has("cl_khr_int64_base_atomics") && allowed("int64_atomics"),
            exact_division: device.number(CL_DEVICE_SINGLE_FP_CONFIG)
                & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                != 0,
            nvidia_generation,
            compares_pairs: nvidia_generation >= 9
                || is_oclgrind
                || (is_pocl && !allowed("cpu_kernels")),
            tensor_cores: (nvidia_generation >= 8 || is_oclgrind) && group_limit >= 256,
            images: size(CL_DEVICE_IMAGE_SUPPORT) != 0 && allowed("images"),
            max_image_2d: [CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE2D_MAX_WIDTH].map(size),
            max_image_3d: [
                CL_DEVICE_IMAGE3D_MAX_DEPTH,
                CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                CL_DEVICE_IMAGE3D_MAX_WIDTH,
            ]
            .map(size),
        }
    }
}
