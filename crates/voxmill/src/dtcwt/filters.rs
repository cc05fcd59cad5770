//! The sets of filters: the named ones, and the user's own.

use super::designs::*;
use crate::Result;
use voxmill_base::bail;
use voxmill_core::primitives::transform::filter_bank::Filter;

/// A level's filters in one direction.
pub(super) struct Bank {
    pub low: Filter,
    pub high: Filter,
    /// In 2D, it stands in for `high` in the diagonal bands.
    pub bandpass: Option<Filter>,
}

impl Bank {
    /// From a set's lowpass, highpass and bandpass part.
    fn of<'a>(
        mut parts: impl Iterator<Item = &'a [Vec<f64>]>,
        make: impl Fn(&[Vec<f64>]) -> Filter,
    ) -> Self {
        let [low, high] = [(); 2].map(|()| parts.next().map_or(Filter::plain(&[0.0]), &make));
        Self { low, high, bandpass: parts.next().map(make) }
    }
}

/// Refuses weights that no device could apply. With a `parity`, their number must have it.
pub(super) fn check_weights(name: &str, weights: &[f64], parity: Option<usize>) -> Result<()> {
    let (count, most) = (weights.len(), Filter::MAX_WEIGHTS);
    if !(1..=most).contains(&count) || parity.is_some_and(|parity| count % 2 != parity) {
        let kind = parity.map_or("", |parity| ["an even number ", "an odd number "][parity]);
        bail!(Value, "{name} has {count} weights, and must have {kind}from 1 to {most}");
    }
    if let Some(weight) = weights.iter().find(|weight| !weight.is_finite()) {
        bail!(Value, "{name} holds {weight}, and must hold finite numbers");
    }
    Ok(())
}

pub(super) fn check_trees(names: [&str; 2], [a, b]: [&[f64]; 2]) -> Result<()> {
    check_weights(names[0], a, Some(0))?;
    check_weights(names[1], b, Some(0))?;
    if a.len() != b.len() {
        let ([first, second], a, b) = (names, a.len(), b.len());
        bail!(Value, "{first} has {a} weights and {second} {b}, and they must have as many");
    }
    Ok(())
}

/// The filters of the first level, which does not decimate.
#[derive(Clone, Debug, PartialEq)]
pub struct Biort(Vec<Vec<f64>>);

impl Biort {
    /// One of `antonini`, `legall`, `near_sym_a`, `near_sym_b` and `near_sym_b_bp`.
    pub fn named(name: &str) -> Result<Self> {
        // Tay and Kingsbury's flatter stand-in for the cosine.
        let flat = [-3.0, 0.0, 19.0, 0.0, 19.0, 0.0, -3.0].map(|weight| weight / 32.0);
        Ok(match name {
            "antonini" => Self::antonini(),
            "legall" => Self::of_polynomials(&[1.0, 0.5, -0.5], &[0.5, 0.5], &COSINE),
            "near_sym_a" => Self::default(),
            "near_sym_b" => Self::near_symmetric(&flat),
            "near_sym_b_bp" => {
                let half = NEAR_SYM_BANDPASS.iter().copied();
                let bandpass: Vec<_> = half.clone().chain(half.rev().skip(1)).collect();
                Self([Self::near_symmetric(&flat).0, vec![bandpass; 2]].concat())
            }
            _ => bail!(
                Value,
                "biort is {name:?}, and must be one of antonini, legall, near_sym_a, near_sym_b, near_sym_b_bp"
            ),
        })
    }

    /// The lowpass filters forward and back, and then the highpass ones: `h0o, g0o, h1o, g1o`. For
    /// the diagonal bands in 2D, `h2o, g2o` may follow. Each has an odd number of weights, up to 127.
    pub fn new(filters: Vec<Vec<f64>>) -> Result<Self> {
        if ![4, 6].contains(&filters.len()) {
            bail!(Value, "biort has {} filters, and must have 4 or 6", filters.len());
        }
        for (at, weights) in filters.iter().enumerate() {
            check_weights(&format!("biort[{at}]"), weights, Some(1))?;
        }
        Ok(Self(filters))
    }

    /// The weights, in the order that [`new`](Self::new) takes.
    pub fn filters(&self) -> &[Vec<f64>] {
        &self.0
    }

    /// The lowpass filters are polynomials in another filter, and each highpass one is the other
    /// direction's in minus that.
    fn of_polynomials(forward: &[f64], back: &[f64], variable: &[f64]) -> Self {
        let negated: Vec<_> = variable.iter().map(|weight| -weight).collect();
        let all = [(forward, variable), (back, variable), (back, &negated), (forward, &negated)];
        Self(all.map(|(polynomial, variable)| substituted(polynomial, variable)).into())
    }

    fn near_symmetric(variable: &[f64]) -> Self {
        let back = [50.0, 41.0, -15.0, -6.0].map(|coefficient| coefficient / 70.0);
        Self::of_polynomials(&[0.7, 0.5, -0.2], &back, variable)
    }

    /// The 9 and 7 taps of Cohen, Daubechies and Feauveau. Both have four zeros at the highest
    /// frequency, and they share the factors of `16 + 29c + 20c² + 5c³` in c, which is minus the cosine.
    fn antonini() -> Self {
        let cubic = |c: f64| ((5.0 * c + 20.0) * c + 29.0) * c + 16.0;
        let newton = |c: f64, _| c - cubic(c) / ((15.0 * c + 40.0) * c + 29.0);
        let root = -(0..16).fold(-2.0, newton);
        let with_zeros = |factor: &[f64]| {
            let scaled: Vec<_> = factor.iter().map(|it| it / factor.iter().sum::<f64>()).collect();
            product(&scaled, &[0.25, 0.5, 0.25])
        };
        let quadratic = [16.0 / root, 5.0 * root - 20.0, 5.0];
        Self::of_polynomials(&with_zeros(&quadratic), &with_zeros(&[root, -1.0]), &COSINE)
    }

    pub(super) fn bank(&self, is_inverse: bool) -> Bank {
        Bank::of(self.0.chunks(2), |both| Filter::plain(&both[usize::from(is_inverse)]))
    }
}

impl Default for Biort {
    /// `near_sym_a`.
    fn default() -> Self {
        Self::near_symmetric(&COSINE)
    }
}

/// The filter whose response is the cosine of the frequency.
const COSINE: [f64; 3] = [0.5, 0.0, 0.5];

/// Of two polynomials, or of two filters' responses.
fn product(a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; a.len() + b.len() - 1];
    for (start, a) in a.iter().enumerate() {
        sums[start..].iter_mut().zip(b).for_each(|(sum, b)| *sum += a * b);
    }
    sums
}

/// A polynomial, from its constant up, of a centred filter.
fn substituted(polynomial: &[f64], filter: &[f64]) -> Vec<f64> {
    polynomial.iter().rev().fold(Vec::new(), |sum, coefficient| {
        let mut sum = if sum.is_empty() { vec![0.0] } else { product(&sum, filter) };
        let middle = sum.len() / 2;
        sum[middle] += coefficient;
        sum
    })
}

/// The filters of the later levels, whose two trees are a quarter of a sample early and late.
#[derive(Clone, Debug, PartialEq)]
pub struct Qshift(Vec<Vec<f64>>);

impl Qshift {
    /// One of `qshift_06`, `qshift_a` to `qshift_d`, `qshift_32` and `qshift_b_bp`.
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "qshift_06" => Self::of_lowpass(QSHIFT_06),
            "qshift_a" => Self::default(),
            "qshift_b" => Self::of_lowpass(QSHIFT_B),
            "qshift_c" => Self::of_lowpass(QSHIFT_C),
            "qshift_d" => Self::of_lowpass(QSHIFT_D),
            "qshift_32" => Self::of_lowpass(QSHIFT_32),
            "qshift_b_bp" => {
                Self([Self::of_lowpass(QSHIFT_B).0, with_reversals(QSHIFT_BANDPASS)].concat())
            }
            _ => bail!(
                Value,
                "qshift is {name:?}, and must be one of qshift_06, qshift_a, qshift_b, qshift_c, qshift_d, qshift_32, qshift_b_bp"
            ),
        })
    }

    /// Both trees' lowpass filters forward and back, and then their highpass ones: `h0a, h0b, g0a,
    /// g0b, h1a, h1b, g1a, g1b`. For the diagonal bands in 2D, `h2a, h2b, g2a, g2b` may follow. The
    /// trees of a pair have the same even number of weights, up to 128.
    pub fn new(filters: Vec<Vec<f64>>) -> Result<Self> {
        if ![8, 12].contains(&filters.len()) {
            bail!(Value, "qshift has {} filters, and must have 8 or 12", filters.len());
        }
        for at in (0..filters.len()).step_by(2) {
            let [a, b] = [at, at + 1].map(|at| format!("qshift[{at}]"));
            check_trees([&a, &b], [&filters[at], &filters[at + 1]])?;
        }
        Ok(Self(filters))
    }

    /// The weights, in the order that [`new`](Self::new) takes.
    pub fn filters(&self) -> &[Vec<f64>] {
        &self.0
    }

    fn of_lowpass(low: &[f64]) -> Self {
        let signs = [1.0, -1.0].iter().cycle();
        let high: Vec<_> =
            low.iter().rev().zip(signs).map(|(weight, sign)| weight * sign).collect();
        Self([with_reversals(low), with_reversals(&high)].concat())
    }

    /// Tree b has the even samples.
    pub(super) fn bank(&self, is_inverse: bool) -> Bank {
        Bank::of(self.0.chunks(4), |four| match is_inverse {
            true => Filter::interpolating(&four[3], &four[2]),
            false => Filter::decimating(&four[1], &four[0]),
        })
    }
}

impl Default for Qshift {
    /// `qshift_a`.
    fn default() -> Self {
        Self::of_lowpass(QSHIFT_A)
    }
}

/// The other tree has a filter reversed, and so does the way back.
fn with_reversals(weights: &[f64]) -> Vec<Vec<f64>> {
    let reversed: Vec<_> = weights.iter().rev().copied().collect();
    vec![weights.into(), reversed.clone(), reversed, weights.into()]
}
