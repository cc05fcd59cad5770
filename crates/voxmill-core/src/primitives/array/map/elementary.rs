//! Elementary functions without branches or calls, so that loops over them become SIMD.
//!
//! Each reduces its argument and sums a Taylor series in float64. With `WIDE` it is good to two
//! units in the last place, and otherwise to 1e-10, which float32 rounds away.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LOG2_E, PI, SQRT_2};

/// Adding this leaves the nearest integer in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// In parts, of which all but the last have exact multiples.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
const HALF_PI: [f64; 3] =
    [1.570_796_326_734_125_6, 6.077_100_506_303_966e-11, 2.022_266_248_795_950_6e-21];
/// The largest angle that those parts reduce precisely.
pub(super) const MAX_ANGLE: f64 = 1e5;

const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let (mut terms, mut factorial, mut n) = ([0.0; N], 1.0, 1);
    while n < first + N * step {
        factorial *= n as f64;
        if n >= first && (n - first).is_multiple_of(step) {
            terms[(n - first) / step] = 1.0 / factorial;
        }
        n += 1;
    }
    terms
}

/// 1/3, 1/5, 1/7 and so on.
const INVERSE_ODDS: [f64; 20] = {
    let (mut terms, mut at) = ([0.0; 20], 0);
    while at < 20 {
        terms[at] = 1.0 / (2 * at + 3) as f64;
        at += 1;
    }
    terms
};

#[inline(always)]
fn series<const WIDE: bool>(x: f64, terms: &[f64], [narrow, wide]: [usize; 2]) -> f64 {
    let count = if WIDE { wide } else { narrow };
    let mut sum = terms[count - 1];
    for at in (0..count - 1).rev() {
        sum = sum * x + terms[at];
    }
    sum
}

/// 2 to a whole power that `ROUNDER` has been added to.
#[inline(always)]
fn two_to(rounded: f64) -> f64 {
    f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

#[inline(always)]
pub(super) fn exp<const WIDE: bool>(x: f64) -> f64 {
    const TERMS: [f64; 12] = inverse_factorials(2, 1);
    let x = x.clamp(-746.0, 710.0);
    let n = (x * LOG2_E + ROUNDER) - ROUNDER;
    let r = (x - n * LN_2[0]) - n * LN_2[1];
    // In two factors, since the whole power may be out of range.
    let half = n * 0.5 + ROUNDER;
    let sum = 1.0 + (r + r * r * series::<WIDE>(r, &TERMS, [8, 12]));
    sum * two_to(half) * two_to(n - (half - ROUNDER) + ROUNDER)
}

#[inline(always)]
pub(super) fn log<const WIDE: bool>(x: f64) -> f64 {
    let is_subnormal = x < f64::MIN_POSITIVE;
    let bits = (if is_subnormal { x * (1u64 << 54) as f64 } else { x }).to_bits();
    // The mantissa is taken from √½ to √2.
    let field = bits.wrapping_add(2f64.to_bits() - SQRT_2.to_bits()) >> 52;
    let f = f64::from_bits(bits.wrapping_sub(field.wrapping_sub(1023) << 52)) - 1.0;
    let bias = if is_subnormal { 1023.0 + 54.0 } else { 1023.0 };
    let n = f64::from_bits(ROUNDER.to_bits() | field) - (ROUNDER + bias);
    let s = f / (2.0 + f);
    let tail = 2.0 * s * s * series::<WIDE>(s * s, &INVERSE_ODDS, [6, 11]);
    let result = n * LN_2[0] + (f - (s * (f - tail) - n * LN_2[1]));
    let special = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
    let special = if x == f64::INFINITY { x } else { special };
    if (x > 0.0) & (x < f64::INFINITY) { result } else { special }
}

#[inline(always)]
pub(super) fn cbrt(x: f64) -> f64 {
    let root = exp::<false>(log::<false>(x.abs()) * (1.0 / 3.0));
    let polished = root + (x.abs() / (root * root) - root) * (1.0 / 3.0);
    if (x != 0.0) & (x.abs() < f64::INFINITY) { polished.copysign(x) } else { x }
}

/// The sine of an angle of up to `MAX_ANGLE`, plus so many quarter turns.
#[inline(always)]
pub(super) fn sin<const WIDE: bool>(x: f64, quarters: u64) -> f64 {
    const TERMS: [[f64; 8]; 2] = [inverse_factorials(3, 2), inverse_factorials(2, 2)];
    let rounded = x * FRAC_2_PI + ROUNDER;
    let (n, quadrant) = (rounded - ROUNDER, rounded.to_bits().wrapping_add(quarters));
    let r = ((x - n * HALF_PI[0]) - n * HALF_PI[1]) - n * HALF_PI[2];
    let z = -(r * r);
    let sine = (r + r * z * series::<WIDE>(z, &TERMS[0], [5, 8])).copysign(r);
    let cosine = 1.0 + z * series::<WIDE>(z, &TERMS[1], [6, 8]);
    let value = if quadrant & 1 == 0 { sine } else { cosine };
    f64::from_bits(value.to_bits() ^ (quadrant & 2) << 62)
}

/// For arguments whose magnitudes have a finite sum.
#[inline(always)]
pub(super) fn arctan2<const WIDE: bool>(y: f64, x: f64) -> f64 {
    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let is_diagonal = short > long * (SQRT_2 - 1.0);
    let (above, below) = if is_diagonal { (short - long, short + long) } else { (short, long) };
    let t = if long == 0.0 { 0.0 } else { above / below };
    let z = -(t * t);
    let angle = t + t * z * series::<WIDE>(z, &INVERSE_ODDS, [11, 20]);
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
            assert!(agree(cbrt(x), x.cbrt(), tolerance), "cbrt of {x}");
            if x.abs() <= MAX_ANGLE {
                assert!(agree(sin::<WIDE>(x, 0), x.sin(), tolerance), "sin of {x}");
                assert!(agree(sin::<WIDE>(x, 1), x.cos(), tolerance), "cos of {x}");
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
}
