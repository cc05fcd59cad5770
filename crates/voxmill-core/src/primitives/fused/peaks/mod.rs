//! `peaks`: the pixels that have no higher one near them.

mod crowded;
mod labelled;
mod nearest;

pub use crowded::crowded;
pub use labelled::within_labels;
pub use nearest::{Peak, across_scales, within_mask};
