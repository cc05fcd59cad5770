//! What a declaration says about an operation's result, for pipelines to act on.

use super::Value;
use crate::ops::common::axes::axes_among;
use crate::{PerAxis, Result};

/// What an operation's arrays hold. A pipeline writes all but images as tables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gives {
    Image,
    /// Numbers that are no image, such as a histogram's counts.
    Values,
    /// Red, green and blue along a last axis, to be looked at.
    Picture,
    /// A row for each point, with any widths after its position.
    Points,
    /// An array of positions for each axis.
    Coordinates,
    /// The same where the named parameter is true, and otherwise an image.
    CoordinatesWhere(&'static str),
    /// First, a distance along each axis.
    Shift,
    /// A table of polygons, which a batch writes for other programs.
    Outlines,
}

/// How the voxel size of a result follows from that of the image.
#[derive(Clone, Copy, Debug)]
pub(crate) enum VoxelSize {
    /// The result lies on the image's own grid. If its shape says otherwise, it has no voxel size.
    Kept,
    /// The grid goes on or is cut short, so the size holds for any shape with as many axes.
    Extended,
    /// A function of the arguments gives it, or `None` where there is none.
    Changed(VoxelRule),
    /// The result's axes are not evenly spaced lengths.
    Unknown,
}

type VoxelRule = fn(Vec<Value>, Voxels) -> Result<Option<Vec<f64>>>;

/// The grid that a call started from.
#[derive(Clone, Copy)]
pub(crate) struct Voxels<'a> {
    pub size: &'a [f64],
    pub shape: &'a [usize],
    pub result_shape: &'a [usize],
}

impl Voxels<'_> {
    /// Gives a declaration's closure its type.
    pub fn after(self, rule: impl FnOnce(Self) -> Option<Vec<f64>>) -> Result<Option<Vec<f64>>> {
        Ok(rule(self))
    }

    /// The sizes along these axes, in this order.
    pub fn along(self, axes: impl IntoIterator<Item = usize>) -> Vec<f64> {
        axes.into_iter().map(|axis| self.size[axis]).collect()
    }

    /// The sizes along the other axes.
    pub fn without(self, axes: &[usize]) -> Vec<f64> {
        self.along((0..self.size.len()).filter(|axis| !axes.contains(axis)))
    }

    /// The sizes after a reduction along `axis`, which may have kept it with a length of 1.
    pub fn reduced(self, axis: Option<impl Into<PerAxis<i64>>>) -> Option<Vec<f64>> {
        if self.result_shape.len() == self.size.len() {
            return Some(self.size.to_vec());
        }
        Some(self.without(&axes_among(self.size.len(), &axis?.into(), "axis").ok()?))
    }

    /// Each size times its axis's factor.
    pub fn scaled(self, factor: impl Fn(usize) -> f64) -> Vec<f64> {
        self.size.iter().enumerate().map(|(axis, size)| size * factor(axis)).collect()
    }
}

/// The least `sigma`, in pixels, at which an operation can sample a Gaussian's derivative.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LeastSigma {
    None,
    Always(f64),
    /// Along the axes for which the named parameter is true or above 0.
    Where(&'static str, f64),
}

/// How an integer result that is not pointwise can leave its type, so that a pipeline can stop it
/// at the type's ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Overflow {
    /// Only when it is converted to the `dtype` that was asked for.
    InConversion,
    /// It cannot, since the result is a float.
    Never,
    /// In the product of the elements, even in 64 bits.
    InProduct,
    /// In sums of products of its two arrays, which have no wider type.
    InDotProduct,
}
