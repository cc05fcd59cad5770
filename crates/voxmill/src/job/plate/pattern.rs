//! Reading a well, a site, a channel and other fields from a file's name.

use super::sidecar::Sidecars;
use super::{Well, built_in, instruments};
use crate::{Error, Result};
use regex::Regex;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::LazyLock;
use voxmill_base::{bail, error};

/// The fields along which an image's files are joined, and the letters of their axes.
pub(super) const AXES: [(&str, char); 3] = [("t", 'T'), ("z", 'Z'), ("channel", 'C')];
const LONGEST: usize = 1000;
/// A well as instruments write it, and in any form. In `x_B03_s1`, only the first finds one alone.
const WELLS: [&str; 2] =
    ["(?-i:[A-P][0-9]{2})", "r[0-9]{1,2}c[0-9]{1,2}|a?[a-z](?: - |[-_ ])?[0-9]{1,3}"];

/// How the files of a plate are named.
#[derive(Clone)]
pub struct NamePattern {
    text: String,
    /// None for the instruments' own names.
    pieces: Option<Vec<Piece>>,
    /// For each form of a well: with stars that take as little as they can, and as much.
    expressions: Vec<[Regex; 2]>,
}

#[derive(Clone, PartialEq)]
enum Piece {
    Letter(char),
    Star,
    Field(String),
}

/// What one file's path says.
#[derive(Default)]
pub(super) struct Parsed {
    /// The folder above all that the pattern describes.
    pub folder: PathBuf,
    /// What tells its image from others, in the name's order.
    pub parts: Vec<Part>,
    /// Its place along each of [`AXES`].
    pub position: [Option<String>; 3],
    /// Such as `w2` or `DAPI`.
    pub channel_name: Option<String>,
    /// Whether it is a projection, if its channel has planes too.
    pub may_be_projection: bool,
}

pub(super) enum Part {
    Star(String),
    Well(Well),
    Field(String, String),
}

impl FromStr for NamePattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text == "auto" {
            return Ok(Self { text: text.into(), pieces: None, expressions: Vec::new() });
        }
        if text.len() > LONGEST {
            bail!(Value, "a pattern may have at most {LONGEST} letters");
        }
        let pieces = pieces_of(text.replace('\\', "/").trim_start_matches("**/"))?;
        let compiled = |well, star| {
            let expression = expression_of(&pieces, well, star);
            Regex::new(&expression).map_err(|_| error!(Value, "the pattern is too intricate"))
        };
        let expressions =
            WELLS.iter().map(|it| Ok([compiled(it, "[^/]*?")?, compiled(it, "[^/]*")?]));
        let expressions = expressions.collect::<Result<_>>()?;
        Ok(Self { text: text.into(), pieces: Some(pieces), expressions })
    }
}

fn pieces_of(text: &str) -> Result<Vec<Piece>> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        let piece = match letter {
            '*' if pieces.last() == Some(&Piece::Star) => {
                bail!(Value, "** cannot stand within the pattern, and folders are searched anyway")
            }
            '*' => Piece::Star,
            '{' | '}' => {
                let is_name = |name: &str| {
                    !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_')
                };
                let Some((name, after)) =
                    rest.split_once('}').filter(|it| letter == '{' && is_name(it.0))
                else {
                    bail!(Value, "a field is a word in braces, such as {{well}}")
                };
                rest = after;
                let field = Piece::Field(match &*name.to_lowercase() {
                    "col" => "column".into(),
                    known @ ("plate" | "well" | "row" | "column" | "site" | "channel" | "z"
                    | "t") => known.into(),
                    _ => name.into(),
                });
                if pieces.contains(&field) {
                    bail!(Value, "{{{name}}} is there twice: write * for one of them");
                }
                field
            }
            other => Piece::Letter(other),
        };
        pieces.push(piece);
    }
    if !pieces.iter().any(|it| matches!(it, Piece::Field(_))) {
        bail!(
            Value,
            "give auto, or a pattern with fields, such as \"*_{{well}}_s{{site}}_w{{channel}}.tif\""
        );
    }
    Ok(pieces)
}

fn expression_of(pieces: &[Piece], well: &str, star: &str) -> String {
    let has_well = pieces.contains(&Piece::Field("well".into()));
    let piece = |(at, piece): (usize, &Piece)| {
        // Nothing else says where such a field ends.
        let is_open = matches!(pieces.get(at + 1), Some(Piece::Star | Piece::Field(_)));
        let group = match piece {
            Piece::Letter('?') => return "[^/]".into(),
            Piece::Letter(letter) => return regex::escape(&letter.to_string()),
            Piece::Star => star,
            Piece::Field(name) => match name.as_str() {
                "well" => well,
                "row" if !has_well => "a?[a-z]|[0-9]+",
                "column" if !has_well => "[0-9]+",
                "z" | "t" => "[0-9]+",
                _ if is_open => r"[0-9]+|[^\W_]+",
                "site" | "channel" => "[^/_]+?|[^/]+?",
                _ => "[^/]+?",
            },
        };
        format!("({group})")
    };
    format!("(?is)/{}$", String::from_iter(pieces.iter().enumerate().map(piece)))
}

impl NamePattern {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn is_auto(&self) -> bool {
        self.pieces.is_none()
    }

    /// Nothing if the path, which is absolute, does not fit.
    pub(super) fn parse(&self, path: &Path, sidecars: &mut Sidecars) -> Result<Option<Parsed>> {
        // ImageXpress ends each name with an identifier of its own.
        static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| {
            built_in(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.[a-z]+)$")
        });
        let whole = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let short = IDENTIFIER.replace(&whole, "$1");
        let Some(pieces) = &self.pieces else { return instruments::parse(path, &short, sidecars) };
        for [least, most] in &self.expressions {
            let read =
                |it| [&short, &*whole].iter().find_map(|text| parsed(pieces, it, path, text));
            let Some(found) = read(most) else { continue };
            let wells = [found.well(), read(least).and_then(|it| it.well())];
            if let [Some(one), Some(other)] = wells
                && one != other
            {
                bail!(
                    Value,
                    "{}: its well may be {other} or {one}, so write more of the name in --names",
                    path.display()
                );
            }
            return Ok(Some(found));
        }
        Ok(None)
    }
}

fn parsed(pieces: &[Piece], expression: &Regex, path: &Path, text: &str) -> Option<Parsed> {
    let found = expression.captures(text)?;
    let mut parsed = Parsed::below(path, &found[0]);
    let groups = pieces.iter().filter(|it| !matches!(it, Piece::Letter(_)));
    let groups = Vec::from_iter(groups.zip(found.iter().skip(1).flatten()));
    let value_of = |name: &str| {
        groups
            .iter()
            .find(|it| matches!(it.0, Piece::Field(own) if own == name))
            .map(|it| it.1.as_str())
    };
    let cell = value_of("row").zip(value_of("column")).filter(|_| value_of("well").is_none());
    for (piece, group) in &groups {
        let value = group.as_str();
        let Piece::Field(name) = piece else {
            parsed.parts.push(Part::Star(value.into()));
            continue;
        };
        match (name.as_str(), cell) {
            ("well", _) => parsed.parts.push(Part::Well(Well::parse(value)?)),
            ("row", Some((row, column))) => parsed.parts.push(Part::Well(Well::at(row, column)?)),
            ("column", Some(_)) => {}
            _ => parsed.set(name, value, &text[..group.start()]),
        }
    }
    Some(parsed)
}

impl Parsed {
    /// For a path whose `ending`, from a slash on, is described.
    pub fn below(path: &Path, ending: &str) -> Self {
        let folder = path.ancestors().nth(ending.matches('/').count()).unwrap_or(path);
        Self { folder: folder.to_owned(), ..Self::default() }
    }

    /// Notes a field, which follows the text `before`.
    pub fn set(&mut self, name: &str, value: &str, before: &str) {
        let number = value.parse::<u64>().ok();
        let plain = number.map_or(value.to_owned(), |it| it.to_string());
        match AXES.iter().position(|axis| axis.0 == name) {
            Some(axis) => self.position[axis] = Some(plain),
            None if name == "site" => self.parts.push(Part::Field(name.into(), plain)),
            None => self.parts.push(Part::Field(name.into(), value.into())),
        }
        if name == "channel" {
            // A bare 1 or 2 would be taken for the channel's number from 0.
            let word = before.rsplit(|it: char| !it.is_alphabetic()).next();
            let word = word.filter(|it| !it.is_empty()).unwrap_or("channel ");
            let is_counter = number.is_some_and(|it| it < 100);
            self.channel_name = Some(format!("{}{value}", if is_counter { word } else { "" }));
        }
    }

    pub fn well(&self) -> Option<Well> {
        self.parts.iter().find_map(|it| if let Part::Well(well) = it { Some(*well) } else { None })
    }
}
