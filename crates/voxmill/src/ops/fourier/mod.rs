//! Spectra, and convolution through them.

mod fft;
mod fftconvolve;

pub use fft::*;
pub use fftconvolve::*;
