//! What `segment` chooses for the user, and how it says so.

use super::stains::nuclear_channel;
use super::tables;
use crate::pipeline::frames::{FrameSubset, channel_count};
use crate::pipeline::selection::channel_name;
use serde_json::json;
use voxmill_io::Header;

/// The axes, the channel and the diameter that were used, in words and for the record.
pub(super) fn choices(
    header: &Header,
    subset: FrameSubset,
    given: Option<f64>,
    mut diameters: Vec<f64>,
) -> (Vec<String>, serde_json::Value) {
    let (axes, channel) = (&header.axes, channel_in(header, subset));
    let mut notes = vec![match header.section_as_plane() {
        Some(plane) => format!("axes {axes}, taken as {plane}"),
        None if header.spacing.is_none() && header.extent('Z') > 1 => {
            format!("axes {axes}, with no voxel size")
        }
        _ => format!("axes {axes}"),
    }];
    notes.push(channel_note(header, subset));
    diameters.sort_by(f64::total_cmp);
    let diameter = given.or(diameters.get(diameters.len() / 2).copied());
    let diameter = diameter.map(|it| format!("{it:.2e}").parse().unwrap_or(it));
    let unit = tables::unit_name(header.unit.as_deref(), header.spacing.is_some());
    notes.extend(diameter.map(|diameter| {
        let unit = match unit {
            "pixel" => "pixels",
            "unknown" => "in the file's unit",
            named => named,
        };
        format!("{}diameter {diameter} {unit}", if given.is_none() { "estimated " } else { "" })
    }));
    let number = channel.map_or(json!("rgb"), |it| json!(it));
    let mut choices = json!({"axes": axes, "channel": number, "diameter": diameter, "unit": unit});
    if let Some(name) = channel.and_then(|it| channel_name(header, it)) {
        (choices["channel_name"], choices["channels"]) = (json!(name), json!(header.channels));
    }
    (notes, choices)
}

fn stained_channel(header: &Header) -> Option<usize> {
    nuclear_channel(header.channels.as_deref().filter(|_| header.extent('S') == 1)?)
}

/// The channel with the nuclei, or `None` for red, green and blue together.
pub(super) fn channel_in(header: &Header, subset: FrameSubset) -> Option<usize> {
    let is_colour = header.extent('C') == 1 && header.extent('S') >= 3;
    subset.channel.or_else(|| stained_channel(header)).or((!is_colour).then_some(0))
}

/// Which channel that is, and why.
fn channel_note(header: &Header, subset: FrameSubset) -> String {
    let Some(channel) = channel_in(header, subset) else {
        return "red, green and blue; choose one with --channel".into();
    };
    let name = channel_name(header, channel).map_or(String::new(), |name| format!(" {name:?}"));
    let reason = match channel_count(header) - 1 {
        last if last == 0 || subset.channel.is_some() => String::new(),
        _ if stained_channel(header).is_some() => ", a nuclear stain".into(),
        last => format!(" of 0 to {last}; choose with --channel"),
    };
    format!("channel {channel}{name}{reason}")
}
