//! The native loops of the functions of floats.

use super::arithmetic::Arithmetic;
use super::steps::{binary, each_pair, unary};
use super::{Binary, Unary, elementary};
use crate::backend::native::vectorised;
use crate::primitives::common::real::Real;
use bytemuck::{cast_slice, cast_slice_mut};

/// Computes in float64. Where `$is_usual` fails, which is seldom, the maths library takes over.
macro_rules! by_series {
    ($operands:expr, $target:expr, |$a:ident, $b:pat_param| $series:expr $(, $is_usual:expr, $exact:expr)?) => {{
        let [first, second] = $operands;
        each_pair(first, second, $target, #[inline(always)] |a: T, b: T| {
            let ($a, $b) = (a.to_f64(), b.to_f64());
            T::of($series)
        });
        $(
            let pairs = || cast_slice::<_, T>(first).iter().zip(cast_slice::<_, T>(second));
            let is_usual = |(&a, &b): (&T, &T)| {
                let ($a, $b) = (a.to_f64(), b.to_f64());
                $is_usual
            };
            if !vectorised(#[inline(always)] || pairs().fold(true, |all, it| all & is_usual(it))) {
                let results = cast_slice_mut::<_, T>($target).iter_mut().zip(pairs());
                results.filter(|it| !is_usual(it.1)).for_each(|(to, (&a, &b))| *to = $exact(a, b));
            }
        )?
    }};
}

/// `WIDE` is for float64.
pub(super) fn real_unary<T: Real + Arithmetic, const WIDE: bool>(
    op: Unary,
    a: &[u8],
    target: &mut [u8],
) {
    use elementary::*;
    let exact = |a: T, _| a.unary(op);
    macro_rules! one_loop_each {
        (|$x:ident| $($op:ident => $series:expr $(, within $limit:ident)?;)+) => {
            match op {
                $(Unary::$op => by_series!([a, a], target, |$x, _| $series $(, $x.abs() <= $limit, exact)?),)+
                _ => unary::<T>(op, a, target),
            }
        };
    }
    one_loop_each! { |x|
        Exp => exp::<WIDE>(x);
        Exp2 => exp2::<WIDE>(x);
        Expm1 => expm1::<WIDE>(x);
        Log => log::<WIDE>(x);
        Log2 => log2::<WIDE>(x);
        Log10 => log10::<WIDE>(x);
        Log1p => log1p::<WIDE>(x);
        Cbrt => cbrt::<WIDE>(x);
        Sin => sin::<WIDE>(x, 0), within MAX_ANGLE;
        Cos => sin::<WIDE>(x, 1), within MAX_ANGLE;
        Tan => tan::<WIDE>(x), within MAX_ANGLE;
        Arcsin => arcsin::<WIDE>(x);
        Arccos => arccos::<WIDE>(x);
        Arctan => arctan2::<WIDE>(x, 1.0);
        Sinh => sinh::<WIDE>(x), within MAX_EXPONENT;
        Cosh => cosh::<WIDE>(x), within MAX_EXPONENT;
        Tanh => tanh::<WIDE>(x);
    }
}

pub(super) fn real_binary<T: Real + Arithmetic, const WIDE: bool>(
    op: Binary,
    operands: [&[u8]; 2],
    target: &mut [u8],
) {
    use elementary::{arctan2, exp, log};
    let exact = |a: T, b| a.binary(op, b);
    match op {
        Binary::Arctan2 => by_series!(
            operands,
            target,
            |y, x| arctan2::<WIDE>(y, x),
            (y.abs() + x.abs()).is_finite(),
            exact
        ),
        Binary::Hypot => by_series!(
            operands,
            target,
            |y, x| (y * y + x * x).sqrt(),
            (1e-150..1e150).contains(&(y.abs() + x.abs())) | (y == 0.0) & (x == 0.0),
            exact
        ),
        // In float64 the logarithm's rounding would be multiplied.
        Binary::Power if !WIDE => by_series!(
            operands,
            target,
            |x, power| exp::<false>(log::<false>(x) * power),
            x.is_sign_positive() & power.is_normal(),
            exact
        ),
        _ => binary::<T>(op, operands[0], operands[1], target),
    }
}
