//! Costly functions of small integers, which are computed once for each value of the type.

use crate::internal::ExprInternals;
use crate::{Array, DType, Device, Expr, Result};

/// A function of a pixel's value, for arrays of one type on one device.
pub(crate) struct ValueTable<F> {
    function: F,
    table: Option<Array>,
}

impl<F: Fn(Expr) -> Expr> ValueTable<F> {
    pub fn new(image: &Array, function: F) -> Result<Self> {
        // A GPU computes faster than it is sent a long table.
        let length = match image.dtype() {
            DType::U8 => 1 << 8,
            DType::U16 if !image.device().is_opencl() && image.size() >= 1 << 18 => 1 << 16,
            _ => return Ok(Self { function, table: None }),
        };
        let values = Expr::position().astype(image.dtype());
        let table = function(values).eval_as(&Device::cpu(), &[length])?;
        Ok(Self { function, table: Some(table.to_device(image.device())?) })
    }

    pub fn of(&self, values: &Array) -> Expr {
        match &self.table {
            Some(table) => values.astype(DType::I32).gather(table),
            None => (self.function)(values.into()),
        }
    }
}
