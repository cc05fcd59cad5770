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
     $($(#[doc = $doc:tt])+ $(#[declare($($declared:tt)+)])?
       $name:ident $($complex:ident)? [$($before:tt)*] [$($after:tt)*] => $body:expr;)+) => {$(
        $(#[doc = $doc])+
        #[operation(
            reach = Lines, run = Scalar, voxel_size = Changed(|voxels| voxels.reduced(axis))
            $(, $($declared)+)?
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
    /// Integers are summed exactly. Floats are summed with about twice float32's precision or
    /// better, so the result does not drift on a large image.
    ///
    /// Returns a number, or with `axis` an array without the reduced axes. Unsigned integers give
    /// uint64, other integers and bool give int64, and floats keep their type.
    ///
    /// ```pycon
    /// >>> image = np.uint8([[200, 100], [50, 5]])
    /// >>> print(vm.sum(image), vm.sum(image, axis=0))
    /// 355 [250 105]
    /// ```
    ///
    /// See also `mean`, `cumsum` and `prod`.
    sum complex [
        /// The type that the elements are converted to, and the result's.
        #[param(complex)]
        dtype: Option<DType>,
    ] [] => reduced(&operand(a, dtype)?, axes, Fold::Sum, dtype);

    /// The product of the elements.
    ///
    /// Integers wrap, except in a pipeline. A float product overflows only if the result itself
    /// does.
    ///
    /// Returns a number, or with `axis` an array without the reduced axes. The type is as for
    /// `sum`.
    ///
    /// ```pycon
    /// >>> vm.prod([2, 3, 4])
    /// 24
    /// ```
    ///
    /// See also `sum` and `multiply`.
    #[declare(overflow = InProduct, temporaries = 3)]
    prod [
        /// The type that the elements are converted to, and the result's.
        dtype: Option<DType>,
    ] [] => reduced(&operand(a, dtype)?, axes, Fold::Product, dtype);

    /// The mean of the elements. That of an empty array is NaN.
    ///
    /// It is as precise as `sum`, and does not wrap.
    ///
    /// Returns a number, or with `axis` an array without the reduced axes. An array is float32
    /// unless the input is float64 or complex.
    ///
    /// ```pycon
    /// >>> image = [[1, 2], [3, 6]]
    /// >>> print(vm.mean(image), vm.mean(image, axis=0))
    /// 3.0 [2. 4.]
    /// ```
    ///
    /// See also `median`, `std` and `uniform_filter`.
    #[declare(overflow = Never)]
    mean complex [
        /// The result's type, a float or a complex one.
        #[param(complex)]
        dtype: Option<DType>,
    ] [] => reduced(&float_operand(a, dtype)?, axes, Fold::Mean, dtype);

    /// The variance of the elements.
    ///
    /// A large offset costs no precision. NaN or an infinity gives NaN.
    ///
    /// Returns a number, or with `axis` an array without the reduced axes. An array is float32
    /// unless the input is float64.
    ///
    /// ```pycon
    /// >>> vm.var([2, 2, 8, 8])
    /// 9.0
    /// ```
    ///
    /// See also `std`, `mean` and `variance_filter`.
    #[declare(overflow = Never)]
    var [
        /// The result's type, float32 or float64.
        dtype: Option<DType>,
    ] [
        /// The squared distances from the mean are divided by this much less than their number.
        #[param(default = 0, Finite)]
        ddof: f64,
    ] => reduced(&float_operand(a, dtype)?, axes, Fold::Variance { ddof }, dtype);

    /// The standard deviation of the elements: the square root of `var`.
    ///
    /// Returns a number, or with `axis` an array without the reduced axes. An array is float32
    /// unless the input is float64.
    ///
    /// ```pycon
    /// >>> vm.std([2, 2, 8, 8])
    /// 3.0
    /// ```
    ///
    /// See also `var` and `mean`.
    #[declare(overflow = Never)]
    std [
        /// The result's type, float32 or float64.
        dtype: Option<DType>,
    ] [
        /// The squared distances from the mean are divided by this much less than their number.
        #[param(default = 0, Finite)]
        ddof: f64,
    ] => reduced(&float_operand(a, dtype)?, axes, Fold::Deviation { ddof }, dtype);

    /// The least element, or NaN if any is. The array must not be empty.
    ///
    /// Returns a number, or with `axis` an array without the reduced axes. An array has the input's
    /// type.
    ///
    /// ```pycon
    /// >>> vm.min([[4, 9], [7, 2]])
    /// 2
    /// ```
    ///
    /// See also `max`, `argmin` and `minimum`.
    min [] [] => reduced(a, axes, Fold::Minimum, None);

    /// The greatest element, or NaN if any is. The array must not be empty.
    ///
    /// Returns a number, or with `axis` an array without the reduced axes. An array has the input's
    /// type.
    ///
    /// ```pycon
    /// >>> stack = [[[4, 9], [7, 2]], [[5, 1], [3, 8]]]
    /// >>> print(vm.max(stack, axis=0))  # a maximum projection
    /// [[5 9]
    ///  [7 8]]
    /// ```
    ///
    /// See also `min`, `argmax` and `maximum`.
    max [] [] => reduced(a, axes, Fold::Maximum, None);

    /// Whether any element is true or non-zero. NaN counts as non-zero.
    ///
    /// Returns true or false, or with `axis` a bool array without the reduced axes.
    ///
    /// ```pycon
    /// >>> print(vm.any([[0, 0], [0, 3]], axis=1))
    /// [False  True]
    /// ```
    ///
    /// See also `all` and `nonzero`.
    any complex [] [] => any_or_all(a, axes, Fold::Maximum);

    /// Whether all elements are true or non-zero. NaN counts as non-zero.
    ///
    /// Returns true or false, or with `axis` a bool array without the reduced axes.
    ///
    /// ```pycon
    /// >>> vm.all([1, 2, 0])
    /// False
    /// ```
    ///
    /// See also `any` and `logical_and`.
    all complex [] [] => any_or_all(a, axes, Fold::Minimum);
}

reductions! { a, axes: i64,
    "The axis to search. By default the result is a number on the host: a row-major position.",
    keepdims: keyword;

    /// The position of the least element. Of equal ones it is the first, and NaN counts as least.
    ///
    /// Returns a position in the flattened array, or with `axis` an int64 array of positions along
    /// it.
    ///
    /// ```pycon
    /// >>> vm.argmin([5, 2, 9, 2])
    /// 1
    /// ```
    ///
    /// See also `argmax` and `min`.
    argmin [] [] => reduced(a, axes, Fold::FirstMinimum, None);

    /// The position of the greatest element. Of equal ones it is the first, and NaN counts as
    /// greatest.
    ///
    /// Returns a position in the flattened array, or with `axis` an int64 array of positions along
    /// it.
    ///
    /// ```pycon
    /// >>> stack = [[[4, 9], [7, 2]], [[5, 1], [3, 8]]]
    /// >>> print(vm.argmax(stack, axis=0))  # each pixel's brightest plane
    /// [[1 0]
    ///  [0 1]]
    /// ```
    ///
    /// See also `argmin`, `max` and `peak_local_max`.
    argmax [] [] => reduced(a, axes, Fold::FirstMaximum, None);
}

run_along!(impl Into<PerAxis<i64>> => PerAxis<i64>: Sum, Prod, Mean, Var, Std, Min, Max, Any, All);
run_along!(i64 => i64: Argmin, Argmax);

/// The running sum: each element plus all those before it.
///
/// Returns an array of the input's shape, or one row without `axis`. Its type and precision are as
/// for `sum`.
///
/// ```pycon
/// >>> print(vm.cumsum([1, 2, 3, 4]))
/// [ 1  3  6 10]
/// ```
///
/// See also `sum` and `histogram`.
#[operation(temporaries = 3, reach = Lines, voxel_size = Kept)]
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

fn reduced(a: &Array, axes: Reduction, fold: Fold, dtype: Option<DType>) -> Result<Reduced> {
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

fn any_or_all(a: &Array, axes: Reduction, fold: Fold) -> Result<Reduced> {
    let of_nothing = if fold == Fold::Maximum { Fold::Sum } else { Fold::Product };
    let fold = if a.size() == 0 { of_nothing } else { fold };
    reduced(&converted(a, Some(DType::Bool))?, axes, fold, Some(DType::Bool))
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
