//! Colour spaces, and the stains of histology.

mod channels;
mod conversion;
mod difference;
mod matrix;
mod painting;
mod spaces;
mod stains;

pub use conversion::*;
pub use spaces::ColorSpace;
pub use stains::*;
