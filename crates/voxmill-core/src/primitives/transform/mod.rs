//! Resampling, Fourier transforms and wavelets.

pub mod fft;
pub mod filter_bank;
pub mod resample;
