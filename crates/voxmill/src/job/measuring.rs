//! What is made of a frame's nuclei: their rows, and any cells and spots.

use super::cells::{CellBodies, Extent};
use super::spots::{Parents, Spots};
use crate::io::Scan;
use crate::ops::measure::{Cytoplasm, INTENSITY, ObjectSize, touching_border};
use crate::ops::segmentation::finding::Nuclei;
use crate::ops::segmentation::picture::Picture;
use crate::pipeline::channel_images::ChannelImages;
use crate::pipeline::frames::channel_count;
use crate::{Array, CellStain, DType, Property, Result, Table, regionprops_table};
use voxmill_core::primitives::regions::measure::Cells;

const PLACE: [Property; 4] = [Property::Label, Property::Area, Property::Centroid, Property::Bbox];
/// The shares of red, green and blue in which a picture of several channels shows each.
const NUCLEI_TINT: [f32; 3] = [0.0, 0.25, 0.9];
const CELLS_TINT: [f32; 3] = [0.55, 0.55, 0.55];
const SPOTS_TINTS: [[f32; 3]; 3] = [[1.0, 0.2, 0.0], [0.0, 0.9, 0.0], [0.8, 0.8, 0.0]];

/// What is asked for.
pub(super) struct Measuring<'a> {
    pub cells: Option<&'a CellBodies>,
    pub spots: Option<&'a Spots>,
    pub draws: bool,
}

pub(super) struct Measured {
    pub table: Table,
    pub cells: Option<Array>,
    pub stain: Option<CellStain>,
    pub spots: Option<Table>,
    pub picture: Option<Scan>,
}

impl Measuring<'_> {
    /// `colours` are the channels in which the nuclei were found: one, or red, green and blue.
    pub fn run(
        &self,
        nuclei: &Nuclei,
        colours: &[usize],
        images: &mut ChannelImages,
    ) -> Result<Measured> {
        let (labels, grid, header) = (&nuclei.labels, images.grid.clone(), images.header());
        let (count, sizes) =
            (channel_count(header), grid.measuring_spacing().unwrap_or(grid.steps()));
        let stains: Vec<_> = colours.iter().map(|&it| images.held(it)).collect::<Result<_>>()?;
        let call = || regionprops_table(labels).spacing(&sizes[..]);
        let properties = [PLACE, INTENSITY].concat();
        let first = call().intensity_image(&brightness(&stains)?).properties(properties).run()?;
        let size = ObjectSize::from_areas(first.reals("area"), labels.shape(), &sizes);

        let grown = self.cells.map(|it| it.grown(labels, size, images)).transpose()?;
        let (cells, stain) = grown.map_or((None, None), |it| (Some(it.0), it.1));
        let cytoplasm =
            cells.as_ref().map(|it| Cytoplasm::new(labels, it, &first, &sizes)).transpose()?;
        let in_channels = self.spots.map_or(Ok(Vec::new()), |it| it.channels_in(header))?;
        let outlined = match cells.as_ref().filter(|_| self.draws || self.spots.is_some()) {
            Some(cells) => (cells * 2 + labels.ne(0)).eval()?,
            None => labels.clone(),
        };
        let parents = Parents { labels: &outlined, has_cells: cells.is_some(), size };

        // Each channel is read once, and only those that are drawn stay in memory.
        let (mut table, mut spots) = (first.clone(), Vec::new());
        let mut further = Vec::from_iter(
            cytoplasm.as_ref().map(Cytoplasm::sizes).transpose()?.map(|it| (it, String::new())),
        );
        for channel in 0..count {
            let has_spots = in_channels.contains(&channel);
            let image =
                if has_spots && self.draws { images.held(channel) } else { images.get(channel) }?;
            let (mut own, numbered) = (first.clone(), format!("_c{channel}"));
            if count > 1 {
                own = call().intensity_image(&image).properties(INTENSITY).run()?;
                table = table.beside(&own, &numbered);
            }
            if let Some(cytoplasm) = &cytoplasm {
                let suffix = if count > 1 { numbered.clone() } else { String::new() };
                further
                    .push((cytoplasm.intensities(&image, &own.reals("intensity_mean"))?, suffix));
            }
            if let Some(wanted) = self.spots.filter(|_| has_spots) {
                let (found, counts) =
                    wanted.found((channel, &image), &grid, &parents, first.ids())?;
                spots.push(found);
                further.push((counts, numbered));
            }
        }
        let touches = touching_border(&first, labels.shape());
        // A dry run's tables are stand-ins, which need not agree.
        let sure =
            |row: usize| nuclei.confidence.get(row).map_or(0.0, |it| (it * 1e3).round() / 1e3);
        let table = table
            .with_column("touches_border", Cells::ints(first.len(), |row| touches[row].into())?)
            .with_column("confidence", Cells::reals(first.len(), sure)?);
        let table = further.iter().fold(table, |all, (own, suffix)| all.beside(own, suffix));
        let spots = self.spots.map(|_| Table::joined(&spots)).transpose()?;
        drop(cytoplasm);

        let mut picture = None;
        if self.draws {
            let mut shown = Picture::of(stains, &grid.steps());
            self.add_channels(&mut shown, colours, &in_channels, images)?;
            spots.iter().for_each(|it| shown.mark(it));
            picture = Some(shown.drawn(&outlined, &first)?);
        }
        Ok(Measured { table, cells, stain, spots, picture })
    }

    /// Shows the channels of the cells and the spots with that of the nuclei, each in its colour.
    fn add_channels(
        &self,
        picture: &mut Picture,
        colours: &[usize],
        with_spots: &[usize],
        images: &mut ChannelImages,
    ) -> Result<()> {
        let mut others =
            Vec::from_iter(with_spots.iter().copied().zip(SPOTS_TINTS.into_iter().cycle()));
        if let Some(Extent::Channel(channel)) =
            self.cells.map(|it| it.extent_in(images.header())).transpose()?
        {
            others.retain(|it| it.0 != channel);
            others.push((channel, CELLS_TINT));
        }
        others.retain(|it| !colours.contains(&it.0));
        for &(channel, tint) in &others {
            picture.tints.resize(picture.channels.len(), NUCLEI_TINT);
            picture.channels.push(images.held(channel)?);
            picture.tints.push(tint);
        }
        Ok(())
    }
}

fn brightness(colours: &[Array]) -> Result<Array> {
    let [red, green, blue] = colours else { return Ok(colours[0].clone()) };
    let [red, green, blue] = [red, green, blue].map(|it| it.astype(DType::F32));
    ((red + green + blue) / 3).eval()
}
