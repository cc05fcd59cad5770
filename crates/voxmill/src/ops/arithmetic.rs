//! Arithmetic and comparisons under NumPy's names. In Rust, operators do the same and fuse.

use super::pointwise::{binary, pointwise};
use crate::registry::Out;
use crate::{Expr, Result};

binary! { x1, x2:
    /// The sum of two operands. Integers wrap.
    add => x1 + x2;
    /// The difference of two operands. Integers wrap.
    subtract => x1 - x2;
    /// The product of two operands. Integers wrap.
    multiply => x1 * x2;
    /// The quotient of two operands, as float32 unless one is a float64 array.
    divide => x1 / x2;
    /// The quotient of two operands, rounded down. An integer divided by 0 gives 0.
    floor_divide => x1.floor_divide(x2);
    /// What `floor_divide` leaves over, with the sign of the divisor.
    remainder => x1 % x2;
    /// The first operand raised to the second. An integer's exponent cannot be negative.
    power => x1.pow(x2);
    /// Whether the operands are equal.
    equal => x1.eq(x2);
    /// Whether the operands differ.
    not_equal => x1.ne(x2);
    /// Whether the first operand is less than the second.
    less => x1.lt(x2);
    /// Whether the first operand is at most the second.
    less_equal => x1.le(x2);
    /// Whether the first operand is greater than the second.
    greater => x1.gt(x2);
    /// Whether the first operand is at least the second.
    greater_equal => x1.ge(x2);
    /// The bits that both operands have; for masks, their intersection.
    bitwise_and => x1 & x2;
    /// The bits that either operand has; for masks, their union.
    bitwise_or => x1 | x2;
    /// The bits that just one operand has.
    bitwise_xor => x1 ^ x2;
}

pointwise! {
    /// The operand with its sign changed. Integers wrap.
    negative(x: "The operand.") => -x;
    /// The operand's magnitude.
    absolute(x: "The operand.") => x.abs();
    /// The operand with every bit flipped; for a mask, its complement.
    invert(x: "The operand.") => !x;
}
