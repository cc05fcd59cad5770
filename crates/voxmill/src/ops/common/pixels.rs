//! Formulas that know where their pixel is, read other pixels, or have several results.

use crate::internal::{Arrangement, ExprInternals};
use crate::{Array, DType, Device, Expr, Result};
use voxmill_base::error;

/// The pixels of a result. Making one computes nothing, and its formulas share its indices.
#[derive(Clone)]
pub(crate) struct Pixels {
    device: Device,
    shape: Vec<usize>,
    position: Expr,
    indices: Vec<Expr>,
}

/// The narrowest type that indexes so many elements, with room for offsets.
pub(crate) fn index_type(size: usize) -> DType {
    if size < 1 << 30 { DType::I32 } else { DType::I64 }
}

/// The most precise float that a device has.
pub(crate) fn widest_real(device: &Device) -> DType {
    if device.has_float64() { DType::F64 } else { DType::F32 }
}

/// The sum of some terms, or 0.
pub(crate) fn sum_of(terms: impl IntoIterator<Item = Expr>) -> Expr {
    terms.into_iter().reduce(|sum, term| sum + term).unwrap_or(0.into())
}

/// The elements of `array` at whole indices, one for each axis, which lie within it.
pub(crate) fn element_at(array: &Array, indices: &[Expr]) -> Expr {
    let dtype = index_type(array.size());
    let mut along = indices.iter().map(|index| index.astype(dtype)).zip(array.shape());
    let first = along.next().map_or(0.into(), |first| first.0);
    along.fold(first, |flat, (index, &length)| flat * length + index).gather(array)
}

impl Pixels {
    pub fn new(device: &Device, shape: &[usize]) -> Self {
        let dtype = index_type(shape.iter().product());
        Self {
            device: device.clone(),
            shape: shape.to_vec(),
            position: Expr::position().astype(dtype),
            indices: (0..shape.len()).map(|axis| Expr::index(axis).astype(dtype)).collect(),
        }
    }

    pub fn of(array: &Array) -> Self {
        Self::new(array.device(), array.shape())
    }

    /// Each pixel's place in row-major order.
    pub fn position(&self) -> &Expr {
        &self.position
    }

    /// Each pixel's index along an axis.
    pub fn index(&self, axis: usize) -> &Expr {
        &self.indices[axis]
    }

    /// Whether the pixel `by` further along an axis exists.
    pub fn has(&self, axis: usize, by: i64) -> Expr {
        let index = self.index(axis);
        if by < 0 { index.ge(-by) } else { index.lt(self.shape[axis] as i64 - by) }
    }

    /// What to add to a position to go `by` along an axis, or as far as the edge.
    pub fn step(&self, axis: usize, by: i64) -> Expr {
        let (index, last) = (self.index(axis), self.shape[axis] as i64 - 1);
        let moved = if by < 0 { (-index).maximum(by) } else { (last - index).minimum(by) };
        let stride: usize = self.shape[axis + 1..].iter().product();
        if axis + 1 == self.shape.len() { moved } else { moved * stride }
    }

    /// The position of the pixel at an offset along each axis, or of the nearest within the edges.
    /// `gather` reads any array of this shape there, which should be dense, or it is copied first.
    pub fn moved(&self, offsets: &[i64]) -> Expr {
        let moves = offsets.iter().enumerate().filter(|it| *it.1 != 0);
        moves.fold(self.position.clone(), |position, (axis, &by)| position + self.step(axis, by))
    }

    /// The same along one axis.
    pub fn moved_along(&self, axis: usize, by: i64) -> Expr {
        &self.position + self.step(axis, by)
    }

    pub fn eval(&self, formula: Expr) -> Result<Array> {
        formula.eval_as(&self.device, &self.shape)
    }

    /// An array for each formula, in one pass.
    pub fn eval_each(&self, formulas: &[Expr]) -> Result<Vec<Array>> {
        Expr::eval_all(formulas, &self.device, &self.shape, Arrangement::Separate)
    }

    /// The sums of real formulas of one type.
    pub fn sums(&self, formulas: &[Expr]) -> Result<Vec<f64>> {
        Expr::sums(formulas, &self.device, &self.shape)
    }

    /// Formulas of one type, in one pass, along a new first axis.
    pub fn eval_planes(&self, formulas: &[Expr]) -> Result<Array> {
        self.stacked(formulas, Arrangement::Planes)
    }

    /// The same along a new last axis.
    pub fn eval_interleaved(&self, formulas: &[Expr]) -> Result<Array> {
        self.stacked(formulas, Arrangement::Interleaved)
    }

    fn stacked(&self, formulas: &[Expr], arrangement: Arrangement) -> Result<Array> {
        let mut results = Expr::eval_all(formulas, &self.device, &self.shape, arrangement)?;
        results.pop().ok_or_else(|| error!(Value, "there is nothing to stack"))
    }
}
