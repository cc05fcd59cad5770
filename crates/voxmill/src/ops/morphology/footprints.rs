//! Footprints of the usual shapes. They are on the native device, and serve an image on any.

use crate::ops::common::neighbourhood::MAX_PIXELS;
use crate::{Array, DType, Device, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_macros::operation;

/// A box of ones.
#[operation(reach = Pointwise)]
pub fn footprint_rectangle(
    /// Its length along each axis.
    #[param(Positive)]
    shape: Vec<usize>,
    /// The result's type.
    #[param(default = "uint8", keyword)]
    dtype: DType,
) -> Result<Array> {
    drawn(&shape, dtype, |_| true)
}

macro_rules! round {
    ($($(#[doc = $doc:tt])+ $name:ident, $axes:literal;)+) => {$(
        $(#[doc = $doc])+
        #[operation(reach = Pointwise)]
        pub fn $name(
            /// The distance in pixels. The result has `2 * radius + 1` pixels a side, rounded up.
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
            drawn(&[side; $axes], dtype, |offsets| offsets.iter().map(|it| it * it).sum::<f64>() <= limit * limit)
        }
    )+};
}

round! {
    /// A 2D footprint of the pixels within a Euclidean distance of its centre.
    disk, 2;
    /// A 3D footprint of the pixels within a Euclidean distance of its centre.
    ball, 3;
}

macro_rules! pointed {
    ($($(#[doc = $doc:tt])+ $name:ident, $axes:literal;)+) => {$(
        $(#[doc = $doc])+
        #[operation(reach = Pointwise)]
        pub fn $name(
            /// The number of steps. The result has `2 * radius + 1` pixels a side.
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

pointed! {
    /// A 2D footprint of the pixels within some steps along the axes from its centre.
    diamond, 2;
    /// A 3D footprint of the pixels within some steps along the axes from its centre.
    octahedron, 3;
}

/// A bool footprint of a pixel and its neighbours, with 3 pixels a side.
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
    drawn(shape, dtype, |offsets| offsets.iter().map(|it| it.abs()).sum::<f64>() <= steps as f64)
}

fn drawn(shape: &[usize], dtype: DType, holds: impl Fn(&[f64]) -> bool) -> Result<Array> {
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
