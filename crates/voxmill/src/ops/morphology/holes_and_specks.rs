//! Removing and filling whole regions.

use crate::ops::common::axes::chosen_axes;
use crate::ops::common::connectivity::{Steps, adjacency, as_mask, edge_slice};
use crate::ops::common::label_inputs::refuse_floats;
use crate::registry::Out;
use crate::{Array, DType, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::min_max;
use voxmill_core::primitives::regions::label::{Adjacency, Regions, Test, keep};
use voxmill_core::primitives::volume;
use voxmill_core::tiling;
use voxmill_macros::operation;

/// Fills the parts of the background that cannot be reached from outside the image.
///
/// Returns a bool mask of the input's shape.
///
/// ```pycon
/// >>> ring = [[1, 1, 1, 0], [1, 0, 1, 0], [1, 1, 1, 0]]
/// >>> print(vm.binary_fill_holes(ring).astype("uint8"))
/// [[1 1 1 0]
///  [1 1 1 0]
///  [1 1 1 0]]
/// ```
///
/// See also `remove_small_holes` and `binary_closing`.
#[operation(reach = Passes)]
pub fn binary_fill_holes(
    /// An image of 1 to 3 axes. Whatever is not 0 is foreground, NaN too.
    input: &Array,
    /// An array that is non-zero at the steps that a path through the background may take. By
    /// default it goes through faces only.
    #[param(host)]
    structure: Option<&Array>,
    out: Out,
    /// How far the structure is moved toward lower indices.
    #[param(default = 0)]
    origin: PerAxis<i64>,
    /// The axes that paths move along, by default all. With the last two of three, each plane is
    /// filled on its own.
    #[param(keyword)]
    axes: Option<PerAxis<i64>>,
) -> Result<Array> {
    volume(input.shape())?;
    let axes = chosen_axes(input, &axes)?;
    if axes.is_empty() {
        bail!(Value, "axes is empty, and must name at least one");
    }
    // As in SciPy, the structure's axes are in the input's order, and origins in that of `axes`.
    let mut placed: Vec<_> =
        axes.iter().copied().zip(origin.expand(axes.len(), "origin")?).collect();
    placed.sort_unstable();
    let (axes, origins): (Vec<_>, Vec<_>) = placed.into_iter().unzip();
    let cross = || Steps(Adjacency::new(axes.len(), 1).offsets()).footprint(axes.len());
    let structure = structure.cloned().map_or_else(cross, Ok)?;
    let steps = Steps::from_centre(input, ("structure", &structure), &axes, |at, length| {
        let (origin, before, after) = (origins[at], length as i64 / 2, (length as i64 - 1) / 2);
        if !(-before..=after).contains(&origin) {
            let least = -before;
            bail!(
                Value,
                "origin is {origin}, and must be from {least} to {after} for a size of {length}"
            );
        }
        Ok(before + origin)
    })?;
    let mask = as_mask(input)?;
    if let Some(adjacency) = Adjacency::with_offsets(&steps.0) {
        return keep(&mask, Regions::Gaps(adjacency), Test::AtEdge(adjacency.joined()));
    }
    tiling::refuse(&mask, "with this structure")?;
    let background = (!&mask).eval()?;
    let entries = Array::zeros(mask.device(), mask.shape(), DType::Bool)?;
    for axis in 0..mask.ndim() {
        let moves = steps.0.iter().map(|step| step[3 - mask.ndim() + axis] as isize);
        for farthest in [moves.clone().fold(0, isize::min), moves.fold(0, isize::max)] {
            edge_slice(&entries, axis, farthest)?.assign(edge_slice(
                &background,
                axis,
                farthest,
            )?)?;
        }
    }
    (!&steps.reached(&background, &entries)?).eval()
}

/// Clears the objects of at most `max_size` pixels.
///
/// In a bool image an object is a connected region. In an integer image it is all pixels with one
/// label, connected or not.
///
/// Returns an image of the input's shape and type.
///
/// ```pycon
/// >>> print(vm.remove_small_objects([1, 1, 1, 0, 2, 0, 3, 3], max_size=1))
/// [1 1 1 0 0 0 3 3]
/// ```
///
/// See also `keep_labels`, `remove_small_holes` and `clear_border`.
#[operation(reach = Passes)]
pub fn remove_small_objects(
    /// A mask, or labels of at least 0, of 1 to 3 axes.
    ar: &Array,
    /// For a mask, along how many axes at once a step to a neighbour may go.
    #[param(keyword, default = 1, Positive)]
    connectivity: usize,
    /// The pixels in the largest object that is cleared.
    #[param(default = 64, NonNegative)]
    max_size: usize,
    out: Out,
) -> Result<Array> {
    let (adjacency, test) = (adjacency(ar, connectivity)?, Test::LargerThan(max_size));
    refuse_floats("ar", ar)?;
    if ar.dtype() == DType::Bool {
        return keep(ar, Regions::Objects(adjacency), test);
    }
    if ar.dtype().is_signed_integer() && ar.size() > 0 {
        let (least, _) = min_max(ar)?;
        if least.to_f64() < 0.0 {
            bail!(Value, "ar holds {least}, and labels must be at least 0");
        }
    }
    (ar * &keep(ar, Regions::Labels, test)?).eval()
}

/// Fills the connected regions of background that have at most `max_size` pixels.
///
/// Those at the image's edge are filled too.
///
/// Returns a bool mask of the input's shape.
///
/// ```pycon
/// >>> mask = vm.asarray([1, 0, 1, 0, 0, 0, 1], dtype=bool)
/// >>> print(vm.remove_small_holes(mask, max_size=2).astype("uint8"))
/// [1 1 1 0 0 0 1]
/// ```
///
/// See also `binary_fill_holes` and `remove_small_objects`.
#[operation(reach = Passes)]
pub fn remove_small_holes(
    /// A mask or an integer image, of 1 to 3 axes. Whatever is not 0 is foreground.
    ar: &Array,
    /// Along how many axes at once a step through the background may go.
    #[param(keyword, default = 1, Positive)]
    connectivity: usize,
    /// The pixels in the largest hole that is filled.
    #[param(default = 64, NonNegative)]
    max_size: usize,
    out: Out,
) -> Result<Array> {
    let adjacency = adjacency(ar, connectivity)?;
    refuse_floats("ar", ar)?;
    keep(&as_mask(ar)?, Regions::Gaps(adjacency), Test::LargerThan(max_size))
}
