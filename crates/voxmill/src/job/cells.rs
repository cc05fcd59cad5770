//! `segment`'s cells: how they are asked for, and what that means in one image.

use super::{Channel, Length};
use crate::internal::ErrorContext;
use crate::ops::measure::ObjectSize;
use crate::ops::segmentation::Growth;
use crate::pipeline::channel_images::ChannelImages;
use crate::pipeline::selection::channel_name;
use crate::{Array, CellStain, Result, expand_labels};
use serde_json::{Value, json};
use voxmill_base::{bail, error};
use voxmill_core::tiling::kept;
use voxmill_io::Header;

pub struct CellBodies {
    /// A channel or a distance. Which, may depend on the image: `488nm` can be either.
    given: String,
    stain: CellStain,
}

/// What cells are grown on or to.
pub(super) enum Extent {
    Channel(usize),
    Distance(Length),
}

impl CellBodies {
    pub fn new(given: &str, stain: CellStain) -> Result<Self> {
        let cells = Self { given: given.to_owned(), stain };
        let is_number = given.trim().trim_end_matches(char::is_alphabetic).parse::<f64>().is_ok();
        let is_mistaken = is_number && (given.contains(['-', '.']) || given.ends_with("px"));
        if given.parse::<Channel>().is_err() || is_mistaken && cells.distance().is_none() {
            bail!(
                Value,
                "cells is {given:?}, and must be a channel, or a distance above 0 such as 5um or 10px"
            );
        }
        Ok(cells)
    }

    /// A whole number alone counts channels.
    fn distance(&self) -> Option<Length> {
        let bare = self.given.strip_suffix("px").unwrap_or(&self.given);
        bare.parse().ok().filter(|_| self.given.parse::<usize>().is_err())
    }

    pub(super) fn settings(&self) -> Value {
        json!({"on": self.given, "stain": name_of(self.stain)})
    }

    pub(super) fn extent_in(&self, header: &Header) -> Result<Extent> {
        let channel = self.given.parse::<Channel>()?.index_in(header);
        match (channel, self.distance()) {
            (Ok(channel), _) => Ok(Extent::Channel(channel)),
            (Err(_), Some(length)) => {
                length.in_units_of(header.spacing.as_deref(), header.unit.as_deref())?;
                Ok(Extent::Distance(length))
            }
            (Err(cause), None) => {
                Err(error!(Value, "cells: {cause}. A distance needs a unit, as in 5um or 10px"))
            }
        }
    }

    /// The cells of a frame's nuclei, and what their stain was taken for.
    pub(super) fn grown(
        &self,
        nuclei: &Array,
        size: ObjectSize,
        images: &mut ChannelImages,
    ) -> Result<(Array, Option<CellStain>)> {
        let (grid, spacing) = (images.grid.clone(), images.grid.steps());
        match self.extent_in(images.header())? {
            Extent::Distance(length) => {
                let distance = length.in_units_of(grid.spacing.as_deref(), grid.unit.as_deref())?;
                Ok((kept(expand_labels(nuclei).distance(distance).spacing(spacing).run()?)?, None))
            }
            Extent::Channel(channel) => {
                let growth = Growth { stain: self.stain, threshold: None, distance: None, size };
                growth
                    .cells(nuclei, &images.held(channel)?, &spacing)
                    .map_err(|it| it.in_operation("segment_cells"))
            }
        }
    }

    /// What was done, in words and for the record. `stains` has an entry for each frame with cells.
    pub(super) fn choices(&self, header: &Header, stains: &[CellStain]) -> Result<(String, Value)> {
        let channel = match self.extent_in(header)? {
            Extent::Channel(channel) => channel,
            Extent::Distance(length) => {
                let unit = if length.parts().1.is_none() { " pixels" } else { "" };
                let note = format!("cells to {length}{unit} from the nuclei");
                return Ok((note, json!({"distance": length.to_string()})));
            }
        };
        let name = channel_name(header, channel).map_or(String::new(), |it| format!(" {it:?}"));
        let kinds = [CellStain::Cytoplasm, CellStain::Membrane].into_iter();
        let kinds = Vec::from_iter(kinds.filter(|it| stains.contains(it)).map(name_of));
        let taken = match kinds[..] {
            [] => String::new(),
            [only] => format!(", as a {only} stain"),
            _ => ", as cytoplasm in some frames and membranes in others; choose with --cell-stain"
                .into(),
        };
        let choices = json!({"channel": channel, "stain": kinds.join(" and ")});
        Ok((format!("cells on channel {channel}{name}{taken}"), choices))
    }
}

fn name_of(stain: CellStain) -> &'static str {
    match stain {
        CellStain::Auto => "auto",
        CellStain::Cytoplasm => "cytoplasm",
        CellStain::Membrane => "membrane",
    }
}
