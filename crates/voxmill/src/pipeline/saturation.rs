//! Calls a step so that integer results stop at the ends of their type, where NumPy's wrap.

use crate::internal::ExprInternals;
use crate::registry::{Call, Convert, Kind, Operation, Overflow, Value};
use crate::{Array, DType, Result, Scalar};

fn is_integer(dtype: DType) -> bool {
    dtype != DType::Bool && dtype.integer_range().is_some()
}

/// `values` has one for each parameter. A pointwise step gives its formula.
pub(super) fn run(operation: &'static Operation, mut values: Vec<Value>) -> Result<Value> {
    if operation.returns == Kind::Operand {
        let formula = call_with(operation, &values).formula()?;
        // Tests such as `isclose` rely on wrapping within.
        let saturating = formula.clone().saturating();
        let is_whole = is_integer(saturating.dtype()?);
        return Ok(Value::Operand(if is_whole { saturating } else { formula.wrapping() }));
    }
    // Sums and joins run in their own type, which is wide enough, and are converted afterward.
    let place = operation.parameters.iter().position(|it| it.kind == Option::<DType>::KIND);
    let asked = place.and_then(|at| DType::from_value(values[at].clone()));
    let needs_floats = operation.overflow == Overflow::Never;
    let mut dtype = asked.filter(|&dtype| is_integer(dtype) && !needs_floats);
    if let Some((at, _)) = place.zip(dtype) {
        values[at] = Value::None;
    }
    if let (Overflow::InDotProduct, [Value::Array(a), Value::Array(b), ..]) =
        (operation.overflow, &mut values[..])
    {
        dtype = Some(voxmill_core::promote(a.dtype(), b.dtype())).filter(|&it| is_integer(it));
        if let Some(dtype) = dtype {
            *a =
                a.astype(if dtype.is_signed_integer() { DType::I64 } else { DType::U64 }).eval()?;
        }
    }
    let mut result = call_with(operation, &values).run()?;
    if let (Overflow::InProduct, Some(at), Value::Array(factors)) =
        (operation.overflow, place, &values[0])
        && is_integer(factors.dtype())
        && asked == dtype
    {
        let widest = if factors.dtype().is_signed_integer() { DType::I64 } else { DType::U64 };
        values[at] = DType::F32.into_value();
        result = unwrapped(result, call_with(operation, &values).run()?, widest)?;
    }
    Ok(match (result, dtype) {
        (Value::Array(array), Some(dtype)) => {
            Value::Array(array.astype(dtype).saturating().eval()?)
        }
        (Value::Number(number), Some(dtype)) => clamped(number, dtype),
        (result, _) => result,
    })
}

fn call_with(operation: &'static Operation, values: &[Value]) -> Call {
    let mut call = Call::new(operation);
    values.iter().enumerate().for_each(|(index, value)| call.set(index, value.clone()));
    call
}

fn clamped(number: Scalar, dtype: DType) -> Value {
    let whole = number.to_i128().unwrap_or(number.to_f64() as i128);
    let (low, high) = dtype.integer_range().unwrap_or((whole, whole));
    Value::Number(Scalar::Int(whole.clamp(low, high)))
}

/// A product of 64-bit integers has wrapped where it lies far from the same product in floats.
fn unwrapped(product: Value, estimate: Value, dtype: DType) -> Result<Value> {
    const FAR: f64 = (1u64 << 63) as f64;
    let end_where_far = |product: &Array, estimate: &Array| {
        let end = estimate.gt(0).select(f64::INFINITY, f64::NEG_INFINITY).rounded_to(dtype);
        (estimate - product).abs().gt(FAR).select(end, product).eval()
    };
    Ok(match (product, estimate) {
        (Value::Array(product), Value::Array(estimate)) => {
            Value::Array(end_where_far(&product, &estimate)?)
        }
        (Value::Number(product), Value::Number(estimate))
            if (estimate.to_f64() - product.to_f64()).abs() > FAR =>
        {
            clamped((estimate.to_f64() * f64::INFINITY).into(), dtype)
        }
        (product, _) => product,
    })
}
