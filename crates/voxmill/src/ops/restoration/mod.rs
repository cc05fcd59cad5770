//! Denoising, deconvolution and extended depth of field.

mod deconvolution;
mod denoising;
mod edge_extension;
mod focus;
mod gibbs;
mod nl_means;
mod noise;
mod optics;
pub(crate) mod psf;
mod tabulated_bilateral;
mod wavelets;
mod wiener;

pub use deconvolution::*;
pub use denoising::*;
pub use nl_means::*;
pub use optics::*;
pub use wavelets::*;
pub use wiener::*;
