//! The time between frames.

use crate::calibration::is_length;

/// The length of a unit of time in seconds, by ImageJ's or OME's name for it.
pub(super) fn seconds_in(unit: &str) -> Option<f64> {
    Some(match unit.trim() {
        "ns" | "nsec" => 1e-9,
        "us" | "usec" | "\u{b5}s" | "\u{3bc}s" => 1e-6,
        "ms" | "msec" | "millisecond" | "milliseconds" => 1e-3,
        "s" | "sec" | "second" | "seconds" => 1.0,
        "m" | "min" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => 86400.0,
        _ => return None,
    })
}

/// The interval that a file states, or else the mean one from the first frame's time to the last's.
pub(in crate::tiff) fn interval(
    stated: Option<f64>,
    times: impl IntoIterator<Item = (usize, f64)>,
) -> Option<f64> {
    stated.filter(|&it| is_length(it)).or_else(|| {
        let times = Vec::from_iter(times);
        let first = times.iter().min_by_key(|it| it.0)?;
        let last = times.iter().max_by_key(|it| it.0)?;
        Some((last.1 - first.1) / (last.0 - first.0) as f64).filter(|&it| is_length(it))
    })
}
