//! A value in the form that a parameter takes. The registry then checks it.

use crate::argument::MAX_ITEMS;
use voxmill::internal::registry::{Kind, Value};
use voxmill::internal::{Narrowing, RawBytes};
use voxmill::{Array, DType, Device, Result, Scalar};
use voxmill_base::{bail, error};

/// As in Python, text may be a path, numbers an array on `device`, arrays their stack, and a small
/// array a list.
pub fn coerced(kind: Kind, value: Value, device: &impl Fn() -> Result<Device>) -> Result<Value> {
    Ok(match (kind, value) {
        (Kind::Out, value) => value,
        (_, Value::Text(path)) if kind.takes_file() => Value::Path(path.into()),
        (_, Value::Array(array)) if kind.is_operand() => Value::Operand(array.into()),
        (_, Value::Number(number)) if kind.is_operand() => Value::Operand(number.into()),
        (_, Value::List(items)) if kind.takes_array() && items.iter().any(is_array) => {
            let arrays = items.into_iter().map(|item| match item {
                Value::Array(array) => Ok(array),
                numbers => array_of(&numbers)?.fitted_to(&device()?),
            });
            let stacked = voxmill::stack(arrays.collect::<Result<Vec<_>>>()?).run()?;
            coerced(kind, Value::Array(stacked), device)?
        }
        (_, numbers @ (Value::List(_) | Value::Number(_))) if kind.takes_array() => {
            coerced(kind, Value::Array(array_of(&numbers)?.fitted_to(&device()?)?), device)?
        }
        (Kind::List(&item @ Kind::Array), Value::List(items)) => {
            let items = items.into_iter().map(|it| coerced(item, it, device));
            Value::List(items.collect::<Result<_>>()?)
        }
        (Kind::List(Kind::Array), value) => value,
        (_, Value::Array(array)) if !kind.takes_array() && is_small(&array) => list_of(&array)?,
        (_, value) => value,
    })
}

fn is_array(value: &Value) -> bool {
    matches!(value, Value::Array(_))
}

fn is_small(array: &Array) -> bool {
    let count = array.shape().iter().map(|&length| length.max(1)).product::<usize>();
    array.ndim() <= 2 && count <= MAX_ITEMS && !array.dtype().is_complex()
}

fn list_of(array: &Array) -> Result<Value> {
    let host = array.to_device(&Device::cpu())?;
    let numbers: Vec<Scalar> = match array.dtype() {
        DType::U64 => host.to_vec::<u64>()?.into_iter().map(Scalar::from).collect(),
        dtype if dtype.is_float() => {
            host.astype(DType::F64).eval()?.to_vec()?.into_iter().map(Scalar::Float).collect()
        }
        _ => host.astype(DType::I64).eval()?.to_vec::<i64>()?.into_iter().map(Into::into).collect(),
    };
    fn nested(shape: &[usize], numbers: &mut impl Iterator<Item = Scalar>) -> Value {
        match shape {
            [] => numbers.next().map_or(Value::None, Value::Number),
            [length, rest @ ..] => {
                Value::List((0..*length).map(|_| nested(rest, numbers)).collect())
            }
        }
    }
    Ok(nested(array.shape(), &mut numbers.into_iter()))
}

/// Nested lists as an array on the host, of the type that NumPy would choose.
fn array_of(value: &Value) -> Result<Array> {
    fn flatten(value: &Value, shape: &[usize], numbers: &mut Vec<Scalar>) -> Result<()> {
        match (value, shape) {
            (Value::Number(number), []) => numbers.push(*number),
            (Value::List(items), [length, rest @ ..]) if items.len() == *length => {
                items.iter().try_for_each(|item| flatten(item, rest, numbers))?
            }
            _ => bail!(Value, "an array is made of numbers, in lists of equal length"),
        }
        Ok(())
    }
    let (mut shape, mut numbers, mut first) = (Vec::new(), Vec::new(), Some(value));
    while let Some(Value::List(items)) = first {
        shape.push(items.len());
        first = items.first();
    }
    flatten(value, &shape, &mut numbers)?;

    let (cpu, all) = (&Device::cpu(), numbers.iter());
    if all.clone().any(|it| it.is_complex()) {
        return Array::from_slice(cpu, &shape, &Vec::from_iter(all.map(|it| it.to_complex())));
    }
    let whole = all.clone().map(|it| it.to_i128()).collect::<Option<Vec<_>>>();
    let Some(whole) = whole.filter(|it| !it.is_empty()) else {
        return Array::from_slice(cpu, &shape, &Vec::from_iter(all.map(|it| it.to_f64())));
    };
    if all.clone().all(|it| matches!(it, Scalar::Bool(_))) {
        return Array::from_slice(cpu, &shape, &Vec::from_iter(whole.iter().map(|&it| it != 0)));
    }
    let holds = |dtype: &DType| {
        let range = dtype.integer_range();
        range.is_some_and(|(least, most)| whole.iter().all(|it| (least..=most).contains(it)))
    };
    let dtype = [DType::I64, DType::U64].into_iter().find(holds);
    let dtype = dtype.ok_or_else(|| error!(Overflow, "no integer type holds all of {value}"))?;
    let bytes = Vec::from_iter(whole.iter().flat_map(|&it| (it as u64).to_ne_bytes()));
    Array::from_bytes(cpu, &shape, dtype, &bytes)
}
