//! The functions of a source, as far as they can be seen without expanding macros.
//!
//! Whatever is built on this is checked by the compiler, and has a fallback that does without it.

use super::tokens::{Edit, Token, closing, tokenize};
use std::ops::Range;

/// A function's definition or prototype, as positions of tokens.
pub(super) struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    /// From its first token through its last.
    pub extent: Range<usize>,
    /// Between its parentheses.
    pub parameters: Range<usize>,
    /// The brace that opens its body.
    pub body: Option<usize>,
}

pub(super) struct Outline<'a> {
    pub source: &'a str,
    pub tokens: Vec<Token<'a>>,
    pub functions: Vec<Function<'a>>,
}

impl<'a> Outline<'a> {
    pub fn new(source: &'a str) -> Self {
        let tokens = tokenize(source);
        let is_macro = |name| {
            tokens.windows(2).any(|pair| {
                pair[0].in_directive && pair[0].text == "define" && pair[1].text == name
            })
        };
        let code_from =
            |index: usize| (index..tokens.len()).find(|&index| !tokens[index].in_directive);
        let (mut functions, mut start, mut next) = (Vec::new(), 0, 0);
        let mut candidate: Option<(usize, usize)> = None;
        while let Some(index) = code_from(next) {
            let text = tokens[index].text;
            let last =
                if matches!(text, "(" | "{" | "[") { closing(&tokens, index) } else { Some(index) };
            let Some(last) = last else { break };
            let before = index
                .checked_sub(1)
                .map(|before| tokens[before])
                .filter(|it| it.is_name() && !it.in_directive);
            match (text, candidate) {
                ("(", None)
                    if before.is_some_and(|it| {
                        !it.text.starts_with("__attribute") && !is_macro(it.text)
                    }) =>
                {
                    candidate = Some((index, last));
                }
                ("{" | ";", Some((open, close))) => functions.push(Function {
                    name: tokens[open - 1].text,
                    is_kernel: tokens[start..open]
                        .iter()
                        .any(|it| !it.in_directive && matches!(it.text, "kernel" | "__kernel")),
                    extent: start..last + 1,
                    parameters: open + 1..close,
                    body: (text == "{").then_some(index),
                }),
                _ => {}
            }
            if matches!(text, "{" | ";") {
                (start, candidate) = (last + 1, None);
            }
            next = last + 1;
        }
        let defined: Vec<_> =
            functions.iter().filter(|it| it.body.is_some()).map(|it| it.name).collect();
        functions.retain(|function| defined.contains(&function.name));
        Self { source, tokens, functions }
    }

    pub fn text(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    pub fn mentions(&self, test: impl Fn(&str) -> bool) -> bool {
        self.tokens.iter().any(|token| test(token.text))
    }

    pub fn definition(&self, name: &str) -> Option<&Function<'a>> {
        self.functions.iter().find(|function| function.name == name && function.body.is_some())
    }

    /// A type's name, and every typedef that leads to it.
    pub fn names_of(&self, original: &'a str) -> Vec<&'a str> {
        let mut names = vec![original];
        for statement in self.tokens.split(|token| token.text == ";") {
            let Some(start) = statement.iter().position(|token| token.text == "typedef") else {
                continue;
            };
            if let [before @ .., name] = &statement[start..]
                && before.iter().all(Token::is_name)
                && before.iter().any(|token| names.contains(&token.text))
            {
                names.push(name.text);
            }
        }
        names
    }

    /// The tokens of each parameter.
    pub fn parameters(&self, function: &Function) -> Vec<Vec<&'a str>> {
        let (mut all, mut index) = (vec![Vec::new()], function.parameters.start);
        while index < function.parameters.end {
            match (self.text(index), all.last_mut()) {
                _ if self.tokens[index].in_directive => {}
                ("(" | "[", _) => index = closing(&self.tokens, index).unwrap_or(index),
                (",", _) => all.push(Vec::new()),
                (text, Some(current)) if !text.starts_with("__attribute") => current.push(text),
                _ => {}
            }
            index += 1;
        }
        all
    }

    /// Blanks the kernels that `kept` has no use for, since they may need other macros or types.
    /// Lines and columns stay as they are.
    pub fn blank_other_kernels(&self, kept: &str) -> Vec<Edit> {
        let is_unused = |function: &&Function| {
            let uses = self.tokens.iter().filter(|token| token.text == function.name).count();
            uses == self.functions.iter().filter(|other| other.name == function.name).count()
        };
        let others =
            self.functions.iter().filter(|it| it.is_kernel && it.name != kept).filter(is_unused);
        let code = |function: &Function| {
            // A macro's call before the kernel may define anything, so it stays.
            let starts_kernel = |&index: &usize| {
                matches!(self.text(index), "kernel" | "__kernel" | "__attribute__")
                    && !self.tokens[index].in_directive
            };
            let first =
                function.extent.clone().find(starts_kernel).unwrap_or(function.extent.start);
            let tokens = &self.tokens[first..function.extent.end];
            let blank = move |(index, token): (usize, &Token)| {
                // Up to the next token, to take any string along.
                let next = tokens.get(index + 1).filter(|next| !next.in_directive);
                token.at..next.map_or(token.end(), |next| next.at)
            };
            tokens.iter().enumerate().filter(|it| !it.1.in_directive).map(blank).collect::<Vec<_>>()
        };
        let spaces = |range: Range<usize>| {
            let text = self.source[range.clone()]
                .chars()
                .map(|it| if it == '\n' { it } else { ' ' })
                .collect();
            (range, text)
        };
        match self.definition(kept) {
            Some(_) => others.flat_map(code).map(spaces).collect(),
            None => Vec::new(),
        }
    }
}
