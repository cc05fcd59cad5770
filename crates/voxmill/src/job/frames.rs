//! Picks one channel of one time point out of a file.

use crate::io::Scan;
use crate::{Array, DType, Device, Index, Result};
use voxmill_base::bail;

pub(super) struct Frames<'a> {
    axes: &'a str,
    /// The whole file, which stays on the host.
    pixels: Array,
    /// `None` for the mean of a colour image's red, green and blue.
    channel: Option<usize>,
    pub count: usize,
    /// A frame's spatial shape.
    pub shape: Vec<usize>,
    pub note: Option<String>,
}

impl<'a> Frames<'a> {
    pub fn new(scan: &'a Scan, chosen: Option<usize>) -> Result<Self> {
        let axes = scan.axes();
        let extent = |axis| axes.find(axis).map_or(1, |index| scan.shape()[index]);
        if !axes
            .chars()
            .filter(|axis| "ZYX".contains(*axis))
            .eq("ZYX".chars().filter(|&a| a != 'Z' || axes.contains('Z')))
        {
            bail!(Format, "the axes are {axes}, and must include Y and X, after any Z");
        }
        let channels = extent('C') * extent('S');
        let (channel, note) = match chosen {
            Some(channel) if channel >= channels => {
                bail!(
                    Value,
                    "--channel is {channel}, and the file's channels are 0 to {}",
                    channels - 1
                )
            }
            None if extent('C') == 1 && extent('S') >= 3 => (
                None,
                Some("used the mean of red, green and blue; choose one with --channel".into()),
            ),
            None if channels > 1 => (
                Some(0),
                Some(format!("used channel 0 of 0 to {}; choose with --channel", channels - 1)),
            ),
            _ => (chosen.or(Some(0)), None),
        };
        let shape = "ZYX".chars().filter(|&axis| axes.contains(axis)).map(extent).collect();
        Ok(Self {
            axes,
            pixels: scan.to_array(&Device::cpu())?,
            channel,
            count: extent('T'),
            shape,
            note,
        })
    }

    pub fn load(&self, time: usize, device: &Device) -> Result<Array> {
        let frame = match self.channel {
            Some(channel) => self.view(time, channel)?,
            None => {
                let colour = |channel| self.view(time, channel).map(|view| view.astype(DType::F32));
                ((colour(0)? + colour(1)? + colour(2)?) / 3).eval()?
            }
        };
        match frame.dtype() {
            DType::F64 if !device.has_float64() => {
                frame.astype(DType::F32).eval()?.to_device(device)
            }
            _ => frame.to_device(device),
        }
    }

    fn view(&self, time: usize, channel: usize) -> Result<Array> {
        let samples = self.axes.find('S').map_or(1, |index| self.pixels.shape()[index]);
        let index = |axis| match axis {
            'T' => Index::At(time as isize),
            'C' => Index::At((channel / samples) as isize),
            'S' => Index::At((channel % samples) as isize),
            _ => Index::from(..),
        };
        self.pixels.slice(&self.axes.chars().map(index).collect::<Vec<_>>())
    }
}
