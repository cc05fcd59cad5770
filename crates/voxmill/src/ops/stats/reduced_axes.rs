//! What the operations that reduce axes share.

use crate::ops::common::axes::{axes_among, axis_among};
use crate::registry::Either;
use crate::{Array, PerAxis, Result, Scalar};

/// A number on the host for a whole array, and otherwise an array.
pub(crate) type Reduced = Either<Scalar, Array>;

/// The axes that a call reduces.
pub(crate) struct Reduction {
    pub axes: Vec<usize>,
    /// The result's shape, or `None` for a number on the host.
    pub shape: Option<Vec<usize>>,
}

impl Reduction {
    pub fn new(a: &Array, axis: Option<impl Into<PerAxis<i64>>>, keepdims: bool) -> Result<Self> {
        let axis = axis.map(Into::into);
        let axes = match &axis {
            Some(axis) => axes_among(a.ndim(), axis, "axis")?,
            None => (0..a.ndim()).collect(),
        };
        let kept =
            |(axis, &size)| if axes.contains(&axis) { keepdims.then_some(1) } else { Some(size) };
        let shape = a.shape().iter().enumerate().filter_map(kept).collect();
        Ok(Self { shape: (axis.is_some() || keepdims).then_some(shape), axes })
    }
}

/// The array and an axis of it; or with no axis, all its elements in one row.
pub(crate) fn along_one_axis(a: &Array, axis: Option<i64>) -> Result<(Array, usize)> {
    match axis {
        Some(axis) => Ok((a.clone(), axis_among(a.ndim(), axis, "axis")?)),
        None => Ok((a.reshape(&[a.size()])?, 0)),
    }
}

/// Gives builders whose `run` reduces a whole array the methods that reduce some axes.
macro_rules! run_along {
    ($axis:ty => $stored:ty: $($builder:ident),+) => {$(
        impl $builder {
            /// Runs the operation along `axis` only, which the result lacks. A negative axis counts
            /// from the last.
            pub fn run_along(self, axis: $axis) -> Result<Array> {
                let call = self.0.with_named("axis", Into::<$stored>::into(axis));
                crate::registry::Convert::from_checked(call.run()?)
            }

            /// The same, but what is reduced keeps a length of 1, so that the result broadcasts
            /// against the input.
            pub fn run_along_keepdims(self, axis: $axis) -> Result<Array> {
                Self(self.0.with_named("keepdims", true)).run_along(axis)
            }
        }
    )+};
}
pub(crate) use run_along;
