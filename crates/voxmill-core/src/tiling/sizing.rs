//! Choosing tiles that fit the memory and waste little on their margins.

use super::{Grid, Limits, Pass};
use crate::Shape;
use crate::internal::DeviceInternals;
use std::ops::Range;
use voxmill_base::boxes::whole;
use voxmill_base::{Result, bail, readable_size};

/// So little memory may be used whatever the limit, where smaller tiles would be mostly margin.
pub(super) const NEGLIGIBLE: u64 = 32 << 20;
/// Larger tiles are no faster, and leave fewer stages to overlap.
const AMPLE: u64 = 2 << 30;
/// Pixels in a tile are numbered with 32 bits.
const MAX_PIXELS: f64 = (1u64 << 31) as f64;
/// What a cut along x, y and z costs in reading and joining, as the pixels of a margin.
const CUT_COSTS: [f64; 3] = [512.0, 8.0, 1.0];
/// The work, over that without tiles, that is good, bad, and out of the question.
const WASTE: [f64; 3] = [1.5, 6.0, 64.0];

pub(super) struct Cut {
    pub grid: Grid,
    /// Threads for each device.
    pub workers: usize,
}

#[derive(Clone)]
struct Choice {
    sides: Vec<usize>,
    bytes: f64,
    /// Pixels that are read and computed for each of the result, and the same with the cuts' costs.
    work: [f64; 2],
}

/// Values for the last axes. A single one is for all, and axes before a list get its first.
pub(super) fn per_axis(values: &[usize], ndim: usize, name: &str) -> Result<Vec<usize>> {
    if !(1..=3).contains(&values.len()) {
        bail!(
            Value,
            "{name} is {}, and must be one number, or one for each of z, y and x",
            Shape(values)
        );
    }
    Ok((0..ndim).map(|axis| values[(axis + values.len()).saturating_sub(ndim)]).collect())
}

pub(super) fn cut(pass: &Pass, limits: &Limits) -> Result<Cut> {
    let (shape, most_workers) =
        (pass.shape(), if limits.devices.iter().any(|it| it.is_gpu()) { 3 } else { 2 });
    let grain = pass.grain.clone().unwrap_or(vec![1; shape.len()]);
    let grid = match (&pass.revisits, &limits.chunks, &limits.tile) {
        (Some(store), ..) => store.grid.clone(),
        (_, Some(chunks), _) => chunks.fitted_to(shape),
        (.., Some(sides)) => {
            let sides = per_axis(sides, shape.len(), "tile")?.into_iter().zip(&grain);
            let sides = sides.map(|(side, &grain)| side.clamp(1, 1 << 48).next_multiple_of(grain));
            Grid::regular(shape, &sides.collect::<Vec<_>>())
        }
        _ => return within_memory(pass, &grain, limits, most_workers),
    };
    Ok(Cut { grid, workers: most_workers })
}

fn within_memory(
    pass: &Pass,
    grain: &[usize],
    limits: &Limits,
    most_workers: usize,
) -> Result<Cut> {
    let choices = ever_smaller(pass, grain)?;
    let largest = limits.devices.iter().map(|it| it.largest_allocation()).min().unwrap_or(u64::MAX);
    let fitting = |bytes: u64, waste: f64| {
        let pixels = |it: &Choice| it.sides.iter().map(|&side| side as f64).product::<f64>();
        let first = choices
            .iter()
            .find(|it| it.bytes <= bytes.min(largest) as f64 && pixels(it) <= MAX_PIXELS);
        first.filter(|it| it.work[0] <= waste * choices[0].work[0])
    };
    let (memory, [good, bad, worst]) = (limits.memory, WASTE);
    let share = memory / most_workers as u64;
    let attempts =
        [(most_workers, share.min(AMPLE), good), (most_workers, share, good), (1, memory, bad)];
    let beyond = (1..64).map_while(|it| memory.checked_shl(it)).take_while(|&it| it < NEGLIGIBLE);
    let last_resorts =
        beyond.map(|bytes| (1, bytes, bad)).chain([(1, memory.max(NEGLIGIBLE), worst)]);
    for (workers, bytes, waste) in attempts.into_iter().chain(last_resorts) {
        if let Some(choice) = fitting(bytes, waste) {
            return Ok(Cut { grid: Grid::regular(pass.shape(), &choice.sides), workers });
        }
    }
    let tolerable = choices.iter().take_while(|it| it.work[0] <= bad * choices[0].work[0]);
    let [needed, allowed] =
        [tolerable.last().map_or(0, |it| it.bytes as u64), memory.min(largest)].map(readable_size);
    bail!(
        OutOfMemory,
        "the steps look so far that a tile needs about {needed} of memory, and the limit leaves {allowed} for it"
    )
}

/// From the whole image down, each time along the axis that saves most memory for the least work.
fn ever_smaller(pass: &Pass, grain: &[usize]) -> Result<Vec<Choice>> {
    let (shape, mut choices) = (pass.shape(), vec![Choice::new(pass, pass.shape().to_vec())?]);
    let helps =
        (0..shape.len()).map(|axis| cutting_helps(pass, axis)).collect::<Result<Vec<_>>>()?;
    while let Some(last) = choices.last() {
        let mut best: Option<(f64, Choice)> = None;
        for (axis, &side) in
            last.sides.iter().enumerate().filter(|it| *it.1 > grain[it.0] && helps[it.0])
        {
            let [length, grains] = [shape[axis], side].map(|it| it.div_ceil(grain[axis]));
            let (mut sides, pieces) =
                (last.sides.clone(), length.div_ceil((grains * 4 / 5).max(1)));
            sides[axis] = length.div_ceil(pieces) * grain[axis];
            let next = Choice::new(pass, sides)?;
            let price = (next.work[1] / last.work[1]).ln() / (last.bytes / next.bytes).ln();
            // A first cut may save nothing where the margins are wide, and the next ones do.
            let price = if next.bytes < last.bytes { price } else { 1e9 / side as f64 };
            let is_futile = next.work[0] > WASTE[2] * choices[0].work[0];
            if !is_futile && best.as_ref().is_none_or(|best| price < best.0) {
                best = Some((price, next));
            }
        }
        let Some((_, next)) = best else { break };
        choices.push(next);
    }
    Ok(choices)
}

impl Choice {
    fn new(pass: &Pass, sides: Vec<usize>) -> Result<Self> {
        let axes = || sides.iter().copied().zip(pass.shape().iter().copied());
        // A tile in the middle has all its margins, and one in a corner is farthest from its mirror image.
        let middle: Vec<Range<_>> =
            axes().map(|(side, length)| (length - side) / 2..(length + side) / 2).collect();
        let (cost, corner) = (pass.cost(&middle)?, pass.cost(&whole(&sides))?);
        let work = cost.pixels / sides.iter().map(|&side| side as f64).product::<f64>();
        let cuts = axes()
            .rev()
            .zip(CUT_COSTS)
            .map(|((side, length), cost)| 1.0 + cost * (1.0 / side as f64 - 1.0 / length as f64));
        Ok(Self {
            bytes: cost.bytes.max(corner.bytes),
            work: [work, work * cuts.product::<f64>()],
            sides,
        })
    }
}

/// It does not if the thinnest slice along an axis needs nearly all that the whole image does.
fn cutting_helps(pass: &Pass, axis: usize) -> Result<bool> {
    let mut slice = whole(pass.shape());
    let all = pass.cost(&slice)?.bytes;
    slice[axis] = slice[axis].end / 2..slice[axis].end / 2 + 1;
    Ok(pass.cost(&slice)?.bytes < 0.9 * all)
}
