//! Short polynomials for the elementary functions, worked out while compiling.
//!
//! Each starts as a long Taylor series, whose highest terms are traded one by one for multiples of
//! Chebyshev polynomials (Lanczos's economisation). That needs about half the terms.

const LONG: usize = 32;
type Taylor = [f64; LONG];

/// A polynomial that is good to 1e-10, and one that is good to float64's last place.
pub(super) struct Series<const FEW: usize, const MANY: usize>([f64; FEW], [f64; MANY]);

impl<const FEW: usize, const MANY: usize> Series<FEW, MANY> {
    pub const fn within(range: [f64; 2], taylor: Taylor) -> Self {
        Self(economised(taylor, range), economised(taylor, range))
    }

    #[inline(always)]
    pub fn at<const WIDE: bool>(&self, x: f64) -> f64 {
        if WIDE { horner(x, &self.1) } else { horner(x, &self.0) }
    }
}

/// In two chains, of the even and the odd powers, which a processor runs side by side.
#[inline(always)]
fn horner<const N: usize>(x: f64, terms: &[f64; N]) -> f64 {
    let mut sums = [terms[(N - 1) & !1], terms[(N - 2) | 1]];
    for at in (0..N - 2).rev() {
        sums[at % 2] = sums[at % 2] * (x * x) + terms[at];
    }
    sums[0] + x * sums[1]
}

const fn economised<const N: usize>(mut taylor: Taylor, [low, high]: [f64; 2]) -> [f64; N] {
    let (scale, shift) = (2.0 / (high - low), (high + low) / (low - high));
    let mut chebyshev = [[0.0; LONG]; LONG];
    (chebyshev[0][0], chebyshev[1][0], chebyshev[1][1]) = (1.0, shift, scale);
    let mut degree = 2;
    while degree < LONG {
        let (last, mut power) = (chebyshev[degree - 1], 0);
        while power <= degree {
            let raised = if power > 0 { last[power - 1] * scale } else { 0.0 };
            chebyshev[degree][power] =
                2.0 * (raised + last[power] * shift) - chebyshev[degree - 2][power];
            power += 1;
        }
        degree += 1;
    }
    while degree > N {
        degree -= 1;
        let (share, mut power) = (taylor[degree] / chebyshev[degree][degree], 0);
        while power < degree {
            taylor[power] -= share * chebyshev[degree][power];
            power += 1;
        }
    }
    let mut terms = [0.0; N];
    terms.copy_from_slice(taylor.split_at(N).0);
    terms
}

/// 1/first!, 1/(first + step)! and so on.
pub(super) const fn inverse_factorials(first: usize, step: usize) -> Taylor {
    let (mut terms, mut factorial, mut n) = ([0.0; LONG], 1.0, 1);
    while n < first + LONG * step {
        factorial *= n as f64;
        if n >= first && (n - first).is_multiple_of(step) {
            terms[(n - first) / step] = 1.0 / factorial;
        }
        n += 1;
    }
    terms
}

/// 1/3, 1/5, 1/7 and so on; for the arcsine times 1/2, 3/8, 15/48 and so on.
pub(super) const fn inverse_odds(is_arcsine: bool) -> Taylor {
    let (mut terms, mut factor, mut at) = ([0.0; LONG], 1.0, 0);
    while at < LONG {
        if is_arcsine {
            factor *= (2 * at + 1) as f64 / (2 * at + 2) as f64;
        }
        terms[at] = factor / (2 * at + 3) as f64;
        at += 1;
    }
    terms
}
