//! Where each step and each value lies in a pipeline's text, so that an editor can change one and
//! leave the rest as it was written.

use super::plan::{next_free, parameter_named, taking_previous};
use super::syntax::{Invocation, Statement, parse};
use super::tokens::Position;
use crate::Result;
use crate::registry::{self, Operation};
use std::ops::Range;

/// A line and a column in characters, both counted from 1.
pub type Place = (usize, usize);

/// One step as it is written.
pub struct WrittenStep {
    pub span: Range<Place>,
    /// `None` for a step such as `channel DAPI`, and for a name that no operation has.
    pub operation: Option<&'static Operation>,
    /// The parameter that gets the result of the step before.
    pub takes_previous: Option<&'static str>,
    pub values: Vec<WrittenValue>,
    /// Where a further value would go.
    pub values_end: Place,
    /// Whether the values are within brackets.
    pub is_enclosed: bool,
    /// What `as` or `save` calls the results.
    pub names: Vec<String>,
    pub is_saved: bool,
}

/// One value of a step.
pub struct WrittenValue {
    /// `None` if it fits no parameter.
    pub parameter: Option<&'static str>,
    /// That of the parameter's name if it is written, and else of the value.
    pub start: Place,
    pub span: Range<Place>,
}

/// The steps of a text. Only the grammar is checked, so a step may still lack a value.
pub fn layout(text: &str) -> Result<Vec<WrittenStep>> {
    Ok(parse(text)?.into_iter().map(written).collect())
}

fn place(at: Position) -> Place {
    (at.line, at.column)
}

fn written(Statement { call, names, is_saved, span }: Statement) -> WrittenStep {
    let operation = call.as_ref().and_then(|it| registry::find(&it.name));
    let (takes_previous, values) = call.as_ref().map(|it| bound(it, operation)).unwrap_or_default();
    WrittenStep {
        operation,
        takes_previous,
        values,
        values_end: place(call.as_ref().map_or(span.start, |it| it.arguments_end)),
        is_enclosed: call.is_some_and(|it| it.is_enclosed),
        names: names.into_iter().map(|it| it.0).collect(),
        is_saved,
        span: place(span.start)..place(span.end),
    }
}

/// The parameter for the previous result, and that of each value, as a plan would choose them.
fn bound(
    call: &Invocation,
    operation: Option<&'static Operation>,
) -> (Option<&'static str>, Vec<WrittenValue>) {
    let parameters = operation.map_or(&[][..], |it| it.parameters);
    let named = |name: &str| parameter_named(operation?, name).ok();
    let mut given = Vec::from_iter(call.arguments.iter().filter_map(|it| named(&it.0.as_ref()?.0)));
    let previous = taking_previous(parameters, |index| given.contains(&index));
    given.extend(previous);
    let mut values = Vec::new();
    for (key, term) in &call.arguments {
        let index = match key {
            Some((name, _)) => named(name),
            None => next_free(parameters, |index| given.contains(&index)),
        };
        given.extend(index);
        values.push(WrittenValue {
            parameter: index.map(|it| parameters[it].name),
            start: place(key.as_ref().map_or(term.at, |it| it.1)),
            span: place(term.at)..place(term.end),
        });
    }
    (previous.map(|it| parameters[it].name), values)
}
