//! Points of several lines side by side, and the butterflies that transform them natively.

use crate::primitives::common::real::Real;
use std::array::from_fn;
use voxmill_fft::Complex;

pub(super) const LANES: usize = 16;

/// The same point of each line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Point<T> {
    pub re: [T; LANES],
    pub im: [T; LANES],
}

impl<T: Real> Point<T> {
    #[inline(always)]
    pub fn zero() -> Self {
        Self { re: [T::zero(); LANES], im: [T::zero(); LANES] }
    }

    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> Complex<T>) -> Self {
        let mut point = Self::zero();
        for lane in 0..LANES {
            Complex { re: point.re[lane], im: point.im[lane] } = value(lane);
        }
        point
    }

    /// From up to `LANES` neighbours.
    #[inline(always)]
    pub fn from_row(row: &[Complex<T>]) -> Self {
        match row.first_chunk::<LANES>() {
            Some(row) => Self::from_fn(|lane| row[lane]),
            None => Self::from_fn(|lane| row.get(lane).copied().unwrap_or(T::zero().into())),
        }
    }

    #[inline(always)]
    pub fn at(&self, lane: usize) -> Complex<T> {
        Complex::new(self.re[lane], self.im[lane])
    }

    #[inline(always)]
    pub fn times(self, factor: Complex<T>) -> Self {
        Self::from_fn(|lane| self.at(lane) * factor)
    }
}

/// One butterfly in place, as those of its two factors (Cooley and Tukey 1965).
#[inline(always)]
pub(super) fn transform<T: Real>(
    points: &mut [Point<T>],
    stride: usize,
    spare: &mut [Point<T>],
    [rows, columns]: [usize; 2],
    roots: &[Complex<T>],
) {
    if columns == 1 && !matches!(rows, 2..=5 | 7) {
        return by_sums(points, stride, spare, roots);
    }
    for column in 0..columns {
        small(
            rows,
            (&points[column * stride..], columns * stride),
            (&mut spare[column..], columns),
            roots,
            columns,
        );
        for row in 1..if column > 0 { rows } else { 0 } {
            spare[row * columns + column] =
                spare[row * columns + column].times(roots[row * column]);
        }
    }
    for row in 0..rows {
        small(
            columns,
            (&spare[row * columns..], 1),
            (&mut points[row * stride..], rows * stride),
            roots,
            rows,
        );
    }
}

/// A transform of 1 to 5 or 7 points, between slices with strides. Its roots lie `apart`.
#[inline(always)]
fn small<T: Real>(
    size: usize,
    from: (&[Point<T>], usize),
    to: (&mut [Point<T>], usize),
    roots: &[Complex<T>],
    apart: usize,
) {
    match size {
        1 => to.0[0] = from.0[0],
        2 => in_each_lane(
            from,
            to,
            #[inline(always)]
            |[a, b]| [a + b, a - b],
        ),
        4 => in_each_lane(
            from,
            to,
            #[inline(always)]
            |[a, b, c, d]| {
                let (even, odd) = ([a + c, a - c], [b + d, times_i(d - b)]);
                [even[0] + odd[0], even[1] + odd[1], even[0] - odd[0], even[1] - odd[1]]
            },
        ),
        3 => small_odd::<T, 3>(from, to, from_fn(|power| roots[power * apart])),
        5 => small_odd::<T, 5>(from, to, from_fn(|power| roots[power * apart])),
        _ => small_odd::<T, 7>(from, to, from_fn(|power| roots[power * apart])),
    }
}

#[inline(always)]
fn times_i<T: Real>(value: Complex<T>) -> Complex<T> {
    Complex::new(-value.im, value.re)
}

#[inline(always)]
fn in_each_lane<T: Real, const N: usize>(
    (from, step): (&[Point<T>], usize),
    (to, stride): (&mut [Point<T>], usize),
    transform: impl Fn([Complex<T>; N]) -> [Complex<T>; N],
) {
    let (points, mut results): ([_; N], _) = (from_fn(|k| &from[k * step]), [Point::zero(); N]);
    for lane in 0..LANES {
        let values = transform(from_fn(|k| points[k].at(lane)));
        for k in 0..N {
            (results[k].re[lane], results[k].im[lane]) = (values[k].re, values[k].im);
        }
    }
    for k in 0..N {
        to[k * stride] = results[k];
    }
}

/// Opposite points share their cosines and sines.
#[inline(always)]
fn small_odd<T: Real, const N: usize>(
    from: (&[Point<T>], usize),
    to: (&mut [Point<T>], usize),
    roots: [Complex<T>; N],
) {
    in_each_lane(
        from,
        to,
        #[inline(always)]
        |values: [Complex<T>; N]| {
            let mut results = [values[0]; N];
            for k in 1..N / 2 + 1 {
                results[0] = results[0] + (values[k] + values[N - k]);
                let mut even = values[0] + (values[1] + values[N - 1]) * roots[k].re;
                let mut odd = (values[1] - values[N - 1]) * roots[k].im;
                for at in 2..N / 2 + 1 {
                    even = even + (values[at] + values[N - at]) * roots[at * k % N].re;
                    odd = odd + (values[at] - values[N - at]) * roots[at * k % N].im;
                }
                (results[k], results[N - k]) = (even + times_i(odd), even - times_i(odd));
            }
            results
        },
    );
}

/// The same for any odd size, in place.
#[inline(always)]
fn by_sums<T: Real>(
    points: &mut [Point<T>],
    stride: usize,
    spare: &mut [Point<T>],
    roots: &[Complex<T>],
) {
    let (size, first) = (roots.len(), points[0]);
    let (pairs, mut total) = (spare[..size - 1].as_chunks_mut::<2>().0, first);
    for (at, [sum, difference]) in (1..).zip(pairs.iter_mut()) {
        let (low, high) = (points[at * stride], points[(size - at) * stride]);
        *sum = Point::from_fn(|lane| low.at(lane) + high.at(lane));
        *difference = Point::from_fn(|lane| low.at(lane) - high.at(lane));
        total = Point::from_fn(|lane| total.at(lane) + sum.at(lane));
    }
    points[0] = total;
    for k in 1..size / 2 + 1 {
        let (mut even, mut odd, mut power) = (first, Point::zero(), 0);
        for [sum, difference] in &*pairs {
            power = if power + k < size { power + k } else { power + k - size };
            let root = roots[power];
            even = Point::from_fn(|lane| even.at(lane) + sum.at(lane) * root.re);
            odd = Point::from_fn(|lane| odd.at(lane) + difference.at(lane) * root.im);
        }
        points[k * stride] = Point::from_fn(|lane| even.at(lane) + times_i(odd.at(lane)));
        points[(size - k) * stride] = Point::from_fn(|lane| even.at(lane) - times_i(odd.at(lane)));
    }
}
