//! What the primitives that slide a window over an image share: `separable`, `footprint` and `rank`.

mod chords;
mod fold;
mod footprint;
mod lanes;
mod launch;
mod rows;
mod tiles;

pub use fold::Extreme;
pub use footprint::Footprint;

pub(super) use chords::chord_launch;
pub(super) use fold::{Fold, Working, shrink_for};
pub(super) use footprint::Sweep;
pub(super) use lanes::{
    Lane, Row, Scratch, Stage, Stages, Tap, block_of, fold_taps, with_lane, with_vector,
};
pub(super) use launch::{span, sweep_launch};
pub(super) use rows::Reader;
pub(super) use tiles::{CACHE, Padded, Tile, equal_part, for_each_tile, offset};

/// A footprint, the pixels that it sweeps, and how they are read.
pub(super) type Job<'a> = (Sweep<'a>, &'a crate::array::Dense, &'a Working);
