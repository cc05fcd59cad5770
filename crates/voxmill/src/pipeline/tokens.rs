//! Cutting a pipeline's text into words and signs.

use crate::{Error, ErrorKind, Result};
use std::fmt;

/// A place in the text, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub fn error(self, message: impl fmt::Display) -> Error {
        self.blame(Error::new(ErrorKind::Value, message.to_string()))
    }

    pub fn blame(self, cause: Error) -> Error {
        Error::new(cause.kind(), format!("line {}, column {}: {cause}", self.line, self.column))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// A name, or a number with any unit.
    Word(String),
    Quoted(String),
    /// One of `=,()[]`, or `|` for the end of a step.
    Sign(char),
}

impl Token {
    /// How many characters of the text it takes.
    pub fn width(&self) -> usize {
        match self {
            Self::Word(word) => word.chars().count(),
            Self::Quoted(text) => text.chars().count() + 2,
            Self::Sign(_) => 1,
        }
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(text) | Self::Quoted(text) => write!(f, "{text:?}"),
            Self::Sign('|') => f.write_str("the end of the step"),
            Self::Sign(sign) => write!(f, "\"{sign}\""),
        }
    }
}

/// The tokens of a text. The last is always the end of a step.
pub(super) fn tokens(text: &str) -> Result<Vec<(Token, Position)>> {
    let is_in_word = |it: char| it.is_alphanumeric() || "_.+-".contains(it);
    let (mut tokens, mut open_brackets) = (Vec::new(), 0usize);
    let mut at = Position { line: 0, column: 1 };
    for line in text.replace("\r\n", "\n").split(['\n', '\r']) {
        at = Position { line: at.line + 1, column: 1 };
        let mut rest = line.trim_start_matches('\u{feff}');
        while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
            let (token, len) = match first {
                '"' | '\'' => {
                    let end = rest[1..]
                        .find(first)
                        .ok_or_else(|| at.error("this quote is not closed"))?;
                    (Some(Token::Quoted(rest[1..=end].to_owned())), end + 2)
                }
                '=' | ',' | '|' | '(' | ')' | '[' | ']' => (Some(Token::Sign(first)), 1),
                _ if first.is_whitespace() => (None, first.len_utf8()),
                _ if is_in_word(first) => {
                    let len = rest.find(|it| !is_in_word(it)).unwrap_or(rest.len());
                    (Some(Token::Word(rest[..len].to_owned())), len)
                }
                char::REPLACEMENT_CHARACTER | '\0' => {
                    return Err(at.error("this character is not UTF-8: save the file as that"));
                }
                _ => return Err(at.error(format!("{first:?} has no meaning here"))),
            };
            open_brackets += usize::from("([".contains(first));
            open_brackets = open_brackets.saturating_sub(")]".contains(first).into());
            tokens.extend(token.map(|token| (token, at)));
            at.column += rest[..len].chars().count();
            rest = &rest[len..];
        }
        // A list may go on over several lines.
        if open_brackets == 0 {
            tokens.push((Token::Sign('|'), at));
        }
    }
    tokens.push((Token::Sign('|'), at));
    Ok(tokens)
}
