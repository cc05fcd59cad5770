//! What a run may use, and whether that takes tiles.

use super::frames::{Choice, Frames, Manner};
use super::source::Source;
use crate::{Device, Error, ErrorKind, Result};
use std::path::PathBuf;
use voxmill_base::{bail, error, host_memory, readable_size, warning};
use voxmill_core::tiling::{Limits, Runner};
use voxmill_io::Header;

const LEAST_MEMORY: u64 = 16 << 10;
/// No steps hold this many bytes a pixel, so such an image needs no rehearsal.
const SURELY_ENOUGH: u64 = 256;
/// Bytes a pixel with which steps that cannot be tiled are tried: within a limit that the user has
/// set, and within all that there is.
const WORTH_TRYING: [u64; 2] = [48, 8];
/// A file is held with its results, and in a batch beside its neighbours', only in this much more memory.
const ROOM_FOR_FILES: u64 = 8;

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
}

/// What there is to tell about a run.
#[derive(Default)]
pub(crate) struct Report {
    pub was_tiled: bool,
    pub warnings: Vec<String>,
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
        }
    }

    pub fn check(&self) -> Result<()> {
        if let Some(bytes @ ..LEAST_MEMORY) = self.memory {
            let [given, least] = [bytes, LEAST_MEMORY].map(readable_size);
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

    fn on_host(&self) -> u64 {
        self.memory.unwrap_or(u64::MAX).min(host_memory().map_or(8 << 30, |all| all / 2))
    }

    fn on_devices(&self) -> u64 {
        let own = |device: &Device| match device.total_memory() {
            Some(all) if device.is_gpu() => all / 5 * 4,
            other => other.unwrap_or(u64::MAX).min(self.on_host()),
        };
        self.devices.iter().map(own).fold(self.memory.unwrap_or(u64::MAX), u64::min)
    }

    pub(super) fn limits(&self) -> Limits {
        let Self { devices, overlap, tile, folder, .. } = self.clone();
        // Every tile passes through the host.
        let memory = self.on_devices().min(self.on_host());
        Limits { devices, memory, overlap, tile, chunks: None, folder }
    }

    /// Whether the host can hold a whole file, and all that is made from it.
    pub(crate) fn holds(&self, header: &Header) -> bool {
        header.byte_count().is_ok_and(|bytes| bytes as u64 <= self.on_host() / ROOM_FOR_FILES)
    }

    /// Runs `work` on whole frames if they fit, and otherwise on deferred ones. It may first be
    /// rehearsed, so that a step which cannot be tiled says so before any pixel is read.
    pub(crate) fn run<R>(
        &self,
        source: &Source,
        choice: Choice,
        work: impl Fn(&Frames) -> Result<R>,
    ) -> Result<(R, Report)> {
        self.check()?;
        let header = &source.header;
        let pixels =
            header.spatial_axes().chars().map(|axis| header.extent(axis) as u64).product::<u64>();
        let is_within =
            |bytes_a_pixel: u64| pixels.saturating_mul(bytes_a_pixel) <= self.on_devices();
        let too_large = |cause: Error| {
            let limit = readable_size(self.on_devices());
            Error::new(cause.kind(), format!("{cause} (the image needs tiles to fit in {limit})"))
        };
        let rehearsed = || {
            let runner = Runner::rehearsal(self.limits());
            let first = Choice { time: choice.time.or(Some(0)), ..choice };
            let outcome = Frames::new(source, first, Manner::Tiled, &runner, &self.devices)
                .and_then(|it| work(&it));
            runner.planned();
            match outcome {
                Err(error)
                    if matches!(error.kind(), ErrorKind::Tiling | ErrorKind::OutOfMemory) =>
                {
                    Err(error)
                }
                // Any other failure may be due to the stand-ins. If it is not, it will come again.
                Err(_) => Ok(runner.whole_bytes().max(pixels.saturating_mul(WORTH_TRYING[0]))),
                Ok(_) => Ok(runner.whole_bytes()),
            }
        };
        let attempt = |manner| {
            let runner = Runner::local(self.limits());
            let frames = Frames::new(source, choice, manner, &runner, &self.devices)?;
            let (result, warnings) = warning::collected(|| work(&frames));
            Result::Ok((result?, Report { was_tiled: manner == Manner::Tiled, warnings }))
        };
        let largest = pixels.saturating_mul(header.dtype.size().max(4) as u64);
        let fits = match () {
            _ if self.tile.is_some() => rehearsed().map(|_| false)?,
            _ if largest > self.devices[0].largest_allocation() => {
                rehearsed().map(|_| false).map_err(too_large)?
            }
            _ if is_within(SURELY_ENOUGH) => true,
            _ => match rehearsed() {
                Ok(bytes) => bytes.max(2 * largest) <= self.on_devices(),
                Err(_) if is_within(WORTH_TRYING[usize::from(self.memory.is_none())]) => true,
                Err(error) => return Err(too_large(error)),
            },
        };
        if !fits {
            return attempt(Manner::Tiled);
        }
        match attempt(if self.holds(header) { Manner::Whole } else { Manner::Streamed }) {
            Err(shortage) if shortage.kind() == ErrorKind::OutOfMemory => {
                rehearsed().map_err(|cause| error!(OutOfMemory, "{shortage}; and {cause}"))?;
                attempt(Manner::Tiled)
            }
            outcome => outcome,
        }
    }
}
