//! Sums, means, extremes, percentiles and histograms, of a whole image or along axes.

mod histogram;
mod percentiles;
pub(crate) mod reduced_axes;
mod reductions;

pub use histogram::*;
pub use percentiles::*;
pub use reductions::*;
