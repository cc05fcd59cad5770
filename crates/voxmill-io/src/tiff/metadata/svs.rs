//! Aperio's description: a line about the page, and then `key = value` between bars.

use super::{About, Stack, stacked};
use crate::calibration::{Calibration, Length};
use crate::tiff::catalogue::Entry;
use crate::tiff::directory::DirectoryReader;
use voxmill_base::Result;

pub(in crate::tiff) fn describes(text: &str) -> bool {
    text.starts_with("Aperio ")
}

fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = text.split('|').skip(1).filter_map(|pair| pair.split_once('='));
    let value = pairs.find(|pair| pair.0.trim() == key)?.1;
    // A converted slide's earlier description follows a semicolon.
    Some(value.split(';').next()?.trim())
}

pub(super) fn read<'a>(reader: &mut DirectoryReader, pages: &'a [Entry]) -> Result<Stack<'a>> {
    let texts = pages.iter().map(|page| reader.description(&page.directory));
    let texts: Vec<_> = texts.collect::<Result<_>>()?;
    // The scanner's computer may write a decimal comma.
    let number = |text, key| field(text, key)?.replace(',', ".").parse::<f64>().ok();
    let size = number(&texts[0], "MPP").and_then(|size| Length::new(size, "um"));
    let dyes: Option<Vec<_>> = texts.iter().map(|it| field(it, "Dye").map(String::from)).collect();
    let has_channels = dyes.as_ref().is_some_and(|dyes| dyes.iter().any(|it| *it != dyes[0]));
    let about = About {
        axes: stacked([(if has_channels { 'C' } else { 'Z' }, pages.len())], &pages[0]),
        calibration: Calibration { z: None, y: size.clone(), x: size },
        channels: dyes,
        ..About::default()
    };
    Ok(Stack { about, entries: pages.iter().collect() })
}
