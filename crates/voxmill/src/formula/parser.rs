//! Reads a formula by precedence climbing.

use super::syntax::Syntax;
use crate::{Error, Expr, Result};
use voxmill_base::error;

/// Bounds the parser's recursion.
const MAX_DEPTH: usize = 100;
/// Bounds the work, which grows with the square of a formula's length.
const MAX_LENGTH: usize = 20_000;

pub(super) fn read(syntax: &Syntax, text: &str, variables: &[(String, Expr)]) -> Result<Expr> {
    let mut parser = Parser { syntax, text, rest: text.trim_start(), variables, depth: 0 };
    if text.len() > MAX_LENGTH {
        return Err(error!(Value, "a formula has at most {MAX_LENGTH} characters"));
    }
    let formula = parser.formula()?;
    if parser.rest.is_empty() { Ok(formula) } else { Err(parser.complain("expected an operator")) }
}

struct Parser<'a> {
    syntax: &'a Syntax,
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

    fn formula(&mut self) -> Result<Expr> {
        self.expression(0)
    }

    fn apply(&self, name: &str, operands: Vec<Expr>) -> Result<Expr> {
        (self.syntax.function)(name, operands).map(self.syntax.converted)
    }

    /// Reads on while operators bind at least as tightly as `least`. A conditional's is 0.
    fn expression(&mut self, least: u8) -> Result<Expr> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.complain("the formula is nested too deeply"));
        }
        let Syntax { infixes, prefix_precedence, chaining, has_conditional, .. } = *self.syntax;
        let (mut left, mut has_compared) = (self.operand()?, false);
        while let Some(&(symbol, precedence, name)) =
            infixes.iter().find(|it| self.rest.starts_with(it.0))
            && precedence >= least
        {
            if Some(precedence) == chaining && std::mem::replace(&mut has_compared, true) {
                return Err(self.complain("comparisons need parentheses, as in (a < b) & (b < c),"));
            }
            self.take(symbol.len());
            let right = self.expression((precedence + 1).min(prefix_precedence))?;
            left = self.apply(name, vec![left, right])?;
        }
        if least == 0 && has_conditional && self.accept("?") {
            let chosen = self.formula()?;
            self.expect(":")?;
            let otherwise = self.formula()?;
            left = self.apply("where", vec![left, chosen, otherwise])?;
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr> {
        for &(symbols, name) in self.syntax.prefixes {
            let before = self.rest;
            if symbols.split(' ').all(|it| self.accept(it)) {
                let operand = self.expression(self.syntax.prefix_precedence)?;
                return name.map_or(Ok(operand.clone()), |name| self.apply(name, vec![operand]));
            }
            self.rest = before;
        }
        if self.accept("(") {
            let inner = self.formula()?;
            return self.expect(")").map(|()| inner);
        }
        let value = match self.rest.chars().next() {
            Some(first) if first.is_ascii_digit() || first == '.' => self.number(),
            Some(first) if first.is_alphabetic() || first == '_' => self.named(),
            _ => Err(self.complain("expected a number, a name or \"(\"")),
        };
        value.map(self.syntax.converted)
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
        let number = (self.syntax.number)(digits)
            .ok_or_else(|| self.complain(&format!("{digits:?} is not a number")))?;
        self.take(digits.len());
        Ok(number.into())
    }

    fn named(&mut self) -> Result<Expr> {
        let length = self.rest.find(|next: char| !next.is_alphanumeric() && next != '_');
        let name = &self.rest[..length.unwrap_or(self.rest.len())];
        let unknown = self.complain(&format!("{name:?} has no value"));
        self.take(name.len());
        if self.accept("(") {
            let mut arguments = vec![self.formula()?];
            while self.accept(",") {
                arguments.push(self.formula()?);
            }
            self.expect(")")?;
            return (self.syntax.function)(name, arguments);
        }
        if let Some((_, value)) = self.variables.iter().find(|variable| variable.0 == name) {
            return Ok(value.clone());
        }
        self.syntax.constants.iter().find(|it| it.0 == name).map(|it| it.1.into()).ok_or(unknown)
    }
}
