//! Fast 1D, 2D and 3D scientific image processing on any GPU through OpenCL, or natively on the CPU.
//!
//! An image is an [`Array`] on a [`Device`]. An operation is a function that returns a builder: set
//! its options, then call `run`. Operators and comparisons on arrays build an [`Expr`], which runs
//! as one pass.
//!
//! ```
//! use voxmill::{Array, Device, Mode, gaussian_filter, label, threshold_otsu};
//!
//! let device = Device::best()?;
//! let image = Array::from_slice(&device, &[10], &[0u8, 90, 95, 0, 0, 0, 0, 85, 99, 0])?;
//! let smooth = gaussian_filter(&image, 0.5).mode(Mode::Nearest).run()?;
//! let mask = smooth.gt(threshold_otsu(&smooth).run()?).eval()?;
//! let labels: Vec<u32> = label(&mask).run()?.to_vec()?;
//! assert_eq!(labels, [0, 1, 1, 0, 0, 0, 0, 2, 2, 0]);
//! # Ok::<(), voxmill::Error>(())
//! ```
//!
//! # Operations
//!
//! Each family is a module, and every operation can also be imported from the crate's root. The
//! names and parameters are the same in Python, in which the operations' examples are written.
//!
//! | Family | Holds |
//! |---|---|
//! | [`array`](mod@array) | Reshaping, joining, padding, indexing and sorting. |
//! | [`math`](mod@math) | Arithmetic, comparisons and functions of each pixel, and matrix products. |
//! | [`stats`](mod@stats) | Sums, means, extremes, percentiles and histograms, of a whole image or along axes. |
//! | [`filters`](mod@filters) | Smoothing, rank filters, edges and ridges. |
//! | [`morphology`](mod@morphology) | Erosion and dilation, filling holes, local extremes, distances and skeletons. |
//! | [`threshold`](mod@threshold) | Levels that divide an image into foreground and background. |
//! | [`segmentation`](mod@segmentation) | Finding objects, and editing their labels. |
//! | [`measure`](mod@measure) | Tables of objects, colocalisation, and how alike two images are. |
//! | [`feature`](mod@feature) | Spots, peaks, edges and local orientation. |
//! | [`transform`](mod@transform) | Rotating, shifting, resizing, deskewing and registering. |
//! | [`fourier`](mod@fourier) | Spectra, and convolution through them. |
//! | [`restoration`](mod@restoration) | Denoising, deconvolution and extended depth of field. |
//! | [`exposure`](mod@exposure) | Rescaling intensities, equalising and sharpening. |
//! | [`color`](mod@color) | Colour spaces, grey from colour, and the stains of histology. |
//!
//! # The rest
//!
//! | For | See |
//! |---|---|
//! | reading and writing image files | [`io`] |
//! | measurements, as rows and columns | [`Table`] |
//! | steps written as text, also on images larger than memory | [`Pipeline`] |
//! | your own OpenCL C | [`Kernel`] |
//! | the dual-tree complex wavelet transform | [`dtcwt`] |
//!
//! The feature `ndarray` adds conversions between [`Array`] and that crate's arrays.

mod check;
pub mod dtcwt;
mod formula;
#[doc(hidden)]
pub mod internal;
pub mod io;
#[allow(missing_docs)]
mod job;
mod ops;
mod per_axis;
mod pipeline;
#[allow(missing_docs)]
mod registry;
mod table;
mod thumbnail;

#[doc(no_inline)]
pub use self::{
    array::*, color::*, exposure::*, feature::*, filters::*, fourier::*, math::*, measure::*,
    morphology::*, restoration::*, segmentation::*, stats::*, threshold::*, transform::*,
};
pub use ops::{
    array, color, exposure, feature, filters, fourier, math, measure, morphology, restoration,
    segmentation, stats, threshold, transform,
};

pub use per_axis::PerAxis;
pub use pipeline::{Pipeline, PipelineCall, PipelineResult, PipelineResults};
pub use table::Table;
pub use voxmill_base::{DType, Element, Error, ErrorKind, Result, Scalar};
pub use voxmill_core::primitives::Mode;
pub use voxmill_core::primitives::regions::measure::Column;
pub use voxmill_core::{Address, Argument, Kernel, KernelCall, Profile, Sampler};
pub use voxmill_core::{Array, Device, DeviceStats, Expr, Index, Key, Storage, Texture};

/// Runs the guides' Rust examples. The files are links, which a published crate holds as copies.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../guides/kernels.md")]
#[doc = include_str!("../guides/arrays.md")]
#[doc = include_str!("../guides/wavelets.md")]
struct Guides;
