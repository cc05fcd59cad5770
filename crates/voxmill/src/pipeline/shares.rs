//! How much of the memory one file takes, when a batch works on several.

use super::frames::channels_of;
use super::resources::{Resources, SURELY_ENOUGH, elements_in};
use crate::{Device, Result};
use voxmill_base::threads;
use voxmill_io::Header;

/// The most bytes that the network holds for a pixel that it enlarges, and for a small image in all.
const ENLARGED: [f64; 2] = [1024.0, 320e6];
/// Bytes that an element's results take on their way to the disk, with their picture.
const RESULTS: f64 = 16.0;
/// So many pixels in flight keep a core busy. More would only take memory.
const PIXELS_A_CORE: f64 = 2e6;

/// Each is from 0 to 1, or more if the file must be alone.
pub(crate) struct Shares {
    /// Of what lies beside the steps' arrays, from reading the file to writing its results.
    pub host: f64,
    /// Of the memory for those arrays, while the steps run.
    pub device: f64,
    /// Whether it surely needs no tiles.
    pub fits: bool,
    /// How many of its time points these are for.
    pub frames: usize,
}

impl Resources {
    /// With up to `most_frames` time points at once.
    pub(crate) fn shares(&self, header: &Header, most_frames: usize) -> Result<Shares> {
        let pixels =
            header.spatial_axes().chars().map(|it| header.extent(it) as f64).product::<f64>();
        let bytes = (pixels * SURELY_ENOUGH as f64).max((pixels * ENLARGED[0]).min(ENLARGED[1]));
        let working = bytes / self.on_devices() as f64;
        let fits = working <= 1.0 && self.tile.is_none();
        let takes_threads = self.devices.iter().all(Device::takes_threads);
        let busy = (pixels / (PIXELS_A_CORE * threads::count()? as f64)).min(0.5);

        // A frame's results wait on the host or the device with all their channels.
        let waiting = pixels * channels_of(header) as f64 * RESULTS;
        let (beside, each) =
            (self.host_limit() as f64 / 3.0, working + waiting / self.on_devices() as f64);
        let room = 1.0 / each.max(busy).max(2.0 * waiting / beside);
        let frames =
            if takes_threads { most_frames.min(header.extent('T')).min(room as usize) } else { 1 };
        let device = match frames {
            _ if !takes_threads || !fits => 1.0,
            0 | 1 => working,
            _ => each * frames as f64,
        };
        // A larger file is not held whole, so two always have room.
        let held = elements_in(header) as f64 * (header.dtype.size() as f64 + RESULTS);
        Ok(Shares { host: (held / beside).clamp(busy, 0.5), device, fits, frames: frames.max(1) })
    }
}
