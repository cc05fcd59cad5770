//! `pairs`: how often each two labels meet, across a face or at one pixel of two images.

mod cpu;
mod gpu;

use crate::backend::native::HostBlock;
use crate::internal::SameDevice;
use crate::primitives::regions::measure::{
    Cells, Count, Quantity, as_ids, measure, padded, place_of,
};
use crate::primitives::volume;
use crate::{Array, Shape};
use voxmill_base::{Result, bail};

/// `Pair` in `pairs.cl`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Pair {
    /// The first id in the upper half, and the second in the lower.
    key: u64,
    /// The faces across z, y and x; or first the pixels of an overlap.
    counts: [u64; 3],
}

/// The pairs that occur, in increasing order. The background is in none.
struct Pairs(HostBlock, usize);

impl Pairs {
    /// Of the pixels of two images; or, without another, of different neighbours, the lower id first.
    fn count(labels: &Array, other: Option<&Array>) -> Result<Self> {
        let (ids, other) = (as_ids(labels)?, other.map(as_ids).transpose()?);
        let (device, extent) = (labels.device(), volume(labels.shape())?);
        match device.gpu()? {
            _ if ids.size == 0 => cpu::merged(Vec::new()),
            Some(gpu) => gpu::count(gpu, device, &ids, other.as_ref(), extent),
            None => {
                cpu::count(ids.host()?, other.as_ref().map(|it| it.host()).transpose()?, extent)
            }
        }
    }

    fn list(&self) -> &[Pair] {
        &self.0.elements()[..self.1]
    }

    fn ids(&self) -> Result<[Cells; 2]> {
        let pairs = self.list();
        let half =
            |shift| Cells::ints(pairs.len(), |row| ((pairs[row].key >> shift) as u32).into());
        Ok([half(32)?, half(0)?])
    }
}

/// The lower and the higher id of each two labels that share faces, and the size of those faces.
pub fn contacts(labels: &Array, spacing: &[f64]) -> Result<[Cells; 3]> {
    let (found, [z, y, x]) = (Pairs::count(labels, None)?, padded(spacing));
    let (pairs, [first, second]) = (found.list(), found.ids()?);
    let area = |row: usize| {
        let faces = pairs[row].counts.into_iter().zip([y * x, z * x, z * y]);
        faces.map(|(count, size)| count as f64 * size).sum()
    };
    Ok([first, second, Cells::reals(pairs.len(), area)?])
}

/// The ids in either image of each two labels that overlap, and the pixels in their intersection.
pub fn intersections(labels: &Array, other: &Array) -> Result<[Cells; 3]> {
    other.ensure_on(labels.device())?;
    if other.shape() != labels.shape() {
        let (own, other) = (Shape(labels.shape()), Shape(other.shape()));
        bail!(Value, "other has shape {other}, and must have the labels' {own}");
    }
    let found = Pairs::count(labels, Some(other))?;
    let (pairs, [first, second]) = (found.list(), found.ids()?);
    Ok([first, second, Cells::ints(pairs.len(), |row| pairs[row].counts[0] as i64)?])
}

/// The same, and the intersection's share of their union.
pub fn overlaps(labels: &Array, other: &Array) -> Result<[Cells; 4]> {
    let [first, second, shared] = intersections(labels, other)?;
    let counts = shared.values::<u64>();
    let quantities = [Count::Label, Count::Pixels].map(Quantity::Count);
    let sizes = |image: &Array| measure(image, None, &vec![1.0; image.ndim()], &quantities);
    let tables = [(sizes(labels)?, &first), (sizes(other)?, &second)];
    let tables =
        tables.each_ref().map(|(it, ids)| [&it[0], &it[1], *ids].map(Cells::values::<u64>));
    let share = |row: usize| {
        let [own, other] = tables.map(|[ids, sizes, paired]| sizes[place_of(paired[row], ids)]);
        counts[row] as f64 / (own + other - counts[row]) as f64
    };
    let shares = Cells::reals(counts.len(), share)?;
    Ok([first, second, shared, shares])
}
