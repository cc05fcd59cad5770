//! Fast 1D, 2D and 3D scientific image processing on any GPU through OpenCL, or natively on the CPU.
//!
//! An operation is a function that returns a builder: set its options, then call `run`. Operators
//! and comparisons on arrays build an [`Expr`], which runs as one pass.
//!
//! ```
//! use voxmill::{Device, Mode, gaussian_filter, label, threshold_otsu};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
//! let device = Device::best()?;
//! let image = voxmill::io::read("examples/nuclei.tif")?.to_array(&device)?;
//! let smooth = gaussian_filter(&image, 2.0).mode(Mode::Nearest).run()?;
//! let mask = smooth.gt(threshold_otsu(&smooth).run()?).eval()?;
//! let labels: Vec<u32> = label(&mask).run()?.to_vec()?;
//! assert!(labels.contains(&2), "there are several objects");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod dtcwt;
pub mod io;
mod ops;
mod per_axis;
mod pipeline;
mod table;

// For voxmill's own front ends. These may change in any release.
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod formula;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod job;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod registry;
#[doc(hidden)]
pub mod thumbnail;

#[doc(hidden)]
pub use pipeline::Contents;

#[doc(no_inline)]
pub use self::{
    array::*, exposure::*, feature::*, filters::*, fourier::*, math::*, measure::*, morphology::*,
    restoration::*, segmentation::*, stats::*, threshold::*, transform::*,
};
pub use ops::{
    array, exposure, feature, filters, fourier, math, measure, morphology, restoration,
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

/// Runs the guides' Rust examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/kernels.md")]
#[doc = include_str!("../../../docs/arrays.md")]
#[doc = include_str!("../../../docs/wavelets.md")]
struct Guides;
