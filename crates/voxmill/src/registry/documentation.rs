//! The parts of an operation's doc comment, which each front end lays out in its own way.

/// A doc comment is a description, a paragraph that starts with "Returns", a Python session in a
/// `pycon` block, and a sentence that starts with "See also". A part that is missing is empty.
#[derive(Debug, PartialEq)]
pub struct Documentation {
    pub description: &'static str,
    /// The whole paragraph.
    pub returns: &'static str,
    /// A doctest, in which `vm` is voxmill and `np` is NumPy.
    pub example: &'static str,
    /// The names of related operations.
    pub related: Vec<&'static str>,
}

impl Documentation {
    pub(super) fn parse(doc: &'static str) -> Self {
        let (rest, related) = doc.split_once("\n\nSee also ").unwrap_or((doc, ""));
        let (rest, example) = rest.split_once("\n\n```pycon\n").unwrap_or((rest, ""));
        let (description, returns) = rest.split_at(rest.find("\n\nReturns ").unwrap_or(rest.len()));
        Self {
            description,
            returns: returns.trim_start(),
            example: example.trim_end_matches("\n```"),
            related: related.split('`').skip(1).step_by(2).collect(),
        }
    }
}
