//! Users' kernels, textures and formulas from Rust. The wider matrix is in Python.

use std::num::Wrapping;
use voxmill::*;

fn on_opencl(test: impl Fn(&Device) -> Result<()>) -> Result<()> {
    let names = std::env::var("VOXMILL_TEST_DEVICES").unwrap_or("opencl".into());
    names.split(',').filter(|name| *name != "cpu").try_for_each(|name| test(&Device::select(name)?))
}

const SOURCE: &str = "
    typedef uint Id;
    typedef struct { uint x, y; } Point;
    __kernel void k(__global uint* out, Id one, uint2 two, uint3 three, Point point) {
        *out = one + two.y + three.z + point.y + OFFSET;
    }";

struct Count(u32);

impl From<Count> for Argument {
    fn from(count: Count) -> Self {
        count.0.into()
    }
}

#[test]
fn numbers_wrappers_and_arrays_match_their_exact_types() -> Result<()> {
    on_opencl(|device| {
        let kernel = Kernel::new(SOURCE, "k")?.constant("OFFSET", 10_000)?;
        let out = Array::empty(device, &[1], DType::U32)?;
        let call = |one: Argument, two: Argument, point: Argument| {
            kernel
                .call()
                .push(&out)
                .push(one)
                .arg("point", point)
                .arg("three", [0u32, 0, 100])
                .push(two)
                .run()
        };
        let (two, point) = (|| Argument::from([0u32, 10]), || Argument::from([0u32, 1000]));
        for one in
            [1u32.into(), [1u32].into(), (1u32,).into(), Wrapping(1u32).into(), Count(1).into()]
        {
            out.fill(0)?;
            call(one, two(), point())?;
            assert_eq!(out.to_vec::<u32>()?, [11_111]);
        }
        call(1u32.into(), two(), Argument::from_bytes(&[0; 8]))?;
        assert_eq!(out.to_vec::<u32>()?, [10_111]);

        for (one, two, point, message) in [
            (1i32.into(), two(), point(), "one takes Id (uint), and got one int32"),
            (1f32.into(), two(), point(), "one takes Id (uint), and got one float32"),
            (two(), two(), point(), "one takes Id (uint), and got 2 of uint32"),
            (1u32.into(), 1u64.into(), point(), "two takes uint2, and got one uint64"),
            (
                1u32.into(),
                two(),
                1u64.into(),
                "point takes Point (8 bytes of plain data), and got one uint64",
            ),
        ] {
            let error = call(one, two, point).unwrap_err();
            assert_eq!(
                (error.kind(), error.to_string()),
                (ErrorKind::Type, format!("kernel k: {message}"))
            );
        }
        Ok(())
    })
}

#[test]
fn samplers_local_memory_and_sizes() -> Result<()> {
    let source = "__kernel void k(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst, sampler_t how, __local float* row) {
        row[get_local_id(0)] = READ_IMAGE(src, how, get_global_id(0) + 0.75f).x;
        barrier(CLK_LOCAL_MEM_FENCE);
        WRITE_IMAGE(dst, get_global_id(0), row[get_local_size(0) - 1 - get_local_id(0)]);
    }";
    on_opencl(|device| {
        let src = Array::from_slice(device, &[4], &[1u8, 2, 3, 4])?.to_storage(Storage::Image)?;
        let dst = Array::empty(device, &[4], DType::F32)?;
        let how = Sampler::default().address(Address::Clamp).linear(true);
        let kernel = Kernel::new(source, "k")?;
        let call = kernel.call().push(&src).push(&dst).push(how).push(Argument::local_memory(12));
        let profile = call.global_size(dst.shape()).local_size([3]).profile()?;
        assert_eq!(
            profile.storages,
            [("src".into(), Storage::Image), ("dst".into(), Storage::Buffer)]
        );
        assert_eq!(dst.to_vec::<f32>()?, [3.25, 2.25, 1.25, 3.0]);
        Ok(())
    })
}

#[test]
fn a_build_error_has_a_line_and_a_log() -> Result<()> {
    on_opencl(|device| {
        let out = Array::empty(device, &[1], DType::U32)?;
        let error = Kernel::new(SOURCE, "k")?.call().push(&out).run().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Build);
        assert!(
            error.to_string().starts_with("kernel k: <source>, line 5, column 50: "),
            "{error}"
        );
        assert!(error.build_log().is_some_and(|log| log.contains("OFFSET")));
        Ok(())
    })
}

#[test]
fn regions_of_a_texture_move_to_and_from_strided_memory() -> Result<()> {
    let test = |device: &Device| {
        let rgb = Array::empty(device, &[2, 3, 3], DType::U8)?
            .to_storage(Texture::new(3).normalized(true))?;
        rgb.fill_channels(&[1.0, 2.0, 3.0])?;
        let last_column = rgb.slice(&[(..).into(), (2..).into()])?;
        last_column.write_strided(&[4u8, 5, 6, 0, 0, 7, 8, 9], &[5, 3, 1])?;
        assert_eq!(rgb.to_vec::<u8>()?, [1, 2, 3, 1, 2, 3, 4, 5, 6, 1, 2, 3, 1, 2, 3, 7, 8, 9]);

        let mut planar = [0u8; 7];
        last_column.read_strided(&mut planar, &[1, 0, 2])?;
        assert_eq!(planar, [4, 7, 5, 8, 6, 9, 0]);
        assert_eq!(
            last_column.read_strided(&mut planar, &[1, 0, 3]).unwrap_err().kind(),
            ErrorKind::Value
        );
        assert_eq!(rgb.fill(256).unwrap_err().kind(), ErrorKind::Overflow);
        Ok(())
    };
    test(&Device::cpu()).and(on_opencl(test))
}
