//! Contours that move by erosions and dilations (Márquez-Neila, Baumela and Álvarez 2014).

use crate::internal::ExprInternals;
use crate::ops::common::connectivity::as_mask;
use crate::ops::common::operands::ensure_shape;
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::ops::common::totals::totals;
use crate::ops::stats::percentile;
use crate::registry::Out;
use crate::{Array, DType, Expr, Result};
use std::ops::Range;
use voxmill_core::primitives::volume;
use voxmill_macros::{internal_operation, operation};

/// Moves a mask's border until the image is even inside it and even outside.
///
/// It seeks what `chan_vese` does, with erosions and dilations in place of a differential equation.
/// That is faster, and a border moves by about a pixel a round.
///
/// Returns a bool mask of the image's shape.
///
/// ```pycon
/// >>> image, start = np.zeros((2, 5, 9))
/// >>> image[:, 4:], start[:, 7:] = 50, 1
/// >>> print(vm.morphological_chan_vese(image, 5, start)[2].astype("uint8"))
/// [0 0 0 0 1 1 1 1 1]
/// ```
///
/// See also `chan_vese` and `morphological_geodesic_active_contour`.
#[operation(reach = Unbounded)]
pub fn morphological_chan_vese(
    /// The image, of 1 to 3 axes.
    image: &Array,
    /// How many rounds.
    #[param(Within(0, 100_000))]
    num_iter: usize,
    /// The mask to start from. By default it is a checkerboard with squares of 5 pixels.
    init_level_set: Option<&Array>,
    /// How often the border is smoothed in a round.
    #[param(default = 1, Within(0, 100))]
    smoothing: usize,
    /// The weight of the variation inside.
    #[param(default = 1, NonNegative)]
    lambda1: f64,
    /// The weight of the variation outside.
    #[param(default = 1, NonNegative)]
    lambda2: f64,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let start = init_level_set.map_or_else(|| checkerboard(image, 5), as_mask)?;
    let dtype = image.dtype().float_result();
    region_snake(image, &start, (0, num_iter), smoothing, (lambda1, lambda2), dtype)
}

/// Moves a mask's border into the valleys of an image that is low on edges.
///
/// Such an image is `1 / sqrt(1 + alpha * gaussian_gradient_magnitude(image, sigma))`. The edges
/// need not be closed, and the regions need not be even.
///
/// Returns a bool mask of the image's shape.
///
/// ```pycon
/// >>> valley, start = np.ones((2, 5, 9))
/// >>> valley[:, 5], start[:, 2:] = 0, 0
/// >>> grown = vm.morphological_geodesic_active_contour(valley, 8, start, 0, 0.5, balloon=1)
/// >>> print(grown[2].astype("uint8"))
/// [1 1 1 1 1 0 0 0 0]
/// ```
///
/// See also `morphological_chan_vese`, `gaussian_gradient_magnitude` and `watershed`.
#[operation(temporaries = 4, reach = Unbounded)]
pub fn morphological_geodesic_active_contour(
    /// The image that is low on edges, of 1 to 3 axes.
    gimage: &Array,
    /// How many rounds.
    #[param(Within(0, 100_000))]
    num_iter: usize,
    /// The mask to start from.
    init_level_set: &Array,
    /// How often the border is smoothed in a round.
    #[param(default = 1, Within(0, 100))]
    smoothing: usize,
    /// The value above which the image counts as flat, by default its 40th percentile.
    threshold: Option<f64>,
    /// Where it is flat, the mask grows if this is positive and shrinks if it is negative. The
    /// threshold is divided by its size.
    #[param(default = 0, Finite)]
    balloon: f64,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let (start, dtype) = (as_mask(init_level_set)?, gimage.dtype().float_result());
    edge_snake(gimage, &start, (0, num_iter), smoothing, threshold, balloon, dtype)
}

/// A mask of the image's shape that is false on its first square.
#[internal_operation]
pub(crate) fn checkerboard(image: &Array, side: usize) -> Result<Array> {
    let pixels = Pixels::of(image);
    let squares = (0..image.ndim()).map(|axis| pixels.index(axis).floor_divide(side));
    pixels.eval((sum_of(squares) & 1).ne(0))
}

/// Of the pixels that lie closer to a point than `radius`, how much closer.
#[internal_operation]
fn depth_in_ball(image: &Array, centre: Vec<f64>, radius: f64, dtype: DType) -> Result<Array> {
    let pixels = Pixels::of(image);
    let squares = (0..image.ndim())
        .zip(centre)
        .map(|(axis, at)| (pixels.index(axis).astype(dtype) - at).pow(2));
    pixels.eval(radius - sum_of(squares).sqrt())
}

/// A number from 0 to 1 that is low where a gradient's magnitude is high.
#[internal_operation]
fn edge_stopping(magnitude: &Array, alpha: f64, dtype: DType) -> Result<Expr> {
    Ok(1.0 / (magnitude.astype(dtype) * alpha + 1.0).sqrt())
}

/// From one round to before another. Their numbers decide the order of smoothing.
#[internal_operation]
fn region_snake(
    image: &Array,
    start: &Array,
    rounds: (usize, usize),
    smoothing: usize,
    weights: (f64, f64),
    dtype: DType,
) -> Result<Array> {
    Snake::new(image, start)?.part_regions(
        image,
        start,
        alternating(rounds, smoothing),
        weights,
        dtype,
    )
}

/// The same for a geodesic contour.
#[internal_operation]
fn edge_snake(
    image: &Array,
    start: &Array,
    rounds: (usize, usize),
    smoothing: usize,
    threshold: Option<f64>,
    balloon: f64,
    dtype: DType,
) -> Result<Array> {
    let (snake, values) = (Snake::new(image, start)?, image.astype(dtype).eval()?);
    let threshold = match threshold {
        None if balloon != 0.0 && image.size() > 0 => percentile(&values, 40.0).run()?.to_f64(),
        given => given.unwrap_or(0.0),
    };
    snake.evolve(start, alternating(rounds, smoothing), |mask| {
        let mut mask = mask.clone();
        if balloon != 0.0 {
            let blown = fold(snake.neighbours(&mask).into_iter().map(|it| it.1), balloon < 0.0);
            mask = snake.pixels.eval(values.gt(threshold / balloon.abs()).select(blown, &mask))?;
        }
        let term = |axis: usize| {
            let is_central = snake.pixels.has(axis, 1) & snake.pixels.has(axis, -1);
            let [rise, change] =
                [&values, &mask].map(|it| snake.sides(it, axis).map(|it| it.astype(dtype)));
            let product = (&rise[0] - &rise[1]) * (&change[0] - &change[1]);
            is_central.select(&product * 0.25, &product)
        };
        let pull = sum_of((0..image.ndim()).map(term));
        snake.pixels.eval(pull.abs().gt(0).select(pull.gt(0), &mask))
    })
}

/// The turns of smoothing in each round, counted on from one round to the next.
fn alternating(rounds: (usize, usize), smoothing: usize) -> impl Iterator<Item = Range<usize>> {
    (rounds.0..rounds.1).map(move |round| round * smoothing..(round + 1) * smoothing)
}

/// Whether all of some truths hold, or else whether any does.
fn fold(truths: impl Iterator<Item = Expr>, needs_all: bool) -> Expr {
    truths.reduce(|a, b| if needs_all { a & b } else { a | b }).unwrap_or(needs_all.into())
}

pub(crate) struct Snake {
    pixels: Pixels,
}

impl Snake {
    pub fn new(image: &Array, start: &Array) -> Result<Self> {
        volume(image.shape())?;
        ensure_shape("init_level_set", Some(start), image)?;
        Ok(Self { pixels: Pixels::of(image) })
    }

    fn sides(&self, array: &Array, axis: usize) -> [Expr; 2] {
        [1, -1].map(|by| self.pixels.moved_along(axis, by).gather(array))
    }

    /// The offsets of at most 1, each with the mask there. It is false past the edges.
    fn neighbours(&self, mask: &Array) -> Vec<(Vec<i64>, Expr)> {
        let mut all = vec![(Vec::new(), 0, None::<Expr>)];
        for (axis, &length) in mask.shape().iter().enumerate() {
            let steps = [-1, 0, 1].map(|by| (by, (by != 0).then(|| self.pixels.has(axis, by))));
            let pairs = all.iter().flat_map(|known| steps.iter().map(move |step| (known, step)));
            all = Vec::from_iter(pairs.map(|((offsets, flat, exists), (by, has))| {
                let exists = exists.iter().chain(has).cloned().reduce(|a, b| a & b);
                ([&offsets[..], &[*by]].concat(), flat * length as i64 + by, exists)
            }));
        }
        let value = |flat: i64| (self.pixels.position() + flat).gather(mask);
        all.into_iter()
            .map(|it| (it.0, it.2.map_or(mask.into(), |exists| exists & value(it.1))))
            .collect()
    }

    /// The union of the erosions by all lines through a pixel, or in 3D by all planes; or else the
    /// intersection of the dilations.
    pub fn by_lines(&self, mask: &Array, erodes: bool) -> Result<Array> {
        let around = self.neighbours(mask);
        let normals =
            around[..around.len() / 2].iter().filter(|it| it.0.len() < 3 || it.0.contains(&0));
        let along = |(normal, _): &(Vec<i64>, Expr)| {
            let is_across = |offsets: &[i64]| {
                offsets.iter().zip(normal).map(|it| it.0 * it.1).sum::<i64>() == 0
            };
            fold(around.iter().filter(|it| is_across(&it.0)).map(|it| it.1.clone()), erodes)
        };
        self.pixels.eval(fold(normals.map(along), !erodes))
    }

    /// Moves the border until the image is even on both sides of it.
    pub fn part_regions(
        &self,
        image: &Array,
        start: &Array,
        turns: impl Iterator<Item = Range<usize>>,
        weights: (f64, f64),
        dtype: DType,
    ) -> Result<Array> {
        let values = image.astype(dtype);
        let [total] = totals(&self.pixels, [values.clone()])?;
        self.evolve(start, turns, |mask| {
            let [area, sum] = totals(&self.pixels, [mask.astype(dtype), &values * mask])?;
            let means = [sum / (area + 1e-8), (total - sum) / (image.size() as f64 - area + 1e-8)];
            let gain =
                (&values - means[1]).pow(2) * weights.1 - (&values - means[0]).pow(2) * weights.0;
            let crossings =
                (0..image.ndim()).map(|axis| self.sides(mask, axis)).map(|[a, b]| a.ne(b));
            let moves = crossings.fold(gain.gt(0) & false, |any, it| any | it) & gain.abs().gt(0);
            self.pixels.eval(moves.select(gain.gt(0), mask))
        })
    }

    /// `turns` numbers the smoothings of each round. An odd one erodes first, and an even one last.
    fn evolve(
        &self,
        start: &Array,
        turns: impl Iterator<Item = Range<usize>>,
        attract: impl Fn(&Array) -> Result<Array>,
    ) -> Result<Array> {
        let mut mask = start.copy()?;
        for round in turns {
            mask = attract(&mask)?;
            for turn in round {
                mask = self.by_lines(&self.by_lines(&mask, turn % 2 == 1)?, turn % 2 == 0)?;
            }
        }
        Ok(mask)
    }
}
