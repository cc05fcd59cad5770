//! A film's objects, frame by frame, in coordinates from which their common movement is removed.

use super::common_motion::{common_shift, separation, steps};
use super::nearby::{Nearby, Place, median, plus};
use rayon::prelude::*;
use std::f64::consts::PI;
use std::ops::Range;
use voxmill_base::interrupt;

/// With fewer points to a frame, the box around them says little about the field of view.
const FILLING: usize = 30;

#[derive(Clone, Copy)]
pub(super) struct Object {
    pub frame: i64,
    pub place: Place,
    /// The logarithms of its size and of its brightness, where the film has those.
    pub looks: [f64; 2],
}

pub(super) struct Frame {
    pub number: i64,
    pub objects: Range<usize>,
    /// How far the objects have moved together since the first frame.
    pub offset: Place,
    nearby: Nearby,
}

impl Frame {
    /// The `count` objects that are nearest to a place.
    pub fn around(&self, place: Place, count: usize) -> impl Iterator<Item = usize> {
        self.nearby.around(plus(place, 1.0, self.offset), count).map(|it| it + self.objects.start)
    }
}

pub(super) struct Scene {
    pub objects: Vec<Object>,
    /// Those that have objects.
    pub frames: Vec<Frame>,
    /// Which of the `looks` are known.
    pub has_looks: [bool; 2],
    /// The axes along which objects can move.
    pub axes: Vec<usize>,
    /// Of a typical object. For points it is a guess from their distances.
    pub diameter: f64,
    /// Its area or volume, or 1 for points.
    pub size: f64,
    /// Steps to the nearest object in the next frame, as a first idea of the movement.
    pub steps: Vec<Place>,
    /// The lowest and the highest corner of the field of view, and whether those are its true edges.
    field: ([Place; 2], bool),
}

impl Scene {
    /// The objects are in the order of their frames. `field` is the far corner of the image.
    pub fn new(mut objects: Vec<Object>, has_looks: [bool; 2], field: Option<Place>) -> Self {
        let places = Vec::from_iter(objects.iter().map(|it| it.place));
        let mut ranges = Vec::new();
        for frame in objects.chunk_by(|a, b| a.frame == b.frame) {
            let start = ranges.last().map_or(0, |it: &Range<usize>| it.end);
            ranges.push(start..start + frame.len());
        }
        let framed = |range: Range<usize>| {
            interrupt::checkpoint();
            let (number, nearby) = (objects[range.start].frame, Nearby::of(&places[range.clone()]));
            Frame { number, objects: range, offset: [0.0; 3], nearby }
        };
        let mut frames: Vec<_> = ranges.into_par_iter().map(framed).collect();
        let own = |frame: &Frame| &places[frame.objects.clone()];
        let moved = |pair: &[Frame]| {
            interrupt::checkpoint();
            let (before, after, nearby) = (own(&pair[0]), own(&pair[1]), &pair[1].nearby);
            let shift = common_shift(before, after, nearby);
            (shift, steps(before, after, nearby, shift))
        };
        let (shifts, steps): (Vec<_>, Vec<_>) = frames.par_windows(2).map(moved).unzip();
        let apart = median(frames.iter().filter_map(|it| separation(own(it), &it.nearby)));
        for (index, shift) in shifts.into_iter().enumerate() {
            let offset = plus(frames[index].offset, 1.0, shift);
            frames[index + 1].offset = offset;
            for object in &mut objects[frames[index + 1].objects.clone()] {
                object.place = plus(object.place, -1.0, offset);
            }
        }

        let end = |pick: fn(f64, f64) -> f64| {
            [0, 1, 2].map(|axis| places.iter().map(|it| it[axis]).reduce(pick).unwrap_or(0.0))
        };
        let corners = field.map_or_else(|| [end(f64::min), end(f64::max)], |far| [[0.0; 3], far]);
        let mut axes = Vec::from_iter((0..3).filter(|&it| corners[1][it] > corners[0][it]));
        axes.extend(axes.is_empty().then_some(2));
        let size = median(objects.iter().map(|it| it.looks[0].exp())).unwrap_or(1.0);
        let diameter = match has_looks[0] {
            true => width(size, axes.len()),
            false => apart.map(|it| it / 2.0).filter(|&it| it > 0.0).unwrap_or(1.0),
        };
        let field = (corners, field.is_some() || objects.len() >= FILLING * frames.len());
        Self { objects, frames, has_looks, axes, diameter, size, steps: steps.concat(), field }
    }

    pub fn width_of(&self, size: f64) -> f64 {
        width(size, self.axes.len())
    }

    /// Objects to a unit of area or volume.
    pub fn density(&self, frame: &Frame) -> f64 {
        let ([low, high], _) = self.field;
        let sides = self.axes.iter().map(|&it| high[it] - low[it] + self.diameter);
        frame.objects.len() as f64 / sides.product::<f64>()
    }

    /// Whether a place lies outside a frame's field of view, or within `margin` of its edge. A thin
    /// stack cuts all of its objects, so its top and bottom do not count.
    pub fn is_at_edge(&self, place: Place, frame: &Frame, margin: f64) -> bool {
        let (([low, high], is_known), place) = (self.field, plus(place, 1.0, frame.offset));
        let is_near = |&axis: &usize| {
            high[axis] - low[axis] > 4.0 * margin
                && (place[axis] - low[axis]).min(high[axis] - place[axis]) < margin
        };
        is_known && self.axes.iter().any(is_near)
    }
}

/// Of a round object with this length, area or volume.
fn width(size: f64, ndim: usize) -> f64 {
    match ndim {
        1 => size,
        2 => (4.0 * size / PI).sqrt(),
        _ => (6.0 * size / PI).cbrt(),
    }
}
