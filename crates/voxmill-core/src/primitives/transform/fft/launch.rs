//! One launch of the kernel, which transforms lines, or parts of them, that fit local memory.

use super::butterflies;
use super::pass::Finish;
use super::sizes::root_of_unity;
use super::tile::{Table, Tile, pitch};
use crate::backend::{Gpu, Kernels, arguments, opencl_type};
use crate::primitives::common::lines::Lines;
use crate::primitives::common::real::encode_all;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer};

/// Beyond 8 lines, a group takes no more points than this.
const MAX_POINTS: usize = 8192;

/// How an array holds the points of a line.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Complex,
    /// The real parts alone.
    Reals,
    /// Two real values make a point.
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
    pub form: i32,
    /// Whether neighbouring work-items take neighbouring points, or else neighbouring lines.
    pub is_along: i32,
}

impl Side {
    pub fn new(form: Form, length: usize) -> Self {
        let (length, form) = (length as i64, form as i32);
        Self { length, limit: length, first: 0, advance: 0, step: 1, period: 1, form, is_along: 0 }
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
    inner: u64,
    parts: u64,
    whole: u64,
    size: u32,
    skip: u32,
    lane_bits: u32,
    pitch: u32,
    stages: u32,
    root_bits: u32,
    has_chirp: u32,
    finish: u32,
}

/// Launches for the lines of one pass, whose `length` is the size of the whole transform.
#[derive(Clone, Copy)]
pub(super) struct Launcher<'a> {
    pub gpu: Gpu,
    pub kernels: &'a Kernels,
    pub real: DType,
    pub lines: Lines,
}

impl Launcher<'_> {
    pub fn point_bytes(self) -> usize {
        2 * self.real.size()
    }

    /// How many lines of `size` points a group takes: a power of two, or 0 if none fits.
    pub fn lanes(self, size: usize) -> usize {
        let local_bytes = (self.gpu.capabilities().local_memory as usize).min(48 << 10) - 512;
        let fits = |&lanes: &usize| {
            size <= local_bytes
                && lanes * pitch(size, lanes) * self.point_bytes() <= local_bytes
                && (lanes <= 8 || lanes * size <= MAX_POINTS)
        };
        (0..=self.kernels.group().ilog2()).rev().map(|bits| 1 << bits).find(fits).unwrap_or(0)
    }

    /// Transforms `size` points of each of a line's `parts`. With a `filter`, the results are
    /// multiplied by it, conjugated and transformed again. With a period, the source is twiddled as
    /// a later step of Stockham's algorithm needs.
    pub fn launch(
        self,
        (size, parts): (usize, usize),
        from: Reading,
        filter: Option<Factors>,
        to: Writing,
    ) -> Result<()> {
        let Self { gpu, kernels, real, lines } = self;
        let (tile, count) = (Tile::of(size), lines.count() * parts);
        let lanes = self.lanes(size).min(count.next_power_of_two());
        let order = from.side.period as usize * size;
        let root_bits = if from.side.period > 1 { order.ilog2() / 2 } else { 0 };
        let oriented = |side: Side| {
            let step = if side.form == Form::Pairs as i32 { side.step / 2 } else { side.step };
            Side { is_along: (step == 1 && lines.inner == 1).into(), ..side }
        };
        let (finish, numbers) = match to.finish {
            None => (0, [0.0; 4]),
            Some((Finish::Divide { offset, least, noise }, _)) => (1, [offset, least, noise, 0.0]),
            Some((Finish::Multiply, _)) => (2, [0.0; 4]),
        };
        let launch = Launch {
            sides: [from.side, to.side].map(oriented),
            filter: filter.map_or([0; 3], |it| it.1),
            weights: to.weights.map_or([0; 3], |it| it.1),
            lines: count as u64,
            inner: lines.inner as u64,
            parts: parts as u64,
            whole: lines.length as u64,
            size: size as u32,
            skip: to.skip as u32,
            lane_bits: lanes.ilog2(),
            pitch: pitch(size, lanes) as u32,
            stages: tile.stages.len() as u32,
            root_bits,
            has_chirp: from.chirp.is_some().into(),
            finish,
        };

        let stages = gpu.constant(bytemuck::cast_slice(&tile.stages))?;
        let places = gpu.constant(bytemuck::cast_slice(&tile.places))?;
        let twiddles = gpu.constant(tile.twiddles.bytes(real))?;
        let roots = match root_bits {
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
        let steps = 256 * (lanes * size).div_ceil(kernels.group());
        kernels.costing(steps).run_groups("transform_lines", count.div_ceil(lanes), arguments)
    }
}

/// One program does every transform in a type.
pub(super) fn kernels(gpu: Gpu, real: DType) -> Result<Kernels> {
    let source = || {
        let (name, bits) = (opencl_type(real), 8 * real.size());
        let (shared, own) = (include_str!("../../common/real/real.cl"), include_str!("fft.cl"));
        format!("#define T {name}\n#define T_BITS {bits}\n{shared}{}{own}", butterflies::source())
    };
    Ok(gpu.generated(&format!("fft {real}"), source)?.computing_in(real))
}
