//! Where the images of a run go.

use super::slabs::Slabs;
use crate::internal::{BoxTransfer, Deferral, ErrorContext, RawBytes};
use crate::{Array, Device, Result};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;
use voxmill_base::address::is_address;
use voxmill_base::boxes::{Region, moved, whole};
use voxmill_base::error;
use voxmill_base::paths::real_path;
use voxmill_core::tiling::{Pass, Runner};
use voxmill_io::{Canvas, Header, Staged};

/// Takes a part of an image, with all of that image's axes, and the place of its first pixel.
pub type Receiver = dyn Fn(&Header, &[usize], &Array) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub enum Target {
    /// A new array there.
    Device(Device),
    /// With what made it, if that can be said, so that the same run can resume it.
    File(PathBuf, Option<Provenance>),
    /// It gets parts that may be deferred.
    Receiver(Arc<Receiver>),
}

/// All that decides an output's pixels.
#[derive(Clone)]
pub struct Provenance {
    pub settings: Value,
    pub files: Vec<PathBuf>,
    pub devices: Vec<Device>,
}

/// An open target, which takes an image part by part.
pub(super) enum ImageWriter {
    Array(Array),
    File(Box<Canvas>, PathBuf),
    Receiver(Arc<Receiver>),
}

/// A finished image.
pub(crate) enum Written {
    Array(Array),
    /// It still has a temporary name.
    File(Staged),
    Sent,
}

/// Gives `put` each tile of an array, unless it `has` it, with its box as moved to `origin`.
pub fn write_tiles(
    part: &Array,
    (origin, grain): (&[usize], &[usize]),
    has: impl Fn(&Region) -> bool + Sync,
    put: impl Fn(&Region, &Array) -> Result<()> + Sync,
) -> Result<()> {
    if !part.is_deferred() {
        let region = moved(&whole(part.shape()), origin);
        return if has(&region) { Ok(()) } else { put(&region, part) };
    }
    Pass::new("output", &[part]).aligned_to(grain).for_each(|tile| {
        let region = moved(&tile.region, origin);
        if has(&region) { Ok(()) } else { put(&region, &tile.arrays_for_host()?[0]) }
    })
}

impl Target {
    /// One that only lets a dry run plan the tiles.
    pub(super) fn dry_run() -> Self {
        Self::Receiver(Arc::new(|_, origin, part| {
            write_tiles(part, (origin, &vec![1; origin.len()]), |_| true, |_, _| Ok(()))
        }))
    }

    pub(super) fn open(&self, header: &Header, runner: &Runner) -> Result<ImageWriter> {
        runner.note_result(header.byte_count().map_or(u64::MAX, |bytes| bytes as u64));
        Ok(match self {
            Self::Device(device) if device.is_opencl() => {
                ImageWriter::Array(Array::empty(device, &header.shape, header.dtype)?)
            }
            Self::Device(host) => {
                header.checked_size().map_err(|_| {
                    error!(
                        OutOfMemory,
                        "the result, {header}, is larger than the memory: write it to a file"
                    )
                })?;
                // Every pixel is set before the array is given out, so none is cleared.
                ImageWriter::Array(Array::filled_by(host, &header.shape, header.dtype, |_| Ok(()))?)
            }
            Self::File(path, provenance) => {
                let create = || {
                    let run = provenance.as_ref().map(|it| it.described(runner)).transpose()?;
                    Canvas::create(path, header, run.as_ref())
                };
                ImageWriter::File(
                    create().map_err(|error| error.in_file(path))?.into(),
                    path.clone(),
                )
            }
            Self::Receiver(receiver) => ImageWriter::Receiver(receiver.clone()),
        })
    }
}

impl ImageWriter {
    pub fn add(&self, header: &Header, origin: &[usize], part: &Array) -> Result<()> {
        match self {
            Self::Array(array) => write_tiles(
                part,
                (origin, &vec![1; origin.len()]),
                |_| false,
                |region, tile| array.set_box(region, tile),
            ),
            Self::File(canvas, path) => write_tiles(
                part,
                (origin, &canvas.grain()),
                |region| canvas.has(region),
                |region, tile| write_box(canvas, path, region, tile),
            ),
            Self::Receiver(receiver) => receiver(header, origin, part),
        }
    }

    pub fn finish(self) -> Result<Written> {
        Ok(match self {
            Self::Array(array) => Written::Array(array),
            Self::File(canvas, path) => {
                Written::File(canvas.finish().map_err(|error| error.in_file(&path))?)
            }
            Self::Receiver(_) => Written::Sent,
        })
    }
}

/// Writes a box.
fn write_box(canvas: &Canvas, path: &Path, region: &Region, part: &Array) -> Result<()> {
    let put = |region: &Region, part: &Array| {
        part.with_bytes(|bytes| canvas.put(region, bytes).map_err(|error| error.in_file(path)))
    };
    let Some(slabs) = Slabs::of(part.shape(), part.dtype(), part.device()) else {
        return put(region, part);
    };
    let origin = Vec::from_iter(region.iter().map(|it| it.start));
    slabs.for_each(
        canvas.grain()[slabs.axis],
        |slab| put(&moved(slab, &origin), &part.cut(slab)?),
        |_, ()| Ok(()),
    )
}

/// Writes a whole image under a temporary name.
pub(crate) fn staged(image: &Array, header: &Header, path: &Path) -> Result<Staged> {
    let canvas = Canvas::create(path, header, None).map_err(|error| error.in_file(path))?;
    write_box(&canvas, path, &whole(image.shape()), image)?;
    canvas.finish().map_err(|error| error.in_file(path))
}

impl Provenance {
    fn described(&self, runner: &Runner) -> Result<Value> {
        let file = |path: &PathBuf| {
            if is_address(path) {
                return Ok(json!({"version": voxmill_io::remote_version(path)?}));
            }
            let [count, bytes, changed] = stamp_of(path, 0)?;
            let path = real_path(path).to_string_lossy().into_owned();
            Ok(json!({"path": path, "files": count, "bytes": bytes, "changed": changed}))
        };
        Ok(json!({
            "settings": self.settings,
            "inputs": self.files.iter().map(file).collect::<Result<Vec<_>>>()?,
            "devices": Vec::from_iter(self.devices.iter().map(Device::name)),
            "limits": runner.decisive_limits(),
        }))
    }
}

/// The number of files, their bytes, and the last change to one in microseconds.
fn stamp_of(path: &Path, depth: usize) -> Result<[u64; 3]> {
    let metadata = fs::metadata(path)?;
    // Links can lead in a circle.
    if !metadata.is_dir() || depth > 16 {
        let changed =
            metadata.modified()?.duration_since(UNIX_EPOCH).map_or(0, |it| it.as_micros() as u64);
        return Ok([1, metadata.len(), changed]);
    }
    fs::read_dir(path)?.try_fold([0; 3], |all, entry| {
        let own = stamp_of(&entry?.path(), depth + 1).unwrap_or_default();
        Ok([all[0] + own[0], all[1] + own[1], all[2].max(own[2])])
    })
}
