//! The changes that are made to a user's source. None adds or removes a line.

use super::outline::Outline;
use super::survey::LAUNCH_FUNCTIONS;
use super::tokens::{Edit, Token, closing};
use super::types::Type;
use voxmill_base::{Result, bail};
use voxmill_driver::{Parameter, Passing};

/// The parameter that carries the launch's and the arrays' sizes; see `launch.cl`.
pub(super) const HIDDEN: &str = "vm_launch";

fn replace(token: &Token, text: &str) -> Edit {
    (token.at..token.end(), text.to_owned())
}

/// Passes the hidden parameter to every function, so that helpers know sizes without a new build.
/// With `guard`, the kernel's work-items beyond the global size return at once.
pub(super) fn thread_sizes(outline: &Outline, kernel: &str, guard: bool) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (index, token) in outline.tokens.iter().enumerate() {
        if let Some((_, replacement)) = LAUNCH_FUNCTIONS.iter().find(|it| it.0 == token.text) {
            edits.push(replace(token, replacement));
        }
        let is_ours = outline.text(index + 1) == "(" && outline.definition(token.text).is_some();
        let Some(close) = is_ours.then(|| closing(&outline.tokens, index + 1)).flatten() else {
            continue;
        };
        let declaration =
            outline.functions.iter().find(|function| function.parameters.start == index + 2);
        let hidden = if declaration.is_some() {
            format!("const vm_sizes {HIDDEN}")
        } else {
            HIDDEN.to_owned()
        };
        let at = outline.tokens[close].at;
        let is_empty = outline.source[outline.tokens[index + 1].end()..at].trim().is_empty();
        edits.push(match close - index - 2 {
            0 if is_empty || declaration.is_some() => (at..at, hidden),
            1 if outline.text(close - 1) == "void" => replace(&outline.tokens[close - 1], &hidden),
            _ => (at..at, format!(", {hidden}")),
        });
        if let Some(brace) =
            declaration.filter(|it| guard && it.name == kernel).and_then(|it| it.body)
        {
            edits.push(replace(&outline.tokens[brace], "{ if (VM_IS_SURPLUS) return;"));
        }
    }
    edits
}

/// Has the compiler's front end inline every helper.
pub(super) fn inlined_helpers(outline: &Outline) -> Vec<Edit> {
    let helpers = outline.functions.iter().filter(|it| !it.is_kernel && it.body.is_some());
    let names = helpers.map(|function| outline.tokens[function.parameters.start - 2].at);
    names.map(|at| (at..at, "__attribute__((always_inline)) ".to_owned())).collect()
}

/// Makes samplers plain integers, and sends image reads through the code that understands those.
/// Each name keeps its length, so columns in error messages stay right.
pub(super) fn software_samplers(outline: &Outline) -> Vec<Edit> {
    let is_global =
        |index| !outline.functions.iter().any(|function| function.extent.contains(&index));
    let edit = |(index, token): (usize, &Token)| match token.text {
        "sampler_t" => {
            let before = outline.tokens[..index]
                .iter()
                .rev()
                .take_while(|it| it.is_name() && !it.in_directive);
            let after = outline.tokens[index..].iter().take_while(|it| it.is_name());
            let has_place = before
                .chain(after)
                .any(|it| matches!(it.text, "constant" | "__constant" | "typedef"));
            let is_initialised = outline.tokens[index..]
                .iter()
                .find(|it| !it.is_name())
                .is_some_and(|it| it.text == "=");
            // Only a sampler may stand outside functions without `__constant`.
            let needs_constant =
                is_global(index) && is_initialised && !has_place && !token.in_directive;
            Some(replace(token, if needs_constant { "vm_global" } else { "vm_sample" }))
        }
        name => Some(replace(token, &format!("vm_r_image{}", name.strip_prefix("read_image")?))),
    };
    outline.tokens.iter().enumerate().filter_map(edit).collect()
}

/// PoCL knows a sampler or an image by its type's name, and crashes on a typedef of one. This puts
/// the real type into the kernel's declarations, or gives `None` if there is no such typedef.
pub(super) fn spell_out_objects(
    outline: &Outline,
    kernel: &str,
    parameters: &[(Parameter, Type)],
) -> Result<Option<Vec<Edit>>> {
    let is_disguised = |(parameter, kind): &&(Parameter, Type)| {
        matches!(kind, Type::Sampler | Type::Image(_)) && parameter.type_name != kind.to_string()
    };
    let Some((parameter, kind)) = parameters.iter().find(is_disguised) else { return Ok(None) };
    let access = if parameter.passing == Passing::WriteImage { "__write_only " } else { "" };
    let declarations = outline.functions.iter().filter(|function| function.name == kernel);
    let edits: Vec<_> = declarations
        .flat_map(|function| &outline.tokens[function.parameters.clone()])
        .filter(|token| token.text == parameter.type_name)
        .map(|token| replace(token, &format!("{access}{kind}")))
        .collect();
    if edits.is_empty() {
        bail!(
            Type,
            "declare {} as {kind} itself, since some drivers crash on a typedef of it",
            parameter.name
        );
    }
    Ok(Some(edits))
}

/// Makes floats of the double literals in the statement at a byte of the source.
pub(super) fn float_literals(outline: &Outline, at: usize) -> Vec<Edit> {
    let (before, after) =
        outline.tokens.split_at(outline.tokens.partition_point(|token| token.at < at));
    let continues = |token: &&Token| !matches!(token.text, ";" | "{" | "}");
    let statement =
        before.iter().rev().take_while(continues).chain(after.iter().take_while(continues));
    let edit = |token: &Token| match token.text {
        name if name.starts_with("M_") && !name.ends_with("_F") => {
            Some(replace(token, &format!("{name}_F")))
        }
        text if !token.is_name()
            && text.parse::<f64>().is_ok()
            && text.contains(['.', 'e', 'E']) =>
        {
            Some(replace(token, &format!("{text}f")))
        }
        _ => None,
    };
    statement.filter_map(edit).collect()
}
