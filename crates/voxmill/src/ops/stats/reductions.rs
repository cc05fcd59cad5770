//! Sums, means and extremes of a whole array or along axes, under NumPy's names.

use super::reduced_axes::{Reduced, Reduction, along_one_axis, run_along};
use crate::ops::common::operands::converted;
use crate::registry::{Either, Out};
use crate::{Array, DType, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_core::primitives::array::scan;
use voxmill_macros::operation;

/// Declares reductions. Their own parameters come in brackets: those before `out`, and those after.
/// The word `complex` before them lets the array be complex.
macro_rules! reductions {
    ($a:ident, $axes:ident: $axis:ty, $axis_doc:tt, keepdims: $option:tt;
     $($(#[doc = $doc:tt])+ $(#[overflow = $overflow:ident])?
       $name:ident $($complex:ident)? [$($before:tt)*] [$($after:tt)*] => $body:expr;)+) => {$(
        $(#[doc = $doc])+
        #[operation(
            reach = Lines, run = Scalar, voxel_size = Changed(|voxels| voxels.reduced(axis))
            $(, overflow = $overflow)?
        )]
        pub fn $name(
            /// The array.
            $(#[param($complex)])?
            $a: &Array,
            #[doc = $axis_doc]
            #[param(changes_result)]
            axis: Option<$axis>,
            $($before)*
            out: Out,
            $($after)*
            /// Whether the reduced axes stay, with a length of 1. The result is then always an array.
            #[param(default = false, changes_result, $option)]
            keepdims: bool,
        ) -> Result<Reduced> {
            let $axes = Reduction::new($a, axis, keepdims)?;
            $body
        }
    )+};
}

reductions! { a, axes: PerAxis<i64>,
    "The axis or axes to reduce. By default all are, to a number on the host.",
    keepdims: Any;

    /// The sum of the elements.
    ///
    /// Integers are summed exactly, as uint64 if they are unsigned and otherwise as int64. Floats
    /// keep their type, but are summed with about twice float32's precision or better, so the
    /// result does not drift on a large image.
    sum complex [
        /// The type that the elements are converted to, and the result's.
        #[param(complex)]
        dtype: Option<DType>,
    ] [] => folded(&operand(a, dtype)?, axes, Fold::Sum, dtype);

    /// The product of the elements.
    ///
    /// The result's type is as for `sum`, and integers wrap except in a pipeline. A float product
    /// overflows only if the result itself does.
    #[overflow = InProduct]
    prod [
        /// The type that the elements are converted to, and the result's.
        dtype: Option<DType>,
    ] [] => folded(&operand(a, dtype)?, axes, Fold::Product, dtype);

    /// The mean of the elements, as float32 unless they are float64 or complex. That of none is NaN.
    ///
    /// It is as precise as `sum`, and does not wrap.
    #[overflow = Never]
    mean complex [
        /// The result's type, a float or a complex one.
        #[param(complex)]
        dtype: Option<DType>,
    ] [] => folded(&float_operand(a, dtype)?, axes, Fold::Mean, dtype);

    /// The variance of the elements, as float32 unless they are float64.
    ///
    /// A large offset costs no precision. NaN or an infinity gives NaN.
    #[overflow = Never]
    var [
        /// The result's type, float32 or float64.
        dtype: Option<DType>,
    ] [
        /// The squared distances from the mean are divided by this much less than their number.
        #[param(default = 0, Finite)]
        ddof: f64,
    ] => folded(&float_operand(a, dtype)?, axes, Fold::Variance { ddof }, dtype);

    /// The standard deviation of the elements: the square root of `var`.
    #[overflow = Never]
    std [
        /// The result's type, float32 or float64.
        dtype: Option<DType>,
    ] [
        /// The squared distances from the mean are divided by this much less than their number.
        #[param(default = 0, Finite)]
        ddof: f64,
    ] => folded(&float_operand(a, dtype)?, axes, Fold::Deviation { ddof }, dtype);

    /// The least element, or NaN if any is. There must be one.
    min [] [] => folded(a, axes, Fold::Minimum, None);

    /// The greatest element, or NaN if any is. There must be one.
    max [] [] => folded(a, axes, Fold::Maximum, None);

    /// Whether any element is true or other than 0, as NaN is.
    any complex [] [] => truth(a, axes, Fold::Maximum);

    /// Whether all elements are true or other than 0, as NaN is.
    all complex [] [] => truth(a, axes, Fold::Minimum);
}

reductions! { a, axes: i64,
    "The axis to search. By default the result is a number on the host: a row-major position.",
    keepdims: keyword;

    /// The position of the least element, as int64. The first of equals wins, and NaN over all.
    argmin [] [] => folded(a, axes, Fold::FirstMinimum, None);

    /// The position of the greatest element, as int64. The first of equals wins, and NaN over all.
    argmax [] [] => folded(a, axes, Fold::FirstMaximum, None);
}

run_along!(impl Into<PerAxis<i64>> => PerAxis<i64>: Sum, Prod, Mean, Var, Std, Min, Max, Any, All);
run_along!(i64 => i64: Argmin, Argmax);

/// The running sum: each element plus all those before it.
///
/// The result's type and precision are as for `sum`.
#[operation(reach = Lines, voxel_size = Kept)]
pub fn cumsum(
    /// The array.
    #[param(complex)]
    a: &Array,
    /// The axis to sum along. By default the result is one row, in row-major order.
    axis: Option<i64>,
    /// The type that the elements are converted to, and the result's.
    #[param(complex)]
    dtype: Option<DType>,
    out: Out,
) -> Result<Array> {
    let (a, axis) = along_one_axis(&operand(a, dtype)?, axis)?;
    converted(&by_parts(&a, |part| scan::sum(part, axis))?, dtype)
}

fn folded(a: &Array, axes: Reduction, fold: Fold, dtype: Option<DType>) -> Result<Reduced> {
    Ok(match axes.shape {
        None if a.dtype().is_complex() => {
            let [real, imaginary] = [a.real(), a.imag()?].map(|part| reduce::whole(&part, fold));
            Either::First(Scalar::Complex(real?.to_f64(), imaginary?.to_f64()))
        }
        None => {
            let value = reduce::whole(a, fold)?;
            Either::First(dtype.map_or(value, |dtype| reduce::wrapped(value, dtype)))
        }
        Some(shape) => {
            let result = by_parts(a, |part| reduce::along(part, &axes.axes, fold))?;
            Either::Second(converted(&result, dtype)?.reshape(&shape)?)
        }
    })
}

/// A linear function of a real array, or of each part of a complex one.
fn by_parts(a: &Array, linear: impl Fn(&Array) -> Result<Array>) -> Result<Array> {
    let real = linear(&a.real())?;
    if !a.dtype().is_complex() {
        return Ok(real);
    }
    let result = real.astype(a.dtype()).eval()?;
    result.imag()?.assign(linear(&a.imag()?)?).map(|()| result)
}

fn truth(a: &Array, axes: Reduction, fold: Fold) -> Result<Reduced> {
    let of_nothing = if fold == Fold::Maximum { Fold::Sum } else { Fold::Product };
    let fold = if a.size() == 0 { of_nothing } else { fold };
    folded(&converted(a, Some(DType::Bool))?, axes, fold, Some(DType::Bool))
}

/// The elements to add or multiply. Integers need no conversion, since wrapping the result does it.
fn operand(a: &Array, dtype: Option<DType>) -> Result<Array> {
    let matters = |dtype: &DType| {
        [a.dtype(), *dtype].iter().any(|it| it.integer_range().is_none()) || *dtype == DType::Bool
    };
    converted(a, dtype.filter(matters))
}

fn float_operand(a: &Array, dtype: Option<DType>) -> Result<Array> {
    if let Some(dtype) = dtype.filter(|dtype| dtype.integer_range().is_some()) {
        bail!(Type, "dtype is {dtype}, and must be a floating-point type such as float32");
    }
    converted(a, dtype.filter(|&dtype| a.dtype().is_complex() || dtype != a.dtype().float_result()))
}
