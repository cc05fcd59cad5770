//! What the primitives that slide a window over an image share: `separable`, `footprint` and `rank`.

mod columns;
mod fold;
mod footprint;
mod lanes;
mod rows;
mod tiles;

pub use fold::Extreme;
pub use footprint::Footprint;

pub(super) use columns::{Edges, Grid, chord_launch, span};
pub(super) use fold::{Fold, Working};
pub(super) use footprint::Sweep;
pub(super) use lanes::{
    Lane, Scratch, Stage, Stages, Tap, block_of, fold_taps, with_lane, with_vector,
};
pub(super) use rows::Reader;
pub(super) use tiles::{Padded, Tile, for_each_tile};
