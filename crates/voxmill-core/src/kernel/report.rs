//! Reads compilers' logs, whose layout differs by vendor.

use crate::internal::ErrorContext;
use voxmill_base::{Error, error};

/// What NVIDIA's, Apple's and Oclgrind's compilers call the source, whatever `#line` says.
const FIXED_NAMES: [&str; 3] = ["<kernel>", "<program source>", "input.cl"];

/// One error at a place in the user's source.
pub(super) struct Diagnostic<'a> {
    line: usize,
    column: usize,
    pub message: &'a str,
}

impl Diagnostic<'_> {
    /// Its place as a byte of the source.
    pub fn offset_in(&self, source: &str) -> usize {
        let lines_before = source.split_inclusive('\n').take(self.line.saturating_sub(1));
        lines_before.map(str::len).sum::<usize>() + self.column.saturating_sub(1)
    }
}

/// The line and column after the file's name, and the text after them.
fn place<'a>(text: &'a str, file: &str) -> Option<(usize, usize, &'a str)> {
    let (line, rest) = text.split_once(file)?.1.strip_prefix(':')?.split_once(':')?;
    let (column, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
    Some((line.parse().ok()?, column.parse().ok()?, rest))
}

/// Understands `file:3:5: error: text` and `error: file:3:5 <Spelling=file:3:9>: text`.
pub(super) fn diagnostics<'a>(log: &'a str, file: &'a str) -> impl Iterator<Item = Diagnostic<'a>> {
    log.lines().filter(|line| line.contains("error: ")).filter_map(move |text| {
        let outer = place(text, file)?;
        // A later second place is an argument of the macro that starts at the first.
        let is_argument =
            |inner: &(usize, usize, &str)| outer.2.starts_with(" <") && inner.0 >= outer.0;
        let (line, column, rest) = place(outer.2, file).filter(is_argument).unwrap_or(outer);
        let message = rest.split_once(": ")?.1;
        let message = message.split_once("error: ").map_or(message, |it| it.1).trim();
        Some(Diagnostic { line, column, message })
    })
}

/// Some compilers ignore `#line`. This gives their places in the user's source its name and lines.
pub(super) fn relocated(failure: Error, file: &str, prelude_lines: usize) -> Error {
    let Some(log) = failure.build_log() else { return failure };
    let relocate = |text: &str| {
        let found = FIXED_NAMES.into_iter().find_map(|name| place(text, name));
        match found {
            Some((line, column, rest)) if line > prelude_lines => {
                format!("{file}:{}:{column}{rest}", line - prelude_lines)
            }
            _ => text.to_owned(),
        }
    };
    let log: String = log.split_inclusive('\n').map(relocate).collect();
    failure.with_log(log)
}

/// The first real error with the user's own line, and the whole log behind it.
pub(super) fn explain(failure: Error, kernel: &str, file: &str, source: &str) -> Error {
    let Some(log) = failure.build_log() else { return failure };
    let error = match diagnostics(log, file).next() {
        Some(Diagnostic { line, column, message }) => {
            let text = source.lines().nth(line.wrapping_sub(1)).unwrap_or_default();
            let before = text.get(..column.saturating_sub(1)).unwrap_or_default();
            let indent: String =
                before.chars().map(|it| if it == '\t' { it } else { ' ' }).collect();
            error!(
                Build,
                "kernel {kernel}: {file}, line {line}, column {column}: {message}\n{text}\n{indent}^"
            )
        }
        None => error!(Build, "kernel {kernel}: {failure}"),
    };
    error.with_log(log)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_counts_the_prelude_is_corrected() {
        let failure =
            error!(Build, "").with_log("<kernel>:9:1: note: n\n<kernel>:52:26: error: e\n");
        let corrected = relocated(failure, "a.cl", 48);
        assert_eq!(corrected.build_log(), Some("<kernel>:9:1: note: n\na.cl:4:26: error: e\n"));
    }

    #[test]
    fn both_layouts_of_a_log_are_read_past_warnings() {
        for log in [
            "a.cl:1:1: warning: unused\na.cl:3:14: error: no 'x': try y\nnote: candidate",
            "warning: a.cl:1:1: unused\nerror: a.cl:3:14 <Spelling=b.cl:9:2>: no 'x': try y",
            "error: a.cl:3:2 <Spelling=a.cl:3:14>: no 'x': try y",
        ] {
            let first = diagnostics(log, "a.cl").next().unwrap();
            assert_eq!((first.line, first.column, first.message), (3, 14, "no 'x': try y"));
        }
    }
}
