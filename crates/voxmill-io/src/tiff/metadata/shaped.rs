//! The JSON description in which tifffile records an array's shape.

use super::{About, Stack, too_few_pages};
use crate::image::{AXES, UNKNOWN};
use crate::json;
use crate::source::{damaged, too_large};
use crate::tiff::catalogue::Entry;
use voxmill_base::Result;
use voxmill_base::boxes::product;

/// `None` for any other text, and for a shape left over from before the pages were resized.
pub(super) fn read<'a>(text: &str, pages: &[&'a Entry]) -> Result<Option<Stack<'a>>> {
    if !text.starts_with('{') || !text.contains("\"shape\":") {
        return Ok(None);
    }
    let json = match json::parse(text) {
        Ok(json) => json,
        Err(_) if text.starts_with("{\"shape\":") => return Err(damaged("its shape is not JSON")),
        Err(_) => return Ok(None),
    };
    let Some(shape) = json::lengths(&json["shape"]).filter(|it| !it.contains(&0)) else {
        return Ok(None);
    };
    let one_directory = json["truncated"] == true;
    let Some((mut letters, outer)) = match_page_axes(&shape, &pages[0].page.plane.axes()) else {
        return if one_directory {
            Err(damaged("its shape does not fit its page"))
        } else {
            Ok(None)
        };
    };
    if let Some(stated) = json["axes"].as_str().filter(|axes| axes.chars().count() == shape.len()) {
        let known = |axis| if AXES.contains(axis) { axis } else { UNKNOWN };
        letters = stated.chars().map(|axis| known(axis.to_ascii_uppercase())).collect();
    }
    let planes = product(&shape[..outer]).ok_or_else(too_large)?;
    let entries = pages.get(..if one_directory { 1 } else { planes });
    Ok(Some(Stack {
        about: About {
            name: json["name"].as_str().map(String::from),
            axes: letters.into_iter().zip(shape).collect(),
            ..About::default()
        },
        entries: entries.ok_or_else(|| too_few_pages(planes, pages.len()))?.to_vec(),
    }))
}

/// Finds a page's axes at the end of `shape`, where either side may have more axes of length 1.
/// Returns a letter for every axis of `shape`, and how many axes come before the page's.
fn match_page_axes(shape: &[usize], page: &[(char, usize)]) -> Option<(Vec<char>, usize)> {
    let mut letters = vec![UNKNOWN; shape.len()];
    let mut outer = shape.len();
    for &(axis, length) in page.iter().rev() {
        if length > 1 {
            outer = shape[..outer].iter().rposition(|&other| other > 1)? + 1;
        }
        if shape[..outer].last() == Some(&length) {
            outer -= 1;
            letters[outer] = axis;
        } else if length > 1 {
            return None;
        }
    }
    // As in the shape (height, width, 1).
    if letters.contains(&'X')
        && !letters.contains(&'S')
        && let Some(last @ &mut UNKNOWN) = letters.last_mut()
    {
        *last = 'S';
    }
    Some((letters, outer))
}
