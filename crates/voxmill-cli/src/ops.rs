//! `voxmill ops`.

use crate::say;
use voxmill::Result;
use voxmill::registry::{self, Kind, Operation};
use voxmill_base::error;

pub fn run(name: Option<&str>) -> Result<()> {
    let Some(name) = name else {
        list();
        return Ok(());
    };
    let unknown = || error!(Value, "there is no operation {name:?}: `voxmill ops` lists them");
    describe(registry::find(name).ok_or_else(unknown)?);
    Ok(())
}

fn list() {
    for family in registry::operations().chunk_by(|a, b| a.family() == b.family()) {
        say!("{}", family[0].family());
        for operation in family {
            say!("  {:<18} {}", operation.name, operation.summary());
        }
    }
}

fn describe(operation: &Operation) {
    say!("{}\n\n{}\n\nParameters:", operation.name, operation.doc);
    for parameter in operation.parameters.iter().filter(|parameter| parameter.kind != Kind::Out) {
        let default =
            parameter.default.map_or(String::new(), |default| format!(" = {}", default()));
        say!("  {}{default}: {}", parameter.name, parameter.allowed());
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
