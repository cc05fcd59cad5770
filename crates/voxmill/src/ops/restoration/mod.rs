//! Denoising, deconvolution and extended depth of field.

mod deconvolution;
mod denoising;
mod edge_extension;
mod focus;
pub(crate) mod psf;
mod wavelets;

pub use deconvolution::*;
pub use denoising::*;
pub use wavelets::*;
