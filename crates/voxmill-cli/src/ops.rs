//! `voxmill ops`.

use crate::say;
use serde_json::{Value, json};
use voxmill::Result;
use voxmill::registry::{self, Kind, Measure, Operation, Parameter, suggestion};
use voxmill_base::error;

pub fn run(name: Option<&str>, as_json: bool) -> Result<()> {
    let find = |name: &str| {
        registry::find(&name.to_lowercase()).ok_or_else(|| {
            let advice = suggestion(name, registry::operations().iter().map(|it| it.name));
            error!(
                Value,
                "there is no operation {name:?}: {}",
                advice.unwrap_or("`voxmill ops` lists them".into())
            )
        })
    };
    match (name.map(find).transpose()?, as_json) {
        (None, false) => list(),
        (Some(operation), false) => describe(operation),
        (None, true) => {
            say!("{:#}", Value::from_iter(registry::operations().into_iter().map(to_json)))
        }
        (Some(operation), true) => say!("{:#}", to_json(operation)),
    }
    Ok(())
}

fn parameters_of(operation: &Operation) -> impl Iterator<Item = &Parameter> {
    operation.parameters.iter().filter(|parameter| parameter.kind != Kind::Out)
}

fn to_json(operation: &Operation) -> Value {
    let parameter = |it: &Parameter| {
        json!({
            "name": it.name, "doc": it.doc, "allowed": it.allowed(), "is_length": it.measure != Measure::Other,
            "default": it.default.map(|default| default().to_string()),
        })
    };
    json!({
        "name": operation.name, "family": operation.family().name, "doc": operation.doc,
        "parameters": Value::from_iter(parameters_of(operation).map(parameter)),
    })
}

fn list() {
    for family in registry::operations().chunk_by(|a, b| a.family() == b.family()) {
        say!("{}", family[0].family().title);
        for operation in family {
            say!("  {:<28} {}", operation.name, operation.summary());
        }
    }
}

fn describe(operation: &Operation) {
    say!("{}\n\n{}\n\nParameters:", operation.name, operation.doc);
    for parameter in parameters_of(operation) {
        let default =
            parameter.default.map_or(String::new(), |default| format!(" = {}", default()));
        let unit = if parameter.measure == Measure::Other { "" } else { " (a length: 3 or 2um)" };
        say!("  {}{default}: {}{unit}", parameter.name, parameter.allowed());
        say!("      {}", parameter.doc.replace('\n', "\n      "));
    }
    say!("\nA result depends on {}.", operation.reach.describe());
}

/// A parameter's documentation, for an option that passes it on.
pub fn help_for(operation: &str, parameter: &str) -> String {
    let parameters = registry::find(operation).map_or(&[][..], |operation| operation.parameters);
    let found = parameters.iter().find(|candidate| candidate.name == parameter);
    found.map_or(String::new(), |parameter| parameter.doc.replace('\n', " "))
}
