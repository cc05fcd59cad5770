//! What the primitives that slide a window over an image share: `separable`, `footprint` and `rank`.

mod chords;
mod fold;
mod footprint;
mod lanes;
mod launch;
mod march;
mod rows;
mod tiles;

pub use fold::Extreme;
pub use footprint::Footprint;

pub(in crate::primitives) use chords::chord_launch;
pub(in crate::primitives) use fold::{Fold, Working, shrink_for};
pub(in crate::primitives) use footprint::Sweep;
pub(in crate::primitives) use lanes::{
    Lane, Row, Scratch, Stage, Stages, Tap, block_of, fold_taps, with_lane, with_vector,
};
pub(in crate::primitives) use launch::{span, sweep_launch};
pub(in crate::primitives) use march::March;
pub(in crate::primitives) use rows::Reader;
pub(in crate::primitives) use tiles::{CACHE, Padded, Tile, equal_part, for_each_tile, offset};

/// A footprint, the pixels that it sweeps, and how they are read.
pub(in crate::primitives) type Job<'a> = (Sweep<'a>, &'a crate::array::Dense, &'a Working);
