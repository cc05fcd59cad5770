//! How different two Lab colours look, by the formulas of the CIE and the CMC.

use super::channels::Channels;
use super::matrix::Color;
use super::spaces::hue_angle;
use crate::registry::choices;
use crate::{Array, DType, Expr, Result};
use std::f64::consts::{PI, TAU};
use voxmill_base::bail;
use voxmill_macros::internal_operation;

#[derive(Clone, Copy, PartialEq)]
enum Formula {
    Cie76,
    Cie94,
    Ciede2000,
    Cmc,
}

choices!(Formula { "cie76" => Cie76, "cie94" => Cie94, "ciede2000" => Ciede2000, "cmc" => Cmc });

/// `factors` divide lightness, chroma and hue. CIE94 has two more, for how chroma widens the latter.
#[internal_operation]
fn color_difference(
    first: &Array,
    second: &Array,
    axes: (usize, usize),
    formula: Formula,
    factors: Vec<f64>,
    dtype: DType,
) -> Result<Array> {
    let first = Channels::of(first, axes.0)?.map(|it| it.astype(dtype));
    let second = Channels::of(second, axes.1)?.map(|it| it.astype(dtype));
    let squared = match (formula, &factors[..]) {
        (Formula::Cie76, []) => sum_of_squares([0, 1, 2].map(|i| &first[i] - &second[i])),
        (Formula::Cie94, &[l, c, h, k1, k2]) => cie94(&first, &second, [l, c, h], [k1, k2]),
        (Formula::Ciede2000, &[l, c, h]) => ciede2000(&first, &second, [l, c, h]),
        (Formula::Cmc, &[l, c]) => cmc(&first, &second, [l, c]),
        _ => bail!(Value, "this formula does not take {} factors", factors.len()),
    };
    squared.maximum(0.0).sqrt().eval()
}

fn square(value: Expr) -> Expr {
    &value * &value
}

fn sum_of_squares([first, second, third]: Color) -> Expr {
    square(first) + square(second) + square(third)
}

fn chroma([_, a, b]: &Color) -> Expr {
    (a * a + b * b).sqrt()
}

/// The difference in hue as a length, with the sign of the turn from the first to the second.
fn hue_difference(first: &Color, second: &Color, chromas: &[Expr; 2]) -> Expr {
    let dot = &first[1] * &second[1] + &first[2] * &second[2];
    let cross = &first[1] * &second[2] - &first[2] * &second[1];
    let sum = &chromas[0] * &chromas[1] + dot.abs();
    // For like hues, the product of the chromas less the dot product would cancel.
    let half_square = dot.gt(0.0).select(&cross * &cross / &sum, &sum);
    let length = (half_square * 2.0).sqrt();
    cross.lt(0.0).select(-&length, &length)
}

/// The squared distance, with lightness, chroma and hue in the given units.
fn in_units(first: &Color, second: &Color, chromas: &[Expr; 2], [l, c, h]: Color) -> Expr {
    let hue = hue_difference(first, second, chromas);
    sum_of_squares([(&first[0] - &second[0]) / l, (&chromas[0] - &chromas[1]) / c, hue / h])
}

fn cie94(first: &Color, second: &Color, [l, c, h]: [f64; 3], [k1, k2]: [f64; 2]) -> Expr {
    let chromas = [first, second].map(chroma);
    let units = [l.into(), (&chromas[0] * k1 + 1.0) * c, (&chromas[0] * k2 + 1.0) * h];
    in_units(first, second, &chromas, units)
}

/// Clarke, McDonald and Rigg (1984).
fn cmc(first: &Color, second: &Color, [l, c]: [f64; 2]) -> Expr {
    let (lightness, chromas) = (&first[0], [first, second].map(chroma));
    let hue = hue_angle(&first[1], &first[2]);
    let is_cool = hue.ge(164f64.to_radians()) & hue.le(345f64.to_radians());
    let wave = is_cool.select(&hue + 168f64.to_radians(), &hue + 35f64.to_radians()).cos().abs();
    let t = is_cool.select(&wave * 0.2 + 0.56, &wave * 0.4 + 0.36);
    let fourth = square(square(chromas[0].clone()));
    let f = (&fourth / (&fourth + 1900.0)).sqrt();
    let s_l = lightness.lt(16.0).select(0.511, lightness * 0.040975 / (lightness * 0.01765 + 1.0));
    let s_c = &chromas[0] * 0.0638 / (&chromas[0] * 0.0131 + 1.0) + 0.638;
    in_units(first, second, &chromas, [s_l * l, &s_c * c, s_c * (&f * t + 1.0 - f)])
}

/// As Sharma, Wu and Dalal (2005) set it out.
fn ciede2000(first: &Color, second: &Color, [l, c, h]: [f64; 3]) -> Expr {
    let vividness = |chroma: Expr| {
        let seventh = square(&chroma * &chroma * &chroma) * chroma;
        (&seventh / (&seventh + 25f64.powi(7))).sqrt()
    };
    let stretch = 1.5 - vividness((chroma(first) + chroma(second)) * 0.5) * 0.5;
    let [first, second] = [first, second].map(|[l, a, b]| [l.clone(), a * &stretch, b.clone()]);
    let chromas = [&first, &second].map(chroma);
    let hues = [&first, &second].map(|[_, a, b]| hue_angle(a, b));

    let (sum, turn) = (&hues[0] + &hues[1], &hues[1] - &hues[0]);
    // Near half a turn the angles are too rough to tell which way is shorter.
    let (left, right) = (&first[1] * &second[2], &first[2] * &second[1]);
    let is_reversed = turn.gt(0.0).select(left.lt(&right), left.gt(&right));
    let wraps = turn.abs().gt(PI + 0.1) | (turn.abs().gt(PI - 0.1) & is_reversed);
    let hue = wraps.select(sum.lt(TAU).select(&sum + TAU, &sum - TAU), &sum) * 0.5;
    let wave = |times: f64, degrees: f64| (&hue * times + degrees.to_radians()).cos();
    let t = 1.0 - wave(1.0, -30.0) * 0.17 + wave(2.0, 0.0) * 0.24 + wave(3.0, 6.0) * 0.32
        - wave(4.0, -63.0) * 0.20;

    let mean_chroma = (&chromas[0] + &chromas[1]) * 0.5;
    let off_grey = square((&first[0] + &second[0]) * 0.5 - 50.0);
    let s_l = &off_grey * 0.015 / (&off_grey + 20.0).sqrt() + 1.0;
    let d_l = (&second[0] - &first[0]) / (s_l * l);
    let d_c = (&chromas[1] - &chromas[0]) / ((&mean_chroma * 0.045 + 1.0) * c);
    // The sign comes from the angles, so that it agrees with the mean hue of opposite colours.
    let d_h = hue_difference(&first, &second, &chromas).abs() * wraps.select(-&turn, &turn).sign();
    let d_h = d_h / ((&mean_chroma * t * 0.015 + 1.0) * h);

    let blueness = (-square((hue - 275f64.to_radians()) * (1.0 / 25f64.to_radians()))).exp();
    let rotation = (blueness * 60f64.to_radians()).sin() * vividness(mean_chroma) * -2.0;
    rotation * &d_c * &d_h + sum_of_squares([d_l, d_c, d_h])
}
