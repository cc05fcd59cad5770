//! Pointwise functions under NumPy's names. In Rust, the methods of the same names fuse.

use super::pointwise::{binary, pointwise};
use crate::internal::ExprInternals;
use crate::registry::Out;
use crate::{DType, Expr, Result, Scalar};
use voxmill_macros::operation;

pointwise! { complex;
    /// The square root of each element.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64 or
    /// complex.
    ///
    /// ```pycon
    /// >>> print(vm.sqrt([4, 9, 100]))
    /// [ 2.  3. 10.]
    /// ```
    ///
    /// See also `square`, `cbrt` and `hypot`.
    sqrt(x: "The operand.") => x.sqrt();

    /// The exponential of each element.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64 or
    /// complex.
    ///
    /// ```pycon
    /// >>> print(vm.exp([0, 1]).round(3))
    /// [1.    2.718]
    /// ```
    ///
    /// See also `log`, `exp2` and `expm1`.
    exp(x: "The operand.") => x.exp();

    /// The natural logarithm of each element.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64 or
    /// complex.
    ///
    /// ```pycon
    /// >>> print(vm.log([1, 10]).round(3))
    /// [0.    2.303]
    /// ```
    ///
    /// See also `exp`, `log10` and `log1p`.
    log(x: "The operand.") => x.log();

    /// Each element rounded to the nearest whole number. A half goes to the even one.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64 or
    /// complex.
    ///
    /// ```pycon
    /// >>> print(vm.rint([0.4, 1.5, 2.5, 2.6]))
    /// [0. 2. 2. 3.]
    /// ```
    ///
    /// See also `round`, `floor` and `ceil`.
    rint(x: "The operand.") => x.rint();

    /// Whether each element is NaN.
    ///
    /// Returns a bool array of the operand's shape.
    ///
    /// ```pycon
    /// >>> print(vm.isnan([1.0, np.nan, np.inf]))
    /// [False  True False]
    /// ```
    ///
    /// See also `isfinite` and `nan_to_num`.
    isnan(x: "The operand.") => x.isnan();

    /// Whether each element is infinite.
    ///
    /// Returns a bool array of the operand's shape.
    ///
    /// ```pycon
    /// >>> print(vm.isinf([1.0, np.nan, np.inf]))
    /// [False False  True]
    /// ```
    ///
    /// See also `isfinite` and `nan_to_num`.
    isinf(x: "The operand.") => x.isinf();

    /// Whether each element is neither infinite nor NaN.
    ///
    /// Returns a bool array of the operand's shape.
    ///
    /// ```pycon
    /// >>> print(vm.isfinite([1.0, np.nan, np.inf]))
    /// [ True False False]
    /// ```
    ///
    /// See also `isnan`, `isinf` and `nan_to_num`.
    isfinite(x: "The operand.") => x.isfinite();

    /// One operand where a condition holds, and another elsewhere.
    ///
    /// In Python, the condition alone gives its `nonzero`.
    ///
    /// Returns an array in the shape that all three broadcast to, and of the common type of `x` and
    /// `y`.
    ///
    /// ```pycon
    /// >>> image = vm.asarray([3, 80, 5, 90])
    /// >>> print(vm.where(image > 10, image, 0))
    /// [ 0 80  0 90]
    /// ```
    ///
    /// See also `nonzero`, `clip` and `maximum`.
    r#where(condition: "Where to take `x`.", x: "The first choice.", y: "The other choice.")
        => condition.select(x, y);
}

pointwise! {
    /// The cube root of each element.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.cbrt([8, -27]).round(3))
    /// [ 2. -3.]
    /// ```
    ///
    /// See also `sqrt` and `power`.
    cbrt(x: "The operand.") => x.cbrt();

    /// 2 raised to each element.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.exp2([0, 3, 8]).round(3))
    /// [  1.   8. 256.]
    /// ```
    ///
    /// See also `log2` and `exp`.
    exp2(x: "The operand.") => x.exp2();

    /// The exponential of each element less 1, which keeps its precision near 0.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.expm1([0, 1]).round(3))
    /// [0.    1.718]
    /// ```
    ///
    /// See also `log1p` and `exp`.
    expm1(x: "The operand.") => x.expm1();

    /// The natural logarithm of 1 more than each element, which keeps its precision near 0.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.log1p([0, 9, 99]).round(3))  # compresses intensities, and keeps 0
    /// [0.    2.303 4.605]
    /// ```
    ///
    /// See also `expm1` and `log`.
    log1p(x: "The operand.") => x.log1p();

    /// The logarithm to base 2 of each element.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.log2([1, 8, 256]).round(3))
    /// [0. 3. 8.]
    /// ```
    ///
    /// See also `exp2` and `log`.
    log2(x: "The operand.") => x.log2();

    /// The logarithm to base 10 of each element.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.log10([1, 10, 1000]).round(3))
    /// [0. 1. 3.]
    /// ```
    ///
    /// See also `log` and `log2`.
    log10(x: "The operand.") => x.log10();

    /// The sine of each element, which is an angle in radians.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.sin(np.radians([0, 30, 90])).round(3))
    /// [0.  0.5 1. ]
    /// ```
    ///
    /// See also `arcsin`, `cos` and `tan`.
    sin(x: "The operand.") => x.sin();

    /// The cosine of each element, which is an angle in radians.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.cos(np.radians([0, 60, 180])).round(3))
    /// [ 1.   0.5 -1. ]
    /// ```
    ///
    /// See also `arccos`, `sin` and `tan`.
    cos(x: "The operand.") => x.cos();

    /// The tangent of each element, which is an angle in radians.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.tan(np.radians([0, 45])).round(3))
    /// [0. 1.]
    /// ```
    ///
    /// See also `arctan`, `sin` and `cos`.
    tan(x: "The operand.") => x.tan();

    /// The inverse sine of each element.
    ///
    /// Returns angles in radians from -π/2 to π/2, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.arcsin([0, 1]).round(3))
    /// [0.    1.571]
    /// ```
    ///
    /// See also `sin` and `arccos`.
    arcsin(x: "The operand.") => x.arcsin();

    /// The inverse cosine of each element.
    ///
    /// Returns angles in radians from 0 to π, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.arccos([1, 0, -1]).round(3))
    /// [0.    1.571 3.142]
    /// ```
    ///
    /// See also `cos` and `arcsin`.
    arccos(x: "The operand.") => x.arccos();

    /// The inverse tangent of each element.
    ///
    /// Returns angles in radians from -π/2 to π/2, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.arctan([0, 1]).round(3))
    /// [0.    0.785]
    /// ```
    ///
    /// See also `tan` and `arctan2`.
    arctan(x: "The operand.") => x.arctan();

    /// The hyperbolic sine of each element.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.sinh([0, 1]).round(3))
    /// [0.    1.175]
    /// ```
    ///
    /// See also `cosh` and `tanh`.
    sinh(x: "The operand.") => x.sinh();

    /// The hyperbolic cosine of each element.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.cosh([0, 1]).round(3))
    /// [1.    1.543]
    /// ```
    ///
    /// See also `sinh` and `tanh`.
    cosh(x: "The operand.") => x.cosh();

    /// The hyperbolic tangent of each element.
    ///
    /// Returns an array of the operand's shape, as float32 unless the operand is float64.
    ///
    /// ```pycon
    /// >>> print(vm.tanh([-10, 0, 1]).round(3))
    /// [-1.     0.     0.762]
    /// ```
    ///
    /// See also `sinh` and `cosh`.
    tanh(x: "The operand.") => x.tanh();

    /// Each element rounded down.
    ///
    /// Returns an array of the operand's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.floor([-1.5, 1.5]))
    /// [-2.  1.]
    /// ```
    ///
    /// See also `ceil`, `trunc` and `rint`.
    floor(x: "The operand.") => x.floor();

    /// Each element rounded up.
    ///
    /// Returns an array of the operand's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.ceil([-1.5, 1.5]))
    /// [-1.  2.]
    /// ```
    ///
    /// See also `floor`, `trunc` and `rint`.
    ceil(x: "The operand.") => x.ceil();

    /// Each element rounded toward zero.
    ///
    /// Returns an array of the operand's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.trunc([-1.5, 1.5]))
    /// [-1.  1.]
    /// ```
    ///
    /// See also `floor`, `ceil` and `astype`.
    trunc(x: "The operand.") => x.trunc();
}

binary! { x1, x2:
    /// The lesser of two operands, or NaN if either is.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.minimum([1, 8, 5], [4, 2, 5]))
    /// [1 2 5]
    /// ```
    ///
    /// See also `maximum`, `min` and `clip`.
    minimum => x1.minimum(x2);

    /// The greater of two operands, or NaN if either is.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.maximum([-3, 0, 5], 0))
    /// [0 0 5]
    /// ```
    ///
    /// See also `minimum`, `max` and `clip`.
    maximum => x1.maximum(x2);

    /// The angle of the point whose y is the first operand and whose x is the second.
    ///
    /// Returns angles in radians from -π to π, as float32 unless an operand is a float64 array.
    ///
    /// ```pycon
    /// >>> y, x = [0, 1, 0], [1, 0, -1]
    /// >>> print(vm.arctan2(y, x).round(3))
    /// [0.    1.571 3.142]
    /// ```
    ///
    /// See also `hypot`, `angle` and `arctan`.
    arctan2 => x1.arctan2(x2);

    /// The length of the vector of two operands.
    ///
    /// Returns the lengths, as float32 unless an operand is a float64 array.
    ///
    /// ```pycon
    /// >>> print(vm.hypot([3, 5], [4, 12]).round(3))
    /// [ 5. 13.]
    /// ```
    ///
    /// See also `arctan2` and `gaussian_gradient_magnitude`.
    hypot => x1.hypot(x2);
}

/// Each element as another type. Floats are truncated toward zero, NaN gives 0, and integers wrap.
///
/// In a pipeline, values stop at the ends of an integer type instead.
///
/// A real type takes a complex number's real part, and bool whether either part is not zero.
///
/// Returns an array of the operand's shape and of the type `dtype`.
///
/// ```pycon
/// >>> print(vm.astype([1.9, 200.0, 257.0], "uint8"))
/// [  1 200   1]
/// ```
///
/// See also `rescale_intensity`, `clip` and `rint`.
#[operation(reach = Pointwise)]
pub fn astype(
    /// The operand.
    #[param(complex)]
    x: Expr,
    /// The result's type.
    #[param(complex)]
    dtype: DType,
) -> Result<Expr> {
    Ok(x.astype(dtype))
}

/// Each element brought into a range. NaN, in the operand or a bound, gives NaN.
///
/// Where the bounds cross, the upper one is the result.
///
/// Returns an array of the common type of the operand and the bounds.
///
/// ```pycon
/// >>> print(vm.clip([-5, 100, 300], 0, 255))
/// [  0 100 255]
/// ```
///
/// See also `rescale_intensity`, `minimum` and `maximum`.
#[operation(reach = Pointwise)]
pub fn clip(
    /// The operand.
    a: Expr,
    /// The least result, if there is one.
    a_min: Option<Expr>,
    /// The greatest result, if there is one.
    a_max: Option<Expr>,
    out: Out,
) -> Result<Expr> {
    // A whole number that no element can pass need not fit their type.
    let range = a.dtype().map(|dtype| dtype.integer_range().filter(|_| dtype != DType::Bool))?;
    let whole = |bound: &Expr| bound.as_number().and_then(Scalar::to_i128).zip(range);
    let a_min = a_min.filter(|bound| whole(bound).is_none_or(|(it, (least, _))| it >= least));
    let a_max = a_max.filter(|bound| whole(bound).is_none_or(|(it, (_, most))| it <= most));
    let raised = a_min.into_iter().fold(a, |a, least| a.maximum(least));
    Ok(a_max.into_iter().fold(raised, |a, most| a.minimum(most)))
}

/// Each element rounded to some decimal places. A half goes to the even value.
///
/// Integers are rounded exactly, and wrap except in a pipeline.
///
/// Returns an array of the operand's shape and type.
///
/// ```pycon
/// >>> print(vm.round([1.234, 5.678], 1), vm.round([149, 151], -2))
/// [1.2 5.7] [100 200]
/// ```
///
/// See also `rint` and `floor`.
#[operation(reach = Pointwise)]
pub fn round(
    /// The operand.
    #[param(complex)]
    a: Expr,
    /// The places after the point. With -2 the result is a multiple of 100.
    #[param(default = 0)]
    decimals: i64,
    out: Out,
) -> Result<Expr> {
    let (dtype, places) = (a.dtype()?, decimals.unsigned_abs().min(400) as u32);
    if dtype.integer_range().is_none() {
        let scale = 10f64.powi(places as i32);
        return Ok(match decimals {
            0 => a.rint(),
            1.. => (a * scale).rint() / scale,
            _ => (a / scale).rint() * scale,
        });
    }
    let wide = if dtype.is_signed_integer() { DType::I64 } else { DType::U64 };
    let fits = |unit: &u64| wide == DType::U64 || i64::try_from(*unit).is_ok();
    Ok(match 10u64.checked_pow(places).filter(fits) {
        _ if decimals >= 0 => a,
        None => a.clone() ^ a,
        Some(unit) => {
            let (units, rest) = (a.clone().astype(wide).floor_divide(unit), a.astype(wide) % unit);
            let goes_up = (rest + (units.clone() & 1)).gt(unit / 2);
            ((units + goes_up) * unit).astype(dtype)
        }
    })
}

/// The operand with finite numbers in place of NaN and the infinities.
///
/// Returns an array of the operand's shape and type.
///
/// ```pycon
/// >>> print(vm.nan_to_num([1.0, np.nan, np.inf], posinf=255))
/// [  1.   0. 255.]
/// ```
///
/// See also `isnan` and `isfinite`.
#[operation(reach = Pointwise)]
pub fn nan_to_num(
    /// The operand.
    x: Expr,
    /// What NaN becomes.
    #[param(keyword, default = 0.0)]
    nan: f64,
    /// What positive infinity becomes, by default the type's greatest number.
    posinf: Option<f64>,
    /// What negative infinity becomes, by default the type's least number.
    neginf: Option<f64>,
    out: Out,
) -> Result<Expr> {
    let greatest = match x.dtype()? {
        DType::F32 => f32::MAX.into(),
        DType::F64 => f64::MAX,
        _ => return Ok(x),
    };
    let end = x.clone().gt(0).select(posinf.unwrap_or(greatest), x.clone());
    let end = x.clone().lt(0).select(neginf.unwrap_or(-greatest), end);
    Ok(x.clone().isfinite().select(x.clone(), x.isnan().select(nan, end)))
}

/// Whether two operands are equal, or differ by at most `atol + rtol * abs(b)`.
///
/// Returns a bool array in the shape that the operands broadcast to.
///
/// ```pycon
/// >>> print(vm.isclose([1.0, 1.0], [1.000001, 1.1]))
/// [ True False]
/// ```
///
/// See also `equal` and `mean_squared_error`.
#[operation(reach = Pointwise)]
pub fn isclose(
    /// The first operand.
    #[param(complex)]
    a: Expr,
    /// The second, broadcast against the first.
    #[param(complex)]
    b: Expr,
    /// The tolerance relative to `b`.
    #[param(default = 1e-5)]
    rtol: f64,
    /// The absolute tolerance.
    #[param(default = 1e-8)]
    atol: f64,
    /// Whether NaN is close to NaN.
    #[param(default = false)]
    equal_nan: bool,
) -> Result<Expr> {
    let types = [a.dtype()?, b.dtype()?];
    let inexact = types.into_iter().fold(DType::F32, voxmill_core::promote);
    let [x, y] = [&a, &b].map(|it| it.clone().astype(inexact));
    let allowed = y.clone().abs() * rtol + atol;
    let mut is_near = (x.clone() - y.clone()).abs().le(allowed.clone());
    if types.iter().all(|dtype| dtype.integer_range().is_some()) {
        // Integers of one sign are subtracted before anything is rounded.
        let [high, low] = [&a, &b].map(|it| it.clone().astype(DType::U64));
        let distance = high.clone().maximum(low.clone()) - high.minimum(low);
        is_near = x.clone().lt(0).eq(y.clone().lt(0)).select(distance.le(allowed), is_near);
    }
    let is_close = is_near & y.clone().isfinite() | a.eq(b);
    Ok(if equal_nan { is_close | x.isnan() & y.isnan() } else { is_close })
}
