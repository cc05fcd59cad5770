//! Rust types as [`Value`]s.

use super::{Kind, Value};
use crate::per_axis::Spread;
use crate::{Array, DType, Expr, Mode, PerAxis, Result, Scalar, Table};
use voxmill_base::error;

/// A type that an operation can take or return.
pub(crate) trait Convert: Sized {
    const KIND: Kind;

    fn into_value(self) -> Value;
    fn from_value(value: Value) -> Option<Self>;

    /// Whether the value is a border mode that joins opposite edges, or a list with one.
    fn is_periodic(_: &Value) -> bool {
        false
    }

    /// For a value that has passed its parameter's check.
    fn from_checked(value: Value) -> Result<Self> {
        Self::from_value(value).ok_or_else(|| error!(Value, "an argument is out of range"))
    }
}

/// Declares an operation's destination.
pub(crate) enum Out {}

macro_rules! convert {
    ($(<$($generic:ident)?> $rust:ty, $kind:expr, |$own:pat_param| $into:expr, { $($pattern:pat => $from:expr),+ })+) => {$(
        impl<$($generic: Convert)?> Convert for $rust {
            const KIND: Kind = $kind;

            fn into_value(self) -> Value {
                let $own = self;
                $into
            }

            fn from_value(value: Value) -> Option<Self> {
                #[allow(unreachable_patterns)]
                match value {
                    $($pattern => $from,)+
                    _ => None,
                }
            }

            $(fn is_periodic(value: &Value) -> bool {
                match value {
                    Value::List(items) => items.iter().any($generic::is_periodic),
                    single => $generic::is_periodic(single),
                }
            })?
        }
    )+};
}

convert! {
    <> Out, Kind::Out, |never| match never {}, { _ => None }
    <> Array, Kind::Array, |array| Value::Array(array), { Value::Array(array) => Some(array) }
    <> Table, Kind::Table, |table| Value::Table(table), { Value::Table(table) => Some(table) }
    <> String, Kind::Text, |text| Value::Text(text), { Value::Text(text) => Some(text) }
    <> Scalar, Kind::Number, |number| Value::Number(number), { Value::Number(number) => Some(number) }
    <> bool, Kind::Bool, |truth| truth.into(), { Value::Number(number) => Some(number.to_f64() != 0.0) }
    <> DType, Kind::DType, |dtype| dtype.name().into(), { Value::Text(name) => DType::named(&name) }
    <> f64, Kind::Real, |real| real.into(), { Value::Number(number) => Some(number.to_f64()) }
    <> i64, Kind::Integer, |whole| Value::Number(whole.into()), {
        Value::Number(number) => number.to_i128()?.try_into().ok()
    }
    <> usize, Kind::Integer, |whole| Value::Number(whole.into()), {
        Value::Number(number) => number.to_i128()?.try_into().ok()
    }
    <> Expr, Kind::Operand, |expr| Value::Operand(expr), {
        Value::Operand(expr) => Some(expr),
        Value::Array(array) => Some(array.into()),
        Value::Number(number) => Some(number.into())
    }
    <T> Option<T>, Kind::Optional(&T::KIND), |option| option.map_or(Value::None, T::into_value), {
        Value::None => Some(None),
        other => T::from_value(other).map(Some)
    }
    <T> Vec<T>, Kind::List(&T::KIND), |items| Value::List(items.into_iter().map(T::into_value).collect()), {
        Value::List(items) => items.into_iter().map(T::from_value).collect()
    }
    <T> (T, T), Kind::Pair(&T::KIND), |(first, second)| vec![first, second].into_value(), {
        list => <[T; 2]>::try_from(Vec::from_value(list)?).ok().map(Into::into)
    }
    <T> PerAxis<T>, Kind::Either(&T::KIND, &Kind::List(&T::KIND)), |values| match values.0 {
        Spread::All(value) => value.into_value(),
        Spread::Each(values) => values.into_value(),
    }, {
        list @ Value::List(_) => Vec::<T>::from_value(list).map(Self::from),
        single => T::from_value(single).map(Self::from)
    }
}

/// A result whose form depends on the arguments.
pub(crate) enum Either<A, B> {
    First(A),
    Second(B),
}

impl<A: Convert, B: Convert> Convert for Either<A, B> {
    const KIND: Kind = Kind::Either(&A::KIND, &B::KIND);

    fn into_value(self) -> Value {
        match self {
            Self::First(first) => first.into_value(),
            Self::Second(second) => second.into_value(),
        }
    }

    fn from_value(value: Value) -> Option<Self> {
        let first = A::from_value(value.clone()).map(Self::First);
        first.or_else(|| B::from_value(value).map(Self::Second))
    }
}

/// Lets an enum be a parameter, by its variants' names. A border mode lists those that are `periodic`.
macro_rules! choices {
    ($choice:ident { $($name:literal => $variant:ident),+ $(,)? } $(periodic: $($periodic:ident)|+)?) => {
        impl $crate::registry::Convert for $choice {
            const KIND: $crate::registry::Kind = $crate::registry::Kind::Choice(&[$($name),+]);

            fn into_value(self) -> $crate::registry::Value {
                let named = [$(($name, Self::$variant)),+].into_iter().find(|entry| entry.1 == self);
                named.map_or_else(Default::default, |entry| entry.0.into())
            }

            fn from_value(value: $crate::registry::Value) -> Option<Self> {
                match value {
                    $($crate::registry::Value::Text(text) if text == $name => Some(Self::$variant),)+
                    _ => None,
                }
            }

            $(fn is_periodic(value: &$crate::registry::Value) -> bool {
                matches!(Self::from_value(value.clone()), Some($(Self::$periodic)|+))
            })?
        }
    };
}
pub(crate) use choices;

choices!(Mode {
    "reflect" => Reflect,
    "constant" => Constant,
    "nearest" => Nearest,
    "mirror" => Mirror,
    "wrap" => Wrap,
    "grid-mirror" => Reflect,
    "grid-constant" => Constant,
    "grid-wrap" => Wrap,
} periodic: Wrap);
