//! Which pixels count as connected, for the operations that follow paths through an image.

use crate::{Array, DType, Device, Index, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::regions::label::{self, Adjacency, Regions, Test};
use voxmill_core::primitives::regions::reconstruct::reconstruct;
use voxmill_core::primitives::volume;

/// The steps (z, y, x) that a path may take, in raster order.
pub(crate) struct Steps(pub Vec<[i64; 3]>);

/// The adjacency that `connectivity=` means for an image.
pub(crate) fn adjacency(image: &Array, connectivity: usize) -> Result<Adjacency> {
    volume(image.shape())?;
    let ndim = image.ndim();
    if connectivity > ndim {
        bail!(Value, "connectivity is {connectivity}, and must be from 1 to {ndim} for this image");
    }
    Ok(Adjacency::new(ndim, connectivity))
}

/// The array as bool, copied only if it has another type.
pub(crate) fn as_mask(array: &Array) -> Result<Array> {
    if array.dtype() == DType::Bool { Ok(array.clone()) } else { array.astype(DType::Bool).eval() }
}

/// The view of an array's first `count` pixels along an axis, or its last if `count` is negative.
pub(crate) fn edge_slice(array: &Array, axis: usize, count: isize) -> Result<Array> {
    let mut indices = vec![Index::from(..); axis];
    indices.push(if count < 0 { (count..).into() } else { (..count).into() });
    array.slice(&indices)
}

impl Steps {
    /// From `centre` to each non-zero pixel of a footprint, which lies along `axes` of the image.
    /// `name` is the footprint's parameter.
    pub fn from_centre(
        image: &Array,
        (name, footprint): (&str, &Array),
        axes: &[usize],
        centre: impl Fn(usize, usize) -> Result<i64>,
    ) -> Result<Self> {
        volume(image.shape())?;
        let (shape, count) = (footprint.shape(), axes.len());
        if shape.len() != count || footprint.size() == 0 {
            let shape = Shape(shape);
            bail!(Value, "{name} has shape {shape}, and must have {count} axes and some pixels");
        }
        let centre: Vec<_> = (0..count).map(|at| centre(at, shape[at])).collect::<Result<_>>()?;
        let step_to = |mut position: usize| {
            let mut step = [0; 3];
            for at in (0..count).rev() {
                step[3 - image.ndim() + axes[at]] = (position % shape[at]) as i64 - centre[at];
                position /= shape[at];
            }
            step
        };
        let selected = as_mask(footprint)?.to_vec::<bool>()?;
        let steps = (0..selected.len()).filter(|&position| selected[position]).map(step_to);
        let mut steps: Vec<_> = steps.filter(|&step| step != [0; 3]).collect();
        steps.sort_unstable();
        Ok(Self(steps))
    }

    /// From the middle of a footprint, or without one to all pixels that touch.
    pub fn from_middle(image: &Array, footprint: Option<&Array>) -> Result<Self> {
        let Some(footprint) = footprint else {
            return Ok(Self(adjacency(image, image.ndim())?.offsets()));
        };
        let axes: Vec<_> = (0..image.ndim()).collect();
        Self::from_centre(image, ("footprint", footprint), &axes, |_, length| {
            if length % 2 == 0 {
                let shape = Shape(footprint.shape());
                bail!(Value, "footprint has shape {shape}, and its lengths must be odd");
            }
            Ok(length as i64 / 2)
        })
    }

    /// A footprint with the pixel itself in the middle, and these steps around it.
    pub fn footprint(&self, ndim: usize) -> Result<Array> {
        let reach = [0, 1, 2].map(|axis| self.0.iter().fold(0, |far, it| it[axis].abs().max(far)));
        let shape = reach.map(|reach| 2 * reach as usize + 1);
        let mut cells = vec![false; shape.iter().product()];
        for step in self.0.iter().chain(&[[0; 3]]) {
            let [z, y, x] = [0, 1, 2].map(|axis| (reach[axis] + step[axis]) as usize);
            cells[(z * shape[1] + y) * shape[2] + x] = true;
        }
        Array::from_slice(&Device::cpu(), &shape[3 - ndim..], &cells)
    }

    /// Whether a path can go back by every step.
    pub fn are_symmetric(&self) -> bool {
        self.0.iter().zip(self.0.iter().rev()).all(|(a, b)| *a == b.map(|part| -part))
    }

    /// The pixels of a bool mask that paths within it reach from `seeds`. Those outside it are left out.
    pub fn reached(&self, mask: &Array, seeds: &Array) -> Result<Array> {
        match Adjacency::with_offsets(&self.0) {
            Some(adjacency) => label::keep(mask, Regions::Objects(adjacency), Test::Seeded(seeds)),
            None => reconstruct(&(seeds & mask).eval()?, mask, &self.0, false),
        }
    }
}
