//! A pipeline's grammar.
//!
//! ```text
//! step     = [name [arguments | "(" arguments ")"]] [("as" | "save") name {"," name}]
//! argument = [name "="] term {"," term}
//! term     = number [unit] | name | quoted | name "(" arguments ")" | "[" terms "]" | "(" terms ")"
//! ```

use super::tokens::{Position, Token, tokens};
use crate::Result;
use std::ops::Range;
use voxmill_base::bail;
use voxmill_io::picometres_in;

pub(super) const MAX_LENGTH: usize = 1 << 20;
/// Bounds the recursion of the parser and of all that walks its result.
const MAX_DEPTH: usize = 16;

pub(super) struct Statement {
    pub call: Option<Invocation>,
    pub names: Vec<(String, Position)>,
    pub is_saved: bool,
    pub span: Range<Position>,
}

pub(super) struct Invocation {
    pub name: String,
    pub at: Position,
    pub arguments: Vec<(Option<(String, Position)>, Term)>,
    /// Past the last of them, or where the first would be.
    pub arguments_end: Position,
    pub is_enclosed: bool,
}

pub(super) struct Term {
    pub form: Form,
    pub at: Position,
    pub end: Position,
}

pub(super) enum Form {
    Word(String),
    Quoted(String),
    List(Vec<Term>),
    Call(Invocation),
}

pub(super) fn parse(text: &str) -> Result<Vec<Statement>> {
    if text.len() > MAX_LENGTH {
        bail!(Value, "a pipeline has at most {MAX_LENGTH} bytes");
    }
    let (tokens, mut statements) = (tokens(text)?, Vec::new());
    let mut parser = Parser { tokens: &tokens, next: 0, depth: 0 };
    while parser.next < tokens.len() {
        if !parser.accept('|') {
            statements.push(parser.statement()?);
        }
    }
    Ok(statements)
}

pub(super) fn starts_as_number(word: &str) -> bool {
    word.trim_start_matches(['+', '-', '.']).starts_with(|it: char| it.is_ascii_digit())
}

struct Parser<'a> {
    tokens: &'a [(Token, Position)],
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &'a (Token, Position) {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    /// Past the last token that was taken.
    fn end(&self) -> Position {
        let (token, at) = &self.tokens[self.next.clamp(1, self.tokens.len()) - 1];
        Position { column: at.column + token.width(), ..*at }
    }

    fn sign_is(&self, ahead: usize, signs: &str) -> bool {
        matches!(self.peek(ahead).0, Token::Sign(sign) if signs.contains(sign))
    }

    fn word(&self, ahead: usize) -> Option<&'a str> {
        if let Token::Word(word) = &self.peek(ahead).0 { Some(word) } else { None }
    }

    fn accept(&mut self, sign: char) -> bool {
        let found = self.peek(0).0 == Token::Sign(sign);
        self.next += usize::from(found);
        found
    }

    fn unexpected<T>(&self, wanted: &str) -> Result<T> {
        let (token, at) = self.peek(0);
        Err(at.error(format!("expected {wanted}, not {token}")))
    }

    fn name(&mut self, wanted: &str) -> Result<(String, Position)> {
        let is_name = |word: &&str| !starts_as_number(word) && !word.contains(['.', '+']);
        let Some(word) = self.word(0).filter(is_name) else { return self.unexpected(wanted) };
        let at = self.peek(0).1;
        self.next += 1;
        Ok((word.to_lowercase(), at))
    }

    /// Whether the arguments end here, at `as`, `save` or the step's end.
    fn ends_at(&self, ahead: usize) -> bool {
        let is_naming = |word: &str| ["as", "save"].iter().any(|it| word.eq_ignore_ascii_case(it));
        self.sign_is(ahead, "|") || self.word(ahead).is_some_and(is_naming)
    }

    fn statement(&mut self) -> Result<Statement> {
        let span = self.peek(0).1..self.peek(0).1;
        let mut statement = Statement { call: None, names: Vec::new(), is_saved: false, span };
        if !self.ends_at(0) {
            let (name, at) = self.name("an operation")?;
            if self.sign_is(0, "=") {
                return Err(at.error(format!(
                    "expected an operation: parameters go on its line, and `... as {name}` names a result"
                )));
            }
            let is_enclosed = self.accept('(');
            statement.call = Some(self.invocation(name, at, is_enclosed)?);
        }
        if let Some(word) = self.word(0).filter(|_| self.ends_at(0)) {
            statement.is_saved = word.eq_ignore_ascii_case("save");
            self.next += 1;
            while statement.names.is_empty() || self.accept(',') {
                statement.names.push(self.name("a name")?);
            }
        }
        statement.span.end = self.end();
        if self.sign_is(0, "|") { Ok(statement) } else { self.unexpected("the end of the step") }
    }

    /// Reads the arguments that follow a name.
    fn invocation(&mut self, name: String, at: Position, is_enclosed: bool) -> Result<Invocation> {
        let (mut arguments, mut arguments_end) = (Vec::new(), self.end());
        while if is_enclosed { !self.accept(')') } else { !self.ends_at(0) } {
            let name = self.sign_is(1, "=").then(|| self.name("a parameter")).transpose()?;
            self.next += usize::from(name.is_some());
            self.refuse_decimal_comma()?;
            let mut terms = vec![self.term()?];
            while !is_enclosed && self.sign_is(0, ",") && !self.ends_at(1) && !self.sign_is(2, "=")
            {
                self.next += 1;
                terms.push(self.term()?);
            }
            let at = terms[0].at;
            arguments_end = self.end();
            let term = if terms.len() == 1 {
                terms.remove(0)
            } else {
                Term { form: Form::List(terms), at, end: arguments_end }
            };
            arguments.push((name, term));
            self.accept(',');
        }
        Ok(Invocation { name, at, arguments, arguments_end, is_enclosed })
    }

    /// Two whole numbers with only a comma between them could be one number or a list.
    fn refuse_decimal_comma(&self) -> Result<()> {
        let (Some(whole), Some(fraction)) = (self.word(0), self.word(2)) else { return Ok(()) };
        let (at, after) = (self.peek(0).1, self.peek(2).1);
        let is_longer_list = self.sign_is(3, ",") && self.word(4).is_some_and(starts_as_number);
        if self.sign_is(1, ",")
            && (after.line, after.column) == (at.line, at.column + whole.len() + 1)
            && whole.parse::<i128>().is_ok()
            && fraction.starts_with(|it: char| it.is_ascii_digit())
            && !fraction.contains('.')
            && !is_longer_list
        {
            return Err(at.error(format!(
                "{whole},{fraction} has a decimal comma: write {whole}.{fraction}, or [{whole}, {fraction}] for a list"
            )));
        }
        Ok(())
    }

    fn term(&mut self) -> Result<Term> {
        let (token, at) = self.peek(0);
        if self.depth == MAX_DEPTH {
            return Err(at.error("the brackets are nested too deeply"));
        }
        if self.ends_at(0) || self.sign_is(0, "=,)]") || self.sign_is(1, "=") {
            return self.unexpected("a value");
        }
        (self.next, self.depth) = (self.next + 1, self.depth + 1);
        let form = match token {
            Token::Quoted(text) => Form::Quoted(text.clone()),
            Token::Word(word) if starts_as_number(word) => {
                let is_unit = |unit: &&str| *unit == "px" || picometres_in(unit).is_some();
                let unit = self.word(0).filter(|unit| is_unit(unit) && !self.sign_is(1, "=("));
                self.next += usize::from(unit.is_some());
                Form::Word(format!("{word}{}", unit.unwrap_or_default()))
            }
            Token::Word(word) if self.accept('(') => {
                Form::Call(self.invocation(word.to_lowercase(), *at, true)?)
            }
            Token::Word(word) => Form::Word(word.clone()),
            Token::Sign(opening) => {
                let (mut items, closing) = (Vec::new(), if *opening == '[' { ']' } else { ')' });
                while !self.accept(closing) {
                    items.push(self.term()?);
                    if !self.accept(',') && self.peek(0).0 != Token::Sign(closing) {
                        return self.unexpected(&format!("\",\" or \"{closing}\""));
                    }
                }
                Form::List(items)
            }
        };
        self.depth -= 1;
        Ok(Term { form, at: *at, end: self.end() })
    }
}
