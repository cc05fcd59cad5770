//! What a step's text gives each parameter.

use super::Length;
use super::plan::{Action, Content, Plan, Slot};
use super::syntax::{Form, Term, starts_as_number};
use super::tokens::Position;
use crate::internal::ErrorContext;
use crate::registry::{Kind, Measure, Operation, Parameter, Reach, Value, suggestion};
use crate::{Array, DType, Device, Result, Scalar};
use voxmill_base::{bail, error};

/// Parameters whose first axis holds components, whatever a file calls that axis.
const WITH_COMPONENTS: [&str; 3] = ["coordinates", "H_elems", "A_elems"];

#[derive(Clone)]
pub(super) enum Argument {
    /// An array among these is on the host.
    Plain(Value),
    /// A number that was written with a unit.
    Length(Length),
    Result(Slot),
    List(Vec<Argument>),
}

impl Argument {
    fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::List(items) => items.iter().flat_map(Self::leaves).collect(),
            single => vec![single],
        }
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.leaves()
            .into_iter()
            .filter_map(|it| if let Self::Result(slot) = it { Some(*slot) } else { None })
    }

    pub fn for_each_slot(&mut self, change: &dyn Fn(&mut Slot)) {
        match self {
            Self::Result(slot) => change(slot),
            Self::List(items) => items.iter_mut().for_each(|it| it.for_each_slot(change)),
            _ => {}
        }
    }

    pub fn lengths(&self) -> impl Iterator<Item = &Length> {
        self.leaves()
            .into_iter()
            .filter_map(|it| if let Self::Length(length) = it { Some(length) } else { None })
    }

    /// The value as far as it can be checked, or `None` if it depends on a result.
    fn as_written(&self) -> Option<Value> {
        match self {
            Self::Plain(value) => Some(value.clone()),
            Self::Length(length) => Some(length.stand_in()),
            Self::Result(_) => None,
            Self::List(items) => {
                items.iter().map(Self::as_written).collect::<Option<_>>().map(Value::List)
            }
        }
    }
}

impl Plan {
    pub(super) fn argument(
        &mut self,
        operation: &Operation,
        parameter: &Parameter,
        term: Term,
    ) -> Result<Argument> {
        let (at, kind) = (term.at, parameter.kind);
        let blame = |error: crate::Error| at.blame(error.in_operation(operation.name));
        let mut argument = self.term(operation, parameter, term)?;
        match (&argument, argument.as_written()) {
            (Argument::List(_), Some(list)) if kind.takes_array() => {
                argument = Argument::Plain(Value::Array(array_of(&list).map_err(blame)?));
            }
            (Argument::List(_), _) => {}
            _ if matches!(kind, Kind::List(_)) => argument = Argument::List(vec![argument]),
            _ => {}
        }
        if let Some(value) = argument.as_written() {
            parameter.check(&value).map_err(blame)?;
        }
        argument.slots().try_for_each(|slot| self.check_content(operation, parameter, slot, at))?;
        Ok(argument)
    }

    /// Refuses a result that the parameter could never take.
    pub(super) fn check_content(
        &self,
        operation: &Operation,
        parameter: &Parameter,
        slot: Slot,
        at: Position,
    ) -> Result<()> {
        let takes_array =
            parameter.kind.takes_array() || parameter.kind == Kind::List(&Kind::Array);
        let found = match self.steps[slot.step].content {
            Content::Table if parameter.kind.takes_table() => return Ok(()),
            Content::Table => "a table",
            Content::Picture => "a picture",
            Content::Values if parameter.kind.takes_table() => "a list of values",
            Content::Image if !takes_array => "an image",
            _ if self.is_number(slot) && takes_array && !parameter.kind.is_operand() => "a number",
            _ => return Ok(()),
        };
        let (name, allowed) = (parameter.name, parameter.allowed());
        Err(at.blame(error!(Type, "{}: {name} is {found}, and must be {allowed}", operation.name)))
    }

    fn is_number(&self, slot: Slot) -> bool {
        matches!(self.steps[slot.step].action,
            Action::Run(operation, _) if matches!(operation.returns, Kind::Real | Kind::Number))
    }

    fn term(
        &mut self,
        operation: &Operation,
        parameter: &Parameter,
        Term { form, at, .. }: Term,
    ) -> Result<Argument> {
        let blame = |error: crate::Error| at.blame(error.in_operation(operation.name));
        match form {
            Form::List(items) => {
                let items = items.into_iter().map(|item| self.term(operation, parameter, item));
                items.collect::<Result<_>>().map(Argument::List)
            }
            Form::Call(call) => self.invoke(call).map(Argument::Result),
            Form::Quoted(path) if parameter.kind.takes_array() => {
                let mut file = self.files.image(path.as_ref()).map_err(blame)?;
                file.is_reduced = matches!(operation.reach, Reach::Lines);
                let whole = Value::Array(file.pixels.clone());
                parameter.check(&whole).map_err(blame)?;
                match WITH_COMPONENTS.contains(&parameter.name) {
                    true => Ok(Argument::Plain(whole)),
                    false => self
                        .push(Action::File(file.into(), None), at, Content::Image)
                        .map(Argument::Result),
                }
            }
            Form::Quoted(path) if parameter.kind.takes_file() => {
                let bytes = self.files.model(path.as_ref()).map_err(blame)?;
                Ok(Argument::Plain(Value::Loaded(path.into(), bytes)))
            }
            Form::Word(text) | Form::Quoted(text) if parameter.kind.takes_text() => {
                Ok(Argument::Plain(Value::Text(text)))
            }
            Form::Word(word) if starts_as_number(&word) => number(&word, parameter).map_err(blame),
            Form::Word(word) | Form::Quoted(word) => {
                self.word(&word.to_lowercase(), parameter, at).map_err(blame)
            }
        }
    }

    fn word(&mut self, word: &str, parameter: &Parameter, at: Position) -> Result<Argument> {
        let mut known = parameter.kind.words();
        if let Some(choice) = known.iter().find(|choice| choice.eq_ignore_ascii_case(word)) {
            return Ok(Argument::Plain((*choice).into()));
        }
        if let Some(slot) = self.lookup(word, at) {
            return Ok(Argument::Result(slot));
        }
        Ok(Argument::Plain(match (word, word.parse::<f64>()) {
            ("true" | "false", _) => (word == "true").into(),
            ("none", _) => Value::None,
            (_, Ok(not_finite)) => not_finite.into(),
            _ => {
                let (name, allowed) = (parameter.name, parameter.allowed());
                known.extend(self.known_names().chain(["true", "false", "none"]));
                let advice =
                    suggestion(word, known).map_or(String::new(), |advice| format!(": {advice}"));
                bail!(Value, "{name} is {word:?}, and must be {allowed}{advice}")
            }
        }))
    }
}

fn number(word: &str, parameter: &Parameter) -> Result<Argument> {
    let bare = word.strip_suffix("px").unwrap_or(word);
    let scalar = bare.parse::<i64>().map(Scalar::from).or(bare.parse::<u64>().map(Scalar::from));
    if let Ok(scalar) = scalar.or(bare.parse::<f64>().map(Scalar::from)) {
        return Ok(Argument::Plain(Value::Number(scalar)));
    }
    let name = parameter.name;
    match Length::signed(word) {
        Some(length) if parameter.measure != Measure::Other => Ok(Argument::Length(length)),
        Some(_) => bail!(Value, "{name} is {word}, and takes no unit"),
        None => bail!(Value, "{name} is {word}, which is not a number"),
    }
}

/// Nested lists of numbers as an array on the host.
fn array_of(list: &Value) -> Result<Array> {
    let (mut shape, mut level) = (Vec::new(), vec![list]);
    let ragged = || error!(Value, "an array is written as numbers in lists of equal length");
    while let Some(Value::List(first)) = level.first() {
        shape.push(first.len());
        let rows = level.iter().map(|row| match row {
            Value::List(items) if items.len() == first.len() => Ok(items),
            _ => Err(ragged()),
        });
        level = rows.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    }
    let numbers = level
        .iter()
        .map(|it| if let Value::Number(number) = it { Ok(*number) } else { Err(ragged()) });
    let numbers: Vec<_> = numbers.collect::<Result<_>>()?;
    let whole: Option<Vec<i64>> = numbers.iter().map(|it| it.to_i128()?.try_into().ok()).collect();
    match whole {
        Some(whole) => Array::from_slice(&Device::cpu(), &shape, &whole),
        None => {
            let reals: Vec<_> = numbers.iter().map(|number| number.to_f64()).collect();
            Array::from_slice(&Device::cpu(), &shape, &reals)?.astype(DType::F32).eval()
        }
    }
}
