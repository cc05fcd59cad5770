//! The picture of a result: coloured outlines on the image, or on three sections of a stack.

use crate::io::Scan;
use crate::{Array, DType, Index, Result, Table};
use std::iter::repeat_n;
use std::sync::Mutex;
use voxmill_base::boxes::{Region, whole};
use voxmill_base::{HostBytes, lock, room};
use voxmill_core::tiling::Pass;

/// The share of pixels at each end of the range that is shown as pure black or white.
const CLIPPED: f64 = 0.002;
/// The picture of a tiled image has at most about so many pixels.
const MOST_PIXELS: f64 = 2048.0 * 2048.0;
/// The longest side of a stack's sections is brought within these, and no side is shorter than this.
const LONGEST_SIDE: (f64, f64) = (720.0, 2048.0);
const SHORTEST_SIDE: f64 = 96.0;
/// The grey band between sections, which has a white mark where each cuts the others.
const GAP: usize = 12;

/// One plane on the host.
struct Section {
    shape: [usize; 2],
    /// Grey, or red, green and blue.
    colours: Vec<Vec<f32>>,
    labels: Vec<u32>,
}

pub(super) struct Overlay {
    /// Each with its top, left, height and width in the picture.
    sections: Vec<(Section, [usize; 4])>,
    /// The row, the column, and the distance into the side sections at which the sections meet.
    crossing: Option<[usize; 3]>,
}

impl Section {
    /// Every so many rows and columns of the labels, and of the colours that follow them.
    fn read(planes: &[Array], steps: [usize; 2]) -> Result<Self> {
        let sparse =
            steps.map(|step| Index::Range { start: None, stop: None, step: step as isize });
        let planes: Vec<_> = planes.iter().map(|it| it.slice(&sparse)).collect::<Result<_>>()?;
        let shape = [0, 1].map(|axis| planes[0].shape()[axis]);
        let colours = planes[1..].iter().map(|_| room::zeros(shape[0] * shape[1]));
        let (colours, labels) =
            (colours.collect::<Result<_>>()?, room::zeros(shape[0] * shape[1])?);
        let section = Mutex::new(Self { shape, colours, labels });
        let add = |region: &Region, parts: &[Array]| {
            let bytes = |all: &mut [u8], part: Array| part.read_into_box(all, &shape, region);
            let section = &mut *lock(&section);
            bytes(bytemuck::cast_slice_mut(&mut section.labels), parts[0].clone())?;
            section.colours.iter_mut().zip(&parts[1..]).try_for_each(|(all, part)| {
                bytes(bytemuck::cast_slice_mut(all), part.astype(DType::F32).eval()?)
            })
        };
        match planes[0].is_deferred() {
            true => Pass::new("picture", &Vec::from_iter(&planes))
                .for_each(|tile| add(&tile.region, &tile.arrays()?))?,
            false => add(&whole(&shape), &planes)?,
        }
        Ok(section.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner()))
    }

    /// Into the rows of a picture, which start at its left edge.
    fn draw<'a>(
        &self,
        rows: impl Iterator<Item = &'a mut [[u8; 3]]>,
        sides: [usize; 2],
        range: (f32, f32),
    ) {
        // Thin lines would be lost among enlarged pixels.
        let bold = usize::from(sides[1] >= 2 * self.shape[1] || sides[0] >= 2 * self.shape[0]) + 1;
        // With entries before and after that lie outside, so that outlines close at the edges.
        let [down, across] = [0, 1].map(|axis| {
            let inside = (0..sides[axis])
                .map(|at| Some((2 * at + 1) * self.shape[axis] / (2 * sides[axis])));
            Vec::from_iter(repeat_n(None, bold).chain(inside).chain(repeat_n(None, bold)))
        });
        let place = |y: Option<usize>, x: Option<usize>| Some(y? * self.shape[1] + x?);
        let label_at = |y, x| place(y, x).map_or(0, |at| self.labels[at]);
        for (row, y) in rows.zip(down.windows(2 * bold + 1)) {
            for (pixel, x) in row.iter_mut().zip(across.windows(2 * bold + 1)) {
                let (label, at) =
                    (label_at(y[bold], x[bold]), place(y[bold], x[bold]).unwrap_or(0));
                let neighbours = [(0, bold), (2 * bold, bold), (bold, 0), (bold, 2 * bold)];
                let shade = |values: &Vec<f32>| {
                    ((values[at] - range.0) / (range.1 - range.0) * 255.0) as u8
                };
                *pixel = match &self.colours[..] {
                    _ if label != 0
                        && neighbours.iter().any(|it| label_at(y[it.0], x[it.1]) != label) =>
                    {
                        colour(label)
                    }
                    [red, green, blue] => [red, green, blue].map(shade),
                    grey => [shade(&grey[0]); 3],
                };
            }
        }
    }
}

impl Overlay {
    /// `table` has the labels' boxes.
    pub fn new(colours: &[Array], labels: &Array, table: &Table, spacing: &[f64]) -> Result<Self> {
        let arrays: Vec<_> = [labels].into_iter().chain(colours).collect();
        let &[depth @ (2..), height, width] = labels.shape() else {
            let shape = &labels.shape()[labels.ndim() - 2..];
            let planes: Vec<_> =
                arrays.iter().map(|it| it.reshape(shape)).collect::<Result<_>>()?;
            let reduction = (labels.size() as f64 / MOST_PIXELS).sqrt().ceil() as usize;
            let section =
                Section::read(&planes, [if labels.is_deferred() { reduction } else { 1 }; 2])?;
            let place = [0, 0, section.shape[0], section.shape[1]];
            return Ok(Self { sections: vec![(section, place)], crossing: None });
        };
        let extent = [depth, height, width];
        let lengths = [0, 1, 2].map(|axis| extent[axis] as f64 * spacing[axis] / spacing[2]);
        let longest = lengths.into_iter().fold(0.0, f64::max);
        let zoom = longest.clamp(LONGEST_SIDE.0, LONGEST_SIDE.1) / longest;
        let sides = lengths.map(|it| (it * zoom).max(SHORTEST_SIDE).round() as usize);
        let cuts = [0, 1, 2].map(|axis| fullest(table, axis, extent[axis]));
        let section = |axes: [usize; 3], top: usize, left: usize| {
            let plane =
                |it: &&Array| it.transpose(&axes)?.slice(&[Index::At(cuts[axes[0]] as isize)]);
            let planes: Vec<_> = arrays.iter().map(plane).collect::<Result<_>>()?;
            let section = Section::read(
                &planes,
                [1, 2].map(|it| (extent[axes[it]] / sides[axes[it]]).max(1)),
            )?;
            Result::Ok((section, [top, left, sides[axes[1]], sides[axes[2]]]))
        };
        let sections = vec![
            section([0, 1, 2], 0, 0)?,
            section([1, 0, 2], sides[1] + GAP, 0)?,
            section([2, 1, 0], 0, sides[2] + GAP)?,
        ];
        let crossing =
            [1, 2, 0].map(|axis| (2 * cuts[axis] + 1) * sides[axis] / (2 * extent[axis]));
        Ok(Self { sections, crossing: Some(crossing) })
    }

    pub fn drawn(&self) -> Result<Scan> {
        let end = |axis: usize| self.sections.iter().map(|it| it.1[axis] + it.1[axis + 2]).max();
        let [height, width] = [0, 1].map(|axis| end(axis).unwrap_or(0));
        let range = display_range(
            self.sections.iter().flat_map(|it| &it.0.colours).flatten().copied().collect(),
        );
        let mut rgb = HostBytes::zeroed(height * width * 3)?;
        rgb.fill(64);
        let pixels = rgb.as_chunks_mut().0;
        for (section, [top, left, sides @ ..]) in &self.sections {
            section.draw(
                pixels.chunks_mut(width).skip(*top).map(|row| &mut row[*left..]),
                *sides,
                range,
            );
        }
        if let Some([y, x, z]) = self.crossing {
            let [.., below, beside] = self.sections[0].1;
            for at in 0..GAP {
                let marks = [
                    (y, beside + at),
                    (below + at, x),
                    (below + GAP + z, beside + at),
                    (below + at, beside + GAP + z),
                ];
                marks.into_iter().for_each(|(y, x)| pixels[y * width + x] = [255; 3]);
            }
        }
        Scan::from_bytes(rgb, &[height, width, 3], DType::U8, "YXS")
    }
}

/// The plane across an axis that runs through the middle half of the most objects.
fn fullest(table: &Table, axis: usize, length: usize) -> usize {
    let [starts, ends] = [axis, 3 + axis].map(|it| table.reals(&format!("bbox-{it}")));
    let mut counts = vec![0; length];
    for (start, end) in starts.into_iter().zip(ends) {
        let (start, end) = (start as usize, end as usize);
        counts[start + (end - start) / 4..end - (end - start) / 4]
            .iter_mut()
            .for_each(|it| *it += 1);
    }
    (0..length).max_by_key(|&at| (counts[at], length - at.abs_diff(length / 2))).unwrap_or(0)
}

fn display_range(mut values: Vec<f32>) -> (f32, f32) {
    let (last, clipped) = (values.len() - 1, (values.len() as f64 * CLIPPED) as usize);
    let mut ranked = |rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1;
    match (ranked(clipped), ranked(last - clipped)) {
        (black, white) if black < white => (black, white),
        (black, _) => (black, ranked(last)),
    }
}

/// Steps of the golden ratio round the colour wheel keep consecutive labels far apart.
fn colour(label: u32) -> [u8; 3] {
    let hue = (f64::from(label) * 0.618_033_988_75).fract() * 6.0;
    [0.0, 4.0, 2.0].map(|shift: f64| {
        let strength = (((hue + shift) % 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0);
        (50.0 + strength * 205.0) as u8
    })
}
