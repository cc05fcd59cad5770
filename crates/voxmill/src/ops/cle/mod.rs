//! What `voxmill.cle` needs beyond the public operations, with clEsperanto's meanings.
//!
//! Filters continue an image with its nearest pixel. A matrix has a column for each label, from the
//! background's on, and a point list has a row for each axis, from x on.

mod contours;
mod contrast;
mod deconvolution;
mod derivatives;
mod deskewing;
mod filters;
mod growth;
mod matrices;
mod neighbours;
pub(crate) mod numbers;
mod points;
mod regions;
mod segmentation;

use crate::internal::ExprInternals;
use crate::ops::filters::{maximum_filter, minimum_filter};
use crate::{Array, DType, Device, Expr, Mode, Result};

/// The footprint of all neighbours, or of those that share a face.
fn neighbourhood(ndim: usize, is_box: bool) -> Result<Array> {
    footprint_where(ndim, |offsets| is_box || offsets.iter().map(|it| it.abs()).sum::<i32>() <= 1)
}

/// The footprint of the offsets of at most 1 that pass a test.
fn footprint_where(ndim: usize, test: impl Fn(&[i32]) -> bool) -> Result<Array> {
    let offsets = |index: i32| {
        (0..ndim as u32).rev().map(|axis| index / 3i32.pow(axis) % 3 - 1).collect::<Vec<_>>()
    };
    let cells: Vec<_> = (0..3i32.pow(ndim as u32)).map(|index| test(&offsets(index))).collect();
    Array::from_slice(&Device::cpu(), &vec![3; ndim], &cells)
}

fn least(image: &Array, footprint: &Array) -> Result<Array> {
    minimum_filter(image).footprint(footprint).mode(Mode::Nearest).run()
}

fn greatest(image: &Array, footprint: &Array) -> Result<Array> {
    maximum_filter(image).footprint(footprint).mode(Mode::Nearest).run()
}

/// The array in another type, which is itself if it has that type.
fn as_type(array: &Array, dtype: DType) -> Result<Array> {
    if array.dtype() == dtype { Ok(array.clone()) } else { array.astype(dtype).eval() }
}

fn on_host(array: &Array) -> Result<Vec<f64>> {
    array.to_device(&Device::cpu())?.astype(DType::F64).eval()?.to_vec()
}

fn floats_on(
    device: &Device,
    shape: &[usize],
    values: impl IntoIterator<Item = f64>,
) -> Result<Array> {
    Array::from_slice(device, shape, &values.into_iter().map(|it| it as f32).collect::<Vec<_>>())
}

/// Each pixel's index along an axis.
fn index_along(image: &Array, axis: usize) -> Result<Expr> {
    let mut shape = vec![1; image.ndim()];
    shape[axis] = image.shape()[axis];
    Ok(Expr::position().astype(DType::I32).eval_as(image.device(), &shape)?.into())
}

/// The image at indices along one axis.
fn taken(image: &Array, axis: usize, indices: impl Iterator<Item = usize>) -> Result<Array> {
    let indices: Vec<_> = indices.map(|index| index as i64).collect();
    crate::ops::array::take(image, &Array::from_slice(image.device(), &[indices.len()], &indices)?)
        .axis(axis as i64)
        .run()
}
