//! Convolution with a kernel whose spectrum is kept.
//!
//! The first axis is transformed last, so its pass also multiplies and transforms back. Where that
//! axis is much longer than the kernel, it goes in overlapping blocks (overlap-save), which keeps
//! the transforms and the spectrum small.

use super::pass::{Finish, Kind, Pass};
use super::run;
use super::sizes::fast_size;
use crate::Array;
use std::ops::Range;
use voxmill_base::{Result, bail};

/// Fits every device's local memory.
const LONGEST_BLOCK: usize = 1024;

/// A kernel, ready for signals of one shape.
pub struct Convolution {
    shape: Vec<usize>,
    /// From the last convolved axis to the second.
    forward: Vec<Pass<'static>>,
    /// From the first to the last.
    back: Vec<Pass<'static>>,
    spectrum: Array,
}

impl Convolution {
    /// `windows` has at least one axis, in order, each with the part of the full convolution that
    /// is wanted. Along the other axes the kernel has length 1 or the signal's. Neither is empty.
    pub fn new(shape: &[usize], kernel: &Array, windows: &[(usize, Range<usize>)]) -> Result<Self> {
        let Some(&(first_axis, _)) = windows.first() else {
            bail!(Value, "a convolution needs an axis");
        };
        let (mut of_kernel, mut forward, mut back) = (Vec::new(), Vec::new(), Vec::new());
        for (at, &(axis, ref window)) in windows.iter().enumerate().rev() {
            let taps = kernel.shape()[axis];
            let is_halved = at > 0 && at + 1 == windows.len() && !kernel.dtype().is_complex();
            // Real values move in pairs, so the kernel is delayed until the window starts at one.
            let delay = if is_halved { window.start % 2 } else { 0 };
            // What wraps around may spoil the results outside the window.
            let least = (window.end + delay).max(shape[axis] + taps - 1 - window.start);
            let (mut there, inverse) = match is_halved {
                true => (
                    Pass::new(Kind::ToHalf, axis, 2 * fast_size(least.div_ceil(2))),
                    Kind::FromHalf,
                ),
                false => (Pass::new(Kind::Forward, axis, fast_size(least)), Kind::Inverse),
            };
            if is_halved && there.size >= 64 && kernel.device().gpu()?.is_some() {
                // Rows then start at whole lines of the cache.
                there.kept = there.kept.next_multiple_of(8);
            }
            let (skip, kept) = (window.start + delay, window.len());
            let mut home = Pass { kind: inverse, skip, kept, ..there };
            let block = (8 * taps).next_power_of_two().clamp(256, LONGEST_BLOCK);
            if at > 0 {
                forward.push(there);
            } else if least > 3 * block && 2 * taps <= block {
                there = Pass::new(Kind::Forward, axis, block);
                let start = window.start as i64 - (taps as i64 - 1);
                home = Pass { size: block, start, skip: taps - 1, ..home };
            }
            of_kernel.push(Pass {
                start: -(delay as i64),
                scale: 1.0 / there.size as f64,
                ..there
            });
            back.insert(0, home);
        }

        let is_shared = kernel.shape()[..first_axis].iter().all(|&length| length == 1);
        let keeps =
            |axis| windows.iter().any(|it| it.0 == axis) || (is_shared && axis < first_axis);
        let length = |axis: usize| if keeps(axis) { kernel.shape()[axis] } else { shape[axis] };
        let kernel = kernel.broadcast_to(&(0..shape.len()).map(length).collect::<Vec<_>>())?;
        Ok(Self { shape: shape.to_vec(), forward, back, spectrum: run(&of_kernel, &kernel)? })
    }

    /// The signal has the kernel's type, and is broadcast to the shape.
    pub fn apply(&self, signal: &Array, finish: Option<(Finish, &Array)>) -> Result<Array> {
        let mut back: Vec<Pass> = self.back.clone();
        let last = back.len() - 1;
        (back[0].kind, back[last].finish) = (Kind::Filter(&self.spectrum), finish);
        run(&[&self.forward[..], &back].concat(), &signal.broadcast_to(&self.shape)?)
    }
}
