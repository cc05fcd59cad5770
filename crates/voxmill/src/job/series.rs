//! Telling apart the several images of one file, in messages and in the names of results.

use super::naming::joined;
use crate::Error;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;
use voxmill_base::address::redacted;
use voxmill_io::{Contents, stem_of};

/// The most bytes of a series' name that go into a file's name.
const LONGEST_NAME: usize = 64;
/// File systems allow 255 bytes, and a suffix follows the stem.
const LONGEST_STEM: usize = 200;

/// One of a file's several images, such as one position of the stage.
#[derive(Clone)]
pub struct Series {
    /// Counted from 0.
    pub number: usize,
    /// What the file calls it, which may be any text.
    pub name: Option<String>,
    /// How many the file has, or 0 if it cannot be opened.
    count: usize,
}

/// A file, or one series of it, as messages name it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub path: &'a Path,
    pub series: Option<&'a Series>,
}

pub(super) fn series_names(contents: &Contents) -> Vec<Option<String>> {
    let names = contents.series.iter().map(|series| series.name.clone());
    names.map(|name| name.filter(|it| !it.trim().is_empty())).collect()
}

impl Series {
    /// The images to work on in a file whose series have these names. Its only image is `None`.
    pub(super) fn list(names: &[Option<String>], chosen: Option<usize>) -> Vec<Option<Self>> {
        let count = names.len();
        let series = |number: usize| {
            let name = names.get(number).cloned().flatten();
            (count > 1 || number > 0).then_some(Self { number, name, count })
        };
        chosen.map_or(0..=count.max(1) - 1, |it| it..=it).map(series).collect()
    }

    /// The file's stem with the number, which makes it distinct, and with as much of the name as is
    /// safe on any file system.
    pub(super) fn stem_after(&self, stem: &OsStr) -> OsString {
        let digits = self.count.saturating_sub(1).to_string().len();
        let mut ending = format!("_s{:0digits$}", self.number);
        let limit = (ending.len() + LONGEST_NAME).min(LONGEST_STEM.saturating_sub(stem.len()));
        let name = self.name.as_deref().unwrap_or_default();
        let words = name.split(|it: char| !it.is_alphanumeric() && it != '-');
        let letters =
            words.filter(|it| !it.is_empty()).flat_map(|it| "_".chars().chain(it.chars()));
        for letter in letters {
            if ending.len() + letter.len_utf8() > limit {
                break;
            }
            ending.push(letter);
        }
        joined(&[stem, ending.trim_end_matches('_').as_ref()])
    }

    /// The same within a name that has an extension.
    pub(super) fn file_name_after(&self, name: &OsStr) -> OsString {
        let stem = stem_of(name.as_ref());
        let extension = String::from_utf8_lossy(&name.as_encoded_bytes()[stem.len()..]);
        joined(&[&self.stem_after(&stem), OsStr::new(&*extension)])
    }

    /// Whether the file could be opened, and has it.
    pub(super) fn exists(&self) -> bool {
        self.number < self.count
    }
}

impl Subject<'_> {
    /// Puts it before an error's message.
    pub(super) fn blame(self, error: Error) -> Error {
        Error::new(error.kind(), format!("{self}: {error}"))
    }
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", redacted(self.path).display())?;
        let Some(series) = self.series.filter(|it| it.exists()) else { return Ok(()) };
        write!(f, ", series {}", series.number)?;
        series.name.iter().try_for_each(|name| write!(f, " {name:?}"))
    }
}
