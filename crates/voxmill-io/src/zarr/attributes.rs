//! Writing OME-Zarr 0.4's description of a pyramid and its channels.

use crate::calibration::canonical_unit;
use crate::{Header, Stored};
use serde_json::{Value, json};
use voxmill_base::boxes::whole;
use voxmill_base::{Result, with_type};

/// Those of several channels, in turn.
const COLOURS: [&str; 6] = ["00FFFF", "FF00FF", "FFFF00", "00FF00", "FF0000", "0000FF"];
const RGB: [&str; 3] = ["FF0000", "00FF00", "0000FF"];
/// A channel's contrast is set from at most so many slices.
const SLICES_SAMPLED: usize = 256;

/// For so many levels, each half as high and wide as the one before.
pub(super) fn multiscales(header: &Header, name: &str, levels: u32) -> Value {
    let dataset = |level: u32| {
        let step = |axis| match (axis, header.spacing_along(axis).unwrap_or(1.0)) {
            ('T', _) => header.interval.unwrap_or(1.0),
            ('Y' | 'X', size) => size * (1u64 << level) as f64,
            (_, size) => size,
        };
        let scale =
            json!({"type": "scale", "scale": Vec::from_iter(header.axes.chars().map(step))});
        json!({"path": level.to_string(), "coordinateTransformations": [scale]})
    };
    let axes: Vec<_> = header.axes.chars().map(|letter| axis(letter, header)).collect();
    let datasets: Vec<_> = (0..levels).map(dataset).collect();
    json!([{"version": "0.4", "name": name, "axes": axes, "datasets": datasets}])
}

fn axis(letter: char, header: &Header) -> Value {
    let (kind, unit) = match letter {
        'T' => ("time", header.interval.map(|_| "second")),
        'C' => ("channel", None),
        _ => ("space", header.unit.as_deref().and_then(canonical_unit)),
    };
    let mut description = json!({"name": letter.to_ascii_lowercase().to_string(), "type": kind});
    if let Some(unit) = unit {
        description["unit"] = Value::from(match unit {
            "pm" => "picometer",
            "nm" => "nanometer",
            "um" => "micrometer",
            "mm" => "millimeter",
            "cm" => "centimeter",
            "m" => "meter",
            other => other,
        });
    }
    description
}

/// The channels' names, with the colour and the contrast that the format demands beside them.
pub(super) fn omero(header: &Header, smallest: &Stored, is_rgb: bool) -> Result<Value> {
    let count = header.extent('C');
    let channel = |index: usize| {
        let colour = match count {
            1 => "FFFFFF",
            3.. if is_rgb => RGB.get(index).unwrap_or(&"FFFFFF"),
            _ => COLOURS[index % COLOURS.len()],
        };
        let (low, high) = range_of(smallest, index)?;
        let window = json!({"min": low, "max": high, "start": low, "end": high});
        let mut channel =
            json!({"active": !is_rgb || index < 3, "color": colour, "window": window});
        if let Some(name) = header.channels.as_ref().and_then(|names| names.get(index)) {
            channel["label"] = name.as_str().into();
        }
        Ok(channel)
    };
    let channels = (0..count).map(channel).collect::<Result<Vec<_>>>()?;
    Ok(json!({"version": "0.4", "channels": channels, "rdefs": {"model": "color"}}))
}

/// The least and greatest finite values of a channel, in the middle slices of the first frame.
fn range_of(level: &Stored, channel: usize) -> Result<(f64, f64)> {
    let header = level.header();
    let mut region = whole(&header.shape);
    for (range, (axis, length)) in region.iter_mut().zip(header.lengths()) {
        let first = length.saturating_sub(SLICES_SAMPLED) / 2;
        *range = match axis {
            'T' => 0..1,
            'C' => channel..channel + 1,
            'Z' => first..length.min(first + SLICES_SAMPLED),
            _ => 0..length,
        };
    }
    let sample = level.cropped(region, "")?.read()?;
    #[allow(clippy::unnecessary_cast)]
    let values: Vec<f64> = with_type!(header.dtype, T => sample.data.elements::<T>().iter().map(|&it| it as f64).collect());
    let finite = values.into_iter().filter(|it| it.is_finite());
    let low = finite.clone().reduce(f64::min).unwrap_or(0.0);
    // Viewers refuse an empty range.
    Ok((low, finite.reduce(f64::max).filter(|&high| high > low).unwrap_or(low + 1.0)))
}
