//! Choosing a part of a file.

use super::Scan;
use crate::internal::ErrorContext;
use crate::{Index, Result};
use easy_ext::ext;
use std::ops::Range;
use std::path::Path;
use voxmill_base::bail;
use voxmill_io::{Contents, Header, Stored};

/// Which part of a file to read.
///
/// ```
/// use voxmill::{Index, io::ReadOptions};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("stack.tif");
/// # let stack = voxmill::Array::zeros(&voxmill::Device::cpu(), &[5, 64, 64], voxmill::DType::U16)?;
/// # voxmill::io::write(&path, &voxmill::io::Scan::from_array(&stack, "ZYX")?)?;
/// let corner = [Index::At(3), (..50).into(), (-40..).into()];
/// let scan = ReadOptions::new().region(&corner).read(&path)?;
/// assert_eq!((scan.axes(), scan.shape()), ("YX", &[50, 40][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReadOptions {
    series: Option<usize>,
    level: usize,
    region: Vec<Index>,
    named: Vec<(char, Index)>,
    axes: Option<String>,
    spacing: Option<(Vec<f64>, Option<String>)>,
    applies_palette: bool,
}

impl ReadOptions {
    /// The whole of a file's only image, at full resolution.
    pub fn new() -> Self {
        Self::default()
    }

    /// One of several images, counted from 0.
    pub fn series(self, series: usize) -> Self {
        Self { series: Some(series), ..self }
    }

    /// A level of a pyramid, where 0 is the full resolution.
    pub fn level(self, level: usize) -> Self {
        Self { level, ..self }
    }

    /// A box within that level, as for [`Array::slice`](crate::Array::slice) with steps of 1.
    pub fn region(self, region: &[Index]) -> Self {
        Self { region: region.to_vec(), ..self }
    }

    /// A position or a range along the axis with this letter.
    pub fn along(mut self, axis: char, index: impl Into<Index>) -> Self {
        self.named.push((axis.to_ascii_uppercase(), index.into()));
        self
    }

    /// Whether a palette picture gives its greys or colours in place of its indices. A smooth lookup
    /// table, such as ImageJ's, is never applied, since the stored values are the intensities.
    pub fn apply_palette(self, applies_palette: bool) -> Self {
        Self { applies_palette, ..self }
    }

    /// Reads that part. Where the format allows, the rest of the file is not touched.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Scan> {
        let path = path.as_ref();
        self.open(path)?.read().map(Scan).map_err(|error| error.in_file(path))
    }

    /// The series that was chosen, if any.
    pub(crate) fn chosen_series(&self) -> Option<usize> {
        self.series
    }

    /// The chosen part of a file that is open.
    pub(crate) fn part_of(&self, contents: &Contents) -> Result<Stored> {
        let mut image = contents.choose(self.series, self.level)?;
        let stored_axes = image.header().axes.len();
        if self.applies_palette {
            image = image.as_it_looks()?;
        }
        let image = self.redescribed(image, stored_axes)?;
        let (mut region, mut dropped) = (Vec::new(), String::new());
        for ((axis, length), index) in image.header().lengths().zip(self.indices(image.header())?) {
            region.push(range_of(index, axis, length)?);
            dropped.extend(matches!(index, Index::At(_)).then_some(axis));
        }
        image.cropped(region, &dropped)
    }

    /// The axes that were given are the file's own, to which a palette may have added one.
    fn redescribed(&self, image: Stored, stored_axes: usize) -> Result<Stored> {
        let header = image.header();
        let renamed = match &self.axes {
            Some(axes) => {
                let axes = axes.clone() + &header.axes[stored_axes..];
                let lengths = header.shape.iter().copied().chain(std::iter::repeat(1));
                header.with_axes(axes.chars().zip(lengths))
            }
            None => header.clone(),
        };
        let (spacing, unit) = match self.spacing.clone() {
            Some((sizes, unit)) if sizes.len() == 1 => {
                (Some(sizes.repeat(renamed.spatial_axes().len())), unit)
            }
            Some((sizes, unit)) if sizes.len() == 2 && renamed.single_slice_axis().is_some() => {
                (Some([&[1.0], &sizes[..]].concat()), unit)
            }
            Some((sizes, unit)) => (Some(sizes), unit),
            None if header.section_as_plane().as_ref() == Some(&renamed.axes) => {
                (header.spacing.clone(), header.unit.clone())
            }
            None => (renamed.spacing, renamed.unit),
        };
        image.described(renamed.axes, spacing, unit)
    }

    /// One for each axis.
    fn indices(&self, header: &Header) -> Result<Vec<Index>> {
        let (axes, all) = (&header.axes, Index::from(..));
        let gap = self.region.iter().position(|index| *index == Index::Ellipsis);
        let (before, after) = gap
            .map_or((&self.region[..], &[][..]), |at| (&self.region[..at], &self.region[at + 1..]));
        let Some(left) = axes.len().checked_sub(before.len() + after.len()) else {
            bail!(Index, "the region has too many entries for the axes {axes}");
        };
        let mut indices = [before, &vec![all; left], after].concat();
        for &(axis, index) in &self.named {
            match axes.find(axis) {
                Some(at) if indices[at] == all => indices[at] = index,
                Some(_) => bail!(Value, "the region has two entries for the axis {axis}"),
                None => {
                    bail!(Value, "the region names the axis {axis}, and the image's are {axes}")
                }
            }
        }
        Ok(indices)
    }
}

/// What the front ends need of the options.
#[ext(LazyReading)]
pub impl ReadOptions {
    /// What the axes are and how large a voxel is, where the file does not say or is wrong.
    fn described(self, axes: Option<String>, spacing: Option<(Vec<f64>, Option<String>)>) -> Self {
        Self { axes, spacing, ..self }
    }

    /// That part, of which no pixel has been read yet.
    fn open(&self, path: &Path) -> Result<Stored> {
        self.part_of(&voxmill_io::open(path)?).map_err(|error| error.in_file(path))
    }
}

fn range_of(index: Index, axis: char, length: usize) -> Result<Range<usize>> {
    let end = length as isize;
    let place = |at: isize| if at < 0 { at + end } else { at };
    let range = match index {
        _ if index == Index::from(..) => return Ok(0..length),
        Index::At(at) => place(at)..place(at).saturating_add(1),
        Index::Range { start, stop, step: 1 } => start.map_or(0, place)..stop.map_or(end, place),
        _ => bail!(Value, "a region has only positions, ranges with a step of 1, and one ellipsis"),
    };
    let range = range.start.max(0)..range.end.min(end);
    if range.is_empty() {
        bail!(Index, "the region has no pixel along {axis}, whose length is {length}");
    }
    Ok(range.start as usize..range.end as usize)
}
