//! Runs one kernel on buffers and on images: `cargo run -p voxmill --example kernels`.

use voxmill::{Array, DType, Device, Kernel, Storage};

fn main() -> voxmill::Result<()> {
    let device = Device::select("opencl")?;
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/box_mean.cl");
    let box_mean = Kernel::from_file(path, "box_mean")?;
    let pixels = Array::from_slice(&device, &[2, 3], &[0u16, 9, 0, 0, 0, 0])?;

    for storage in [Storage::Buffer, Storage::Image] {
        let src = pixels.to_storage(storage)?;
        let dst = Array::empty(&device, src.shape(), DType::U8)?.to_storage(storage)?;
        let profile =
            box_mean.call().arg("src", &src).arg("dst", &dst).arg("gain", 2.0f32).profile()?;
        assert_eq!(dst.to_vec::<u8>()?, [4, 4, 4, 2, 2, 2]);
        println!("{:?} on {device}: {:?}", profile.storages, profile.time);
    }
    Ok(())
}
