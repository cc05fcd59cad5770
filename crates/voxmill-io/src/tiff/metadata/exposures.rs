//! The axes of a stack from MetaMorph, which notes only how each plane was taken.

use super::{About, time};
use crate::calibration::{Calibration, Length};
use crate::image::{Axes, UNKNOWN};

pub(super) struct Exposure {
    /// Whatever tells its channel from the others.
    pub channel: String,
    /// The focus, in micrometres.
    pub height: Option<f64>,
    /// In seconds.
    pub time: Option<f64>,
}

/// What some planes say about their image. Its axes are those that the planes run along.
pub(super) fn arranged(planes: &[Exposure], in_plane: Calibration) -> About {
    let channels = Vec::from_iter(planes.iter().map(|plane| &plane.channel));
    // Each channel has a block of planes, and then the channels may start again.
    let block = channels.iter().take_while(|it| **it == channels[0]).count();
    let others = channels.iter().step_by(block).skip(1).take_while(|it| **it != channels[0]);
    let count = others.count() + 1;
    let repeats = |(index, channel)| channel == &channels[index / block % count * block];
    if !planes.len().is_multiple_of(block * count) || !channels.iter().enumerate().all(repeats) {
        let axes = vec![('C', planes.len())];
        let channels = Some(channels.into_iter().cloned().collect());
        return About { axes, calibration: in_plane, channels, ..About::default() };
    }
    let of_first = Vec::from_iter(planes.iter().filter(|it| it.channel == planes[0].channel));
    let heights: Option<Vec<_>> = of_first.iter().map(|plane| plane.height).collect();
    let (slices, step) = heights.and_then(|it| slices_of(&it)).unzip();
    let (slices, each) = (slices.unwrap_or(1), of_first.len());
    let times = of_first.iter().step_by(slices).enumerate();
    let interval = time::interval(None, times.filter_map(|(t, plane)| Some((t, plane.time?))));
    let frames = (if interval.is_some() || slices > 1 { 'T' } else { UNKNOWN }, each / slices);
    let mut axes: Axes = vec![frames, ('Z', slices)];
    match [each, slices, 1].iter().position(|&inner| inner == block) {
        Some(place) => axes.insert(place, ('C', count)),
        None => axes = vec![(UNKNOWN, each / block), ('C', count), (UNKNOWN, block)],
    }
    About {
        name: None,
        axes,
        calibration: Calibration { z: step.and_then(|step| Length::new(step, "um")), ..in_plane },
        channels: Some((0..count).map(|channel| channels[channel * block].clone()).collect()),
        interval,
    }
}

/// How many even steps the focus makes before it starts again, and their size. An autofocus moves
/// it too, but not evenly.
fn slices_of(heights: &[f64]) -> Option<(usize, f64)> {
    let first = Some(heights.get(1)? - heights[0]).filter(|&step| step != 0.0)?;
    let is_step = |pair: &[f64]| ((pair[1] - pair[0]) / first - 1.0).abs() < 0.5;
    let slices = 1 + heights.windows(2).take_while(|pair| is_step(pair)).count();
    let is_stack = |stack: &[f64]| stack.len() == slices && stack.windows(2).all(is_step);
    let step = (heights[slices - 1] - heights[0]) / (slices - 1) as f64;
    heights.chunks(slices).all(is_stack).then_some((slices, step))
}
