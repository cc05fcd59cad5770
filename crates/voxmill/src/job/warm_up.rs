//! Builds the programs of `segment`'s later steps while its first ones run.
//!
//! With an empty kernel cache nearly all of its time is compiling, part of which a driver can do on
//! several threads. Taking a step on a small image builds its programs, and a rehearsal on the CPU
//! lists the formulas, which are then built as one.

use crate::*;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use voxmill_core::primitives::compile_formulas;
use voxmill_core::primitives::watershed::watershed as flood;

/// With more, NVIDIA's compiler is no quicker.
const THREADS: usize = 3;
/// Enough for a percentile to be found as in a real image, and not by sorting.
const PIXELS: usize = 1 << 15;

/// Those that take longest to compile, in the order in which they are first needed.
const STEPS: [fn(&Sample) -> Result<()>; 10] = [
    |it| mean(&it.reals).run().map(drop),
    |it| gaussian_filter(&it.reals, 1.0).run().map(drop),
    |it| threshold_otsu(&it.reals).run().map(drop),
    |it| label(&it.mask).run().map(drop),
    |it| maximum_filter(&it.reals).size(3).run().map(drop),
    |it| it.measure(&it.reals),
    |it| distance_transform_edt(&it.mask).spacing(it.spacing).run().map(drop),
    |it| percentile(&it.reals, 10.0).run().map(drop),
    |it| flood(&it.reals, (&it.labels, false), &it.mask, 1, it.spacing).map(drop),
    |it| it.measure(&it.image),
];

/// One small image in each type that the steps meet.
struct Sample<'a> {
    image: Array,
    reals: Array,
    labels: Array,
    mask: Array,
    spacing: &'a [f64],
}

impl<'a> Sample<'a> {
    fn new(device: &Device, dtype: DType, spacing: &'a [f64]) -> Result<Self> {
        let shape = vec![1 << PIXELS.ilog2().div_ceil(spacing.len().max(1) as u32); spacing.len()];
        // Stripes that are wide enough to outlast a median.
        let stripe = |at: usize| (at / 8 % 4) as u8;
        let values: Vec<_> = (0..shape.iter().product()).map(stripe).collect();
        let values = Array::from_slice(&Device::cpu(), &shape, &values)?;
        let typed = |dtype| values.astype(dtype).eval()?.to_device(device);
        Ok(Self {
            image: typed(dtype)?,
            reals: typed(DType::F32)?,
            labels: typed(DType::U32)?,
            mask: typed(DType::Bool)?,
            spacing,
        })
    }

    /// The job's formulas, with the conversions of its picture and its labels.
    fn compile_formulas(&self) -> Result<()> {
        compile_formulas(self.image.device(), || {
            let image = self.image.to_device(&Device::cpu())?;
            image.astype(DType::F32).eval()?;
            segment_nuclei(&image).spacing(self.spacing).run()?.astype(DType::U16).eval().map(drop)
        })
    }

    fn measure(&self, image: &Array) -> Result<()> {
        let table = regionprops_table(&self.labels).intensity_image(image);
        table.properties([Property::IntensityMax]).run().map(drop)
    }
}

/// Runs `work`, which segments images of this type and pixel size. It meets and reports any fault
/// itself, so those of the warm-up are dropped. Only a process's first call on OpenCL has one.
pub(super) fn beside<R>(
    device: Option<&Device>,
    dtype: DType,
    spacing: &[f64],
    work: impl FnOnce() -> R,
) -> R {
    static IS_WARM: AtomicBool = AtomicBool::new(false);
    let cold = device.filter(|it| it.is_opencl() && !IS_WARM.swap(true, Relaxed));
    let Some(Ok(sample)) = cold.map(|it| Sample::new(it, dtype, spacing)) else { return work() };
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        for _ in 0..THREADS {
            let _ = thread::Builder::new().spawn_scoped(scope, || {
                while STEPS
                    .get(next.fetch_add(1, Relaxed))
                    .is_some_and(|step| step(&sample).is_ok())
                {}
            });
        }
        let _ = sample.compile_formulas();
        let result = work();
        next.store(STEPS.len(), Relaxed);
        result
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built(device: &Device) -> u64 {
        device.stats().map(|it| it.programs_compiled + it.programs_loaded).unwrap()
    }

    /// One test, since a device counts the programs of all threads.
    #[test]
    fn the_formulas_are_one_program_and_the_steps_build_only_what_the_job_needs() {
        let device = Device::select("opencl").unwrap();
        let scan =
            io::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/nuclei.tif")).unwrap();
        let (image, spacing) = (scan.to_array(&device).unwrap(), scan.spacing().unwrap());
        let sample = Sample::new(&device, image.dtype(), spacing).unwrap();
        sample.compile_formulas().unwrap();
        assert_eq!(built(&device), 1);

        let labels = segment_nuclei(&image).spacing(spacing).run().unwrap();
        let table = regionprops_table(&labels).intensity_image(&image);
        assert_eq!(table.properties([Property::IntensityMean]).run().unwrap().len(), 24);
        // With a program for each formula there would be 31.
        assert_eq!(built(&device), 18);
        for (index, step) in STEPS.iter().enumerate() {
            step(&sample).unwrap();
            assert_eq!(built(&device), 18, "step {index}");
        }
    }
}
