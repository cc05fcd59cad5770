//! Plans the copies that fetch a strided array from CUDA's memory.
//!
//! CUDA copies rows of bytes at a fixed pitch. Narrow gaps are cheaper to copy than to skip, so a
//! row spans the axes with the shortest strides, and OpenCL puts the elements in order afterwards.

use voxmill_base::{Result, bail};

/// What a call costs, and a row at the least, in bytes that could be copied meanwhile.
const CALL_COST: usize = 4 << 20;
const ROW_COST: usize = 256;
const MAX_PITCH: usize = i32::MAX as usize;

/// Where an array's elements lie in CUDA's memory.
pub struct Strided {
    /// The address of the element whose indices are all 0.
    pub address: u64,
    /// Bytes an element.
    pub item: usize,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// Elements from one to the next along each axis, which may be 0 or negative.
    pub strides: Vec<isize>,
}

impl Strided {
    /// A run of bytes.
    pub fn bytes(address: u64, len: usize) -> Self {
        Self { address, item: 1, shape: vec![len], strides: vec![1] }
    }
}

/// Where those elements lie in the copy, counted in elements.
pub struct Placement {
    /// The place of the element whose indices are all 0.
    pub offset: usize,
    /// As in [`Strided`].
    pub strides: Vec<isize>,
    /// The length of the copy, with its gaps.
    pub len: usize,
}

/// Copies of `height` rows of `width` bytes, which are laid end to end.
pub(super) struct Gather {
    pub width: usize,
    pub height: usize,
    pub pitch: usize,
    start: u64,
    /// The count and the step in bytes of each axis that takes separate copies, fastest first.
    loops: Vec<(usize, usize)>,
}

impl Gather {
    /// The cheapest way to fetch an array that is not empty.
    pub fn plan(array: &Strided) -> Result<(Self, Placement)> {
        let Strided { item, shape, strides, .. } = array;
        let mut axes: Vec<_> = (0..shape.len()).collect();
        axes.retain(|&axis| shape[axis] > 1 && strides[axis] != 0);
        axes.sort_by_key(|&axis| strides[axis].unsigned_abs());
        let step = |axis: usize| strides[axis].unsigned_abs().saturating_mul(*item);
        let steps: Vec<_> = axes.iter().map(|&axis| (shape[axis], step(axis))).collect();
        let backwards = axes.iter().filter(|&&axis| strides[axis] < 0);
        let below = reach(backwards.clone().map(|&axis| (shape[axis], step(axis))));
        let start = array.address.checked_sub(below as u64);
        let Some(start) = start.filter(|_| reach(steps.iter().copied()) < 1 << 56) else {
            bail!(Value, "an array with strides {strides:?} does not fit in memory");
        };

        let split = |inner: usize| {
            let width = item + reach(steps[..inner].iter().copied());
            let (rows, loops) = match &steps[inner..] {
                [rows, loops @ ..] if (width..=MAX_PITCH).contains(&rows.1) => (*rows, loops),
                loops => ((1, width), loops),
            };
            Self { width, height: rows.0, pitch: rows.1, start, loops: loops.to_vec() }
        };
        let inner = (0..=axes.len()).rev().min_by_key(|&inner| split(inner).cost()).unwrap_or(0);
        let gather = split(inner);

        let (mut placed, mut len) = (strides.clone(), gather.width / item);
        for &axis in &axes[inner..] {
            placed[axis] = strides[axis].signum() * len as isize;
            len *= shape[axis];
        }
        let offset = reach(backwards.map(|&axis| (shape[axis], placed[axis].unsigned_abs())));
        Ok((gather, Placement { offset, strides: placed, len }))
    }

    fn calls(&self) -> usize {
        self.loops.iter().map(|axis| axis.0).product()
    }

    fn cost(&self) -> usize {
        let bytes = self.height.saturating_mul(self.width.max(ROW_COST));
        self.calls().saturating_mul(bytes.saturating_add(CALL_COST))
    }

    /// The address at which each copy starts.
    pub fn sources(&self) -> impl Iterator<Item = u64> {
        (0..self.calls()).map(|call| {
            let next = |(at, rest), &(count, step)| (at + rest % count * step, rest / count);
            self.start + self.loops.iter().fold((0usize, call), next).0 as u64
        })
    }
}

/// The distance from the first element to the last, for axes given as a count and a step.
fn reach(axes: impl Iterator<Item = (usize, usize)>) -> usize {
    axes.map(|(count, step)| (count - 1).saturating_mul(step)).fold(0, usize::saturating_add)
}
