//! Formulas as text, in Python's syntax. Operators and functions are the registry's operations.

use crate::registry::{self, Call, Kind, Value};
use crate::{Error, Expr, Result, Scalar};
use std::f64::consts::{E, PI};
use voxmill_base::error;

/// Bounds the parser's recursion.
const MAX_DEPTH: usize = 100;
/// Bounds the work, which grows with the square of a formula's length.
const MAX_LENGTH: usize = 20_000;

const COMPARISON: u8 = 1;
const UNARY: u8 = 8;
const POWER: u8 = 9;

/// Each operator's symbol, precedence and operation. A symbol comes before those that start it.
const INFIX: &[(&str, u8, &str)] = &[
    ("**", POWER, "power"),
    ("//", 7, "floor_divide"),
    ("*", 7, "multiply"),
    ("/", 7, "divide"),
    ("%", 7, "remainder"),
    ("+", 6, "add"),
    ("-", 6, "subtract"),
    ("<<", 5, "left_shift"),
    (">>", 5, "right_shift"),
    ("&", 4, "bitwise_and"),
    ("^", 3, "bitwise_xor"),
    ("|", 2, "bitwise_or"),
    ("==", COMPARISON, "equal"),
    ("!=", COMPARISON, "not_equal"),
    ("<=", COMPARISON, "less_equal"),
    (">=", COMPARISON, "greater_equal"),
    ("<", COMPARISON, "less"),
    (">", COMPARISON, "greater"),
];

/// Reads a formula, whose names are looked up in `variables`.
pub fn parse(text: &str, variables: &[(String, Expr)]) -> Result<Expr> {
    let mut parser = Parser { text, rest: text.trim_start(), variables, depth: 0 };
    if text.len() > MAX_LENGTH {
        return Err(error!(Value, "a formula has at most {MAX_LENGTH} characters"));
    }
    let formula = parser.expression(COMPARISON)?;
    if parser.rest.is_empty() { Ok(formula) } else { Err(parser.complain("expected an operator")) }
}

struct Parser<'a> {
    text: &'a str,
    /// Never starts with white space.
    rest: &'a str,
    variables: &'a [(String, Expr)],
    depth: usize,
}

impl<'a> Parser<'a> {
    fn complain(&self, problem: &str) -> Error {
        let column = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        error!(Value, "{problem} at character {column} of {:?}", self.text)
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start();
        taken
    }

    fn accept(&mut self, symbol: &str) -> bool {
        self.rest.starts_with(symbol) && !self.take(symbol.len()).is_empty()
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.accept(symbol) {
            Ok(())
        } else {
            Err(self.complain(&format!("expected {symbol:?}")))
        }
    }

    /// Reads on while operators bind at least as tightly as `least`.
    fn expression(&mut self, least: u8) -> Result<Expr> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.complain("the formula is nested too deeply"));
        }
        let (mut left, mut has_compared) = (self.operand()?, false);
        while let Some(&(symbol, precedence, name)) =
            INFIX.iter().find(|it| self.rest.starts_with(it.0))
            && precedence >= least
        {
            if precedence == COMPARISON && std::mem::replace(&mut has_compared, true) {
                return Err(self.complain("comparisons need parentheses, as in (a < b) & (b < c),"));
            }
            self.take(symbol.len());
            let right =
                self.expression(if precedence == POWER { UNARY } else { precedence + 1 })?;
            left = apply(name, vec![left, right])?;
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr> {
        for (symbol, name) in [("-", Some("negative")), ("~", Some("invert")), ("+", None)] {
            if self.accept(symbol) {
                let operand = self.expression(UNARY)?;
                return name.map_or(Ok(operand.clone()), |name| apply(name, vec![operand]));
            }
        }
        if self.accept("(") {
            let inner = self.expression(COMPARISON)?;
            return self.expect(")").map(|()| inner);
        }
        match self.rest.chars().next() {
            Some(first) if first.is_ascii_digit() || first == '.' => self.number(),
            Some(first) if first.is_alphabetic() || first == '_' => self.named(),
            _ => Err(self.complain("expected a number, a name or \"(\"")),
        }
    }

    fn number(&mut self) -> Result<Expr> {
        let mut previous = ' ';
        let length = self.rest.find(|next: char| {
            let follows_exponent = matches!(std::mem::replace(&mut previous, next), 'e' | 'E');
            !(next.is_ascii_alphanumeric()
                || next == '.'
                || follows_exponent && "+-".contains(next))
        });
        let digits = &self.rest[..length.unwrap_or(self.rest.len())];
        let number = digits.parse().map(Scalar::Int).or_else(|_| digits.parse().map(Scalar::Float));
        let imaginary =
            digits.strip_suffix(['j', 'J']).map(|it| it.parse().map(|it| Scalar::Complex(0.0, it)));
        let number = imaginary
            .unwrap_or(number)
            .map_err(|_| self.complain(&format!("{digits:?} is not a number")))?;
        self.take(digits.len());
        Ok(number.into())
    }

    fn named(&mut self) -> Result<Expr> {
        let length = self.rest.find(|next: char| !next.is_alphanumeric() && next != '_');
        let name = &self.rest[..length.unwrap_or(self.rest.len())];
        let unknown = self.complain(&format!("{name:?} has no value"));
        self.take(name.len());
        if self.accept("(") {
            let mut arguments = vec![self.expression(COMPARISON)?];
            while self.accept(",") {
                arguments.push(self.expression(COMPARISON)?);
            }
            self.expect(")")?;
            let name = match name {
                "abs" => "absolute",
                "conj" => "conjugate",
                other => other,
            };
            return apply(name, arguments);
        }
        if let Some((_, value)) = self.variables.iter().find(|variable| variable.0 == name) {
            return Ok(value.clone());
        }
        let constants = [("pi", PI), ("e", E), ("inf", f64::INFINITY), ("nan", f64::NAN)];
        constants.iter().find(|it| it.0 == name).map(|it| it.1.into()).ok_or(unknown)
    }
}

fn apply(name: &str, operands: Vec<Expr>) -> Result<Expr> {
    let Some(operation) = registry::find(name).filter(|it| it.returns == Kind::Operand) else {
        return Err(error!(
            Value,
            "{name:?} is not a pointwise function: `voxmill ops` lists them"
        ));
    };
    let positional =
        operation.parameters.iter().take_while(|it| !it.keyword_only && it.kind != Kind::Out);
    let (least, most) =
        (positional.clone().filter(|it| it.default.is_none()).count(), positional.count());
    if !(least..=most).contains(&operands.len()) {
        let wanted = if least == most { most.to_string() } else { format!("{least} to {most}") };
        return Err(error!(
            Type,
            "{name} takes {wanted} arguments, and was given {}",
            operands.len()
        ));
    }
    let mut call = Call::new(operation);
    for (index, operand) in operands.into_iter().enumerate() {
        let is_option = !operation.parameters[index].kind.is_operand();
        let number = is_option.then(|| operand.as_number()).flatten();
        call.set(index, number.map_or(Value::Operand(operand), Value::Number));
    }
    call.formula()
}
