//! Elementary functions without branches or calls, so that loops over them become SIMD.
//!
//! Each reduces its argument and sums a polynomial in float64. With `WIDE` it is good to two
//! units in the last place, and otherwise to 1e-10, which float32 rounds away.

use super::series::{Series, inverse_factorials, inverse_odds};
use std::f64::consts::{self, FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LOG2_E, LOG10_E, PI, SQRT_2};

/// Adding this leaves the nearest integer in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// In parts, of which all but the last have exact multiples.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
const LOG10_2: [f64; 2] = [0.301_029_995_663_611_77, 3.694_239_077_158_931e-13];
const HALF_PI: [f64; 3] =
    [1.570_796_326_734_125_6, 6.077_100_506_303_966e-11, 2.022_266_248_795_950_6e-21];
/// The largest angle that those parts reduce precisely.
pub(super) const MAX_ANGLE: f64 = 1e5;
/// The largest number whose exponential is surely finite.
pub(super) const MAX_EXPONENT: f64 = 709.0;

/// 2 to a whole power that `ROUNDER` has been added to.
#[inline(always)]
fn two_to(rounded: f64) -> f64 {
    f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

/// e^r - 1, for an r of up to half of ln 2.
#[inline(always)]
fn small_rise<const WIDE: bool>(r: f64) -> f64 {
    const TAIL: Series<7, 11> = Series::within([-0.347, 0.347], inverse_factorials(2, 1));
    r + r * r * TAIL.at::<WIDE>(r)
}

/// The nearest multiple of ln 2, and what is left.
#[inline(always)]
fn in_doublings<const WIDE: bool>(x: f64) -> (f64, f64) {
    let n = (x * LOG2_E + ROUNDER) - ROUNDER;
    (n, if WIDE { (x - n * LN_2[0]) - n * LN_2[1] } else { x - n * consts::LN_2 })
}

/// In two factors, since the whole power may be out of range.
#[inline(always)]
fn doubled(value: f64, times: f64) -> f64 {
    let half = times * 0.5 + ROUNDER;
    value * two_to(half) * two_to(times - (half - ROUNDER) + ROUNDER)
}

#[inline(always)]
pub(super) fn exp<const WIDE: bool>(x: f64) -> f64 {
    let (n, r) = in_doublings::<WIDE>(x.clamp(-746.0, 710.0));
    doubled(1.0 + small_rise::<WIDE>(r), n)
}

#[inline(always)]
pub(super) fn exp2<const WIDE: bool>(x: f64) -> f64 {
    let x = x.clamp(-1080.0, 1030.0);
    let n = (x + ROUNDER) - ROUNDER;
    doubled(1.0 + small_rise::<WIDE>((x - n) * consts::LN_2), n)
}

#[inline(always)]
pub(super) fn expm1<const WIDE: bool>(x: f64) -> f64 {
    let (n, r) = in_doublings::<WIDE>(x.clamp(-40.0, 710.0));
    let (rise, half) = (small_rise::<WIDE>(r), two_to(n + (ROUNDER - 1.0)));
    if n == 0.0 { rise.copysign(x) } else { 2.0 * (half * rise + (half - 0.5)) }
}

/// For magnitudes of up to `MAX_EXPONENT`, as is the next.
#[inline(always)]
pub(super) fn sinh<const WIDE: bool>(x: f64) -> f64 {
    let rise = expm1::<WIDE>(x.abs());
    (0.5 * (rise + rise / (rise + 1.0))).copysign(x)
}

#[inline(always)]
pub(super) fn cosh<const WIDE: bool>(x: f64) -> f64 {
    let (n, r) = in_doublings::<WIDE>(x.abs());
    let power = (1.0 + small_rise::<WIDE>(r)) * two_to(n + ROUNDER);
    0.5 * power + 0.5 / power
}

#[inline(always)]
pub(super) fn tanh<const WIDE: bool>(x: f64) -> f64 {
    let rise = expm1::<WIDE>((2.0 * x.abs()).clamp(0.0, 40.0));
    (rise / (rise + 2.0)).copysign(x)
}

/// A logarithm, from the nearest power of two and the natural logarithm of what is left.
#[inline(always)]
fn logarithm<const WIDE: bool>(x: f64, joined: impl Fn(f64, f64) -> f64) -> f64 {
    const TAIL: Series<4, 8> = Series::within([0.0, 0.0295], inverse_odds(false));
    let is_subnormal = x < f64::MIN_POSITIVE;
    let bits = (if is_subnormal { x * (1u64 << 54) as f64 } else { x }).to_bits();
    // The mantissa is taken from √½ to √2.
    let field = bits.wrapping_add(2f64.to_bits() - SQRT_2.to_bits()) >> 52;
    let f = f64::from_bits(bits.wrapping_sub(field.wrapping_sub(1023) << 52)) - 1.0;
    let bias = if is_subnormal { 1023.0 + 54.0 } else { 1023.0 };
    let n = f64::from_bits(ROUNDER.to_bits() | field) - (ROUNDER + bias);
    let s = f / (2.0 + f);
    let result = joined(n, f - s * (f - 2.0 * (s * s) * TAIL.at::<WIDE>(s * s)));
    let special = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
    let special = if x == f64::INFINITY { x } else { special };
    if (x > 0.0) & (x < f64::INFINITY) { result } else { special }
}

#[inline(always)]
pub(super) fn log<const WIDE: bool>(x: f64) -> f64 {
    logarithm::<WIDE>(x, |n, rest| match WIDE {
        true => n * LN_2[0] + (rest + n * LN_2[1]),
        false => n * consts::LN_2 + rest,
    })
}

#[inline(always)]
pub(super) fn log2<const WIDE: bool>(x: f64) -> f64 {
    logarithm::<WIDE>(x, |n, rest| n + rest * LOG2_E)
}

#[inline(always)]
pub(super) fn log10<const WIDE: bool>(x: f64) -> f64 {
    logarithm::<WIDE>(x, |n, rest| n * LOG10_2[0] + (rest * LOG10_E + n * LOG10_2[1]))
}

#[inline(always)]
pub(super) fn log1p<const WIDE: bool>(x: f64) -> f64 {
    let sum = 1.0 + x;
    let lost = if (sum > 0.0) & (sum < 2.0) { x - (sum - 1.0) } else { 0.0 };
    let lost = if WIDE & (lost != 0.0) { lost / sum } else { lost };
    if sum == 1.0 { x } else { log::<WIDE>(sum) + lost }
}

/// The inverse root is guessed from a third of the bits, and refined twice without dividing.
#[inline(always)]
pub(super) fn cbrt<const WIDE: bool>(x: f64) -> f64 {
    let is_subnormal = x.abs() < f64::MIN_POSITIVE;
    let size = x.abs() * if is_subnormal { (1u64 << 54) as f64 } else { 1.0 };
    let mut inverse = f64::from_bits((0x553e_f0ff << 32) - (size.to_bits() >> 32) * 0x5555_5555);
    for _ in 0..2 {
        let gap = 1.0 - (size * inverse) * (inverse * inverse);
        inverse += inverse * gap * (1.0 / 3.0 + gap * (2.0 / 9.0 + gap * (14.0 / 81.0)));
    }
    let root = size * inverse * inverse;
    let root = if WIDE { root + (size / (root * root) - root) * (1.0 / 3.0) } else { root };
    let root = root * if is_subnormal { 1.0 / (1u64 << 18) as f64 } else { 1.0 };
    if (x != 0.0) & (x.abs() < f64::INFINITY) { root.copysign(x) } else { x }
}

/// The nearest number of quarter turns, in the low bits, and the sine and cosine of what is left.
#[inline(always)]
fn in_quadrant<const WIDE: bool>(x: f64) -> (u64, f64, f64) {
    const SINE: Series<4, 7> = Series::within([-0.617, 0.0], inverse_factorials(3, 2));
    const COSINE: Series<5, 7> = Series::within([-0.617, 0.0], inverse_factorials(2, 2));
    let rounded = x * FRAC_2_PI + ROUNDER;
    let n = rounded - ROUNDER;
    let r = ((x - n * HALF_PI[0]) - n * HALF_PI[1]) - n * HALF_PI[2];
    let z = -(r * r);
    let sine = (r + r * z * SINE.at::<WIDE>(z)).copysign(r);
    (rounded.to_bits(), sine, 1.0 + z * COSINE.at::<WIDE>(z))
}

/// The sine of an angle of up to `MAX_ANGLE`, plus so many quarter turns.
#[inline(always)]
pub(super) fn sin<const WIDE: bool>(x: f64, quarters: u64) -> f64 {
    let (quadrant, sine, cosine) = in_quadrant::<WIDE>(x);
    let quadrant = quadrant.wrapping_add(quarters);
    let value = if quadrant & 1 == 0 { sine } else { cosine };
    f64::from_bits(value.to_bits() ^ (quadrant & 2) << 62)
}

/// For an angle of up to `MAX_ANGLE`.
#[inline(always)]
pub(super) fn tan<const WIDE: bool>(x: f64) -> f64 {
    let (quadrant, sine, cosine) = in_quadrant::<WIDE>(x);
    let (above, below) = if quadrant & 1 == 0 { (sine, cosine) } else { (-cosine, sine) };
    above / below
}

/// The arcsine of a magnitude of up to a half, and half the arccosine of a greater one.
#[inline(always)]
fn small_arc<const WIDE: bool>(size: f64) -> f64 {
    const TAIL: Series<8, 13> = Series::within([0.0, 0.25], inverse_odds(true));
    let z = if size <= 0.5 { size * size } else { 0.5 - 0.5 * size };
    let sine = if size <= 0.5 { size } else { z.sqrt() };
    sine + sine * z * TAIL.at::<WIDE>(z)
}

#[inline(always)]
pub(super) fn arcsin<const WIDE: bool>(x: f64) -> f64 {
    let arc = small_arc::<WIDE>(x.abs());
    (if x.abs() <= 0.5 { arc } else { FRAC_PI_2 - 2.0 * arc }).copysign(x)
}

#[inline(always)]
pub(super) fn arccos<const WIDE: bool>(x: f64) -> f64 {
    let arc = small_arc::<WIDE>(x.abs());
    let steep = if x < 0.0 { PI - 2.0 * arc } else { 2.0 * arc };
    if x.abs() <= 0.5 { FRAC_PI_2 - arc.copysign(x) } else { steep }
}

/// For arguments whose magnitudes have a finite sum.
#[inline(always)]
pub(super) fn arctan2<const WIDE: bool>(y: f64, x: f64) -> f64 {
    const TAIL: Series<7, 11> = Series::within([-0.1716, 0.0], inverse_odds(false));
    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let is_diagonal = short > long * (SQRT_2 - 1.0);
    let (above, below) = if is_diagonal { (short - long, short + long) } else { (short, long) };
    let t = if long == 0.0 { 0.0 } else { above / below };
    let z = -(t * t);
    let angle = t + t * z * TAIL.at::<WIDE>(z);
    let angle = if is_diagonal { angle + FRAC_PI_4 } else { angle };
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    (if x.is_sign_negative() { PI - angle } else { angle }).copysign(y)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(found: f64, exact: f64, tolerance: f64) -> bool {
        found.to_bits() == exact.to_bits()
            || (found.is_nan() && exact.is_nan())
            || (exact != 0.0 && (found - exact).abs() <= tolerance * exact.abs() + 5e-324)
    }

    fn check<const WIDE: bool>(tolerance: f64) {
        let sizes = (-7440..7100).map(|step| (f64::from(step) / 10.0).exp());
        let usual = (1..9000).map(|step| f64::from(step) * 0.0831);
        let special = [0.0, 1.0, PI, FRAC_PI_2, f64::MAX, f64::INFINITY, f64::NAN];
        for x in sizes.chain(usual).chain(special).flat_map(|x| [x, -x]) {
            assert!(agree(exp::<WIDE>(x), x.exp(), tolerance), "exp of {x}");
            assert!(agree(log::<WIDE>(x), x.ln(), tolerance), "log of {x}");
            let others = [
                ("cbrt", cbrt::<WIDE>(x), x.cbrt()),
                ("exp2", exp2::<WIDE>(x), x.exp2()),
                ("expm1", expm1::<WIDE>(x), x.exp_m1()),
                ("log2", log2::<WIDE>(x), x.log2()),
                ("log10", log10::<WIDE>(x), x.log10()),
                ("log1p", log1p::<WIDE>(x), x.ln_1p()),
                ("tanh", tanh::<WIDE>(x), x.tanh()),
                ("arcsin", arcsin::<WIDE>(x), x.asin()),
                ("arccos", arccos::<WIDE>(x), x.acos()),
                ("arctan", arctan2::<WIDE>(x, 1.0), x.atan()),
            ];
            for (name, found, exact) in others {
                assert!(agree(found, exact, tolerance), "{name} of {x}");
            }
            if x.abs() <= MAX_EXPONENT {
                assert!(agree(sinh::<WIDE>(x), x.sinh(), tolerance), "sinh of {x}");
                assert!(agree(cosh::<WIDE>(x), x.cosh(), tolerance), "cosh of {x}");
            }
            if x.abs() <= MAX_ANGLE {
                assert!(agree(sin::<WIDE>(x, 0), x.sin(), tolerance), "sin of {x}");
                assert!(agree(sin::<WIDE>(x, 1), x.cos(), tolerance), "cos of {x}");
                assert!(agree(tan::<WIDE>(x), x.tan(), tolerance), "tan of {x}");
                for other in [0.0, -0.0, 1.0, -70.3] {
                    let angle = arctan2::<WIDE>(x, other);
                    assert!(agree(angle, x.atan2(other), tolerance), "angle of {other}, {x}");
                }
            }
        }
    }

    #[test]
    fn the_series_agree_with_the_maths_library() {
        check::<true>(2.5 * f64::EPSILON);
        check::<false>(1e-10);
    }

    #[test]
    fn whole_answers_are_exact() {
        for whole in (-300..=300).map(f64::from) {
            assert_eq!(log10::<true>(format!("1e{whole}").parse().unwrap()), whole);
            assert_eq!(log2::<true>(exp2::<true>(whole)), whole);
            assert_eq!(cbrt::<true>(whole * whole * whole), whole);
        }
    }
}
