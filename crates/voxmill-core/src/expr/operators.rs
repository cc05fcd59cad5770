//! The operators and methods that build expressions, on arrays and expressions alike.

use super::{Comparison, Conversion, Expr, Node};
use crate::Array;
use crate::primitives::array::map::{Binary, Unary};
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
        binary_operators!(@lift $operator $method, <R: Into<Expr>> &Expr, R);
        // One type for each kind of literal, so that `1.0 - &a` infers.
        binary_operators!(@scalar $operator $method, i64, f64);
    )+};
    (@scalar $operator:ident $method:ident, $($scalar:ty),+) => {$(
        binary_operators!(@lift $operator $method, <> $scalar, Expr);
        binary_operators!(@lift $operator $method, <> $scalar, &Array);
        binary_operators!(@lift $operator $method, <> $scalar, &Expr);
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
    Shl shl ShiftLeft,
    Shr shr ShiftRight,
}

macro_rules! unary_operators {
    ($($operator:ident $method:ident $node:expr, for $operand:ty,)+) => {$(
        impl ops::$operator for $operand {
            type Output = Expr;
            fn $method(self) -> Expr {
                Expr::from(self).then($node)
            }
        }
    )+};
}

unary_operators! {
    Neg neg Node::Unary(Unary::Negative), for Expr,
    Neg neg Node::Unary(Unary::Negative), for &Array,
    Neg neg Node::Unary(Unary::Negative), for &Expr,
    Not not Node::Invert, for Expr,
    Not not Node::Invert, for &Expr,
    Not not Node::Invert, for &Array,
}

macro_rules! methods {
    ($($(#[$doc:meta])+ $name:ident($($argument:ident: $type:ty)?) => $apply:ident($($node:expr),+);)+) => {
        impl Expr {$(
            $(#[$doc])+
            pub fn $name(&self, $($argument: $type)?) -> Expr {
                self.clone().$apply($($node),+)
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
    abs() => then(Node::Unary(Unary::Absolute));
    /// -1, 0 or 1 as each element is negative, zero or positive, and NaN for NaN.
    sign() => then(Node::Unary(Unary::Sign));
    /// Each element with the sign of its imaginary part changed.
    conj() => then(Node::Conjugate);
    /// The cube root of each element.
    cbrt() => then(Node::Unary(Unary::Cbrt));
    /// The square root of each element.
    sqrt() => then(Node::Unary(Unary::Sqrt));
    /// The exponential of each element.
    exp() => then(Node::Unary(Unary::Exp));
    /// 2 raised to each element.
    exp2() => then(Node::Unary(Unary::Exp2));
    /// The exponential of each element less 1, which keeps its precision near 0.
    expm1() => then(Node::Unary(Unary::Expm1));
    /// The natural logarithm of 1 more than each element, which keeps its precision near 0.
    log1p() => then(Node::Unary(Unary::Log1p));
    /// The natural logarithm of each element.
    log() => then(Node::Unary(Unary::Log));
    /// The logarithm to base 2 of each element.
    log2() => then(Node::Unary(Unary::Log2));
    /// The logarithm to base 10 of each element.
    log10() => then(Node::Unary(Unary::Log10));
    /// The sine of each element, in radians.
    sin() => then(Node::Unary(Unary::Sin));
    /// The cosine of each element, in radians.
    cos() => then(Node::Unary(Unary::Cos));
    /// The tangent of each element, in radians.
    tan() => then(Node::Unary(Unary::Tan));
    /// The inverse sine of each element.
    arcsin() => then(Node::Unary(Unary::Arcsin));
    /// The inverse cosine of each element.
    arccos() => then(Node::Unary(Unary::Arccos));
    /// The inverse tangent of each element.
    arctan() => then(Node::Unary(Unary::Arctan));
    /// The hyperbolic sine of each element.
    sinh() => then(Node::Unary(Unary::Sinh));
    /// The hyperbolic cosine of each element.
    cosh() => then(Node::Unary(Unary::Cosh));
    /// The hyperbolic tangent of each element.
    tanh() => then(Node::Unary(Unary::Tanh));
    /// Each element rounded down.
    floor() => then(Node::Unary(Unary::Floor));
    /// Each element rounded up.
    ceil() => then(Node::Unary(Unary::Ceil));
    /// Each element rounded toward zero.
    trunc() => then(Node::Unary(Unary::Trunc));
    /// Each element rounded to the nearest whole number, or of two the even one.
    rint() => then(Node::Unary(Unary::Rint));
    /// Whether each element is NaN.
    isnan() => then(Node::IsNan);
    /// Whether each element is infinite.
    isinf() => then(Node::AgainstInfinity(Comparison::Equal));
    /// Whether each element is neither infinite nor NaN.
    isfinite() => then(Node::AgainstInfinity(Comparison::Less));
    /// The lesser of each element and `other`, or NaN if either is.
    minimum(other: impl Into<Expr>) => with(other, Node::Arithmetic(Binary::Minimum));
    /// The greater of each element and `other`, or NaN if either is.
    maximum(other: impl Into<Expr>) => with(other, Node::Arithmetic(Binary::Maximum));
    /// The angle of the point whose y is each element.
    arctan2(x: impl Into<Expr>) => with(x, Node::Arithmetic(Binary::Arctan2));
    /// The length of the vector of each element and `other`.
    hypot(other: impl Into<Expr>) => with(other, Node::Arithmetic(Binary::Hypot));
    /// Each element as another type. Floats are truncated toward zero, integers wrap, and a real
    /// type takes a complex number's real part.
    astype(dtype: DType) => then(Node::Convert(dtype, Conversion::Wrap));
}

impl Expr {
    /// `chosen` where this is true or non-zero, and `otherwise` elsewhere.
    pub fn select(&self, chosen: impl Into<Expr>, otherwise: impl Into<Expr>) -> Expr {
        Expr::apply(Node::Select, [self.clone(), chosen.into(), otherwise.into()])
    }

    /// Each element's real part.
    pub fn real(self) -> Expr {
        self.then(Node::Real)
    }

    /// Each element's imaginary part.
    pub fn imag(self) -> Expr {
        self.then(Node::Imaginary)
    }

    /// Each element's angle from the positive real axis, in radians from -π to π.
    pub fn angle(self) -> Expr {
        self.clone().imag().arctan2(self.real())
    }
}

impl Array {
    /// Each element's angle from the positive real axis, in radians from -π to π.
    pub fn angle(&self) -> Expr {
        Expr::from(self).angle()
    }
}
