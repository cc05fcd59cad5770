//! `voxmill ops`.

use crate::say;
use serde_json::{Value, json};
use voxmill::internal::registry::{self, Kind, Measure, Operation, Parameter, suggestion};
use voxmill::{Error, Result};
use voxmill_base::error;

/// `name` is that of an operation or, failing that, of a family.
pub fn run(name: Option<&str>, as_json: bool) -> Result<()> {
    let wanted = name.map(str::to_lowercase);
    let mut listed = registry::operations();
    listed.retain(|it| wanted.as_ref().is_none_or(|wanted| it.family().name == wanted));
    match (wanted.as_deref().and_then(registry::find), as_json) {
        (Some(operation), false) => describe(operation),
        (Some(operation), true) => say!("{:#}", to_json(operation)),
        _ if listed.is_empty() => return Err(unknown(name.unwrap_or_default())),
        (None, false) => list(&listed),
        (None, true) => say!("{:#}", Value::from_iter(listed.into_iter().map(to_json))),
    }
    Ok(())
}

fn unknown(name: &str) -> Error {
    let advice = suggestion(name, registry::operations().iter().map(|it| it.name));
    let advice = advice.unwrap_or("`voxmill ops` lists them".into());
    error!(Value, "there is no operation {name:?}: {advice}")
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
    let parts = operation.documentation();
    json!({
        "name": operation.name, "family": operation.family().name,
        "doc": format!("{}\n\n{}", parts.description, parts.returns),
        "example": parts.example, "see_also": parts.related,
        "parameters": Value::from_iter(parameters_of(operation).map(parameter)),
    })
}

fn list(operations: &[&Operation]) {
    for members in operations.chunk_by(|a, b| a.family() == b.family()) {
        let family = members[0].family();
        say!("{} ({}): {}", family.title, family.name, family.summary);
        for operation in members {
            say!("  {:<28} {}", operation.name, operation.summary());
        }
        say!("");
    }
    say!("`voxmill ops NAME` describes one operation, or lists one family.");
}

fn describe(operation: &Operation) {
    let parts = operation.documentation();
    say!("{}\n\n{}\n\nParameters:", operation.name, parts.description);
    for parameter in parameters_of(operation) {
        let default =
            parameter.default.map_or(String::new(), |default| format!(" = {}", default()));
        let unit = if parameter.measure == Measure::Other { "" } else { " (a length: 3 or 2um)" };
        say!("  {}{default}: {}{unit}", parameter.name, parameter.allowed());
        say!("      {}", parameter.doc.replace('\n', "\n      "));
    }
    say!("\n{}\nA result depends on {}.", parts.returns, operation.reach.describe());
    say!("\nExample in Python:\n  {}", parts.example.replace('\n', "\n  "));
    say!("\nSee also: {}", parts.related.join(", "));
}

/// A parameter's documentation, for an option that passes it on.
pub fn help_for(operation: &str, parameter: &str) -> String {
    let parameters = registry::find(operation).map_or(&[][..], |operation| operation.parameters);
    let found = parameters.iter().find(|candidate| candidate.name == parameter);
    found.map_or(String::new(), |parameter| parameter.doc.replace('\n', " "))
}
