//! What a language's formulas are made of.

use crate::internal::ExprInternals;
use crate::registry::{self, Call, Kind, Value};
use crate::{Expr, Result, Scalar};
use voxmill_base::error;

/// A symbol, its precedence from 1 up, and its operation.
pub(super) type Infix = (&'static str, u8, &'static str);

pub(super) struct Syntax {
    /// A symbol comes before those that start it. One that binds more tightly than the prefixes
    /// groups from the right.
    pub infixes: &'static [Infix],
    /// Each one's symbols, parted by spaces, and its operation if it changes anything.
    pub prefixes: &'static [(&'static str, Option<&'static str>)],
    pub prefix_precedence: u8,
    /// The precedence of comparisons, if two in a row would not mean one after the other.
    pub chaining: Option<u8>,
    /// Whether there is `condition ? chosen : otherwise`.
    pub has_conditional: bool,
    pub constants: &'static [(&'static str, f64)],
    /// How a number is spelled.
    pub number: fn(&str) -> Option<Scalar>,
    /// Applies the function of a name.
    pub function: fn(&str, Vec<Expr>) -> Result<Expr>,
    /// What becomes of every operand and result.
    pub converted: fn(Expr) -> Expr,
}

/// The pointwise operation of that name, on these operands.
pub(super) fn apply(name: &str, operands: Vec<Expr>) -> Result<Expr> {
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
