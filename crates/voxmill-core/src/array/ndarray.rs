//! Conversions to and from the `ndarray` crate, behind the feature of that name.

use super::Array;
use crate::Device;
use ndarray::{ArrayBase, ArrayD, Data, Dimension};
use voxmill_base::{Element, Result, error};

impl Array {
    /// A new array with a copy of an `ndarray` array or view, which may have any strides.
    pub fn from_ndarray<T: Element>(
        device: &Device,
        array: &ArrayBase<impl Data<Elem = T>, impl Dimension>,
    ) -> Result<Self> {
        let packed = array.as_standard_layout();
        Self::from_slice(device, array.shape(), packed.as_slice().unwrap_or_default())
    }

    /// A copy of the elements on the host. `T` must be the array's type.
    pub fn to_ndarray<T: Element>(&self) -> Result<ArrayD<T>> {
        ArrayD::from_shape_vec(self.shape(), self.to_vec()?).map_err(|it| error!(Value, "{it}"))
    }
}
