//! Launches the histogram kernel.

use super::{Bins, Spanned};
use crate::array::Dense;
use crate::backend::{Gpu, Number, Source, arguments};
use crate::primitives::array::reduce;
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "histogram", text: include_str!("histogram.cl") };

/// The words before the totals of a histogram that spans its array.
const HEAD: usize = 3;
/// The most integers that it counts, and how many of their totals are fetched on the chance.
const INTEGERS: [usize; 2] = [1 << 16, 1 << 11];

/// What the kernel is told of the bins.
struct Launch<'a, T> {
    flags: &'a [&'a str],
    starts: &'a Buffer,
    parts: usize,
    count: usize,
    ends: [T; 2],
    guide: [f32; 2],
}

impl<T: Number> Launch<'_, T> {
    fn run(&self, gpu: Gpu, input: &Dense, weights: &Dense, totals: Buffer) -> Result<Buffer> {
        let (size, parts, count) = (input.size as u64, self.parts as u32, self.count as u32);
        let (values, weights, [first, end]) = (input.buffer()?, weights.buffer()?, &self.ends);
        gpu.kernels(&SOURCE, &[("T", input.dtype)], self.flags)?.run_striding(
            "histogram",
            [input.size.div_ceil(16), 16 * 32],
            arguments![
                values,
                &size,
                self.starts,
                &parts,
                &count,
                first,
                end,
                &self.guide,
                weights,
                &totals
            ],
        )?;
        Ok(totals)
    }
}

pub(super) fn count<T: Number>(
    gpu: Gpu,
    input: &Dense,
    weights: Option<&Dense>,
    bins: &Bins<T>,
) -> Result<Buffer> {
    let (count, ends) = (bins.starts.len(), [bins.starts[0], bins.end]);
    let starts = &gpu.upload(bytemuck::cast_slice(&bins.starts))?;
    let flags: &[_] = if weights.is_some() { &["WEIGHTED"] } else { &[] };
    let guide = [bins.bias as f32, bins.scale as f32];
    let launch = Launch { flags, starts, parts: 0, count, ends, guide };
    launch.run(gpu, input, weights.unwrap_or(input), gpu.zeroed(count * 8)?)
}

/// A total for each of `count` integers, from one end to the other.
pub(super) fn tally<T: Number>(
    gpu: Gpu,
    input: &Dense,
    ends: [T; 2],
    count: usize,
) -> Result<Buffer> {
    let starts = input.buffer()?;
    let launch = Launch { flags: &["EQUAL"], starts, parts: 0, count, ends, guide: [0.0; 2] };
    launch.run(gpu, input, input, gpu.zeroed(count * 8)?)
}

/// The range stays on the device between finding it and counting, which saves a wait.
pub(super) fn spanning<T: Number>(gpu: Gpu, input: &Dense, bins: usize) -> Result<Spanned> {
    let is_float = input.dtype.is_float();
    let most = if input.dtype.size() == 1 { 256 } else { INTEGERS[0] };
    let count = if is_float { bins } else { bins.min(most) };
    let fetched = if is_float { count } else { count.min(INTEGERS[1]) };
    let (starts, parts) = &reduce::ranges_of_parts(gpu, input)?;
    let (flags, ends) = (&["EQUAL", "SPANNING"], [T::zeroed(); 2]);
    let launch = Launch { flags, starts, parts: *parts, count, ends, guide: [0.0; 2] };
    let totals = launch.run(gpu, input, input, gpu.zeroed((HEAD + count) * 8)?)?;
    let mut words = gpu.read::<u64>(&totals, HEAD + fetched)?;
    let [low, high, step] =
        [0, 1, 2].map(|at| bytemuck::cast_slice::<_, T>(&words[at..])[0].to_scalar());
    let used = match low.to_i128().zip(high.to_i128()) {
        Some((low, high)) if !is_float => {
            (high - low < count as i128).then(|| (high - low) as usize + 1)
        }
        _ => {
            // A device that divides less exactly has counted between other edges.
            let exact = (high.to_f64() as f32 - low.to_f64() as f32) / bins as f32;
            (step.to_f64() == f64::from(exact) && (1e-30..1e30).contains(&exact)).then_some(bins)
        }
    };
    if let Some(used) = used.filter(|&used| used > fetched) {
        words = gpu.read(&totals, HEAD + used)?;
    }
    words.truncate(HEAD + used.unwrap_or(0));
    words.drain(..HEAD);
    Ok(Spanned { low, high, counts: used.map(|_| words) })
}
