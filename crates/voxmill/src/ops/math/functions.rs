//! Pointwise functions under NumPy's names. In Rust, the methods of the same names fuse.

use super::pointwise::{binary, pointwise};
use crate::registry::Out;
use crate::{DType, Expr, Result, Scalar};
use voxmill_macros::operation;

pointwise! { complex;
    /// The square root of each element.
    sqrt(x: "The operand.") => x.sqrt();
    /// The exponential of each element.
    exp(x: "The operand.") => x.exp();
    /// The natural logarithm of each element.
    log(x: "The operand.") => x.log();
    /// Each element rounded to the nearest whole number, or of two the even one.
    rint(x: "The operand.") => x.rint();
    /// Whether each element is NaN.
    isnan(x: "The operand.") => x.isnan();
    /// Whether each element is infinite.
    isinf(x: "The operand.") => x.isinf();
    /// Whether each element is neither infinite nor NaN.
    isfinite(x: "The operand.") => x.isfinite();
    /// One operand where a condition holds, and another elsewhere.
    ///
    /// In Python, the condition alone gives its `nonzero`.
    r#where(condition: "Where to take `x`.", x: "The first choice.", y: "The other choice.")
        => condition.select(x, y);
}

pointwise! {
    /// The cube root of each element.
    cbrt(x: "The operand.") => x.cbrt();
    /// 2 raised to each element.
    exp2(x: "The operand.") => x.exp2();
    /// The exponential of each element less 1, which keeps its precision near 0.
    expm1(x: "The operand.") => x.expm1();
    /// The natural logarithm of 1 more than each element, which keeps its precision near 0.
    log1p(x: "The operand.") => x.log1p();
    /// The logarithm to base 2 of each element.
    log2(x: "The operand.") => x.log2();
    /// The logarithm to base 10 of each element.
    log10(x: "The operand.") => x.log10();
    /// The sine of each element, in radians.
    sin(x: "The operand.") => x.sin();
    /// The cosine of each element, in radians.
    cos(x: "The operand.") => x.cos();
    /// The tangent of each element, in radians.
    tan(x: "The operand.") => x.tan();
    /// The inverse sine of each element.
    arcsin(x: "The operand.") => x.arcsin();
    /// The inverse cosine of each element.
    arccos(x: "The operand.") => x.arccos();
    /// The inverse tangent of each element.
    arctan(x: "The operand.") => x.arctan();
    /// The hyperbolic sine of each element.
    sinh(x: "The operand.") => x.sinh();
    /// The hyperbolic cosine of each element.
    cosh(x: "The operand.") => x.cosh();
    /// The hyperbolic tangent of each element.
    tanh(x: "The operand.") => x.tanh();
    /// Each element rounded down.
    floor(x: "The operand.") => x.floor();
    /// Each element rounded up.
    ceil(x: "The operand.") => x.ceil();
    /// Each element rounded toward zero.
    trunc(x: "The operand.") => x.trunc();
}

binary! { x1, x2:
    /// The lesser of two operands, or NaN if either is.
    minimum => x1.minimum(x2);
    /// The greater of two operands, or NaN if either is.
    maximum => x1.maximum(x2);
    /// The angle of the point whose y is the first operand and whose x is the second.
    arctan2 => x1.arctan2(x2);
    /// The length of the vector of two operands.
    hypot => x1.hypot(x2);
}

/// Each element as another type. Floats are truncated toward zero, NaN gives 0, and integers wrap.
///
/// In a pipeline, values stop at the ends of an integer type instead.
///
/// A real type takes a complex number's real part, and bool whether either part is not zero.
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
    Ok(a_max.into_iter().fold(a_min.into_iter().fold(a, Expr::maximum), Expr::minimum))
}

/// Each element rounded to some decimal places, or of two equally near values to the even one.
///
/// The result has the operand's type. Integers are rounded exactly, and wrap except in a pipeline.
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
