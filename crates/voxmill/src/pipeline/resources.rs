//! What a run may use, and whether that takes tiles.
//!
//! Two thirds of the host's limit are for the arrays that steps work on. The rest is for what lies
//! beside them: files that are held whole, what passes store, tables and pictures.

use super::frames::{FrameSubset, Frames, Strategy};
use super::source::Source;
use crate::internal::DeviceInternals;
use crate::{Device, Error, ErrorKind, Result};
use std::path::PathBuf;
use voxmill_base::{bail, error, host_memory, readable_size, warning};
use voxmill_core::Confinement;
use voxmill_core::tiling::{Limits, Runner};
use voxmill_io::Header;

const MIN_MEMORY: u64 = 16 << 10;
/// No pipeline needs more, so an image that fits at this rate needs no dry run.
pub(super) const MAX_BYTES_PER_PIXEL: u64 = 256;
/// Steps that cannot be tiled are still tried if this much is available: the first under a limit
/// that the user has set, and the second without one.
const UNTILED_BYTES_PER_PIXEL: [u64; 2] = [48, 8];
/// A file or its results stay in memory only if the limit is this many times their size, since a
/// batch may hold another file and its results too.
const IN_MEMORY_HEADROOM: u64 = 16;
/// What is assumed where the steps allow no dry run.
const RESULT_BYTES_PER_PIXEL: u64 = 8;
/// What is assumed of a system that does not report its memory.
const DEFAULT_MEMORY: u64 = 16 << 30;

#[derive(Clone)]
pub struct Resources {
    /// The first does all the work that is not tiled.
    pub devices: Vec<Device>,
    /// Bytes on each device, and on the host.
    pub memory: Option<u64>,
    pub overlap: Option<Vec<usize>>,
    pub tile: Option<Vec<usize>>,
    /// For what is stored between passes.
    pub folder: PathBuf,
    /// How many time points may be worked on at once, if they are not tiled.
    pub frames_at_once: usize,
}

/// What there is to tell about a run.
#[derive(Default)]
pub(crate) struct Report {
    pub was_tiled: bool,
    pub warnings: Vec<String>,
}

/// What some steps hold without tiles.
struct Estimate {
    /// While they work on a frame.
    working: u64,
    /// The images that they make of all frames.
    results: u64,
}

/// Bytes from a text such as `512M` or `1.5GiB`, in powers of 1024.
pub fn parse_memory(text: &str) -> Result<u64> {
    let lower = text.trim().to_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let is_named =
        |letter: &str| ["", "b", "ib"].iter().any(|end| unit.strip_prefix(letter) == Some(end));
    let power = ["", "k", "m", "g", "t"].into_iter().position(is_named);
    match number.trim().parse::<f64>().ok().filter(|it| *it >= 0.0).zip(power) {
        Some((number, power)) => Ok((number * 1024f64.powi(power as i32)) as u64),
        None => bail!(Value, "memory is {text:?}, and must be a size such as 512M or 2G"),
    }
}

impl Resources {
    pub fn of(device: &Device) -> Self {
        Self {
            devices: vec![device.clone()],
            memory: None,
            overlap: None,
            tile: None,
            folder: std::env::temp_dir(),
            frames_at_once: 1,
        }
    }

    pub fn check(&self) -> Result<()> {
        if let Some(bytes @ ..MIN_MEMORY) = self.memory {
            let [given, least] = [bytes, MIN_MEMORY].map(readable_size);
            bail!(
                Value,
                "memory is {given}, and must be at least {least}: give a unit, as in 512M"
            );
        }
        for (name, values) in [("overlap", &self.overlap), ("tile", &self.tile)] {
            if values
                .as_ref()
                .is_some_and(|it| !(1..=3).contains(&it.len()) || name == "tile" && it.contains(&0))
            {
                let above = if name == "tile" { " above 0" } else { "" };
                bail!(Value, "{name} must be one number{above}, or one for each of z, y and x");
            }
        }
        if self.devices.is_empty() {
            bail!(Value, "devices is empty, and must name at least one");
        }
        Ok(())
    }

    /// The user's limit or the usual share of some memory, but never all of it.
    fn part_of(&self, all: u64, usual: u64) -> u64 {
        self.memory.map_or(usual, |given| given.min(all / 10 * 9))
    }

    /// For the whole process.
    pub(super) fn host_limit(&self) -> u64 {
        let all =
            host_memory().unwrap_or(self.memory.unwrap_or(0).saturating_mul(2).max(DEFAULT_MEMORY));
        self.part_of(all, all / 4 * 3)
    }

    /// For arrays on the host.
    fn on_host(&self) -> u64 {
        self.host_limit() / 3 * 2
    }

    /// The least of the devices' limits, given that of one which takes the host's memory.
    fn of_devices(&self, on_host: u64) -> u64 {
        let own = |device: &Device| {
            let own = device.total_memory().map_or(u64::MAX, |all| self.part_of(all, all / 5 * 4));
            if device.shares_host_memory() { own.min(on_host) } else { own }
        };
        self.devices.iter().map(own).min().unwrap_or(on_host)
    }

    /// For arrays on each device.
    pub(super) fn on_devices(&self) -> u64 {
        self.of_devices(self.on_host())
    }

    pub(super) fn limits(&self) -> Limits {
        let Self { devices, overlap, tile, folder, .. } = self.clone();
        // Every tile passes through the host.
        let memory = self.on_devices().min(self.on_host());
        Limits { devices, memory, overlap, tile, chunks: None, folder }
    }

    /// Whether the host can hold a whole file.
    pub(crate) fn holds(&self, header: &Header) -> bool {
        header
            .byte_count()
            .is_ok_and(|bytes| bytes as u64 <= self.host_limit() / IN_MEMORY_HEADROOM)
    }

    /// While the result lives, freed arrays are kept for reuse only within the limits.
    pub(crate) fn confine(&self) -> Result<Vec<Confinement>> {
        let own = self.devices.iter().filter(|it| it.is_opencl());
        let own = own.map(|it| it.confine_memory(self.on_devices()));
        own.chain([Device::cpu().confine_memory(self.on_host())]).collect()
    }

    /// Runs `work` on whole frames if they fit, and otherwise on deferred ones. It may first be
    /// tried in a dry run, so that a step which cannot be tiled says so before any pixel is read.
    pub(crate) fn run<R>(
        &self,
        source: &Source,
        subset: FrameSubset,
        work: impl Fn(&Frames) -> Result<R>,
    ) -> Result<(R, Report)> {
        self.check()?;
        let _confined = self.confine()?;
        let header = &source.header;
        let pixels =
            header.spatial_axes().chars().map(|axis| header.extent(axis) as u64).product::<u64>();
        let is_within =
            |bytes_per_pixel: u64| pixels.saturating_mul(bytes_per_pixel) <= self.on_devices();
        let too_large = |cause: Error| {
            let limit = readable_size(self.of_devices(self.host_limit()));
            Error::new(cause.kind(), format!("{cause} (the image needs tiles to fit in {limit})"))
        };
        let usual_results = element_count(header).saturating_mul(RESULT_BYTES_PER_PIXEL);
        let dry_run = || {
            let runner = Runner::dry_run(self.limits());
            let first = FrameSubset { time: subset.time.or(Some(0)), ..subset };
            let outcome = Frames::new(source, first, Strategy::Tiled, &runner, &self.devices)
                .and_then(|it| work(&it));
            runner.planned();
            let frames = if subset.time.is_some() { 1 } else { header.extent('T') as u64 };
            match outcome {
                Err(error)
                    if matches!(error.kind(), ErrorKind::Tiling | ErrorKind::OutOfMemory) =>
                {
                    Err(error)
                }
                // Any other failure may be due to the stand-ins. If it is not, it will come again.
                Err(_) => Ok(Estimate {
                    working: runner
                        .whole_bytes()
                        .max(pixels.saturating_mul(UNTILED_BYTES_PER_PIXEL[0])),
                    results: usual_results,
                }),
                Ok(_) => Ok(Estimate {
                    working: runner.whole_bytes().saturating_add(runner.result_bytes()),
                    results: runner.result_bytes().saturating_mul(frames),
                }),
            }
        };
        let attempt = |strategy| {
            let runner = Runner::local(self.limits());
            let mut frames = Frames::new(source, subset, strategy, &runner, &self.devices)?;
            frames.at_once = if strategy == Strategy::Tiled { 1 } else { self.frames_at_once };
            let (result, warnings) = warning::collected(|| work(&frames));
            Result::Ok((result?, Report { was_tiled: strategy == Strategy::Tiled, warnings }))
        };
        let largest = pixels.saturating_mul(header.dtype.size().max(4) as u64);
        let is_small = element_count(header).saturating_mul(MAX_BYTES_PER_PIXEL) <= self.on_host();
        // The bytes of the results, if a whole frame fits.
        let results = match () {
            _ if self.tile.is_some() => dry_run().map(|_| None)?,
            _ if largest > self.devices[0].largest_allocation() => {
                dry_run().map(|_| None).map_err(too_large)?
            }
            _ if is_within(MAX_BYTES_PER_PIXEL) && is_small => Some(0),
            _ => match dry_run() {
                Ok(it) if is_within(MAX_BYTES_PER_PIXEL) => Some(it.results),
                Ok(it) => (it.working.max(2 * largest) <= self.on_devices()).then_some(it.results),
                Err(_)
                    if is_within(UNTILED_BYTES_PER_PIXEL[usize::from(self.memory.is_none())]) =>
                {
                    Some(usual_results)
                }
                Err(error) => return Err(too_large(error)),
            },
        };
        let Some(results) = results else { return attempt(Strategy::Tiled) };
        let is_held = self.holds(header) && results <= self.host_limit() / IN_MEMORY_HEADROOM;
        match attempt(if is_held { Strategy::Whole } else { Strategy::Streamed }) {
            Err(shortage) if shortage.kind() == ErrorKind::OutOfMemory => {
                dry_run().map_err(|cause| error!(OutOfMemory, "{shortage}; and {cause}"))?;
                attempt(Strategy::Tiled)
            }
            outcome => outcome,
        }
    }
}

/// Of all frames and channels.
pub(super) fn element_count(header: &Header) -> u64 {
    header.shape.iter().fold(1, |all, &length| all.saturating_mul(length as u64))
}
