//! Local binary patterns.

// scikit-image's names for the number of points and the radius are capitals.
#![allow(non_snake_case)]

use crate::internal::ExprInternals;
use crate::ops::array::pad;
use crate::ops::common::operands::ensure_plane;
use crate::ops::common::pixels::{Pixels, index_type};
use crate::registry::{Out, choices};
use crate::{Array, DType, Expr, Result};
use std::f64::consts::TAU;
use voxmill_base::bail;
use voxmill_macros::{internal_operation, operation};

/// How many of the circle's points one pass reads.
const POINTS_A_PASS: usize = 8;
const MAX_RADIUS: f64 = 4096.0;

/// What [`local_binary_pattern`] makes of the points on a circle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PatternMethod {
    /// A bit for each point, `"default"`.
    Bits,
    /// The least rotation of those bits, `"ror"`.
    LeastRotation,
    /// The length of a single arc of set bits, `"uniform"`.
    Uniform,
    /// A number for that arc's length and place, `"nri_uniform"`.
    OrientedUniform,
    /// The variance of the points' values, `"var"`.
    Variance,
}

choices!(PatternMethod {
    "default" => Bits,
    "ror" => LeastRotation,
    "uniform" => Uniform,
    "nri_uniform" => OrientedUniform,
    "var" => Variance,
});

/// A code for the texture at each pixel, which says where a circle around it is at least as bright.
///
/// The points go anticlockwise from the right, and are interpolated linearly. Past the edges the
/// image is 0. In a flat region every point counts as at least as bright, whereas scikit-image
/// leaves that to rounding. A point or a centre that is NaN does not.
///
/// T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution gray-scale and rotation invariant
/// texture classification with local binary patterns", 2002.
///
/// Returns codes in the input's shape, as uint32, or uint64 for more than 32 points. The method
/// `var` gives float32, unless the input is float64.
///
/// ```pycon
/// >>> image = [[0, 9, 0], [1, 5, 7], [0, 2, 0]]  # brighter to the right and above
/// >>> print(vm.local_binary_pattern(image, 4, 1)[1, 1])
/// 3
/// ```
///
/// See also `graycomatrix` and `variance_filter`.
#[operation(temporaries = 6, reach = Window(Ok(vec![R.min(MAX_RADIUS).ceil() as usize; image.ndim()])))]
pub fn local_binary_pattern(
    /// A 2D image.
    image: &Array,
    /// The number of points on the circle.
    #[param(Within(1, 64))]
    P: usize,
    /// The circle's radius in pixels, up to 4096.
    #[param(NonNegative, length)]
    R: f64,
    /// `default` has a bit for each point, and `ror` is the least rotation of those bits. `uniform`
    /// is the number of set bits if they form one arc, and otherwise `P + 1`. `nri_uniform` tells
    /// arcs apart by their place too. `var` is the variance of the points' values.
    #[param(default = "default")]
    method: PatternMethod,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let circle = Circle::new(image, P, R, image.dtype().float_result(), false)?;
    circle.pixels.eval(circle.pattern(method)?)
}

/// The same as the float type `dtype`, with scikit-image's rounding, and NaN for a variance of 0.
#[internal_operation]
fn rounded_binary_pattern(
    image: &Array,
    points: usize,
    radius: f64,
    method: PatternMethod,
    dtype: DType,
) -> Result<Array> {
    let circle = Circle::new(image, points, radius, dtype, true)?;
    let pattern = circle.pattern(method)?.astype(dtype);
    circle.pixels.eval(match method {
        PatternMethod::Variance => pattern.eq(0).select(f64::NAN, &pattern),
        _ => pattern,
    })
}

struct Circle {
    pixels: Pixels,
    padded: Array,
    /// Each pixel's position in `padded`, and its value.
    position: Expr,
    centre: Expr,
    offsets: Vec<[f64; 2]>,
    dtype: DType,
    /// Whether values are interpolated at absolute coordinates, or else as differences from the centre.
    is_absolute: bool,
}

impl Circle {
    fn new(
        image: &Array,
        points: usize,
        radius: f64,
        dtype: DType,
        is_absolute: bool,
    ) -> Result<Self> {
        ensure_plane(image)?;
        if !(1..=64).contains(&points) || !(0.0..=MAX_RADIUS).contains(&radius) {
            bail!(
                Value,
                "P is {points} and R is {radius}, and they must be from 1 to 64 and from 0 to {MAX_RADIUS}"
            );
        }
        // Rounding puts the points on the axes exactly on pixels.
        let offset = |point: usize| {
            let (sin, cos) = (TAU * point as f64 / points as f64).sin_cos();
            [-sin, cos].map(|it| (it * radius * 1e5).round_ties_even() / 1e5)
        };
        let margin = radius.ceil() as usize;
        let (pixels, padded) = (Pixels::of(image), pad(image, margin).run()?);
        let [y, x] =
            [0, 1].map(|axis| pixels.index(axis).astype(index_type(padded.size())) + margin);
        let position = y * padded.shape()[1] + x;
        let (centre, offsets) = (image.astype(dtype), (0..points).map(offset).collect());
        Ok(Self { pixels, padded, position, centre, offsets, dtype, is_absolute })
    }

    /// The value at a point, less the centre's unless it `is_absolute`.
    fn sample(&self, point: usize) -> Expr {
        let [y, x] = self.offsets[point];
        let pixel = |row: f64, column: f64| {
            let step = row as i64 * self.padded.shape()[1] as i64 + column as i64;
            let value = (&self.position + step).gather(&self.padded).astype(self.dtype);
            if self.is_absolute { value } else { value - &self.centre }
        };
        let share = |axis: usize, offset: f64| match self.is_absolute {
            true => {
                let place = self.pixels.index(axis).astype(self.dtype) + offset;
                &place - place.floor()
            }
            false => Expr::from(offset - offset.floor()).astype(self.dtype),
        };
        let between = |offset: f64, share: &Expr, at: &dyn Fn(f64) -> Expr| match offset.fract() {
            0.0 => at(offset),
            _ => (1.0 - share) * at(offset.floor()) + share * at(offset.ceil()),
        };
        let along_x = share(1, x);
        between(y, &share(0, y), &|row| between(x, &along_x, &|column| pixel(row, column)))
    }

    /// The sums over the circle of some terms of each point's number and sample.
    fn sums<const N: usize>(&self, terms: impl Fn(usize, Expr) -> [Expr; N]) -> Result<[Expr; N]> {
        let mut sums = terms(0, self.sample(0));
        for point in 1..self.offsets.len() {
            if point % POINTS_A_PASS == 0 {
                let stored = self.pixels.eval_each(&sums)?;
                sums = std::array::from_fn(|at| (&stored[at]).into());
            }
            let terms = terms(point, self.sample(point));
            sums = std::array::from_fn(|at| &sums[at] + &terms[at]);
        }
        Ok(sums)
    }

    fn pattern(&self, method: PatternMethod) -> Result<Expr> {
        let points = self.offsets.len();
        if method == PatternMethod::Variance {
            let [sum, squares] = self.sums(|_, it| [it.clone(), &it * &it])?;
            let variance = (squares - &sum * &sum / points) / points;
            return Ok(if self.is_absolute { variance } else { variance.maximum(0) });
        }
        let word = if points <= 32 { DType::U32 } else { DType::U64 };
        let level = if self.is_absolute { self.centre.clone() } else { 0.into() };
        let [bits] = self.sums(|point, it| [it.ge(&level).astype(word) << point])?;
        let all = u64::MAX >> (64 - points);
        // In two steps, so that no shift is as long as the word.
        let turned = |by: usize| ((&bits << (by - 1) << 1) | (&bits >> (points - by))) & all;
        let starts = &bits & !turned(1);
        let (is_one_arc, length) = ((&starts & (&starts - 1)).eq(0), ones_in(&bits, word));
        Ok(match method {
            PatternMethod::LeastRotation => {
                (1..points).fold(bits.clone(), |least, by| least.minimum(turned(by)))
            }
            PatternMethod::Uniform => is_one_arc.select(length, points + 1),
            PatternMethod::OrientedUniform => {
                let (start, arcs) = (ones_in(&(&starts - 1), word), points * (points - 1));
                let arc = (length - 1) * points + start.eq(0).select(0, points as i64 - &start) + 1;
                let code = bits.eq(0).select(0, bits.eq(all).select(arcs + 1, arc));
                is_one_arc.select(code, arcs + 2)
            }
            _ => bits,
        })
    }
}

/// The number of set bits, summed in ever wider fields.
fn ones_in(bits: &Expr, word: DType) -> Expr {
    let width = 8 * word.size();
    let each_byte = |byte: u64| (u64::MAX >> (64 - width)) / 255 * byte;
    let pairs = bits - ((bits >> 1) & each_byte(0x55));
    let nibbles = (&pairs & each_byte(0x33)) + ((&pairs >> 2) & each_byte(0x33));
    (((&nibbles + (&nibbles >> 4)) & each_byte(0x0f)) * each_byte(1)) >> (width - 8)
}
