//! Writing into an existing array or view.

use super::{Array, Memory, Shape};
use crate::Expr;
use crate::primitives::map;
use std::sync::Arc;
use voxmill_base::{Result, bail, lock};

impl Array {
    /// Sets every element from a scalar, an array or an expression, which is broadcast to this
    /// shape and converted as by `astype`. It may refer to this array.
    pub fn assign(&self, value: impl Into<Expr>) -> Result<()> {
        let value = value.into().assigned_to(self.dtype());
        self.overwrite(Arc::new(value.evaluate_as(self.device(), self.shape())?.0))
    }

    /// Takes an operation's result of the same shape. A float is rounded and saturated to fit an
    /// integer type.
    #[doc(hidden)]
    pub fn store(&self, result: &Array) -> Result<()> {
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

    /// `elements` is dense, of this array's shape and type.
    fn overwrite(&self, elements: Arc<Memory>) -> Result<()> {
        if self.size() == 0 {
            return Ok(());
        }
        let (contents, gpu) = (&*self.contents, self.device().gpu()?);
        let (whole, dtype) = (contents.whole, contents.dtype);
        let in_storage =
            |linear: Arc<Memory>| linear.into_storage(contents.storage, gpu, whole.shape(), dtype);

        let mut current = lock(&contents.memory);
        if self.layout.is_dense() && self.size() == whole.size() {
            *current = in_storage(elements)?;
        } else if let Some(own @ (Memory::Host(_) | Memory::Buffer(_))) = Arc::get_mut(&mut current)
        {
            map::place(gpu, &elements, own, &self.layout, dtype)?;
        } else {
            let mut own = map::duplicate(gpu, &current, whole.size() * dtype.size())?;
            map::place(gpu, &elements, &mut own, &self.layout, dtype)?;
            *current = in_storage(Arc::new(own))?;
        }
        Ok(())
    }
}
