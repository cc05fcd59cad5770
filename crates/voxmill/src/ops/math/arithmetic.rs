//! Arithmetic and comparisons under NumPy's names. In Rust, operators do the same and fuse.
//! Integers wrap here, and `pipeline/saturation.rs` makes them stop at their ends in pipelines.

use super::pointwise::{binary, pointwise};
use crate::internal::ExprInternals;
use crate::registry::Out;
use crate::{DType, Expr, Result};

binary! { complex; x1, x2:
    /// The sum of two operands. Integers wrap, except in a pipeline.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.add(np.uint8([10, 250]), 10))
    /// [20  4]
    /// >>> print(vm.add(np.uint8([10, 250]), 10.0))
    /// [ 20. 260.]
    /// ```
    ///
    /// See also `subtract`, `sum` and `astype`.
    add => x1 + x2;

    /// The difference of two operands. Integers wrap, except in a pipeline.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.subtract(np.uint8([50, 5]), 10))
    /// [ 40 251]
    /// >>> print(vm.subtract(np.uint8([50, 5]), 10.0))
    /// [40. -5.]
    /// ```
    ///
    /// See also `add`, `white_tophat` and `astype`.
    subtract => x1 - x2;

    /// The product of two operands. Integers wrap, except in a pipeline.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.multiply([7, 8, 9], [True, False, True]))
    /// [7 0 9]
    /// ```
    ///
    /// See also `divide`, `matmul` and `prod`.
    multiply => x1 * x2;

    /// The quotient of two operands.
    ///
    /// Returns an array in the shape that the operands broadcast to. It is float32 unless one is a
    /// float64 array or complex.
    ///
    /// ```pycon
    /// >>> print(vm.divide([1, 6], [4, 3]))
    /// [0.25 2.  ]
    /// ```
    ///
    /// See also `floor_divide` and `multiply`.
    divide => x1 / x2;

    /// The first operand raised to the second. An integer's exponent cannot be negative.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.power([2, 3], 3))
    /// [ 8 27]
    /// ```
    ///
    /// See also `square`, `sqrt` and `exp`.
    power => x1.pow(x2);

    /// Whether the operands are equal.
    ///
    /// Returns a bool array in the shape that the operands broadcast to.
    ///
    /// ```pycon
    /// >>> labels = [0, 1, 2, 2]
    /// >>> print(vm.equal(labels, 2))
    /// [False False  True  True]
    /// ```
    ///
    /// See also `not_equal` and `isclose`.
    equal => x1.eq(x2);

    /// Whether the operands differ.
    ///
    /// Returns a bool array in the shape that the operands broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.not_equal([0, 1, 2], 0))
    /// [False  True  True]
    /// ```
    ///
    /// See also `equal` and `logical_xor`.
    not_equal => x1.ne(x2);

    /// Whether both operands are non-zero.
    ///
    /// Returns a bool array in the shape that the operands broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.logical_and([0, 5, 5], [1, 0, 2]))
    /// [False False  True]
    /// ```
    ///
    /// See also `logical_or`, `logical_not` and `bitwise_and`.
    logical_and => x1.ne(0) & x2.ne(0);

    /// Whether either operand is non-zero.
    ///
    /// Returns a bool array in the shape that the operands broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.logical_or([0, 5, 0], [0, 0, 2]))
    /// [False  True  True]
    /// ```
    ///
    /// See also `logical_and`, `logical_xor` and `bitwise_or`.
    logical_or => x1.ne(0) | x2.ne(0);

    /// Whether just one operand is non-zero.
    ///
    /// Returns a bool array in the shape that the operands broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.logical_xor([0, 5, 5], [0, 0, 2]))
    /// [False  True False]
    /// ```
    ///
    /// See also `logical_or` and `bitwise_xor`.
    logical_xor => x1.ne(0) ^ x2.ne(0);
}

binary! { x1, x2:
    /// The quotient of two operands, rounded down. An integer divided by 0 gives 0.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.floor_divide([7, -7], 2))
    /// [ 3 -4]
    /// ```
    ///
    /// See also `remainder` and `divide`.
    floor_divide => x1.floor_divide(x2);

    /// What `floor_divide` leaves over, with the sign of the divisor.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.remainder([7, -7], 3))
    /// [1 2]
    /// ```
    ///
    /// See also `floor_divide`.
    remainder => x1 % x2;

    /// Whether the first operand is less than the second.
    ///
    /// Returns a bool array in the shape that the operands broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.less([1, 2, 3], 2))
    /// [ True False False]
    /// ```
    ///
    /// See also `less_equal` and `greater`.
    less => x1.lt(x2);

    /// Whether the first operand is at most the second.
    ///
    /// Returns a bool array in the shape that the operands broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.less_equal([1, 2, 3], 2))
    /// [ True  True False]
    /// ```
    ///
    /// See also `less` and `greater_equal`.
    less_equal => x1.le(x2);

    /// Whether the first operand is greater than the second.
    ///
    /// Returns a bool array in the shape that the operands broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.greater([1, 2, 3], 2))
    /// [False False  True]
    /// ```
    ///
    /// See also `greater_equal`, `less` and `threshold`.
    greater => x1.gt(x2);

    /// Whether the first operand is at least the second.
    ///
    /// Returns a bool array in the shape that the operands broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.greater_equal([1, 2, 3], 2))
    /// [False  True  True]
    /// ```
    ///
    /// See also `greater` and `less_equal`.
    greater_equal => x1.ge(x2);

    /// The bits that both operands have; for masks, their intersection.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.bitwise_and([0b1100, 0b0110], 0b0011))
    /// [0 2]
    /// ```
    ///
    /// See also `bitwise_or`, `invert` and `logical_and`.
    bitwise_and => x1 & x2;

    /// The bits that either operand has; for masks, their union.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.bitwise_or([True, False, False], [False, True, False]))
    /// [ True  True False]
    /// ```
    ///
    /// See also `bitwise_and`, `bitwise_xor` and `logical_or`.
    bitwise_or => x1 | x2;

    /// The bits that just one operand has.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.bitwise_xor([0b01, 0b11], 0b11))
    /// [2 0]
    /// ```
    ///
    /// See also `bitwise_or` and `logical_xor`.
    bitwise_xor => x1 ^ x2;

    /// The first operand's bits moved up. A count outside the type's width gives 0.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.left_shift(np.uint16([1, 4095]), 4))  # 12 bits to 16
    /// [   16 65520]
    /// ```
    ///
    /// See also `right_shift` and `multiply`.
    left_shift => x1 << x2;

    /// The first operand's bits moved down. A count outside the type's width leaves only the sign.
    ///
    /// Returns an array of the operands' common type, in the shape that they broadcast to.
    ///
    /// ```pycon
    /// >>> print(vm.right_shift(np.uint16([256, 65535]), 8))  # 16 bits to 8
    /// [  1 255]
    /// ```
    ///
    /// See also `left_shift` and `floor_divide`.
    right_shift => x1 >> x2;
}

pointwise! { complex;
    /// The operand with its sign changed. Integers wrap, except in a pipeline.
    ///
    /// Returns an array of the operand's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.negative([3, -4]))
    /// [-3  4]
    /// ```
    ///
    /// See also `absolute` and `invert`.
    negative(x: "The operand.") => -x;

    /// The operand's magnitude, which for a complex number is real.
    ///
    /// Returns an array of the operand's shape and type, or of the matching float type if it is
    /// complex.
    ///
    /// ```pycon
    /// >>> print(vm.absolute([-3, 4]), vm.absolute([3 + 4j]))
    /// [3 4] [5.]
    /// ```
    ///
    /// See also `sign`, `angle` and `hypot`.
    absolute(x: "The operand.") => x.abs();

    /// Whether each element is zero.
    ///
    /// Returns a bool array of the operand's shape.
    ///
    /// ```pycon
    /// >>> print(vm.logical_not([0, 1, 7]))
    /// [ True False False]
    /// ```
    ///
    /// See also `invert` and `logical_and`.
    logical_not(x: "The operand.") => x.eq(0);

    /// A copy of the operand.
    ///
    /// Returns an array of the operand's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.positive([3, -4]))
    /// [ 3 -4]
    /// ```
    ///
    /// See also `negative` and `astype`.
    positive(x: "The operand.") => x;

    /// Each element times itself. Integers wrap, except in a pipeline.
    ///
    /// Returns an array of the operand's shape and type, except that bool gives int8.
    ///
    /// ```pycon
    /// >>> print(vm.square([3, -4]))
    /// [ 9 16]
    /// ```
    ///
    /// See also `sqrt` and `power`.
    square(x: "The operand.") => bool_as_int8(x)?.pow(2);

    /// 1 divided by each element. Integers other than 1 and -1 give 0.
    ///
    /// Returns an array of the operand's shape and type, except that bool gives int8.
    ///
    /// ```pycon
    /// >>> print(vm.reciprocal([2.0, 0.25]))
    /// [0.5 4. ]
    /// ```
    ///
    /// See also `divide`.
    reciprocal(x: "The operand.") => match x.dtype()?.integer_range().is_none() {
        true => 1.0 / x,
        false => x.clone().abs().eq(1).select(bool_as_int8(x)?, 0),
    };
}

pointwise! {
    /// The operand with every bit flipped; for a mask, its complement.
    ///
    /// Returns an array of the operand's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.invert(np.uint8([0, 55, 255])))
    /// [255 200   0]
    /// ```
    ///
    /// See also `logical_not` and `bitwise_and`.
    invert(x: "The operand.") => !x;

    /// -1, 0 or 1 as each element is negative, zero or positive, and NaN for NaN.
    ///
    /// Returns an array of the operand's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.sign([-8, 0, 3]))
    /// [-1  0  1]
    /// ```
    ///
    /// See also `absolute` and `negative`.
    sign(x: "The operand.") => x.sign();
}

/// Bool becomes int8, as in NumPy's functions that have no meaning for truth values.
pub(super) fn bool_as_int8(x: Expr) -> Result<Expr> {
    Ok(if x.dtype()? == DType::Bool { x.astype(DType::I8) } else { x })
}
