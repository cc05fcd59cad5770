//! `watershed`: floods an image from markers, in steps whose results do not depend on any order.
//!
//! 1. A pixel's level is the height at which water reaches it, which `reconstruct` finds. A basin
//!    without a marker becomes a plateau at the level of its lowest pass.
//! 2. A pixel's parent is its lowest neighbour, if that is lower. Of several it is the one whose own
//!    parents fall sooner, since a queue would have flooded that one first (Meyer's lexicographic
//!    distance, 1994). The pixels that are left, apart from markers, are flat. Flat pixels that touch
//!    have one level, so `label` finds the plateaus.
//! 3. A plateau's inlets are the other pixels of its level that touch it. If they all lead to one
//!    label or one pixel, the plateau follows. Otherwise `propagate` finds each pixel's nearest inlet.
//! 4. Pixels follow their parents to a marker.

mod cpu;
mod gpu;

use crate::array::{Dense, Memory};
use crate::backend::unsigned_of_size;
use crate::primitives::array::reduce::min_max;
use crate::primitives::array::sort::keys::Coding;
use crate::primitives::regions::label::{Adjacency, label};
use crate::primitives::regions::propagate::Moves;
use crate::primitives::regions::reconstruct::reconstruct;
use crate::primitives::volume;
use crate::{Array, Shape};
use voxmill_base::{DType, Error, Result, bail, error};

/// How often parents are chosen again among equally low neighbours. Each time is right for at
/// least one more step down.
const TIE_ROUNDS: usize = 6;
/// How many steps two ways down are compared for.
const TIE_STEPS: usize = 8;

/// What a call works on.
struct Flood<'a> {
    markers: Dense,
    inside: Dense,
    /// The mask, for its shape and device.
    like: &'a Array,
    connectivity: usize,
    moves: Moves,
}

fn plateau_too_long() -> Error {
    error!(Value, "a path across a plateau is too long to measure at this spacing")
}

/// The label of the marker that floods each pixel, or 0. `markers` is uint32, and 0 wherever the
/// bool mask `inside` is false, which it must be at NaN. `marks_every_basin` saves finding levels.
pub fn watershed(
    image: &Array,
    (markers, marks_every_basin): (&Array, bool),
    inside: &Array,
    connectivity: usize,
    spacing: &[f64],
) -> Result<Array> {
    let (device, shape) = (image.device(), image.shape());
    let extent = volume(shape)?;
    let has = |array: &Array, dtype| (array.shape(), array.dtype()) == (shape, dtype);
    if !has(markers, DType::U32) || !has(inside, DType::Bool) || spacing.len() != shape.len() {
        bail!(Value, "flooding takes uint32 markers and a bool mask of shape {}", Shape(shape));
    }
    match image.size() {
        0 => return Array::zeros(device, shape, DType::U32),
        size if size >= u32::MAX as usize => {
            bail!(Value, "the image has {size} pixels, and must have fewer than {}", u32::MAX)
        }
        _ => {}
    }
    let moves = Moves::new(extent, connectivity, spacing);
    let (markers, inside, like) = (markers.dense()?, inside.dense()?, inside);
    let flood = Flood { markers, inside, like, connectivity, moves };
    let levels = flood.levels(image, marks_every_basin)?.dense()?;
    let labels: Memory = match device.gpu()? {
        Some(gpu) => gpu::labels(gpu, &flood, levels)?.into(),
        None => cpu::labels(&flood, levels)?.into(),
    };
    flood.array(DType::U32, labels)
}

impl Flood<'_> {
    fn array(&self, dtype: DType, memory: impl Into<Memory>) -> Result<Array> {
        Array::new(self.like.device(), self.like.shape(), dtype, memory.into())
    }

    /// Levels as unsigned keys. Those outside the mask, and those never reached, are the greatest.
    fn levels(&self, image: &Array, marks_every_basin: bool) -> Result<Array> {
        let wide = if image.dtype().size() < 4 { DType::I32 } else { image.dtype() };
        let values = image.astype(wide).computed(image.device())?.dense()?;
        let (coding, key) = (Coding::of_ties(wide), unsigned_of_size(wide.size()));
        let keys = |only_markers| match image.device().gpu()? {
            Some(gpu) => self.array(key, gpu::keys(gpu, self, &values, coding, only_markers)?),
            None if key == DType::U32 => {
                self.array(key, cpu::keys::<u32>(self, &values, coding, only_markers)?)
            }
            None => self.array(key, cpu::keys::<u64>(self, &values, coding, only_markers)?),
        };
        if marks_every_basin {
            return keys(false);
        }
        let offsets = Adjacency::new(image.ndim(), self.connectivity).offsets();
        reconstruct(&keys(true)?, &keys(false)?, &offsets, true)
    }

    /// The plateaus' numbers, from a mask of the flat pixels, and how many there are.
    fn plateaus(&self, flat: &Array) -> Result<(Dense, usize)> {
        let numbers = label(flat, 0, self.connectivity)?;
        Ok((numbers.dense()?, min_max(&numbers)?.1.to_f64() as usize))
    }
}
