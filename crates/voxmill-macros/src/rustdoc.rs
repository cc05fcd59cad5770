//! Lays out an operation's doc comment for rustdoc.

/// The comment with `parameters` after its description, a heading on each later part, and links to
/// the related operations.
pub fn page(doc: &str, parameters: &str) -> String {
    let (text, related) = doc.split_once("\n\nSee also ").unwrap_or((doc, ""));
    let names = related.split('`').skip(1).step_by(2);
    let links: Vec<_> = names.map(|name| format!("[`{name}`](crate::{name}())")).collect();
    let text = text
        .replacen("\n\nReturns ", &format!("\n\n{parameters}\n\n# Result\n\nReturns "), 1)
        .replacen("```pycon", "# Example in Python\n\n```pycon", 1);
    format!("{text}\n\n# See also\n\n{}", links.join(", "))
}
