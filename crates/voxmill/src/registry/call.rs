//! One call of an operation: what every front end does before and after its body.

use super::{Convert, Kind, Operation, Reach, Value};
use crate::{Array, Error, Expr, Result, Storage};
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

    /// Checks the arguments and runs the operation.
    pub fn run(self) -> Result<Value> {
        let name = self.operation.name;
        self.run_unnamed().map_err(|error| error.in_operation(name))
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
            Reach::Whole => None,
        })
    }

    fn run_unnamed(self) -> Result<Value> {
        let operation = self.operation;
        let mut arguments = self.checked()?;
        if let Some(first) = arrays(&arguments).next() {
            arrays(&arguments).try_for_each(|array| array.ensure_on(first.device()))?;
        }

        // Bodies work on buffers, so that an image is converted once however many steps read it.
        let (mut out, mut first) = (None, None);
        for (parameter, argument) in operation.parameters.iter().zip(&mut arguments) {
            match (parameter.kind, argument) {
                (Kind::Out, Value::Array(array)) => out = Some(array.clone()),
                (_, Value::Array(array)) => {
                    first.get_or_insert_with(|| array.clone());
                    *array = array.to_storage(Storage::Buffer)?;
                }
                _ => {}
            }
        }
        let result = match (operation.body)(arguments)? {
            Value::Operand(formula) => formula.eval()?,
            Value::Array(array) => array,
            other => return Ok(other),
        };
        Ok(Value::Array(match (out, first) {
            (Some(out), _) => out.store(&result).map(|()| out)?,
            (None, Some(first)) => {
                result.to_storage(first.storage_of_result(result.shape(), result.dtype()))?
            }
            (None, None) => result,
        }))
    }

    /// A value for every parameter, each of which has passed its check.
    fn checked(self) -> Result<Vec<Value>> {
        let check = |(parameter, given): (&super::Parameter, Option<Value>)| {
            let name = parameter.name;
            let value = given.or_else(|| parameter.default.map(|default| default()));
            let value = value.ok_or_else(|| error!(Type, "{name} is missing"))?;
            match parameter.kind.check(&value, parameter.bounds) {
                Ok(()) => Ok(value),
                Err(kind) => Err(Error::new(
                    kind,
                    format!("{name} is {value}, and must be {}", parameter.allowed()),
                )),
            }
        };
        self.operation.parameters.iter().zip(self.arguments).map(check).collect()
    }
}

fn arrays(arguments: &[Value]) -> impl Iterator<Item = &Array> {
    arguments.iter().filter_map(|argument| match argument {
        Value::Array(array) => Some(array),
        _ => None,
    })
}
