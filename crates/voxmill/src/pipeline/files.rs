//! The files that steps load. A pipeline keeps their contents, so it means the same wherever and
//! whenever it runs.

use super::frames::{channel_count, view_of};
use crate::internal::RawBytes;
use crate::io::{self, Scan};
use crate::ops::segmentation::models;
use crate::{Array, Device, Index, Result};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use voxmill_base::bail;
use voxmill_io::Header;

/// What a file held when a pipeline was made.
#[derive(Clone)]
pub enum Contents {
    /// The pixels on the host, with a letter for each axis.
    Image(Array, String),
    Model(Arc<[u8]>),
}

/// In the order in which the text names them.
#[derive(Default)]
pub(crate) struct Files {
    pub paths: Vec<PathBuf>,
    pub contents: Vec<Contents>,
}

impl Files {
    /// These are taken in their order, in place of reading.
    pub(super) fn holding(contents: Vec<Contents>) -> Self {
        Self { paths: Vec::new(), contents }
    }

    fn next(&mut self, path: &Path, read: impl Fn() -> Result<Contents>) -> Result<&Contents> {
        if self.contents.len() == self.paths.len() {
            self.contents.push(read()?);
        }
        self.paths.push(path.to_owned());
        Ok(&self.contents[self.paths.len() - 1])
    }

    pub(super) fn image(&mut self, path: &Path) -> Result<ImageFile> {
        let of =
            |scan: Scan| Ok(Contents::Image(scan.to_array(&Device::cpu())?, scan.0.header.axes));
        let Contents::Image(pixels, axes) = self.next(path, || of(io::read(path)?))?.clone() else {
            bail!(Value, "{} was not loaded as an image", path.display())
        };
        let (dtype, shape) = (pixels.dtype(), pixels.shape().to_vec());
        let header = Header::bare(dtype, shape, axes);
        header.validate().map(|()| ImageFile {
            path: path.to_owned(),
            header,
            pixels,
            is_reduced: false,
        })
    }

    pub(super) fn model(&mut self, path: &Path) -> Result<Arc<[u8]>> {
        match self.next(path, || models::read(path).map(Contents::Model))? {
            Contents::Model(bytes) => Ok(bytes.clone()),
            Contents::Image(..) => bail!(Value, "{} was not loaded as a model", path.display()),
        }
    }

    /// The contents for one of `count` time points alone.
    pub(super) fn at_time(&self, time: usize, count: usize) -> Result<Vec<Contents>> {
        let narrowed = |(path, contents): (&PathBuf, &Contents)| match contents {
            Contents::Image(pixels, axes) => {
                let Some(axis) = axes.find('T') else { return Ok(contents.clone()) };
                check_count(path, "time points", pixels.shape()[axis], count)?;
                let mut index = vec![Index::from(..); axis];
                let first = time.min(pixels.shape()[axis] - 1) as isize;
                index.push((first..first + 1).into());
                Ok(Contents::Image(pixels.slice(&index)?, axes.clone()))
            }
            other => Ok(other.clone()),
        };
        self.paths.iter().zip(&self.contents).map(narrowed).collect()
    }

    /// A hash of all the contents.
    pub(super) fn digest(&self) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        for contents in &self.contents {
            let (about, hash) = match contents {
                Contents::Image(pixels, axes) => (
                    format!("{axes} {:?} {}", pixels.shape(), pixels.dtype()),
                    pixels.with_bytes(|bytes| Ok(blake3::hash(bytes)))?,
                ),
                Contents::Model(bytes) => ("model".into(), blake3::hash(bytes)),
            };
            hasher.update(format!("{about} {hash}\n").as_bytes());
        }
        Ok(hasher.finalize().to_string())
    }
}

/// An image that goes with the input, time point by time point and channel by channel.
#[derive(Clone)]
pub(super) struct ImageFile {
    path: PathBuf,
    header: Header,
    pub pixels: Array,
    /// Whether its step reduces it, as a mean of many flat fields does.
    pub is_reduced: bool,
}

impl ImageFile {
    pub fn has_channels(&self) -> bool {
        channel_count(&self.header) > 1
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn check(&self, input: &Header) -> Result<()> {
        let (path, own) = (&self.path, &self.header);
        check_count(path, "channels", channel_count(own), channel_count(input))?;
        check_count(path, "time points", own.extent('T'), input.extent('T'))?;
        // A file that does not name its axes reads as a stack, which would broadcast against each frame.
        if !self.is_reduced
            && own.extent('Z') > 1
            && input.extent('Z') == 1
            && channel_count(input) * input.extent('T') > 1
        {
            bail!(
                Value,
                "{} is a stack ({own}), and the image is not ({input}): if it holds channels or time \
                 points, save it as a TIFF that names its axes",
                path.display()
            );
        }
        Ok(())
    }

    /// The part for a frame of an image that has passed the check.
    pub fn frame(&self, input: &Header, time: usize, channel: usize) -> Result<Array> {
        let time = if self.header.extent('T') > 1 { time } else { 0 };
        let channel = if self.has_channels() { channel } else { 0 };
        let frame = view_of(&self.pixels, &self.header.axes, time, channel)?;
        // A stack of one slice goes with a plane as a plane.
        let is_plane = self.header.single_slice_axis().is_some() && !input.axes.contains('Z');
        if is_plane { frame.slice(&[Index::At(0)]) } else { Ok(frame) }
    }
}

fn check_count(path: &Path, what: &str, own: usize, wanted: usize) -> Result<()> {
    if own != 1 && own != wanted {
        let path = path.display();
        bail!(
            Value,
            "{path} has {own} {what} and the image has {wanted}: it must have one, or as many as the image"
        );
    }
    Ok(())
}
