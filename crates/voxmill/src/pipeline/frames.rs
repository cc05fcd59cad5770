//! Picks one channel of one time point out of an image.

use super::source::Source;
use crate::{Array, Device, Index, Result};
use std::ops::Range;
use std::sync::Arc;
use voxmill_base::boxes::whole;
use voxmill_base::ordered::in_order;
use voxmill_base::progress::{self, Stage};
use voxmill_base::{bail, interrupt, warning};
use voxmill_core::tiling::{Runner, deferred, realised};
use voxmill_io::Header;

/// The only time point or channel to work on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FrameSubset {
    /// Counted from 0.
    pub time: Option<usize>,
    /// Counted from 0, with samples as channels.
    pub channel: Option<usize>,
}

/// How much of a file is in memory at once.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strategy {
    Whole,
    /// A frame at a time, with results that go straight to their files.
    Streamed,
    Tiled,
}

pub(crate) struct Frames {
    pub header: Header,
    pub subset: FrameSubset,
    pub strategy: Strategy,
    pub runner: Arc<Runner>,
    /// How many time points may be worked on at once.
    pub at_once: usize,
    /// It is deferred.
    pixels: Array,
    /// Where the frames go.
    device: Device,
}

/// Samples count as channels.
pub(crate) fn channel_count(header: &Header) -> usize {
    header.extent('C') * header.extent('S')
}

pub(super) fn check_within(what: &str, chosen: Option<usize>, count: usize) -> Result<()> {
    match chosen {
        Some(chosen) if chosen >= count => {
            bail!(Value, "the {what} is {chosen}, and the image's are 0 to {}", count.max(1) - 1)
        }
        _ => Ok(()),
    }
}

impl FrameSubset {
    pub(crate) fn check(self, header: &Header) -> Result<()> {
        if header.shape.contains(&0) || header.spatial_axes().is_empty() {
            bail!(Value, "the image has no pixels along z, y or x");
        }
        check_within("channel", self.channel, channel_count(header))?;
        check_within("time point", self.time, header.extent('T'))
    }
}

impl Frames {
    pub fn new(
        source: &Source,
        subset: FrameSubset,
        strategy: Strategy,
        runner: &Arc<Runner>,
        devices: &[Device],
    ) -> Result<Self> {
        let (header, (dtype, read)) = (source.header.clone(), source.reader_for(devices));
        subset.check(&header)?;
        let device = if strategy == Strategy::Tiled { Device::cpu() } else { devices[0].clone() };
        let pixels = deferred(&header.shape, dtype, runner, read)?;
        Ok(Self { header, subset, strategy, runner: runner.clone(), at_once: 1, pixels, device })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The device for results, given that for the ones that are made from tiles.
    pub fn result_device(&self, of_tiles: &Device) -> Device {
        if self.strategy == Strategy::Tiled { of_tiles } else { &self.device }.clone()
    }

    pub fn times(&self) -> Range<usize> {
        self.subset.time.map_or(0..self.header.extent('T'), |time| time..time + 1)
    }

    /// Says that the time points up to this one are done.
    pub fn report_done(&self, time: usize) {
        let times = self.times();
        progress::report(Stage::Frames, (time + 1).saturating_sub(times.start), times.len());
    }

    /// Gives `take` what `work` makes of each time point, in order.
    pub fn map_in_order<T: Send>(
        &self,
        mut times: impl ExactSizeIterator<Item = usize> + Send,
        work: impl Fn(usize) -> Result<T> + Sync,
        mut take: impl FnMut(usize, T) -> Result<()>,
    ) -> Result<()> {
        let threads = self.at_once.min(times.len());
        let mut take = |time, made| take(time, made).map(|()| self.report_done(time));
        if threads <= 1 {
            return times.try_for_each(|time| take(time, work(time)?));
        }
        in_order(
            times,
            [threads; 2],
            |_, time| (time, warning::collected(|| work(time))),
            |all| {
                for (time, (made, warnings)) in all {
                    warnings.into_iter().for_each(warning::warn);
                    take(time, made?)?;
                }
                Ok(())
            },
        )
    }

    pub fn channels(&self) -> Range<usize> {
        self.subset.channel.map_or(0..channel_count(&self.header), |channel| channel..channel + 1)
    }

    /// A frame with its axes in the order z, y, x. It is on the device, unless it is tiled.
    pub fn load(&self, time: usize, channel: usize) -> Result<Array> {
        // Small frames may go through all their steps with no other check.
        interrupt::check()?;
        let frame = view_of(&self.pixels, &self.header.axes, time, channel)?;
        match self.strategy {
            Strategy::Tiled => Ok(frame),
            _ => realised(&frame, &whole(frame.shape()), &self.device),
        }
    }
}

/// A view of one channel at one time, with its axes in the order z, y, x.
pub(crate) fn view_of(array: &Array, axes: &str, time: usize, channel: usize) -> Result<Array> {
    let samples = axes.find('S').map_or(1, |index| array.shape()[index]);
    let index = |axis| match axis {
        'T' => Index::At(time as isize),
        'C' => Index::At((channel / samples) as isize),
        'S' => Index::At((channel % samples) as isize),
        _ => Index::from(..),
    };
    let spatial = axes.replace(['T', 'C', 'S'], "");
    let order: Vec<_> = "ZYX".chars().filter_map(|axis| spatial.find(axis)).collect();
    array.slice(&axes.chars().map(index).collect::<Vec<_>>())?.transpose(&order)
}
