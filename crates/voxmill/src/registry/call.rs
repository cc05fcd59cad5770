//! One call of an operation: what every front end does before and after its body.

use super::{Convert, Kind, Operation, Reach, Value};
use crate::internal::{ErrorContext, ExprInternals, ResultStorage, SameDevice, StoreResult};
use crate::{Array, DType, Device, Expr, Result, Scalar, Storage};
use std::iter::repeat;
use voxmill_base::{bail, error};

/// An operation and the arguments given so far.
#[derive(Clone, Debug)]
pub struct Call {
    operation: &'static Operation,
    arguments: Vec<Option<Value>>,
}

impl Call {
    pub fn new(operation: &'static Operation) -> Self {
        Self { operation, arguments: vec![None; operation.parameters.len()] }
    }

    /// Gives the parameter at `index` its value.
    pub fn set(&mut self, index: usize, value: Value) {
        self.arguments[index] = Some(value);
    }

    pub(crate) fn with(mut self, index: usize, value: impl Convert) -> Self {
        self.set(index, value.into_value());
        self
    }

    /// Sets a parameter that the builder has no method for.
    pub(crate) fn with_named(self, name: &str, value: impl Convert) -> Self {
        match self.operation.parameters.iter().position(|parameter| parameter.name == name) {
            Some(index) => self.with(index, value),
            None => self,
        }
    }

    /// Checks the arguments and runs the operation.
    pub fn run(self) -> Result<Value> {
        let operation = self.operation;
        let result = self.checked().and_then(|arguments| run_checked(operation, arguments));
        result.map_err(|error| error.in_operation(operation.name))
    }

    /// A pointwise operation as a formula, to become part of a larger one.
    pub fn formula(self) -> Result<Expr> {
        let operation = self.operation;
        let name = operation.name;
        let build = || {
            let arguments = self.checked()?;
            let mut given = operation.parameters.iter().zip(&arguments);
            if given.any(|(parameter, value)| {
                parameter.kind == Kind::Out && !matches!(value, Value::None)
            }) {
                bail!(Value, "out cannot be given inside a formula");
            }
            match operation.returns {
                Kind::Operand => Expr::from_checked((operation.body)(arguments)?),
                _ => bail!(Type, "only pointwise operations can be part of a formula"),
            }
        };
        build().map_err(|error| error.in_operation(name))
    }

    /// Pixels each way along each axis that a result depends on, or `None` for the whole image.
    pub fn reach(self) -> Result<Option<Vec<usize>>> {
        let reach = self.operation.reach;
        let arguments = self.checked()?;
        Ok(match reach {
            Reach::Pointwise => {
                Some(vec![0; arrays(&arguments).map(Array::ndim).max().unwrap_or(0)])
            }
            Reach::Window(pixels) => Some(pixels(arguments)?),
            _ => None,
        })
    }

    /// A value for every parameter, each of which has passed its check.
    fn checked(self) -> Result<Vec<Value>> {
        let check = |(parameter, given): (&super::Parameter, Option<Value>)| {
            let name = parameter.name;
            let value = given.or_else(|| parameter.default.map(|default| default()));
            let value = value.ok_or_else(|| error!(Type, "{name} is missing"))?;
            parameter.check(&value).map(|()| value)
        };
        self.operation.parameters.iter().zip(self.arguments).map(check).collect()
    }
}

/// Runs an operation on a value for each parameter, which needs no check.
pub(super) fn run_checked(
    operation: &'static Operation,
    mut arguments: Vec<Value>,
) -> Result<Value> {
    // Bodies work on buffers, so that an image is converted once however many steps read it.
    let (mut out, mut first, mut device) = (None, None, None);
    let given = operation.parameters.iter().zip(&mut arguments);
    for (parameter, argument) in given.flat_map(|(it, value)| repeat(it).zip(items(value))) {
        let Value::Array(array) = argument else { continue };
        if parameter.on_host {
            if !parameter.as_stored {
                *array = array.to_device(&Device::cpu())?;
            }
            continue;
        }
        array.ensure_on(device.get_or_insert_with(|| array.device().clone()))?;
        if parameter.kind == Kind::Out {
            out = Some(array.clone());
        } else if !parameter.as_stored {
            first.get_or_insert_with(|| array.clone());
            *array = array.to_storage(Storage::Buffer)?;
        }
    }
    let result = match arguments.iter().find_map(Value::deferred_array).cloned() {
        Some(image) => super::tiled::run(operation, arguments, &image)?,
        None => (operation.body)(arguments)?,
    };
    delivered(result, &mut out, first.as_ref())
}

/// The result with its first array or number in `out`, and any others in the storage of the `first` input.
fn delivered(result: Value, out: &mut Option<Array>, first: Option<&Array>) -> Result<Value> {
    let result = match result {
        Value::Operand(formula) => formula.eval()?,
        Value::Array(array) => array,
        Value::List(items) => {
            let items = items.into_iter().map(|item| delivered(item, out, first));
            return items.collect::<Result<_>>().map(Value::List);
        }
        Value::Number(number) => {
            if let Some(out) = out.take() {
                out.store(&holding(number, &out)?)?;
            }
            return Ok(result);
        }
        other => return Ok(other),
    };
    Ok(Value::Array(match (out.take(), first) {
        (Some(out), _) => out.store(&result).map(|()| out)?,
        (None, Some(first)) => {
            result.to_storage(first.storage_of_result(result.shape(), result.dtype()))?
        }
        (None, None) => result,
    }))
}

/// An array with no axes, of `like`'s type and on its device.
fn holding(number: Scalar, like: &Array) -> Result<Array> {
    let exact = match number.to_i128() {
        None if number.is_complex() => DType::C128,
        None => DType::F64,
        Some(..0) => DType::I64,
        Some(_) => DType::U64,
    };
    let on_host = Expr::from(Array::full(&Device::cpu(), &[], number, exact)?);
    on_host.rounded_to(like.dtype()).eval()?.to_device(like.device())
}

/// A list's items, or the one value.
fn items(value: &mut Value) -> &mut [Value] {
    match value {
        Value::List(items) => items,
        single => std::slice::from_mut(single),
    }
}

fn arrays(arguments: &[Value]) -> impl Iterator<Item = &Array> {
    arguments.iter().filter_map(|argument| match argument {
        Value::Array(array) => Some(array),
        _ => None,
    })
}
