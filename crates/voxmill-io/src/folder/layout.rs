//! The axes and series that a folder's files run along, from the numbers in their names.

use super::channels::{as_counters, differ_in_dyes};
use super::counters;
use crate::image::{Axes, UNKNOWN};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use voxmill_base::boxes::product;
use voxmill_base::{Error, Result, error};

/// Stands for the letter of a counter of positions, each of which is a series.
const POSITION: char = 'P';

/// One series.
pub(super) struct Layout {
    pub name: Option<String>,
    pub axes: Axes,
    /// Each file's place among the names and what those call its channel, in C order.
    pub files: Vec<(usize, Option<String>)>,
}

/// A number that differs between the names.
struct Counter {
    /// Its place among a name's numbers.
    index: usize,
    /// The word that it follows.
    word: String,
    /// Whether nothing stands between the two.
    is_attached: bool,
    axis: char,
    values: usize,
}

type Numbers = Vec<(String, String)>;

/// `taken` has the letters of each file's own axes. `channels_differ` says that the files' metadata
/// gives each another channel.
pub(super) fn of(names: &[String], taken: &str, channels_differ: bool) -> Result<Vec<Layout>> {
    let (renamed, labels): (Vec<_>, Vec<_>) = as_counters(names).into_iter().unzip();
    let numbers = Vec::from_iter(renamed.iter().map(|name| counters(name)));
    let mut varying = varying(&numbers)?;
    let has = |varying: &[Counter], axis| varying.iter().any(|it| it.axis == axis);
    if !has(&varying, 'C') && differ_in_dyes(names) {
        return Err(unclear_channels());
    }
    // A number that no two files share only counts them, unless it is all there is.
    let mut line = None;
    if varying.iter().any(|it| it.values == names.len())
        || varying.iter().all(|it| it.axis == UNKNOWN)
    {
        let named = varying.iter().find(|it| it.values == names.len() && it.axis != UNKNOWN);
        match named.map(|it| it.index) {
            Some(index) => varying.retain(|it| it.index == index || it.axis == 'C'),
            None if has(&varying, 'C') => varying.retain(|it| it.values < names.len()),
            None => line = Some(if channels_differ { 'C' } else { UNKNOWN }),
        }
    }
    let free = |varying: &[Counter]| {
        "ZT".chars().find(|&axis| !taken.contains(axis) && !has(varying, axis)).ok_or_else(uneven)
    };
    if let Some(axis) = line {
        let axes = vec![(if axis == UNKNOWN { free(&[])? } else { axis }, names.len())];
        return Ok(vec![Layout {
            name: None,
            axes,
            files: labels.into_iter().enumerate().collect(),
        }]);
    }
    // Beside channels, the numbers in `cell1` and `B07` are more likely to count specimens than slices.
    let has_channels = has(&varying, 'C');
    for counter in varying.iter_mut().filter(|it| it.axis == UNKNOWN) {
        let is_specimen = counter.is_attached && !matches!(&*counter.word, "im" | "img" | "image");
        if counter.word == "s" || has_channels && is_specimen {
            counter.axis = POSITION;
        }
    }
    let (positions, mut varying): (Vec<_>, Vec<_>) =
        varying.into_iter().partition(|it| it.axis == POSITION);
    if let Some(at) = varying.iter().position(|it| it.axis == UNKNOWN) {
        varying[at].axis = free(&varying)?;
    }
    let letters = HashSet::<_>::from_iter(varying.iter().map(|it| it.axis).chain(taken.chars()));
    if letters.len() != varying.len() + taken.len() || letters.contains(&UNKNOWN) {
        return Err(uneven());
    }
    let place = |file: usize, counters: &[Counter]| {
        Vec::from_iter(
            counters.iter().map(|it| &numbers[file][it.index].1).map(|it| (it.len(), it)),
        )
    };
    let mut series = BTreeMap::<_, BTreeMap<_, _>>::new();
    for file in 0..names.len() {
        let planes = series.entry(place(file, &positions)).or_default();
        if planes.insert(place(file, &varying), file).is_some() {
            return Err(uneven());
        }
    }
    let layouts = series.into_iter().map(|(position, planes)| {
        let values = |axis: usize| BTreeSet::from_iter(planes.keys().map(|at| at[axis])).len();
        let counts = Vec::from_iter((0..varying.len()).map(values));
        if product(&counts) != Some(planes.len()) {
            return Err(uneven());
        }
        let parts =
            positions.iter().zip(position).map(|(it, at)| format!("{}{:0>1}", it.word, at.1));
        Ok(Layout {
            name: Some(Vec::from_iter(parts).join("_")).filter(|name| !name.is_empty()),
            axes: varying.iter().map(|it| it.axis).zip(counts).collect(),
            files: planes.into_values().map(|file| (file, labels[file].clone())).collect(),
        })
    });
    layouts.collect()
}

/// None for names that differ in more than their numbers, and so only give an order.
fn varying(names: &[Numbers]) -> Result<Vec<Counter>> {
    let texts = |name: &Numbers| Vec::from_iter(name.iter().map(|it| it.0.clone()));
    if names.iter().any(|name| texts(name) != texts(&names[0])) {
        let along = |name: &Numbers, axes: &str| {
            let named =
                name.iter().filter(|it| !it.1.is_empty() || it.0.ends_with(['c', 'h', 'w']));
            let named = named.filter(|it| axes.contains(axis_after(word_of(&it.0), false)));
            Vec::from_iter(named.map(|it| it.1.clone()))
        };
        let distinct = |axes| HashSet::<_>::from_iter(names.iter().map(|it| along(it, axes))).len();
        return match (distinct("C"), distinct("TZ?")) {
            (2.., _) => Err(unclear_channels()),
            // The numbers start again, as in `control_z1` and `treated_z1`.
            (_, count) if (2..=names.len() / 2).contains(&count) => Err(uneven()),
            _ => Ok(Vec::new()),
        };
    }
    let words = Vec::from_iter(names[0].iter().map(|it| word_of(&it.0)));
    let is_harmony = words.starts_with(&["r", "c", "f", "p", "ch"]);
    let counters = names[0].iter().enumerate().map(|(index, (text, _))| Counter {
        index,
        word: words[index].to_owned(),
        is_attached: text.ends_with(char::is_alphabetic),
        axis: axis_after(words[index], is_harmony),
        values: HashSet::<_>::from_iter(names.iter().map(|name| &name[index].1)).len(),
    });
    Ok(counters.filter(|counter| counter.values > 1).collect())
}

fn word_of(text: &str) -> &str {
    let text = text.trim_end_matches(['_', '-', ' ', '=']);
    text.rsplit(|it: char| !it.is_alphabetic()).next().unwrap_or_default()
}

/// Harmony's names, such as `r02c03f01p05-ch2sk1fk1fl1`, start with a row, column, field and plane.
fn axis_after(word: &str, is_harmony: bool) -> char {
    match word {
        "r" | "c" | "f" if is_harmony => POSITION,
        "p" if is_harmony => 'Z',
        "sk" if is_harmony => 'T',
        "t" | "time" | "tp" => 'T',
        "z" | "slice" | "plane" => 'Z',
        "c" | "ch" | "chan" | "channel" | "w" | "wave" | "wavelength" => 'C',
        "pos" | "position" | "site" | "field" | "fld" | "well" | "tile" | "scene" | "xy" => {
            POSITION
        }
        _ => UNKNOWN,
    }
}

fn uneven() -> Error {
    error!(
        Format,
        "is not one stack: the names do not count once through each time, slice and channel"
    )
}

pub(super) fn unclear_channels() -> Error {
    error!(
        Format,
        "is not one stack: its files are of different channels, so name them like z01_ch0.tif"
    )
}
