//! Launches the steps over one queue on the device.

use crate::backend::{Gpu, Source, arguments};
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "octagon", text: include_str!("octagon.cl") };
/// The host asks whether anything still grows after so many steps.
const STEPS_A_CHECK: usize = 8;

pub(super) fn grow(
    gpu: Gpu,
    labels: &Buffer,
    open: &Buffer,
    extent: [usize; 3],
    steps: usize,
) -> Result<()> {
    let (kernels, size) = (gpu.kernels(&SOURCE, &[], &[])?, extent.iter().product::<usize>());
    let [depth, height, width] = extent.map(|it| it as u32);
    let (queue, found, ends) = (gpu.buffer(size * 4)?, gpu.buffer(size * 4)?, gpu.zeroed(5 * 4)?);
    let run = |name, step: usize| {
        // Only its remainder by 4 matters.
        let step = step as u32;
        kernels.run_striding(
            name,
            [size, 64],
            arguments![labels, open, &queue, &found, &ends, &depth, &height, &width, &step],
        )
    };
    run("reach_first", 0)?;
    for step in 0..steps {
        run("choose_labels", step)?;
        run("reach_next", step)?;
        if (step + 1) % STEPS_A_CHECK == 0 {
            let ends = gpu.read::<u32>(&ends, 5)?;
            if ends[4] == ends[(step + 3) % 4] {
                break;
            }
        }
    }
    Ok(())
}
