//! What a call through the shared library costs beyond the same call from Rust:
//! `cargo bench -p voxmill-c`. The images are tiny, so that little else is timed.
//!
//! The time through C includes making the arguments, setting each, and freeing them and the result.

use std::error::Error;
use std::ffi::{CStr, c_char, c_void};
use std::hint::black_box;
use std::ptr::{null, null_mut};
use std::time::Instant;
use voxmill::{Array, DType, Device, Mode, Pipeline};

const TARGET_MICROSECONDS: f64 = 5.0;
const SHAPE: [usize; 2] = [8, 8];

type Handle = *mut c_void;
type Name = *const c_char;
type Outcome = Result<(), Box<dyn Error>>;

/// The least of many short rounds, since other work only ever adds to one.
fn microseconds(call: &dyn Fn() -> Outcome) -> Result<f64, Box<dyn Error>> {
    const CALLS: u32 = 20;
    let mut least = f64::INFINITY;
    for _ in 0..300 {
        let start = Instant::now();
        (0..CALLS).try_for_each(|_| call())?;
        least = least.min(start.elapsed().as_secs_f64() * 1e6 / f64::from(CALLS));
    }
    Ok(least)
}

fn compare(name: &str, rust: &dyn Fn() -> Outcome, c: &dyn Fn() -> Outcome) -> Outcome {
    let (rust, c) = (microseconds(rust)?, microseconds(c)?);
    let verdict = if c - rust < TARGET_MICROSECONDS { "ok" } else { "too slow" };
    println!("{name:<24} {rust:8.2} {c:8.2} {:8.2}  {verdict}", c - rust);
    Ok(())
}

fn kept<T>(result: voxmill::Result<T>) -> Outcome {
    Ok(black_box(result).map(drop)?)
}

fn main() -> Outcome {
    let path = std::env::current_exe()?.with_file_name(libloading::library_filename("voxmill_c"));
    // SAFETY: it is this crate's library, and nothing runs when it is loaded but its registration.
    let library = unsafe { libloading::Library::new(path) }?;
    macro_rules! function {
        ($name:ident($($parameter:ident: $type:ty),*)) => {
            // SAFETY: the signature is the header's.
            let symbol: extern "C" fn($($type),*) -> Handle = *unsafe { library.get(stringify!($name)) }?;
            let $name = |$($parameter: $type),*| -> Outcome {
                let error = symbol($($parameter),*);
                if error.is_null() { Ok(()) } else { Err(stringify!($name).into()) }
            };
        };
    }
    function!(vxm_free(handle: Handle));
    function!(vxm_device_select(choice: Name, result: *mut Handle));
    function!(vxm_array_zeros(device: Handle, storage: i32, dtype: i32, ndim: usize, shape: *const usize, result: *mut Handle));
    function!(vxm_array_read(array: Handle, strides: *const usize, data: *mut u8, size: usize));
    function!(vxm_arguments_new(result: *mut Handle));
    function!(vxm_set_value(arguments: Handle, name: Name, value: Handle));
    function!(vxm_set_real(arguments: Handle, name: Name, value: f64));
    function!(vxm_set_text(arguments: Handle, name: Name, text: Name));
    function!(vxm_call(operation: Name, arguments: Handle, result: *mut Handle));
    function!(vxm_pipeline_new(steps: Name, result: *mut Handle));
    function!(vxm_pipeline_run(pipeline: Handle, array: Handle, options: Handle, result: *mut Handle));

    const STEPS: &CStr = c"gaussian_filter 1 | greater 3";
    const VXM_UINT8: i32 = 2;
    let image = Array::zeros(&Device::cpu(), &SHAPE, DType::U8)?;
    let steps = Pipeline::new(STEPS.to_str()?)?;
    let (mut device, mut array, mut pipeline) = (null_mut(), null_mut(), null_mut());
    vxm_device_select(c"cpu".as_ptr(), &mut device)?;
    vxm_array_zeros(device, 0, VXM_UINT8, SHAPE.len(), SHAPE.as_ptr(), &mut array)?;
    vxm_pipeline_new(STEPS.as_ptr(), &mut pipeline)?;
    let call = |operation: &CStr, set_others: &dyn Fn(Handle) -> Outcome| {
        let (mut arguments, mut result) = (null_mut(), null_mut());
        vxm_arguments_new(&mut arguments)?;
        vxm_set_value(arguments, c"".as_ptr(), array)?;
        set_others(arguments)?;
        vxm_call(operation.as_ptr(), arguments, &mut result)?;
        vxm_free(arguments).and(vxm_free(result))
    };

    println!("{:<24} {:>8} {:>8} {:>8}", "microseconds", "Rust", "C", "more");
    compare("add", &|| kept(voxmill::add(&image, 1.5).run()), &|| {
        call(c"add", &|it| vxm_set_real(it, c"x2".as_ptr(), 1.5))
    })?;
    compare("max", &|| kept(voxmill::max(&image).run()), &|| call(c"max", &|_| Ok(())))?;
    let smooth = || voxmill::gaussian_filter(&image, 1.0).mode(Mode::Nearest).truncate(3.0).run();
    compare("gaussian_filter", &|| kept(smooth()), &|| {
        call(c"gaussian_filter", &|it| {
            vxm_set_real(it, c"sigma".as_ptr(), 1.0)?;
            vxm_set_text(it, c"mode".as_ptr(), c"nearest".as_ptr())?;
            vxm_set_real(it, c"truncate".as_ptr(), 3.0)
        })
    })?;
    compare("regionprops_table", &|| kept(voxmill::regionprops_table(&image).run()), &|| {
        call(c"regionprops_table", &|_| Ok(()))
    })?;
    compare("a pipeline", &|| kept(steps.call(&image).run()), &|| {
        let mut result = null_mut();
        vxm_pipeline_run(pipeline, array, null_mut(), &mut result).and(vxm_free(result))
    })?;
    compare("reading the pixels", &|| kept(image.to_vec::<u8>()), &|| {
        let mut pixels = [0; SHAPE[0] * SHAPE[1]];
        vxm_array_read(array, null(), pixels.as_mut_ptr(), pixels.len())
    })
}
