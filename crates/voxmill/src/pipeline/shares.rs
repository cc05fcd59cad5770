//! How much of the memory one file takes, when a batch works on several.

use super::frames::channel_count;
use super::resources::{MAX_BYTES_PER_PIXEL, Resources, element_count};
use crate::internal::DeviceInternals;
use crate::{Device, Result};
use voxmill_base::threads;
use voxmill_io::Header;

/// The most bytes that the network needs when it upsamples: per pixel, and in all for a small image.
const UPSAMPLING_BYTES: [f64; 2] = [1024.0, 320e6];
/// Bytes per element of the results that wait to be written, overlay included.
const RESULT_BYTES: f64 = 16.0;
/// So many pixels in flight keep a core busy. More would only take memory.
const PIXELS_PER_CORE: f64 = 2e6;

/// Each is from 0 to 1, or more if the file must be alone.
pub(crate) struct Shares {
    /// Of the host's memory for files and results, from reading the file to writing its results.
    pub host: f64,
    /// Of the memory for those arrays, while the steps run.
    pub device: f64,
    /// Whether it surely needs no tiles.
    pub fits: bool,
    /// How many of its time points these are for.
    pub frames: usize,
}

impl Resources {
    /// With up to `max_frames` time points at once.
    pub(crate) fn shares(&self, header: &Header, max_frames: usize) -> Result<Shares> {
        let pixels =
            header.spatial_axes().chars().map(|it| header.extent(it) as f64).product::<f64>();
        let bytes = (pixels * MAX_BYTES_PER_PIXEL as f64)
            .max((pixels * UPSAMPLING_BYTES[0]).min(UPSAMPLING_BYTES[1]));
        let working = bytes / self.on_devices() as f64;
        let fits = working <= 1.0 && self.tile.is_none();
        let takes_threads = self.devices.iter().all(Device::takes_threads);
        let min_share = (pixels / (PIXELS_PER_CORE * threads::count()? as f64)).min(0.5);

        // A frame's results wait on the host or the device with all their channels.
        let waiting = pixels * channel_count(header) as f64 * RESULT_BYTES;
        let (host_bytes, each) =
            (self.host_limit() as f64 / 3.0, working + waiting / self.on_devices() as f64);
        let fitting = 1.0 / each.max(min_share).max(2.0 * waiting / host_bytes);
        let frames = if takes_threads {
            max_frames.min(header.extent('T')).min(fitting as usize)
        } else {
            1
        };
        let device = match frames {
            _ if !takes_threads || !fits => 1.0,
            0 | 1 => working,
            _ => each * frames as f64,
        };
        // A larger file is not held whole, so two always fit.
        let held = element_count(header) as f64 * (header.dtype.size() as f64 + RESULT_BYTES);
        Ok(Shares {
            host: (held / host_bytes).clamp(min_share, 0.5),
            device,
            fits,
            frames: frames.max(1),
        })
    }
}
