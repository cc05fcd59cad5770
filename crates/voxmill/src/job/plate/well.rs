//! A well's name, however it is written.

use super::built_in;
use crate::{Error, Result};
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::LazyLock;
use voxmill_base::error;

/// The largest plates have 48 rows of 72 wells.
const LAST: (u32, u32) = (48, 72);

/// Rows and columns count from 1. Wells sort row by row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Well {
    pub row: u32,
    pub column: u32,
}

impl Well {
    pub fn new(row: u32, column: u32) -> Option<Self> {
        ((1..=LAST.0).contains(&row) && (1..=LAST.1).contains(&column))
            .then_some(Self { row, column })
    }

    /// The row is given by its letters or by its number.
    pub fn at(row: &str, column: &str) -> Option<Self> {
        Self::new(row_number(row.trim())?, column.trim().parse().ok()?)
    }

    /// From `B03`, `b3`, `B - 3` or `r02c03`.
    pub fn parse(text: &str) -> Option<Self> {
        static FORMS: LazyLock<Regex> = LazyLock::new(|| {
            built_in(r"(?i)^(?:r([0-9]+)c([0-9]+)|([a-z]{1,2})[-_ /:.]*([0-9]+))$")
        });
        let (_, [row, column]) = FORMS.captures(text.trim())?.extract();
        Self::at(row, column)
    }
}

fn row_number(text: &str) -> Option<u32> {
    let number = |letter: u8| u32::from(letter - b'A') + 1;
    match *text.to_ascii_uppercase().as_bytes() {
        [only @ b'A'..=b'Z'] => Some(number(only)),
        [b'A', second @ b'A'..=b'Z'] => Some(26 + number(second)),
        _ => text.parse().ok(),
    }
}

impl fmt::Display for Well {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = char::from(b'A' + ((self.row - 1) % 26) as u8);
        write!(f, "{}{letter}{:02}", if self.row > 26 { "A" } else { "" }, self.column)
    }
}

impl From<Well> for String {
    fn from(well: Well) -> Self {
        well.to_string()
    }
}

impl TryFrom<String> for Well {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text).ok_or_else(|| error!(Value, "{text:?} is not a well such as B03"))
    }
}
