//! Arrays that are never whole in memory.
//!
//! A *deferred* array holds a recipe for any box of its pixels. Expressions and steps with a known
//! reach only add recipes. A primitive that needs all pixels makes a *pass*: it maps every tile to a
//! few numbers, and merges those. A [`Runner`] decides where and when the tiles of a pass are mapped.

mod demand;
mod either;
mod grid;
mod limits;
mod local;
mod mapping;
mod node;
mod pass;
mod runner;
mod shared;
mod sizing;
mod store;

pub use either::{
    collected, generated, is_dry_run, is_planned_ahead, refuse, shortcut, with_overlap,
};
pub use grid::Grid;
pub use limits::{Limits, Needs};
pub use mapping::Mapping;
pub use node::{Margins, Reader, deferred, kept, locally, margin_for_unbounded, realised};
pub(crate) use node::{Node, stored};
pub(crate) use pass::Packed;
pub use pass::{Pass, Tile};
pub use runner::Runner;
pub use shared::{Done, Planned, Record, Task};
pub(crate) use store::Store;
