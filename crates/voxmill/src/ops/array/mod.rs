//! Reshaping, joining, padding, indexing and sorting.

mod indexing;
mod joining;
mod padding;
mod sorting;
mod views;

pub use indexing::*;
pub use joining::*;
pub use padding::*;
pub use sorting::*;
pub use views::*;
