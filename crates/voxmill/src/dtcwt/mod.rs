//! The dual-tree complex wavelet transform in 1D, 2D and 3D, with the conventions of the Python
//! package `dtcwt`.
//!
//! ```
//! use voxmill::dtcwt::{Qshift, Transform};
//! use voxmill::{Array, DType, Device};
//!
//! let image = Array::ones(&Device::best()?, &[37, 50], DType::F32)?;
//! let transform = Transform::new(2).qshift(Qshift::named("qshift_b")?);
//! let pyramid = transform.forward(&image).nlevels(2).run()?;
//! assert_eq!(pyramid.lowpass.shape(), [20, 26]);
//! assert_eq!(transform.inverse(&pyramid).run()?.shape(), [37, 50]);
//! # Ok::<(), voxmill::Error>(())
//! ```

mod columns;
mod designs;
mod filters;
mod forward;
mod inverse;
mod keypoints;
mod phases;
mod registration;
mod sampling;

pub use columns::{coldfilt, colfilter, colifilt};
pub use filters::{Biort, Qshift};
pub use forward::Forward;
pub use inverse::Inverse;

use crate::{Array, DType, Result};
use filters::Bank;
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::transform::filter_bank::Extension;

/// The coefficients of a transform. They may be changed or replaced before the inverse.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pyramid {
    /// What is left after the last level.
    pub lowpass: Array,
    /// Each level's complex bands, finest first. In 2D and 3D they lie along a last axis of 6 or
    /// 28. The first level is `None` if it was discarded.
    pub highpasses: Vec<Option<Array>>,
    /// The lowpass after each level, if that was asked for.
    pub scales: Vec<Array>,
    /// The input's shape. Without it, the inverse has the even lengths that the first level implies.
    pub shape: Option<Vec<usize>>,
}

impl Pyramid {
    /// With no scales and no shape.
    pub fn new(lowpass: Array, highpasses: Vec<Option<Array>>) -> Self {
        Self { lowpass, highpasses, scales: Vec::new(), shape: None }
    }
}

/// A transform's number of axes and its filters.
#[derive(Clone, Debug)]
pub struct Transform {
    ndim: usize,
    biort: Biort,
    qshift: Qshift,
    ext_mode: usize,
    takes_odd_lengths: bool,
}

impl Transform {
    /// Along 1, 2 or 3 axes, with `near_sym_a` and `qshift_a`. In 1D each column of a matrix is a
    /// signal, whose length must be even.
    pub fn new(ndim: usize) -> Self {
        let (biort, qshift) = Default::default();
        Self { ndim, biort, qshift, ext_mode: 4, takes_odd_lengths: ndim == 2 }
    }

    /// The filters of the first level.
    #[must_use]
    pub fn biort(self, biort: Biort) -> Self {
        Self { biort, ..self }
    }

    /// The filters of the later levels.
    #[must_use]
    pub fn qshift(self, qshift: Qshift) -> Self {
        Self { qshift, ..self }
    }

    /// In 3D, later levels extend each axis to a multiple of this: 4, the default, or 8. The input's
    /// lengths must be multiples of half of it.
    #[must_use]
    pub fn ext_mode(self, ext_mode: usize) -> Self {
        Self { ext_mode, ..self }
    }

    /// Repeats the last sample of an odd axis in 1D and 3D too.
    pub(crate) fn for_any_lengths(self) -> Self {
        Self { takes_odd_lengths: true, ..self }
    }

    /// The transform of a real array. Its floats are float32 unless the array is float64.
    pub fn forward(&self, x: &Array) -> Forward<'_> {
        Forward::new(self, x)
    }

    /// The array that has these coefficients. It is float32 unless one of them is in float64.
    pub fn inverse<'a>(&'a self, pyramid: &'a Pyramid) -> Inverse<'a> {
        Inverse::new(self, pyramid)
    }

    /// `name` says which array has this shape.
    fn check(&self, name: &str, shape: &[usize]) -> Result<()> {
        let Self { ndim, ext_mode, .. } = *self;
        if !(1..=3).contains(&ndim) {
            bail!(Value, "the transform has {ndim} axes, and must have 1 to 3");
        }
        if ext_mode != 4 && (ext_mode != 8 || ndim != 3) {
            bail!(Value, "ext_mode is {ext_mode}, and must be 4, or in 3D 8");
        }
        if !(ndim..=ndim.max(2)).contains(&shape.len()) || shape.contains(&0) {
            let (shape, axes) = (Shape(shape), ["1 or 2", "2", "3"][ndim - 1]);
            bail!(Value, "{name} has shape {shape}, and must have {axes} axes, none of them empty");
        }
        Ok(())
    }

    /// How a level, counted from 0, extends the axes that it transforms.
    fn extensions(&self, level: usize, shape: &[usize]) -> Vec<Extension> {
        let multiple = if level == 0 { 2 } else { self.ext_mode };
        shape[..self.ndim].iter().map(|&length| Extension::to_multiple(length, multiple)).collect()
    }

    fn bank(&self, level: usize, is_inverse: bool) -> Bank {
        if level == 0 { self.biort.bank(is_inverse) } else { self.qshift.bank(is_inverse) }
    }
}

/// The array as `dtype`, if it is real or may be complex.
fn as_type(name: &str, array: &Array, dtype: DType) -> Result<Array> {
    match array.dtype() {
        own if own.is_complex() && !dtype.is_complex() => {
            bail!(Type, "{name} is {own}, and must be real")
        }
        own if own == dtype => Ok(array.clone()),
        _ => array.astype(dtype).eval(),
    }
}
