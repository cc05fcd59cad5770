//! Footprints of the usual shapes. They are on the native device, and serve an image on any.

use crate::ops::common::neighbourhood::MAX_PIXELS;
use crate::{Array, DType, Device, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_macros::operation;

/// A box of ones.
///
/// Returns an array of the given shape and type, which works with an image on any device.
///
/// ```pycon
/// >>> print(vm.footprint_rectangle((2, 3)))
/// [[1 1 1]
///  [1 1 1]]
/// ```
///
/// See also `disk` and `diamond`.
#[operation(reach = Pointwise)]
pub fn footprint_rectangle(
    /// Its length along each axis.
    #[param(Positive)]
    shape: Vec<usize>,
    /// The result's type.
    #[param(default = "uint8", keyword)]
    dtype: DType,
) -> Result<Array> {
    footprint_where(&shape, dtype, |_| true)
}

macro_rules! euclidean {
    ($($(#[doc = $doc:tt])+ $name:ident, $axes:literal;)+) => {$(
        $(#[doc = $doc])+
        #[operation(reach = Pointwise)]
        pub fn $name(
            /// The distance in pixels. The result has `2 * radius + 1` pixels per side, rounded up.
            #[param(NonNegative, length)]
            radius: f64,
            /// The result's type.
            #[param(default = "uint8")]
            dtype: DType,
            /// If false, half a pixel is added to the distance, which fills the same box more roundly.
            #[param(default = true, keyword)]
            strict_radius: bool,
        ) -> Result<Array> {
            let (side, limit) = ((2.0 * radius + 1.0).ceil() as usize, radius + if strict_radius { 0.0 } else { 0.5 });
            footprint_where(&[side; $axes], dtype, |offsets| offsets.iter().map(|it| it * it).sum::<f64>() <= limit * limit)
        }
    )+};
}

euclidean! {
    /// A 2D footprint of the pixels within a Euclidean distance of its centre.
    ///
    /// Returns a square array with 1 inside the disk, which works with an image on any device.
    ///
    /// ```pycon
    /// >>> print(vm.disk(2, strict_radius=False))
    /// [[0 1 1 1 0]
    ///  [1 1 1 1 1]
    ///  [1 1 1 1 1]
    ///  [1 1 1 1 1]
    ///  [0 1 1 1 0]]
    /// ```
    ///
    /// See also `ball`, `diamond` and `footprint_rectangle`.
    disk, 2;

    /// A 3D footprint of the pixels within a Euclidean distance of its centre.
    ///
    /// Returns a cubic array with 1 inside the ball, which works with an image on any device.
    ///
    /// ```pycon
    /// >>> footprint = vm.ball(2)
    /// >>> footprint.shape, footprint.sum()
    /// ((5, 5, 5), 33)
    /// ```
    ///
    /// See also `disk` and `octahedron`.
    ball, 3;
}

macro_rules! city_block {
    ($($(#[doc = $doc:tt])+ $name:ident, $axes:literal;)+) => {$(
        $(#[doc = $doc])+
        #[operation(reach = Pointwise)]
        pub fn $name(
            /// The number of steps. The result has `2 * radius + 1` pixels per side.
            #[param(NonNegative, length)]
            radius: usize,
            /// The result's type.
            #[param(default = "uint8")]
            dtype: DType,
        ) -> Result<Array> {
            within_steps(&[2 * radius + 1; $axes], radius, dtype)
        }
    )+};
}

city_block! {
    /// A 2D footprint of the pixels within some steps along the axes from its centre.
    ///
    /// Returns a square array with 1 inside the diamond, which works with an image on any device.
    ///
    /// ```pycon
    /// >>> print(vm.diamond(1))
    /// [[0 1 0]
    ///  [1 1 1]
    ///  [0 1 0]]
    /// ```
    ///
    /// See also `octahedron` and `disk`.
    diamond, 2;

    /// A 3D footprint of the pixels within some steps along the axes from its centre.
    ///
    /// Returns a cubic array with 1 inside the octahedron, which works with an image on any device.
    ///
    /// ```pycon
    /// >>> footprint = vm.octahedron(1)  # a voxel and the six that share its faces
    /// >>> footprint.shape, footprint.sum()
    /// ((3, 3, 3), 7)
    /// ```
    ///
    /// See also `diamond` and `ball`.
    octahedron, 3;
}

/// A bool footprint of a pixel and its neighbours, with 3 pixels per side.
///
/// Returns a bool array of `rank` axes, which works with an image on any device.
///
/// ```pycon
/// >>> print(vm.generate_binary_structure(2, 1))
/// [[False  True False]
///  [ True  True  True]
///  [False  True False]]
/// ```
///
/// See also `binary_erosion`, `diamond` and `footprint_rectangle`.
#[operation(reach = Pointwise)]
pub fn generate_binary_structure(
    /// Its number of axes.
    #[param(NonNegative)]
    rank: usize,
    /// Along how many axes at once a step to a neighbour may go: 1 for faces only.
    #[param(NonNegative)]
    connectivity: usize,
) -> Result<Array> {
    if rank > 5 {
        bail!(Value, "rank is {rank}, and must be at most 5");
    }
    within_steps(&vec![3; rank], connectivity.max(1), DType::Bool)
}

fn within_steps(shape: &[usize], steps: usize, dtype: DType) -> Result<Array> {
    footprint_where(shape, dtype, |offsets| {
        offsets.iter().map(|it| it.abs()).sum::<f64>() <= steps as f64
    })
}

fn footprint_where(shape: &[usize], dtype: DType, holds: impl Fn(&[f64]) -> bool) -> Result<Array> {
    if shape.iter().fold(1, |size: usize, &side| size.saturating_mul(side)) > MAX_PIXELS {
        bail!(
            Value,
            "the footprint would have shape {}, and the limit is {MAX_PIXELS} pixels",
            Shape(shape)
        );
    }
    let selected: Vec<_> = from_centre(shape).map(|offsets| holds(&offsets)).collect();
    Array::from_slice(&Device::cpu(), shape, &selected)?.astype(dtype).eval()
}

/// Each pixel's offsets from the centre of a box, in row-major order.
pub(crate) fn from_centre(shape: &[usize]) -> impl Iterator<Item = Vec<f64>> {
    (0..shape.iter().product()).map(move |mut position: usize| {
        let offset = |&length: &usize| {
            let index = position % length;
            position /= length;
            index as f64 - (length - 1) as f64 / 2.0
        };
        let mut offsets: Vec<_> = shape.iter().rev().map(offset).collect();
        offsets.reverse();
        offsets
    })
}
