//! Picks one channel of one time point out of an image.

use crate::io::Scan;
use crate::{Array, DType, Device, Index, Result, Storage};
use std::ops::Range;
use voxmill_base::bail;
use voxmill_io::Header;

/// The only time point or channel to work on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choice {
    /// Counted from 0.
    pub time: Option<usize>,
    /// Counted from 0, with samples as channels.
    pub channel: Option<usize>,
}

pub(crate) struct Frames {
    pub header: Header,
    pub choice: Choice,
    pixels: Array,
    /// Where the frames go.
    device: Device,
}

/// Samples count as channels.
pub(crate) fn channels_of(header: &Header) -> usize {
    header.extent('C') * header.extent('S')
}

pub(crate) fn check_channel(channel: Option<usize>, header: &Header) -> Result<()> {
    check_within("channel", channel, channels_of(header))
}

fn check_within(what: &str, chosen: Option<usize>, count: usize) -> Result<()> {
    match chosen {
        Some(chosen) if chosen >= count => {
            bail!(Value, "the {what} is {chosen}, and the image's are 0 to {}", count.max(1) - 1)
        }
        _ => Ok(()),
    }
}

impl Choice {
    pub(crate) fn check(self, header: &Header) -> Result<()> {
        if header.shape.contains(&0) || header.spatial_axes().is_empty() {
            bail!(Value, "the image has no pixels along z, y or x");
        }
        check_channel(self.channel, header)?;
        check_within("time point", self.time, header.extent('T'))
    }
}

impl Frames {
    pub fn new(header: Header, pixels: Array, choice: Choice, device: &Device) -> Result<Self> {
        choice.check(&header)?;
        Ok(Self {
            header,
            choice,
            pixels: pixels.to_storage(Storage::Buffer)?,
            device: device.clone(),
        })
    }

    /// A file of several frames stays on the host.
    pub fn of_scan(scan: Scan, choice: Choice, device: &Device) -> Result<Self> {
        let is_one = channels_of(&scan.0) * scan.0.extent('T') == 1 && scan.dtype() != DType::F64;
        let pixels = scan.to_array(&if is_one { device.clone() } else { Device::cpu() })?;
        Self::new(scan.0.header, pixels, choice, device)
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn times(&self) -> Range<usize> {
        self.choice.time.map_or(0..self.header.extent('T'), |time| time..time + 1)
    }

    pub fn channels(&self) -> Range<usize> {
        self.choice.channel.map_or(0..channels_of(&self.header), |channel| channel..channel + 1)
    }

    /// A frame on the device, with its axes in the order z, y, x.
    pub fn load(&self, time: usize, channel: usize) -> Result<Array> {
        let frame = view_of(&self.pixels, &self.header.axes, time, channel)?;
        match frame.dtype() {
            DType::F64 if !self.device.has_float64() => {
                frame.astype(DType::F32).eval()?.to_device(&self.device)
            }
            _ => frame.to_device(&self.device),
        }
    }
}

/// A view of one channel at one time, with its axes in the order z, y, x.
pub(super) fn view_of(array: &Array, axes: &str, time: usize, channel: usize) -> Result<Array> {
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
