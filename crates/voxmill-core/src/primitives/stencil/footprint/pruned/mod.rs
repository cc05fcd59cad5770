//! The maximum under a large element with heights, such as a rolling ball, by branch and bound.
//!
//! Results and pixels are both taken in blocks of 4 by 4. A block of pixels can give a block of
//! results no more than its greatest value less the least depth between the two. The block with the
//! highest such bound is folded first, and after it only those that could still raise a result.
//! Usually that is a few in a hundred, and the result is exact whatever the heights are.

mod cpu;

use crate::array::Memory;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::border::Border;
use crate::primitives::common::window::{Fold, Job, Sweep, with_lane};
use bytemuck::cast_slice;
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source {
    name: "pruned",
    text: concat!(
        include_str!("../../../common/window/fold.cl"),
        include_str!("../../../common/window/borders.cl"),
        include_str!("pruned.cl")
    ),
};

/// Of a block.
const SIDE: usize = 4;
/// A smaller element is quicker to sweep whole.
const LEAST_SIDE: usize = 21;
/// The same natively, where a sweep goes by the bytes of the element's box.
const LEAST_NATIVE_BYTES: usize = 4500;

/// The blocks that a block of results reaches. Blocks of pixels start at the first result's window.
struct Plan {
    /// Blocks of results, and of pixels, along each axis of a volume.
    results: [usize; 3],
    blocks: [usize; 3],
    /// The element with `SIDE - 1` rows and columns before it. Pixels that it lacks are infinitely deep.
    sides: [usize; 3],
    depths: Vec<f64>,
    /// Shallowest first.
    reached: Vec<Reached>,
}

struct Reached {
    /// In blocks.
    at: [usize; 3],
    offset: usize,
    least_depth: f64,
}

impl Plan {
    fn new(sweep: Sweep, weights: &[f64]) -> Self {
        let ([depth, height, width], image) = (sweep.extent, sweep.image);
        let reach = [depth, (height + SIDE - 1).div_ceil(SIDE), (width + SIDE - 1).div_ceil(SIDE)];
        let results = [image[0], image[1].div_ceil(SIDE), image[2].div_ceil(SIDE)];
        let blocks: [_; 3] = std::array::from_fn(|axis| results[axis] + reach[axis] - 1);
        let sides = [depth, SIDE * (reach[1] + 1) - 1, SIDE * (reach[2] + 1) - 1];
        let mut depths = vec![f64::INFINITY; sides.iter().product()];
        for at @ [z, y, x] in sweep.pixels() {
            depths[(z * sides[1] + y + SIDE - 1) * sides[2] + x + SIDE - 1] =
                weights[sweep.cell(at)];
        }
        let block = |number: usize| {
            let at @ [z, y, x] =
                [number / reach[2] / reach[1], number / reach[2] % reach[1], number % reach[2]];
            let rows = depths[(z * sides[1] + SIDE * y) * sides[2] + SIDE * x..].chunks(sides[2]);
            let between = rows.take(2 * SIDE - 1).flat_map(|row| &row[..2 * SIDE - 1]);
            let least_depth = between.copied().fold(f64::INFINITY, f64::min);
            Reached { at, offset: (z * blocks[1] + y) * blocks[2] + x, least_depth }
        };
        let all = (0..reach.iter().product()).map(block);
        let mut reached = Vec::from_iter(all.filter(|it| it.least_depth < f64::INFINITY));
        reached.sort_by(|a, b| a.least_depth.total_cmp(&b.least_depth));
        Self { results, blocks, sides, depths, reached }
    }
}

/// `None` if the element is small, or so much larger than the image that its margins would fill memory.
pub(super) fn run(gpu: Option<Gpu>, job: Job, depths: &[f64]) -> Result<Option<Memory>> {
    let (Sweep { image, extent, .. }, size) = (job.0, job.1.size);
    let growth: f64 =
        (0..3).map(|axis| 1.0 + (extent[axis] - 1) as f64 / image[axis] as f64).product();
    let is_small = extent[1].min(extent[2]) < LEAST_SIDE
        || (gpu.is_none() && job.0.selected.len() * job.2.dtype.size() < LEAST_NATIVE_BYTES);
    if is_small || (growth > 27.0 && growth * size as f64 > 1e6) {
        return Ok(None);
    }
    let plan = Plan::new(job.0, depths);
    Ok(Some(match gpu {
        Some(gpu) => launch(gpu, job, &plan)?.into(),
        None => with_lane!(job.2.dtype, T => cpu::run::<T>(job, &plan))?.into(),
    }))
}

fn launch(gpu: Gpu, (sweep, input, working): Job, plan: &Plan) -> Result<Buffer> {
    let kernels = working.kernels(gpu.with_group(64), &SOURCE, Fold::LoweredMaximum.flag())?;
    let volumes = input.size / sweep.image.iter().product::<usize>();
    let [results, blocks] =
        [plan.results, plan.blocks].map(|it| volumes * it.iter().product::<usize>());
    let bytes = working.dtype.size();
    let (target, maxima) = (gpu.buffer(input.size * bytes)?, gpu.buffer(blocks * bytes)?);
    let as_longs = |[z, y, x]: [usize; 3]| [x as i64, y as i64, z as i64, volumes as i64];
    let [z, y, x] = sweep.first;
    let layout =
        [[x, y, z, 0], as_longs(plan.results), as_longs(plan.blocks), as_longs(plan.sides)];
    let borders = sweep.image.map(|length| Border::new(sweep.mode, length));
    let [flip, outside, layout] =
        [&working.flip[..], &working.outside, cast_slice(&layout)].map(Argument::Value);
    let shared = arguments![input.buffer()?, &borders, flip, outside, layout, &maxima];
    kernels.run_items("block_maxima", blocks, shared)?;

    let offsets = Vec::from_iter(plan.reached.iter().map(|it| it.offset as i64));
    let places = Vec::from_iter(plan.reached.iter().map(|it| as_longs(it.at).map(|it| it as u32)));
    let (offsets, places) =
        (gpu.constant(cast_slice(&offsets))?, gpu.constant(cast_slice(&places))?);
    let least = gpu.constant(&working.encoded(plan.reached.iter().map(|it| it.least_depth)))?;
    let depths = gpu.constant(&working.encoded(plan.depths.iter().copied()))?;
    let count = plan.reached.len() as u32;
    let own = arguments![&target, &*offsets, &*places, &*least, &*depths, &count];
    let steps = plan.reached.len() * SIDE.pow(4);
    kernels.costing(steps).run_items("fold_blocks", results, &[&shared[..], own].concat())?;
    Ok(target)
}
