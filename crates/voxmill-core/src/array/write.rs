//! Writing into an existing array or view.

use super::{Array, Layout, Memory, Shape};
use crate::Expr;
use crate::backend::{Gpu, encode_if_fits};
use crate::internal::{ErrorContext, ExprInternals, RawBytes, SameDevice};
use crate::primitives::array::copy::Transfer;
use crate::primitives::array::{map, texels};
use easy_ext::ext;
use std::sync::Arc;
use voxmill_base::{Result, Scalar, bail, lock};

impl Array {
    /// Sets every element from a scalar, an array or an expression, which is broadcast to this
    /// shape and converted as by `astype`. It may refer to this array.
    pub fn assign(&self, value: impl Into<Expr>) -> Result<()> {
        let value = value.into().assigned_to(self.dtype());
        match value.as_array() {
            // Python ends `a[0] += 1` by assigning the view to itself.
            Some(array) if array.is_same_view(self) && !self.layout.repeats() => Ok(()),
            Some(array) if !self.is_whole() && !Arc::ptr_eq(&array.contents, &self.contents) => {
                array.ensure_on(self.device())?;
                self.overwrite(array.spread_to(self.shape())?.dense()?.memory)
            }
            _ => self.overwrite(Arc::new(value.evaluate_as(self.device(), self.shape())?.0)),
        }
    }

    /// Sets every element to a stored value of any numeric type, which must fit the array's.
    pub fn fill(&self, value: impl Into<Scalar>) -> Result<()> {
        self.fill_channels(&[value.into()])
    }

    /// Sets every pixel from one value for each channel, which is the last axis, or one for all.
    pub fn fill_channels<T: Into<Scalar> + Copy>(&self, values: &[T]) -> Result<()> {
        if values.len() != 1 && Some(&values.len()) != self.shape().last() {
            let (given, shape) = (values.len(), Shape(self.shape()));
            bail!(
                Value,
                "fill takes one value, or one for each entry of the last axis of {shape}, and got {given}"
            );
        }
        let bytes = values.iter().map(|&value| encode_if_fits(value.into(), self.dtype()));
        let bytes =
            bytes.collect::<Result<Vec<_>>>().map_err(|error| error.in_operation("fill"))?;
        let beyond_half =
            |value: &f64| value.is_finite() && half::f16::from_f64(*value).is_infinite();
        if let Some(value) = values.iter().map(|&it| it.into().to_f64()).find(beyond_half)
            && self.contents.storage.is_half()
        {
            bail!(Overflow, "fill: {value:?} does not fit a half float, which holds up to 65504");
        }
        match *values {
            [value] => self.assign(value.into()),
            _ => self.assign(Self::from_bytes(
                self.device(),
                &[values.len()],
                self.dtype(),
                &bytes.concat(),
            )?),
        }
    }

    /// `elements` is dense, of this array's shape and type.
    pub(super) fn overwrite(&self, elements: Arc<Memory>) -> Result<()> {
        if self.size() == 0 {
            return Ok(());
        }
        let (contents, gpu) = (&*self.contents, self.device().gpu()?);
        let elements = super::as_stored(contents.storage, self.device(), self.shape(), elements)?;
        let mut current = lock(&contents.memory);
        let is_image = matches!(**current, Memory::Image(_));
        if self.is_whole() && !is_image {
            *current = elements;
            return Ok(());
        }
        if let (true, Some(gpu)) = (is_image, gpu)
            && let Some(region) = self.region()
            && let Memory::Image(image) = self.exclusive(&mut current, Some(gpu))?
        {
            return texels::write(gpu, image, &region, elements.buffer()?);
        }
        drop(current);
        let (from, to, dtype) = (Layout::dense(self.shape())?, self.layout, self.dtype());
        self.receive(&Transfer { source: &elements, dtype, from, to, guide: None })
    }

    /// Runs a transfer in place, to elements of this view.
    pub(super) fn receive(&self, transfer: &Transfer) -> Result<()> {
        if self.layout.repeats() {
            bail!(Value, "a broadcast view cannot be written: copy it first");
        }
        let (gpu, mut current) = (self.device().gpu()?, lock(&self.contents.memory));
        match (self.exclusive(&mut current, gpu)?, gpu) {
            (Memory::Image(image), Some(gpu)) => {
                let whole = &image.format.whole;
                let mut linear = texels::read(gpu, image, whole)?.into();
                transfer.place(Some(gpu), &mut linear)?;
                texels::write(gpu, image, whole, linear.buffer()?)
            }
            (linear, _) => transfer.place(gpu, linear),
        }
    }

    /// The locked memory for writing, copied first if a reader has it.
    pub(super) fn exclusive<'a>(
        &self,
        current: &'a mut Arc<Memory>,
        gpu: Option<Gpu>,
    ) -> Result<&'a mut Memory> {
        if Arc::strong_count(current) > 1 || matches!(**current, Memory::Borrowed(_)) {
            *current = Arc::new(map::duplicate(gpu, current, self.contents.bytes)?);
        }
        let Some(memory) = Arc::get_mut(current) else {
            bail!(Device, "an array's memory is shared")
        };
        Ok(memory)
    }
}

/// What `out=` does.
#[ext(StoreResult)]
pub impl Array {
    /// Takes an operation's result of the same shape. A float is rounded and saturated to fit an
    /// integer type.
    fn store(&self, result: &Array) -> Result<()> {
        self.ensure_on(result.device())?;
        if result.shape() != self.shape() {
            let (own, wanted) = (Shape(self.shape()), Shape(result.shape()));
            bail!(Value, "out has shape {own}, and must have the result's {wanted}");
        }
        if result.dtype() != self.dtype() {
            return self.assign(Expr::from(result).rounded_to(self.dtype()));
        }
        self.overwrite(result.dense()?.memory)
    }
}
