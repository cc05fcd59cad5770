//! The picture of a result: coloured outlines on the image, or on three sections of a stack.

use crate::internal::{BoxTransfer, Deferral, RawBytes, ScanParts};
use crate::io::Scan;
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::{Array, DType, Device, Index, Result, Table};
use std::ops::Range;
use voxmill_base::HostBytes;
use voxmill_core::primitives::array::reduce::min_max;
use voxmill_core::primitives::fused::overlay::draw;
use voxmill_core::tiling::Pass;

/// The share of pixels at each end of the range that is shown as pure black or white, and about
/// how many of a section's are looked at to find them.
const CLIPPED: f64 = 0.002;
const SAMPLES: f64 = 30_000.0;
/// The picture of a tiled image has at most about so many pixels.
const MAX_PIXELS: f64 = 2048.0 * 2048.0;
/// The longest side of a stack's sections is brought within these, and no side is shorter than this.
const LONGEST_SIDE: (f64, f64) = (720.0, 2048.0);
const SHORTEST_SIDE: f64 = 96.0;
/// The grey band between sections, which has a white mark where each cuts the others.
const GAP: usize = 12;
/// The radius of the ring around a spot, and how many planes from a section one may lie to get it.
const RING: isize = 4;
const NEAR_SECTION: f64 = 1.5;

/// What is shown under the outlines.
pub(crate) struct Picture {
    /// Without tints, a grey image or red, green and blue.
    pub channels: Vec<Array>,
    /// Each channel's shares of red, green and blue.
    pub tints: Vec<[f32; 3]>,
    spacing: Vec<f64>,
    /// In pixels along z, y and x.
    marks: Vec<[f64; 3]>,
}

/// A plane of the labels, and then of each colour.
struct Section(Vec<Array>);

impl Section {
    /// Every so many rows and columns. Deferred planes are collected on the host.
    fn new(planes: &[Array], steps: [usize; 2]) -> Result<Self> {
        let planes: Vec<_> = planes.iter().map(|it| sparse(it, steps)).collect::<Result<_>>()?;
        if !planes[0].is_deferred() {
            return Ok(Self(planes));
        }
        let blank = |it: &Array| Array::zeros(&Device::cpu(), it.shape(), it.dtype());
        let collected: Vec<_> = planes.iter().map(blank).collect::<Result<_>>()?;
        Pass::new("picture", &Vec::from_iter(&planes)).for_each(|tile| {
            collected
                .iter()
                .zip(tile.arrays()?)
                .try_for_each(|(all, part)| all.set_box(&tile.region, &part))
        })?;
        Ok(Self(collected))
    }
}

fn sparse(plane: &Array, steps: [usize; 2]) -> Result<Array> {
    plane.slice(&steps.map(|step| Index::Range { start: None, stop: None, step: step as isize }))
}

impl Picture {
    pub fn of(channels: Vec<Array>, spacing: &[f64]) -> Self {
        Self { channels, tints: Vec::new(), spacing: spacing.to_vec(), marks: Vec::new() }
    }

    /// Puts a ring around each of a table's positions.
    pub fn mark(&mut self, table: &Table) {
        let first = self.marks.len();
        self.marks.resize(first + table.len(), [0.0; 3]);
        for (axis, step) in self.spacing.iter().enumerate() {
            for (mark, at) in
                self.marks[first..].iter_mut().zip(table.reals(&format!("position-{axis}")))
            {
                mark[axis + 3 - self.spacing.len()] = at / step;
            }
        }
    }

    /// `table` has the labels' boxes.
    pub fn drawn(&self, labels: &Array, table: &Table) -> Result<Scan> {
        let arrays: Vec<_> = [labels].into_iter().chain(&self.channels).collect();
        let (shape, rgb) = match *labels.shape() {
            [depth @ (2..), height, width] => {
                self.of_stack(&arrays, [depth, height, width], table)?
            }
            _ => self.of_plane(&arrays)?,
        };
        Scan::from_bytes(rgb, &[shape[0], shape[1], 3], DType::U8, "YXS")
    }

    /// The values that are shown as black and as white: for all channels, or for each tinted one.
    fn ranges(&self, sections: &[Section]) -> Result<Vec<[f32; 2]>> {
        if self.tints.is_empty() {
            return Ok(vec![display_range(sections, 1..1 + self.channels.len())?]);
        }
        (1..=self.tints.len()).map(|it| display_range(sections, it..it + 1)).collect()
    }

    fn painted(
        &self,
        Section(planes): &Section,
        sides: [usize; 2],
        ranges: &[[f32; 2]],
    ) -> Result<Array> {
        if self.tints.is_empty() {
            return draw(&planes[0], &planes[1..], sides, ranges[0]);
        }
        let share = |(plane, &[black, white]): (&Array, &[f32; 2])| {
            let gain = if white > black { 255.0 / f64::from(white - black) } else { 0.0 };
            ((plane.astype(DType::F32) - f64::from(black)) * gain).maximum(0.0).minimum(255.0)
        };
        let shares = Vec::from_iter(planes[1..].iter().zip(ranges).map(share));
        let mixed = [0, 1, 2].map(|colour| {
            let parts =
                shares.iter().zip(&self.tints).map(|(it, tint)| it * f64::from(tint[colour]));
            sum_of(parts).minimum(255.0).astype(DType::U8)
        });
        draw(&planes[0], &Pixels::of(&planes[0]).eval_each(&mixed)?, sides, [0.0, 255.0])
    }

    /// Draws the rings of a section, whose two axes and lengths these are, into its box of a picture.
    fn add_rings(
        &self,
        (rgb, width): (&mut HostBytes, usize),
        place: &[Range<usize>],
        axes: [(usize, usize); 2],
        is_shown: impl Fn(&[f64; 3]) -> bool,
    ) {
        let square = (-RING..=RING).flat_map(|dy| (-RING..=RING).map(move |dx| [dy, dx]));
        let ring = Vec::from_iter(
            square.filter(|&[dy, dx]| (dy * dy + dx * dx - RING * RING).abs() < RING),
        );
        for mark in self.marks.iter().filter(|it| is_shown(it)) {
            let centre = [0, 1].map(|it| {
                let (axis, length) = axes[it];
                ((mark[axis] + 0.5) * place[it].len() as f64 / length as f64).floor() as isize
            });
            for offset in &ring {
                let [y, x] = [0, 1].map(|it| centre[it].saturating_add(offset[it]) as usize);
                if y < place[0].len() && x < place[1].len() {
                    rgb.as_chunks_mut().0[(place[0].start + y) * width + place[1].start + x] =
                        [255; 3];
                }
            }
        }
    }

    fn of_plane(&self, arrays: &[&Array]) -> Result<([usize; 2], HostBytes)> {
        let shape = &arrays[0].shape()[arrays[0].ndim() - 2..];
        let planes: Vec<_> = arrays.iter().map(|it| it.reshape(shape)).collect::<Result<_>>()?;
        let reduction = (arrays[0].size() as f64 / MAX_PIXELS).sqrt().ceil() as usize;
        let section =
            [Section::new(&planes, [if arrays[0].is_deferred() { reduction } else { 1 }; 2])?];
        let sides = [0, 1].map(|axis| section[0].0[0].shape()[axis]);
        let mut rgb = self.painted(&section[0], sides, &self.ranges(&section)?)?.to_bytes()?;
        self.add_rings(
            (&mut rgb, sides[1]),
            &sides.map(|it| 0..it),
            [(1, shape[0]), (2, shape[1])],
            |_| true,
        );
        Ok((sides, rgb))
    }

    fn of_stack(
        &self,
        arrays: &[&Array],
        extent: [usize; 3],
        table: &Table,
    ) -> Result<([usize; 2], HostBytes)> {
        let spacing = &self.spacing;
        let lengths = [0, 1, 2].map(|axis| extent[axis] as f64 * spacing[axis] / spacing[2]);
        let longest = lengths.into_iter().fold(0.0, f64::max);
        let zoom = longest.clamp(LONGEST_SIDE.0, LONGEST_SIDE.1) / longest;
        let sides = lengths.map(|it| (it * zoom).max(SHORTEST_SIDE).round() as usize);
        let cuts = [0, 1, 2].map(|axis| best_section(table, axis, extent[axis]));
        let [depth, below, beside] = sides;
        // Each section's axes, with the one that it lies across first, and its top and left.
        let layout =
            [([0, 1, 2], [0, 0]), ([1, 0, 2], [below + GAP, 0]), ([2, 1, 0], [0, beside + GAP])];
        let section = |(axes, _): &([usize; 3], _)| {
            let plane =
                |it: &&Array| it.transpose(axes)?.slice(&[Index::At(cuts[axes[0]] as isize)]);
            let planes: Vec<_> = arrays.iter().map(plane).collect::<Result<_>>()?;
            Section::new(&planes, [1, 2].map(|it| (extent[axes[it]] / sides[axes[it]]).max(1)))
        };
        let sections: Vec<_> = layout.iter().map(section).collect::<Result<_>>()?;

        let (ranges, shape) =
            (self.ranges(&sections)?, [below + GAP + depth, beside + GAP + depth, 3]);
        let mut rgb = HostBytes::zeroed(shape.iter().product())?;
        rgb.fill(64);
        for (section, (axes, [top, left])) in sections.iter().zip(layout) {
            let own = [sides[axes[1]], sides[axes[2]]];
            let place = [top..top + own[0], left..left + own[1], 0..3];
            self.painted(section, own, &ranges)?.read_into_box(&mut rgb, &shape, &place)?;
            let is_near =
                |mark: &[f64; 3]| (mark[axes[0]] - cuts[axes[0]] as f64).abs() <= NEAR_SECTION;
            self.add_rings(
                (&mut rgb, shape[1]),
                &place,
                [1, 2].map(|it| (axes[it], extent[axes[it]])),
                is_near,
            );
        }
        let [z, y, x] =
            [0, 1, 2].map(|axis| (2 * cuts[axis] + 1) * sides[axis] / (2 * extent[axis]));
        for at in 0..GAP {
            let marks = [
                (y, beside + at),
                (below + at, x),
                (below + GAP + z, beside + at),
                (below + at, beside + GAP + z),
            ];
            marks.into_iter().for_each(|(y, x)| rgb.as_chunks_mut().0[y * shape[1] + x] = [255; 3]);
        }
        Ok(([shape[0], shape[1]], rgb))
    }
}

/// The plane across an axis that runs through the middle half of the most objects.
fn best_section(table: &Table, axis: usize, length: usize) -> usize {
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

/// The values that are shown as black and as white.
fn display_range(sections: &[Section], chosen: Range<usize>) -> Result<[f32; 2]> {
    let (planes, mut values) = (sections.iter().flat_map(|it| &it.0[chosen.clone()]), Vec::new());
    for plane in planes.clone() {
        // An odd step, since few patterns' periods are.
        let step = (plane.size() as f64 / SAMPLES).sqrt().ceil() as usize | 1;
        let sample = sparse(plane, [step; 2])?.to_device(&Device::cpu())?;
        values.extend(sample.astype(DType::F32).eval()?.to_vec::<f32>()?);
    }
    let (last, clipped) = (values.len() - 1, (values.len() as f64 * CLIPPED) as usize);
    let [black, mut white] =
        [clipped, last - clipped].map(|it| *values.select_nth_unstable_by(it, f32::total_cmp).1);
    if black == white {
        for plane in planes {
            white = white.max(min_max(plane)?.1.to_f64() as f32);
        }
    }
    Ok([black, white])
}
