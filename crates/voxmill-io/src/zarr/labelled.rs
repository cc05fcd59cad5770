//! One store with an image and its labels, which viewers show over it.

use super::write::{Surface, check_axes, write_group, write_whole};
use crate::{Header, Stored, Target, stem_of};
use serde_json::{Value, json};
use std::path::Path;
use voxmill_base::{Result, bail};

/// Where each set of labels lies in the store.
pub(super) const LABELS: [&str; 2] = ["labels/nuclei", "labels/cells"];

/// Fails unless [`write_labelled`] can take such an image.
pub fn check_labelled(image: &Header) -> Result<()> {
    Target::OmeZarr.check(image).and_then(|()| check_axes(&image.axes))
}

/// Writes a copy of an image with the labels of its nuclei and any cells, whole or not at all. They
/// may be read from the store that this replaces. Errors leave out the path.
pub fn write_labelled(path: &Path, image: &Stored, labels: &[Stored]) -> Result<()> {
    check_labelled(image.header())?;
    let labels = labels.iter().map(|it| aligned(it, image.header())).collect::<Result<Vec<_>>>()?;
    write_whole(path, |group| {
        let copy = Surface::new(group, image.header(), &stem_of(path).to_string_lossy())?;
        copy.copy(image)?;
        copy.finish_with(json!({}), true)?;
        let mut names = Vec::new();
        for (place, labels) in LABELS.iter().zip(&labels) {
            let name = place.trim_start_matches("labels/");
            names.push(name);
            let surface = Surface::new(&group.join(place), labels.header(), name)?;
            surface.copy(labels)?;
            let label = json!({"version": "0.4", "source": {"image": "../../"}});
            surface.finish_with(
                json!({"image-label": label, "_creator": {"name": "voxmill"}}),
                false,
            )?;
        }
        write_group(&group.join("labels"), &json!({"labels": names}))
    })
}

/// Whether these are the attributes of labels that were written here.
pub(super) fn is_own(attributes: &Value) -> bool {
    attributes["_creator"]["name"] == "voxmill"
}

/// The labels with all of the image's axes, as the format demands, and with its calibration.
fn aligned(labels: &Stored, image: &Header) -> Result<Stored> {
    let own = labels.header();
    let is_channel = |axis| "CS".contains(axis);
    if "TZYX".chars().any(|axis| own.extent(axis) != image.extent(axis))
        || own.axes.chars().any(|axis| is_channel(axis) || !image.axes.contains(axis))
    {
        bail!(Value, "the labels ({own}) do not fit the image ({image})");
    }
    let added = image.axes.chars().filter(|&axis| !own.axes.contains(axis));
    let added = Vec::from_iter(added.map(|axis| (if is_channel(axis) { 'C' } else { axis }, 1)));
    let count = added.len();
    let header = image.with_axes(added.into_iter().chain(own.lengths()));
    let header = Header { dtype: own.dtype, channels: None, interval: image.interval, ..header };
    let labels = labels.clone();
    Ok(Stored::new(header, move |region, target| labels.read_region(&region[count..], target)))
}
