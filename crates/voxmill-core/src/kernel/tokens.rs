//! OpenCL C as a list of tokens, before any macro is expanded.

/// A name, a number or one character of punctuation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// Where it starts in the source.
    pub at: usize,
    /// Whether it is part of a `#` line.
    pub in_directive: bool,
}

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        is_name(self.text)
    }

    pub fn end(&self) -> usize {
        self.at + self.text.len()
    }
}

pub(super) fn is_name(text: &str) -> bool {
    let is_part = |it: char| it.is_ascii_alphanumeric() || it == '_';
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_part)
}

/// Leaves out comments, strings and white space.
pub(super) fn tokenize(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut at, mut in_directive) = (Vec::new(), 0, false);
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let through =
            |end: &str| rest[2..].find(end).map_or(rest.len(), |found| 2 + found + end.len());
        let (length, is_token) = match first {
            '/' if rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), false),
            '/' if rest.starts_with("/*") => (through("*/"), false),
            '\\' if rest.starts_with("\\\n") || rest.starts_with("\\\r\n") => {
                (rest.find('\n').map_or(1, |end| end + 1), false)
            }
            '"' | '\'' => (quoted_length(rest, first), false),
            _ if first.is_whitespace() => (first.len_utf8(), false),
            _ => (word_length(rest).max(first.len_utf8()), true),
        };
        in_directive = first == '#' || in_directive && first != '\n';
        if is_token {
            tokens.push(Token { text: &rest[..length], at, in_directive });
        }
        at += length;
    }
    tokens
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = true;
    let end = text.find(|next| {
        let ends = !is_escaped && (next == quote || next == '\n');
        is_escaped = !is_escaped && next == '\\';
        ends
    });
    end.map_or(text.len(), |end| end + usize::from(text[end..].starts_with(quote)))
}

/// The length of the name or number that starts the text, or 0.
fn word_length(text: &str) -> usize {
    let is_number =
        text.strip_prefix('.').unwrap_or(text).starts_with(|it: char| it.is_ascii_digit());
    let mut previous = ' ';
    let end = text.find(|next: char| {
        let is_exponent_sign =
            "eEpP".contains(std::mem::replace(&mut previous, next)) && "+-".contains(next);
        !(next.is_ascii_alphanumeric()
            || next == '_'
            || is_number && (next == '.' || is_exponent_sign))
    });
    end.unwrap_or(text.len())
}

/// The position of the bracket that closes the one at `open`.
pub(super) fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let (first, mut depth) = (tokens.get(open)?, 0usize);
    for (index, token) in tokens.iter().enumerate().skip(open) {
        match token.text {
            _ if token.in_directive && !first.in_directive => {}
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" if depth == 1 => return Some(index),
            ")" | "]" | "}" => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

/// The name that is called with the token at `index` in its arguments, and that argument's number.
pub(super) fn enclosing_call<'a>(tokens: &[Token<'a>], index: usize) -> Option<(&'a str, usize)> {
    let (mut depth, mut commas) = (0, 0);
    for before in (1..index).rev() {
        match tokens[before].text {
            ";" | "{" | "}" => break,
            ")" | "]" => depth += 1,
            "(" if depth == 0 => return Some((tokens[before - 1].text, commas)),
            "[" if depth == 0 => break,
            "(" | "[" => depth -= 1,
            "," if depth == 0 => commas += 1,
            _ => {}
        }
    }
    None
}

/// A replacement of a range of bytes.
pub(super) type Edit = (std::ops::Range<usize>, String);

/// The source with edits that do not overlap.
pub(super) fn edited(source: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.0.start, edit.0.end));
    edits.dedup();
    let (mut result, mut done) = (String::new(), 0);
    for (range, text) in edits {
        result += source.get(done..range.start).unwrap_or_default();
        result += &text;
        done = done.max(range.end);
    }
    result + &source[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_strings_and_directives_are_told_apart() {
        let source = "#define A(x) \\\n x // y\nf(1.5e-3f, \"a\\\"b\", '}') /* z */ µ.w";
        let tokens = tokenize(source);
        let texts = |wanted| {
            tokens
                .iter()
                .filter(|it| it.in_directive == wanted)
                .map(|it| it.text)
                .collect::<Vec<_>>()
        };
        assert_eq!(texts(true), ["#", "define", "A", "(", "x", ")", "x"]);
        assert_eq!(texts(false), ["f", "(", "1.5e-3f", ",", ",", ")", "µ", ".", "w"]);
    }
}
