//! Arithmetic and comparisons under NumPy's names. In Rust, operators do the same and fuse.
//! Integers wrap here, and `pipeline/saturation.rs` makes them stop at their ends in pipelines.

use super::pointwise::{binary, pointwise};
use crate::registry::Out;
use crate::{DType, Expr, Result};

binary! { complex; x1, x2:
    /// The sum of two operands. Integers wrap, except in a pipeline.
    add => x1 + x2;
    /// The difference of two operands. Integers wrap, except in a pipeline.
    subtract => x1 - x2;
    /// The product of two operands. Integers wrap, except in a pipeline.
    multiply => x1 * x2;
    /// The quotient of two operands, as float32 unless one is a float64 array or complex.
    divide => x1 / x2;
    /// The first operand raised to the second. An integer's exponent cannot be negative.
    power => x1.pow(x2);
    /// Whether the operands are equal.
    equal => x1.eq(x2);
    /// Whether the operands differ.
    not_equal => x1.ne(x2);
    /// Whether both operands are non-zero.
    logical_and => x1.ne(0) & x2.ne(0);
    /// Whether either operand is non-zero.
    logical_or => x1.ne(0) | x2.ne(0);
    /// Whether just one operand is non-zero.
    logical_xor => x1.ne(0) ^ x2.ne(0);
}

binary! { x1, x2:
    /// The quotient of two operands, rounded down. An integer divided by 0 gives 0.
    floor_divide => x1.floor_divide(x2);
    /// What `floor_divide` leaves over, with the sign of the divisor.
    remainder => x1 % x2;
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
    /// The first operand's bits moved up. A count outside the type's width gives 0.
    left_shift => x1 << x2;
    /// The first operand's bits moved down. A count outside the type's width leaves only the sign.
    right_shift => x1 >> x2;
}

pointwise! { complex;
    /// The operand with its sign changed. Integers wrap, except in a pipeline.
    negative(x: "The operand.") => -x;
    /// The operand's magnitude, which for a complex number is real.
    absolute(x: "The operand.") => x.abs();
    /// Whether each element is zero.
    logical_not(x: "The operand.") => x.eq(0);
    /// A copy of the operand.
    positive(x: "The operand.") => x;
    /// Each element times itself. Integers wrap, except in a pipeline.
    square(x: "The operand.") => counted(x)?.pow(2);
    /// 1 divided by each element, in the operand's type. So integers other than 1 and -1 give 0.
    reciprocal(x: "The operand.") => match x.dtype()?.integer_range().is_none() {
        true => 1.0 / x,
        false => x.clone().abs().eq(1).select(counted(x)?, 0),
    };
}

pointwise! {
    /// The operand with every bit flipped; for a mask, its complement.
    invert(x: "The operand.") => !x;
    /// -1, 0 or 1 as each element is negative, zero or positive, and NaN for NaN.
    sign(x: "The operand.") => x.sign();
}

/// Bool becomes int8, as in NumPy's functions that have no meaning for truth values.
pub(super) fn counted(x: Expr) -> Result<Expr> {
    Ok(if x.dtype()? == DType::Bool { x.astype(DType::I8) } else { x })
}
