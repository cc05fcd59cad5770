//! Matrices that mix three channels.

use crate::Expr;
use crate::ops::common::pixels::sum_of;
use std::array::from_fn;

/// The formulas of a pixel's three channels.
pub(super) type Color = [Expr; 3];

/// A row for each channel of the result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Matrix(pub [[f64; 3]; 3]);

pub(super) fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
}

pub(super) fn weighted_sum(color: &Color, weights: [f64; 3]) -> Expr {
    sum_of(color.iter().zip(weights).map(|(channel, weight)| channel * weight))
}

impl Matrix {
    pub fn transposed(self) -> Self {
        Self(from_fn(|row| self.0.map(|it| it[row])))
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self(self.0.map(|row| row.map(|it| it * factor)))
    }

    pub fn inverse(self) -> Self {
        let cofactors: [_; 3] = from_fn(|i| cross(self.0[(i + 1) % 3], self.0[(i + 2) % 3]));
        let determinant: f64 = (0..3).map(|i| self.0[0][i] * cofactors[0][i]).sum();
        Self(cofactors).transposed().scaled(1.0 / determinant)
    }

    /// The matrix that applies `first` and then this one.
    pub fn after(self, first: Self) -> Self {
        Self(self.0.map(|row| from_fn(|j| (0..3).map(|k| row[k] * first.0[k][j]).sum())))
    }

    pub fn apply(self, color: &Color) -> Color {
        self.0.map(|row| weighted_sum(color, row))
    }
}
