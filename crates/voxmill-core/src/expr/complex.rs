//! Lowers operations on complex numbers to real steps on their two parts.
//!
//! The quotient is Smith's (Algorithm 116, CACM 5, 1962), and the square root follows Kahan
//! ("Branch cuts for complex elementary functions", 1987). Neither squares a part, so they overflow
//! only where the result does.

use super::lower::Operand;
use super::{Comparison, Conversion, Node};
use crate::primitives::array::map::{Binary, Program, Register, Step, Test, Unary};
use Binary::{Add, And, Divide, Multiply, Or, Subtract};
use voxmill_base::{DType, Error, Result, Scalar, bail, error};

type Parts = [Register; 2];

/// Below this, a whole exponent is applied by multiplying, which keeps small powers exact.
const MULTIPLIED: f64 = 100.0;

impl Program {
    /// A node that has a complex operand, or converts to a complex type.
    pub(super) fn complex(&mut self, node: &Node, operands: &[Operand]) -> Result<Operand> {
        if let Some(number) = fold(node, operands) {
            return Ok(Operand::Number(number, None));
        }
        match (node, operands) {
            (&Node::Convert(to, how), &[a]) => self.converted(a, to, how),
            (_, &[a]) => self.of_one(node, a),
            (_, &[a, b]) => self.of_two(node, a, b),
            (_, &[condition, a, b]) => {
                let dtype = self.common_type(a, b);
                let condition = self.is_not_zero(condition)?;
                if !dtype.is_complex() {
                    return self.select(condition.into(), a, b).map(Into::into);
                }
                let (a, b) = (self.parts(a, dtype), self.parts(b, dtype));
                Ok(Operand::Parts([0, 1].map(|part| self.choose(condition, a[part], b[part]))))
            }
            _ => bail!(Value, "the expression is malformed"),
        }
    }

    /// The parts of any operand, as the complex type `dtype` has them.
    pub(super) fn parts(&mut self, operand: Operand, dtype: DType) -> Parts {
        let (own, real) = (self.own_type(operand), dtype.float_result());
        let parts = match operand {
            Operand::Parts(parts) => parts,
            Operand::Number(value, _) => {
                value.to_complex().map(|it| self.constant(it.into(), real))
            }
            Operand::Computed(both) if own.is_complex() => {
                [0, 1].map(|which| self.push(Step::Part(both, which), own.float_result()))
            }
            Operand::Computed(value) => [value, self.constant(0.into(), real)],
        };
        parts.map(|part| self.cast(part, real))
    }

    fn converted(&mut self, a: Operand, to: DType, how: Conversion) -> Result<Operand> {
        let own = self.own_type(a);
        Ok(match a {
            Operand::Computed(_) if own == to => a,
            _ if to.is_complex() => Operand::Parts(self.parts(a, to)),
            _ if how != Conversion::Wrap => {
                bail!(Type, "{to} cannot hold complex numbers: take their real part or abs first")
            }
            _ if to == DType::Bool => self.is_not_zero(a)?.into(),
            Operand::Number(value, _) => {
                self.convert(Operand::Number(value.to_f64().into(), None), to, how)?.into()
            }
            _ => {
                let [real, _] = self.parts(a, own);
                self.cast(real, to).into()
            }
        })
    }

    fn is_not_zero(&mut self, a: Operand) -> Result<Register> {
        let zero = Operand::Number(0.into(), None);
        let truth = match self.own_type(a).is_complex() {
            true => self.of_two(&Node::Compare(Comparison::NotEqual), a, zero)?,
            false => a,
        };
        self.convert(truth, DType::Bool, Conversion::Wrap)
    }

    fn of_one(&mut self, node: &Node, a: Operand) -> Result<Operand> {
        let z @ [x, y] = self.parts(a, self.own_type(a));
        Ok(Operand::Parts(match *node {
            Node::Real => return Ok(x.into()),
            Node::Imaginary => return Ok(y.into()),
            Node::Unary(Unary::Absolute) => return Ok(self.both(Binary::Hypot, x, y).into()),
            Node::IsNan => {
                let [x, y] = z.map(|part| self.test(Test::NotEqual, part, part));
                return Ok(self.both(Or, x, y).into());
            }
            Node::AgainstInfinity(op) => {
                let x = self.against_infinity(op, x.into())?;
                let y = self.against_infinity(op, y.into())?;
                return Ok(self.both(if op == Comparison::Less { And } else { Or }, x, y).into());
            }
            Node::Conjugate => [x, self.one(Unary::Negative, y)],
            Node::Unary(op @ (Unary::Negative | Unary::Rint)) => z.map(|part| self.one(op, part)),
            Node::Unary(Unary::Exp) => self.exponential(z),
            Node::Unary(Unary::Log) => self.logarithm(z),
            Node::Unary(Unary::Sqrt) => self.root(z),
            _ => return Err(needs_real(node)),
        }))
    }

    fn of_two(&mut self, node: &Node, left: Operand, right: Operand) -> Result<Operand> {
        let dtype = self.common_type(left, right);
        let a = self.parts(left, dtype);
        if let (Node::Arithmetic(Binary::Power), Operand::Number(exponent, _)) = (node, right)
            && let [whole, 0.0] = exponent.to_complex()
            && whole.fract() == 0.0
            && whole.abs() < MULTIPLIED
        {
            return Ok(Operand::Parts(self.whole_power(a, whole as i32)));
        }
        let b = self.parts(right, dtype);
        Ok(Operand::Parts(match *node {
            Node::Compare(op @ (Comparison::Equal | Comparison::NotEqual)) => {
                let is_equal = op == Comparison::Equal;
                let (test, join) = if is_equal { (Test::Equal, And) } else { (Test::NotEqual, Or) };
                let [x, y] = [0, 1].map(|part| self.test(test, a[part], b[part]));
                return Ok(self.both(join, x, y).into());
            }
            Node::Arithmetic(op @ (Add | Subtract)) => [0, 1].map(|it| self.both(op, a[it], b[it])),
            Node::Arithmetic(Multiply) => self.product(a, b),
            Node::Arithmetic(Divide) => self.quotient(a, b),
            Node::Arithmetic(Binary::Power) => self.power(a, b),
            _ => return Err(needs_real(node)),
        }))
    }

    fn product(&mut self, [a, b]: Parts, [c, d]: Parts) -> Parts {
        let [ac, bd, ad, bc] =
            [(a, c), (b, d), (a, d), (b, c)].map(|it| self.both(Multiply, it.0, it.1));
        [self.both(Subtract, ac, bd), self.both(Add, ad, bc)]
    }

    fn quotient(&mut self, [a, b]: Parts, [c, d]: Parts) -> Parts {
        // Where the divisor's imaginary part is the larger, both numbers are first turned by -i.
        let [width, height] = [c, d].map(|part| self.one(Unary::Absolute, part));
        let turns = self.test(Test::Less, width, height);
        let [[a, b], [c, d]] = [[a, b], [c, d]].map(|[x, y]| {
            let negated = self.one(Unary::Negative, x);
            [self.choose(turns, y, x), self.choose(turns, negated, y)]
        });
        let (is_real, ratio) = (self.is_zero(d), self.both(Divide, d, c));
        let ratio = self.choose(is_real, d, ratio);
        let [a_share, b_share, d_share] = [a, b, d].map(|part| self.both(Multiply, part, ratio));
        let divisor = self.both(Add, c, d_share);
        let parts = [self.both(Add, a, b_share), self.both(Subtract, b, a_share)];
        parts.map(|part| self.both(Divide, part, divisor))
    }

    fn exponential(&mut self, [x, y]: Parts) -> Parts {
        let length = self.one(Unary::Exp, x);
        let [real, imaginary] = [Unary::Cos, Unary::Sin].map(|op| {
            let share = self.one(op, y);
            self.both(Multiply, length, share)
        });
        // An infinite length must not turn an angle of 0 into NaN.
        let is_real = self.is_zero(y);
        [real, self.choose(is_real, y, imaginary)]
    }

    fn logarithm(&mut self, [x, y]: Parts) -> Parts {
        let length = self.both(Binary::Hypot, x, y);
        [self.one(Unary::Log, length), self.both(Binary::Arctan2, y, x)]
    }

    fn root(&mut self, z @ [x, y]: Parts) -> Parts {
        let [width, height] = z.map(|part| self.one(Unary::Absolute, part));
        // Powers of two keep the sum under the root from overflowing, and from losing digits near 0.
        let [zero, one, infinity] = [0.0, 1.0, f64::INFINITY].map(|it| self.like(it, x));
        let largest = self.both(Binary::Maximum, width, height);
        let is_small = self.test(Test::Less, largest, one);
        let [before, after] = [[-3, 49], [1, -25]].map(|powers| {
            let [large, small] = powers.map(|power| self.like(2f64.powi(power), x));
            self.choose(is_small, small, large)
        });
        let [across, up] = [width, height].map(|part| self.both(Multiply, part, before));
        let length = self.both(Binary::Hypot, across, up);
        let sum = self.both(Add, across, length);
        let larger = self.one(Unary::Sqrt, sum);
        let larger = self.both(Multiply, larger, after);

        let twice = self.both(Add, larger, larger);
        let smaller = self.both(Divide, height, twice);
        let (is_zero, is_endless) =
            (self.is_zero(larger), self.test(Test::Equal, height, infinity));
        let is_either = self.both(Or, is_zero, is_endless);
        let smaller = self.choose(is_either, height, smaller);
        let larger = self.choose(is_endless, height, larger);

        let is_left = self.test(Test::Less, x, zero);
        let rise = self.choose(is_left, larger, smaller);
        // The reciprocal shows the sign of a zero, which decides the side of the cut.
        let reciprocal = self.both(Divide, one, y);
        let signed = self.both(Add, y, reciprocal);
        let (is_below, fall) =
            (self.test(Test::Less, signed, zero), self.one(Unary::Negative, rise));
        [self.choose(is_left, smaller, larger), self.choose(is_below, fall, rise)]
    }

    fn whole_power(&mut self, z: Parts, exponent: i32) -> Parts {
        let mut unit = || [1.0, 0.0].map(|part| self.like(part, z[0]));
        match exponent {
            0 => unit(),
            ..0 => {
                let (unit, power) = (unit(), self.whole_power(z, -exponent));
                self.quotient(unit, power)
            }
            1 => z,
            _ => {
                let half = self.whole_power(z, exponent / 2);
                let even = self.product(half, half);
                if exponent % 2 == 0 { even } else { self.product(even, z) }
            }
        }
    }

    fn power(&mut self, base: Parts, exponent: Parts) -> Parts {
        let logarithm = self.logarithm(base);
        let scaled = self.product(logarithm, exponent);
        let power = self.exponential(scaled);
        // The logarithm of 0 is infinite, yet its powers are 1 for 0 and 0 for a positive real part.
        let [is_of_zero, is_to_zero] = [base, exponent].map(|parts| {
            let [x, y] = parts.map(|part| self.is_zero(part));
            self.both(And, x, y)
        });
        let [one, zero] = [1.0, 0.0].map(|it| self.like(it, base[0]));
        let is_positive = self.test(Test::Less, zero, exponent[0]);
        let vanishes = self.both(And, is_of_zero, is_positive);
        let [x, y] = power.map(|part| self.choose(vanishes, zero, part));
        [self.choose(is_to_zero, one, x), self.choose(is_to_zero, zero, y)]
    }

    fn one(&mut self, op: Unary, a: Register) -> Register {
        self.push(Step::Unary(op, a), self.type_of(a))
    }

    fn both(&mut self, op: Binary, a: Register, b: Register) -> Register {
        self.push(Step::Binary(op, a, b), self.type_of(a))
    }

    fn choose(&mut self, condition: Register, a: Register, b: Register) -> Register {
        self.push(Step::Select(condition, a, b), self.type_of(a))
    }

    /// A constant of another register's type.
    fn like(&mut self, value: f64, other: Register) -> Register {
        self.constant(value.into(), self.type_of(other))
    }

    fn is_zero(&mut self, a: Register) -> Register {
        let zero = self.like(0.0, a);
        self.test(Test::Equal, a, zero)
    }
}

/// Arithmetic on weak numbers, done on the host so that the result is weak too.
fn fold(node: &Node, operands: &[Operand]) -> Option<Scalar> {
    let weak = |operand: &Operand| match operand {
        Operand::Number(value, None) => Some(value.to_complex()),
        _ => None,
    };
    let [x, y] = match (node, &operands.iter().map(weak).collect::<Option<Vec<_>>>()?[..]) {
        (Node::Unary(Unary::Negative), &[[a, b]]) => [-a, -b],
        (Node::Conjugate, &[[a, b]]) => [a, -b],
        (Node::Arithmetic(Add), &[[a, b], [c, d]]) => [a + c, b + d],
        (Node::Arithmetic(Subtract), &[[a, b], [c, d]]) => [a - c, b - d],
        (Node::Arithmetic(Multiply), &[[a, b], [c, d]]) => [a * c - b * d, a * d + b * c],
        (Node::Arithmetic(Divide), &[[a, b], [c, d]]) => {
            let length = c.hypot(d);
            let [c, d] = [c / length, d / length];
            [(a * c + b * d) / length, (b * c - a * d) / length]
        }
        _ => return None,
    };
    Some(Scalar::Complex(x, y))
}

fn needs_real(node: &Node) -> Error {
    let name = match node {
        Node::Unary(op) => format!("{op:?}"),
        Node::Arithmetic(op) => format!("{op:?}"),
        Node::Compare(_) => {
            return error!(Type, "complex numbers have no order: compare their abs");
        }
        other => format!("{other:?}"),
    };
    error!(Type, "{} takes real numbers, not complex ones", name.to_lowercase())
}
