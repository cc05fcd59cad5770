//! The operators and methods that build expressions, on arrays and expressions alike.

use super::{Comparison, Conversion, Expr, Node};
use crate::Array;
use crate::primitives::map::Binary;
use std::ops;
use voxmill_base::DType;

macro_rules! binary_operators {
    ($($operator:ident $method:ident $op:ident,)+) => {$(
        impl<R: Into<Expr>> ops::$operator<R> for Expr {
            type Output = Expr;
            fn $method(self, other: R) -> Expr {
                self.with(other, Node::Arithmetic(Binary::$op))
            }
        }
        binary_operators!(@lift $operator $method, <R: Into<Expr>> &Array, R);
        // One type for each kind of literal, so that `1.0 - &a` infers.
        binary_operators!(@scalar $operator $method, i64, f64);
    )+};
    (@scalar $operator:ident $method:ident, $($scalar:ty),+) => {$(
        binary_operators!(@lift $operator $method, <> $scalar, Expr);
        binary_operators!(@lift $operator $method, <> $scalar, &Array);
    )+};
    (@lift $operator:ident $method:ident, <$($generic:ident: $bound:path)?> $left:ty, $right:ty) => {
        impl<$($generic: $bound)?> ops::$operator<$right> for $left {
            type Output = Expr;
            fn $method(self, other: $right) -> Expr {
                ops::$operator::$method(Expr::from(self), other)
            }
        }
    };
}

binary_operators! {
    Add add Add,
    Sub sub Subtract,
    Mul mul Multiply,
    Div div Divide,
    Rem rem Remainder,
    BitAnd bitand And,
    BitOr bitor Or,
    BitXor bitxor Xor,
}

macro_rules! unary_operators {
    ($($operator:ident $method:ident $node:ident for $operand:ty,)+) => {$(
        impl ops::$operator for $operand {
            type Output = Expr;
            fn $method(self) -> Expr {
                Expr::from(self).then(Node::$node)
            }
        }
    )+};
}

unary_operators! {
    Neg neg Negative for Expr,
    Neg neg Negative for &Array,
    Not not Invert for Expr,
    Not not Invert for &Array,
}

macro_rules! methods {
    ($($(#[$doc:meta])+ $name:ident($($argument:ident: $type:ty)?) => $apply:ident($($node:expr),+);)+) => {
        impl Expr {$(
            $(#[$doc])+
            pub fn $name(self, $($argument: $type)?) -> Expr {
                self.$apply($($node),+)
            }
        )+}

        impl Array {$(
            $(#[$doc])+
            pub fn $name(&self, $($argument: $type)?) -> Expr {
                Expr::from(self).$name($($argument)?)
            }
        )+}
    };
}

methods! {
    /// Whether each element is less than `other`.
    lt(other: impl Into<Expr>) => with(other, Node::Compare(Comparison::Less));
    /// Whether each element is at most `other`.
    le(other: impl Into<Expr>) => with(other, Node::Compare(Comparison::LessEqual));
    /// Whether each element is greater than `other`.
    gt(other: impl Into<Expr>) => with(other, Node::Compare(Comparison::Greater));
    /// Whether each element is at least `other`.
    ge(other: impl Into<Expr>) => with(other, Node::Compare(Comparison::GreaterEqual));
    /// Whether each element equals `other`.
    eq(other: impl Into<Expr>) => with(other, Node::Compare(Comparison::Equal));
    /// Whether each element differs from `other`.
    ne(other: impl Into<Expr>) => with(other, Node::Compare(Comparison::NotEqual));
    /// Each element divided by `other` and rounded down.
    floor_divide(other: impl Into<Expr>) => with(other, Node::Arithmetic(Binary::FloorDivide));
    /// Each element raised to `exponent`.
    pow(exponent: impl Into<Expr>) => with(exponent, Node::Arithmetic(Binary::Power));
    /// Each element's magnitude.
    abs() => then(Node::Absolute);
    /// Each element as another type. Floats are truncated toward zero, and integers wrap.
    astype(dtype: DType) => then(Node::Convert(dtype, Conversion::Wrap));
}
