//! Reshaping, joining, padding, indexing and sorting.

mod image_types;
mod indexing;
mod joining;
mod noise;
mod padding;
mod sorting;
mod views;

pub use indexing::*;
pub use joining::*;
pub use padding::*;
pub use sorting::*;
pub use views::*;
