//! Spectra, and convolution through them.

mod fft;
mod fftconvolve;
mod transfer;

pub use fft::*;
pub use fftconvolve::*;
