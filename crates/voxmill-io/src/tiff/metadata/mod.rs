//! What a file's pages mean: their axes, their order and the voxel size.

pub(super) mod imagej;
pub(super) mod ome;
mod resolution;
mod shaped;

use super::directory::{Directory, DirectoryReader};
use super::page::Page;
use crate::calibration::Calibration;
use resolution::Resolution;
use voxmill_base::{Error, Result, bail, error};

/// Stands for the letter of an axis whose meaning the file does not give.
const UNKNOWN: char = '?';

/// Where an image's planes are.
pub(super) enum Order {
    /// In these pages.
    Pages(Vec<usize>),
    /// This many, starting at the only page's pixels.
    Contiguous(usize),
}

impl Order {
    /// The order of `planes` planes that are stored one after another.
    fn sequential(planes: usize, pages: &[Page]) -> Result<Self> {
        match pages.len() {
            count if count == planes => Ok(Self::Pages((0..count).collect())),
            1 if planes > 1 => Ok(Self::Contiguous(planes)),
            count => Err(count_mismatch(planes, count)),
        }
    }
}

/// An image made of a file's pages.
pub(super) struct Stack {
    /// Each axis's letter and length.
    pub axes: Vec<(char, usize)>,
    pub order: Order,
    pub calibration: Calibration,
}

/// Interprets `pages`, which are alike and not empty, by the first one's directory.
pub(super) fn describe(
    reader: &mut DirectoryReader,
    directory: &Directory,
    pages: &[Page],
) -> Result<Stack> {
    let texts = reader.descriptions(directory)?;
    let resolution = Resolution::read(reader, directory)?;
    let mut stack = if let Some(xml) = texts.iter().find(|text| ome::describes(text)) {
        ome::read(xml, pages)?
    } else if let Some(text) = texts.iter().find(|text| imagej::describes(text)) {
        imagej::read(text, &resolution, pages)?
    } else {
        let described = texts.iter().find_map(|text| shaped::read(text, pages).transpose());
        let (axes, order) = match described {
            Some(described) => described?,
            None => {
                (stacked([(UNKNOWN, pages.len())], pages), Order::sequential(pages.len(), pages)?)
            }
        };
        Stack { axes, order, calibration: resolution.calibration() }
    };
    name_unknown_axes(&mut stack.axes)?;
    Ok(stack)
}

/// The `outer` axes that are longer than 1, and then those of a page.
fn stacked(outer: impl IntoIterator<Item = (char, usize)>, pages: &[Page]) -> Vec<(char, usize)> {
    outer.into_iter().filter(|&(_, length)| length > 1).chain(pages[0].plane.axes()).collect()
}

/// Gives unknown axes the free letters among Z, T and C, preferred in that order.
fn name_unknown_axes(axes: &mut [(char, usize)]) -> Result<()> {
    // Of two axes with one letter, such as a stack of volumes has, the inner keeps it.
    let mut taken = String::new();
    for (axis, _) in axes.iter_mut().rev() {
        if taken.contains(*axis) {
            *axis = UNKNOWN;
        } else {
            taken.push(*axis);
        }
    }
    let unknown = axes.iter().filter(|axis| axis.0 == UNKNOWN).count();
    let chosen: String =
        "ZTC".chars().filter(|&axis| !taken.contains(axis)).take(unknown).collect();
    if chosen.len() < unknown {
        bail!(Format, "has {} axes, more than time, z, channel, y, x and samples", axes.len());
    }
    let letters = "TZC".chars().filter(|&axis| chosen.contains(axis));
    for (axis, letter) in axes.iter_mut().filter(|axis| axis.0 == UNKNOWN).zip(letters) {
        axis.0 = letter;
    }
    Ok(())
}

fn count_mismatch(planes: usize, pages: usize) -> Error {
    let problem = if planes < pages {
        "holds several images, which is not supported"
    } else {
        "is incomplete"
    };
    error!(Format, "{problem}: it describes {planes} planes but has {pages} pages")
}
