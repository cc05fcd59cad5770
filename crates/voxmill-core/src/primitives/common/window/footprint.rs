//! Neighbourhoods of any shape, and how one is laid over an array of any number of axes.

use crate::array::{Dense, Memory};
use crate::primitives::Mode;
use crate::{Array, Expr};
use std::ops::RangeInclusive;
use voxmill_base::{DType, Result, bail};

/// Shorter rows fill neither vectors nor work-groups.
const SHORT_ROW: usize = 16;

/// The pixels that a result is made from.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// The offsets that its box covers along each of the image's axes.
    pub spans: Vec<RangeInclusive<i64>>,
    /// Which of the box's pixels count, in row-major order.
    pub selected: Vec<bool>,
    /// How the image continues past its edges.
    pub mode: Mode,
}

/// A footprint over a stack of volumes, in (z, y, x) order.
#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    pub image: [usize; 3],
    pub first: [i64; 3],
    pub extent: [usize; 3],
    pub selected: &'a [bool],
    pub mode: Mode,
    /// Whether the image is lone rows that have been stood upright.
    pub is_line: bool,
}

/// Selected pixels in a line.
#[derive(Clone, Copy)]
pub(crate) struct Chord {
    /// Its first pixel within the footprint's box.
    pub start: [usize; 3],
    pub length: usize,
}

impl Footprint {
    /// How many pixels count.
    pub fn count(&self) -> usize {
        self.selected.iter().filter(|&&selected| selected).count()
    }

    /// The offsets (z, y, x) of those pixels in raster order, along the image's last three axes.
    pub fn offsets(&self) -> impl Iterator<Item = [i64; 3]> {
        let offset = |mut place: i64| {
            let mut offset = [0; 3];
            for (part, span) in offset.iter_mut().rev().zip(self.spans.iter().rev()) {
                let length = span.end() - span.start() + 1;
                (*part, place) = (span.start() + place % length, place / length);
            }
            offset
        };
        (0..).zip(&self.selected).filter(|it| *it.1).map(move |it| offset(it.0))
    }

    /// Calls `filter` with the filtered axes among the last three, and gives its result of `dtype`
    /// the input's shape.
    pub(crate) fn sweep(
        &self,
        input: &Array,
        dtype: DType,
        filter: impl FnOnce(Sweep, &Dense) -> Result<Memory>,
    ) -> Result<Array> {
        let (shape, ndim) = (input.shape(), input.ndim());
        let is_filtered = |axis: &usize| self.spans[*axis] != (0..=0);
        if (0..ndim).filter(is_filtered).count() > 3 {
            bail!(Value, "the window extends along more than 3 axes: choose some with axes");
        }
        if input.size() == 0 {
            return Array::empty(input.device(), shape, dtype);
        }
        let mut order: Vec<_> = (0..ndim).collect();
        let has_short_rows = ndim > 0 && !is_filtered(&(ndim - 1)) && shape[ndim - 1] < SHORT_ROW;
        if has_short_rows || (0..ndim.saturating_sub(3)).any(|axis| is_filtered(&axis)) {
            order.sort_by_key(is_filtered);
        }
        let (selected, mode) = (&self.selected[..], self.mode);
        let mut sweep =
            Sweep { image: [1; 3], first: [0; 3], extent: [1; 3], selected, mode, is_line: false };
        for (place, &axis) in (0..3).rev().zip(order.iter().rev()) {
            sweep.image[place] = shape[axis];
            sweep.first[place] = *self.spans[axis].start();
            sweep.extent[place] = (self.spans[axis].end() - sweep.first[place] + 1) as usize;
        }
        let moved = input.transpose(&order)?;
        let result =
            Array::new(input.device(), moved.shape(), dtype, filter(sweep, &moved.dense()?)?)?;
        if order.is_sorted() {
            return Ok(result);
        }
        let mut back: Vec<_> = (0..ndim).collect();
        back.sort_by_key(|&place| order[place]);
        Expr::from(result.transpose(&back)?).eval()
    }
}

impl Sweep<'_> {
    /// Where a pixel of the box is in `selected`.
    pub fn cell(&self, [z, y, x]: [usize; 3]) -> usize {
        (z * self.extent[1] + y) * self.extent[2] + x
    }

    /// The selected pixels of the box, in row-major order.
    pub fn pixels(&self) -> impl Iterator<Item = [usize; 3]> {
        let [_, height, width] = self.extent;
        let cells = (0..self.selected.len()).filter(|&cell| self.selected[cell]);
        cells.map(move |cell| [cell / width / height, cell / width % height, cell % width])
    }

    /// The longest lines along `axis` that make up the footprint.
    pub fn chords(&self, axis: usize) -> Vec<Chord> {
        let stride: usize = self.extent[axis + 1..].iter().product();
        let is_start = |at: &[usize; 3]| at[axis] == 0 || !self.selected[self.cell(*at) - stride];
        let chord = |start: [usize; 3]| {
            let line = self.selected[self.cell(start)..].iter().step_by(stride);
            let length = line.take(self.extent[axis] - start[axis]).take_while(|it| **it).count();
            Chord { start, length }
        };
        self.pixels().filter(is_start).map(chord).collect()
    }

    /// The same with a lone row seen as a column, since kernels slide down columns.
    pub fn upright(mut self) -> Self {
        if (self.image[1], self.first[1], self.extent[1]) == (1, 0, 1) {
            self.image.swap(1, 2);
            self.first.swap(1, 2);
            self.extent.swap(1, 2);
            self.is_line = true;
        }
        self
    }
}
