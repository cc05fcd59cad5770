//! The JSON description in which tifffile records an array's shape.

use super::{Order, UNKNOWN, count_mismatch};
use crate::image::{AXES, product};
use crate::source::{damaged, too_large};
use crate::tiff::page::Page;
use serde_json::Value;
use voxmill_base::{Result, bail};

type Axes = Vec<(char, usize)>;

/// `None` for any other text, and for a shape left over from before the pages were resized.
pub(super) fn read(text: &str, pages: &[Page]) -> Result<Option<(Axes, Order)>> {
    if !text.starts_with('{') || !text.contains("\"shape\":") {
        return Ok(None);
    }
    // Python writes these two words, which JSON lacks.
    let json: Value = match serde_json::from_str(&text.replace("NaN", "0").replace("Infinity", "0"))
    {
        Ok(json) => json,
        Err(_) if text.starts_with("{\"shape\":") => return Err(damaged("its shape is not JSON")),
        Err(_) => return Ok(None),
    };
    let Some(shape) = shape(&json) else { return Ok(None) };
    let one_directory = json["truncated"] == true;
    if one_directory && pages.len() > 1 {
        bail!(Format, "holds several images, which is not supported");
    }
    let Some((mut letters, outer)) = match_page_axes(&shape, &pages[0].plane.axes()) else {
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
    if planes != pages.len() && !one_directory {
        return Err(count_mismatch(planes, pages.len()));
    }
    Ok(Some((letters.into_iter().zip(shape).collect(), Order::sequential(planes, pages)?)))
}

fn shape(json: &Value) -> Option<Vec<usize>> {
    let lengths = json["shape"].as_array()?.iter();
    lengths.map(|length| usize::try_from(length.as_u64()?).ok().filter(|&it| it > 0)).collect()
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
