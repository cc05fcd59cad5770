//! One launch of the kernel, which transforms lines, or parts of them, that fit local memory.

use super::digits::pitch;
use super::pass::Finish;
use super::sizes::root_of_unity;
use super::tile::{Plan, Table, Tile};
use crate::backend::{Gpu, Kernels, arguments};
use crate::primitives::common::lines::Lines;
use crate::primitives::common::real::encode_all;
use std::sync::Arc;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer};
use voxmill_fft::Recent;

/// Along a strided axis, so many neighbouring lines fill a transaction with memory.
pub(super) const LEAST_LANES: usize = 4;
/// A group takes more points than this only to read more neighbours together.
const MAX_POINTS: usize = 8192;

/// The twiddles between two launches are listed in full up to this size.
const MAX_LISTED_ROOTS: usize = 1 << 14;

/// The kernel's way to finish that adds to what the target holds.
const ADD: u32 = 3;

/// How an array holds the points of a line.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Complex,
    /// The real parts alone.
    Reals,
    /// Two real values make a point: neighbours, or those of twin lines.
    Pairs,
    /// The first half of a spectrum, whose other half is its mirror image.
    Half,
    /// The first half of the spectrum of the real values that the points are pairs of.
    Packed,
}

/// Where a line's points lie along the axis of an array. Point `i` of part `j` is at
/// `first + j / period * advance + j % period + i * step`, and is left out unless that is below `limit`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(super) struct Side {
    pub length: i64,
    pub limit: i64,
    pub first: i64,
    pub advance: i64,
    pub step: i64,
    pub period: i64,
    /// How far on a line's twin lies, or 0. `length` then covers both.
    pub twin: i64,
    pub form: i32,
    /// Whether neighbouring work-items take neighbouring points, or else neighbouring lines.
    pub is_along: i32,
}

impl Side {
    pub fn new(form: Form, length: usize) -> Self {
        let (length, form) = (length as i64, form as i32);
        Self {
            length,
            limit: length,
            first: 0,
            advance: 0,
            step: 1,
            period: 1,
            twin: 0,
            form,
            is_along: 0,
        }
    }
}

/// Complex factors, and their strides along the outer axis, the transform's and the inner one.
#[derive(Clone, Copy)]
pub(super) struct Factors<'a>(pub &'a Buffer, pub [u64; 3]);

/// What happens to points on their way in: they are conjugated, and then meet a chirp.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub buffer: &'a Buffer,
    pub side: Side,
    pub conjugates: bool,
    /// Its product is conjugated once more.
    pub chirp: Option<&'a Buffer>,
}

/// And on their way out, in this order.
#[derive(Clone, Copy)]
pub(super) struct Writing<'a> {
    pub weights: Option<Factors<'a>>,
    pub conjugates: bool,
    pub scale: f64,
    pub finish: Option<(Finish, &'a Buffer)>,
    /// The points before this are dropped.
    pub skip: usize,
    pub side: Side,
    pub buffer: &'a Buffer,
}

impl<'a> Reading<'a> {
    pub fn plain(buffer: &'a Buffer, length: usize) -> Self {
        Self { buffer, side: Side::new(Form::Complex, length), conjugates: false, chirp: None }
    }
}

impl<'a> Writing<'a> {
    pub fn plain(buffer: &'a Buffer, length: usize) -> Self {
        let side = Side::new(Form::Complex, length);
        Self { weights: None, conjugates: false, scale: 1.0, finish: None, skip: 0, side, buffer }
    }
}

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Launch {
    sides: [Side; 2],
    filter: [u64; 3],
    weights: [u64; 3],
    lines: u64,
    twins: u64,
    inner: u64,
    parts: u64,
    whole: u64,
    plan: Plan,
    skip: u32,
    lane_bits: u32,
    pitch: u32,
    root_bits: u32,
    has_chirp: u32,
    finish: u32,
    has_factors: u32,
    root_rows: u32,
}

/// Launches for the lines of one pass, whose `length` is the size of the whole transform.
#[derive(Clone, Copy)]
pub(super) struct Launcher<'a> {
    pub gpu: Gpu,
    pub kernels: &'a Kernels,
    pub real: DType,
    pub lines: Lines,
    /// How many of them have a twin.
    pub twins: usize,
}

impl Launcher<'_> {
    pub fn point_bytes(self) -> usize {
        2 * self.real.size()
    }

    /// The most points that each of so many lines may take of local memory.
    pub fn room(self, lanes: usize) -> usize {
        let local_bytes = (self.gpu.capabilities().local_memory as usize).min(48 << 10) - 256;
        // A pitch adds less than this.
        (local_bytes / self.point_bytes() / lanes).saturating_sub(32 / lanes + 1)
    }

    /// How many of `count` lines a group takes, which is a power of two.
    fn lanes(self, room: usize, count: usize, is_strided: bool) -> usize {
        let (group, units) = (self.kernels.group(), self.gpu.capabilities().compute_units);
        let least = if is_strided { LEAST_LANES } else { 1 };
        let suits = |&lanes: &usize| {
            let leaves_units_idle = count < 2 * units * lanes && lanes * room > 4 * group;
            let is_large = lanes > 2 * least && lanes * room > MAX_POINTS;
            room <= self.room(lanes)
                && lanes < 2 * count
                && !is_large
                && (lanes <= least || !leaves_units_idle)
        };
        (0..=group.ilog2()).rev().map(|bits| 1 << bits).find(suits).unwrap_or(1)
    }

    /// Takes each of a line's `parts` through a tile's stages, which may need a `filter`.
    /// With a period, the source is twiddled as
    /// a later step of Stockham's algorithm needs.
    pub fn launch(
        self,
        (tile, parts): (&Tile, usize),
        from: Reading,
        filter: Option<Factors>,
        to: Writing,
    ) -> Result<()> {
        let Self { gpu, kernels, real, lines, twins } = self;
        let (size, count) = (tile.plan.size as usize, lines.count() * parts);
        let lanes = self.lanes(tile.room, count, lines.inner > 1 || parts > 1);
        let order = from.side.period as usize * size;
        let is_twiddled = from.side.period > 1;
        let root_rows = is_twiddled && order <= MAX_LISTED_ROOTS && tile.plan.chirps == 0;
        let root_bits = if is_twiddled && !root_rows { order.ilog2() / 2 } else { 0 };
        let oriented = |side: Side| {
            let step = if side.form == Form::Pairs as i32 && side.twin == 0 {
                side.step / 2
            } else {
                side.step
            };
            Side { is_along: (step == 1 && lines.inner == 1).into(), ..side }
        };
        let (finish, numbers) = match to.finish {
            None => (0, [0.0; 4]),
            Some((Finish::Divide { offset, least, noise }, _)) => (1, [offset, least, noise, 0.0]),
            Some((Finish::Multiply, _)) => (2, [0.0; 4]),
        };
        let mut launch = Launch {
            sides: [from.side, to.side].map(oriented),
            filter: filter.map_or([0, 1, 0], |it| it.1),
            weights: to.weights.map_or([0; 3], |it| it.1),
            lines: count as u64,
            twins: twins as u64,
            inner: lines.inner as u64,
            parts: parts as u64,
            whole: lines.length as u64,
            plan: tile.plan,
            skip: to.skip as u32,
            lane_bits: lanes.ilog2(),
            pitch: pitch(tile.room, lanes) as u32,
            root_bits,
            has_chirp: from.chirp.is_some().into(),
            finish,
            has_factors: (root_rows || tile.plan.chirps > 0).into(),
            root_rows: root_rows.into(),
        };

        let stages = gpu.constant(bytemuck::cast_slice(&tile.stages))?;
        let places = gpu.constant(bytemuck::cast_slice(&tile.places))?;
        let twiddles = gpu.constant(tile.twiddles.bytes(real))?;
        let roots = match root_bits {
            0 if root_rows => gpu.constant(root_rows_of(size, order).bytes(real))?,
            0 => twiddles.clone(),
            _ => {
                let powers = (0..1 << root_bits).chain((0..order).step_by(1 << root_bits));
                let roots = Table::new(powers.map(|power| root_of_unity(power, order)).collect());
                gpu.constant(roots.bytes(real))?
            }
        };
        let optional = [from.chirp, filter.map(|it| it.0), to.weights.map(|it| it.0)];
        let [chirp, filter, weights] = optional.map(|buffer| buffer.unwrap_or(&twiddles));
        let sign = |conjugates| if conjugates { -1.0 } else { 1.0 };
        let signs = [sign(from.conjugates), 0.0, to.scale, to.scale * sign(to.conjugates)];
        let [signs, numbers] = [signs, numbers].map(|values| encode_all(&values, real));
        let steps = 512 * (lanes * tile.room).div_ceil(kernels.group());
        for _ in 0..tile.plan.rounds {
            let arguments = arguments![
                to.buffer,
                from.buffer,
                &launch,
                &*stages,
                &*places,
                &*twiddles,
                &*roots,
                chirp,
                filter,
                weights,
                to.finish.map_or(&*twiddles, |it| it.1),
                Argument::Value(&signs),
                Argument::Value(&numbers),
                Argument::Local(lanes * launch.pitch as usize * self.point_bytes()),
            ];
            kernels.costing(steps).run_groups(
                "transform_lines",
                count.div_ceil(lanes),
                arguments,
            )?;
            // A loop in the kernel would cost it many registers.
            launch.plan.chirps += 2 * tile.plan.size;
            launch.plan.filter += tile.plan.span;
            launch.finish = ADD;
        }
        Ok(())
    }
}

/// The twiddles of each part of a step, for lines of `size` points.
fn root_rows_of(size: usize, order: usize) -> Arc<Table> {
    static RECENT: Recent<Arc<Table>, [usize; 2]> = Recent::empty();
    let root = |at: usize| root_of_unity(at / size * (at % size), order);
    RECENT.get_as([size, order], order, || Arc::new(Table::new((0..order).map(root).collect())))
}
