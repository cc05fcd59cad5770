//! A pass as launches. Long lines take several, as steps of Stockham's algorithm, and a prime
//! factor beyond local memory makes them a convolution with a chirp (Bluestein 1968).

use super::launch::{Factors, Form, LEAST_LANES, Launcher, Reading, Side, Writing};
use super::method::Method;
use super::pass::{Job, Kind, Pass};
use super::program::kernels;
use super::sizes::{chirp, factors_within, fast_size};
use super::tile::{Table, Tile};
use crate::Array;
use crate::backend::Gpu;
use crate::primitives::common::lines::Lines;
use std::sync::Arc;
use voxmill_base::Result;
use voxmill_driver::Buffer;
use voxmill_fft::Recent;

/// A step of a long transform is short enough for a group to take many neighbouring lines.
const LONGEST_STEP: usize = 256;

/// Every round of Bluestein's algorithm reads a whole line, so more of them gain nothing.
const MOST_ROUNDS: usize = 6;

pub(super) fn run(gpu: Gpu, job: &Job) -> Result<Buffer> {
    let Job { pass, lines, real, .. } = *job;
    let (size, target) = (pass.size, gpu.buffer(job.target_bytes)?);
    let kernels = &kernels(gpu, real)?;
    let launcher =
        Launcher { gpu, kernels, real, lines: Lines { length: size, ..lines }, twins: 0 };
    let is_inverse = matches!(pass.kind, Kind::Inverse | Kind::FromHalf);
    let source_form = match pass.kind {
        Kind::FromHalf => Form::Half,
        _ if job.reads_reals => Form::Reals,
        _ => Form::Complex,
    };
    let target_form = if job.writes_reals { Form::Reals } else { Form::Complex };
    let (hop, skip) = (pass.hop() as i64, pass.skip as i64);
    let mut from = Reading {
        side: Side { first: pass.start, advance: hop, ..Side::new(source_form, lines.length) },
        conjugates: is_inverse,
        ..Reading::plain(job.source.buffer()?, 0)
    };
    let mut to = Writing {
        side: Side { first: -skip, advance: hop, ..Side::new(target_form, pass.kept) },
        conjugates: is_inverse,
        scale: pass.scale,
        ..Writing::plain(&target, 0)
    };
    if let Some((finish, other)) = &job.finish {
        to.finish = Some((*finish, other.buffer()?));
    }

    if let Some(spectrum) = &job.filter {
        let steps = [job.filter_step, lines.inner, 1].map(|step| step as u64);
        let filter = Factors(spectrum.buffer()?, steps);
        if Method::Filter.room(size) <= launcher.room(1) {
            if pass.blocks() > 1 {
                to.skip = pass.skip;
            }
            launcher.launch(
                (&Tile::of(size, Method::Filter), pass.blocks()),
                from,
                Some(filter),
                to,
            )?;
        } else {
            launcher.filter_in_steps(size, from, filter, Writing { conjugates: true, ..to })?;
        }
        return Ok(target);
    }
    let (reals, half) = match pass.kind {
        Kind::ToHalf => (&mut from.side, &mut to.side),
        Kind::FromHalf => (&mut to.side, &mut from.side),
        _ => {
            launcher.transform(size, from, to)?;
            return Ok(target);
        }
    };
    if size % 2 == 0
        && let Some(tile) = launcher.tile(size / 2, true)
    {
        (*reals, half.form) = (in_pairs(*reals, lines.inner), Form::Packed as i32);
        launcher.launch((&tile, 1), from, None, to)?;
    } else if job.has_twins()
        && let Some(tile) = launcher.tile(size, true)
    {
        let twinned = |side: Side, form: Form| Side {
            form: form as i32,
            length: 2 * side.length,
            twin: side.length,
            ..side
        };
        (*reals, *half) = (twinned(*reals, Form::Pairs), twinned(*half, Form::Half));
        let both = Lines { outer: lines.outer.div_ceil(2), ..launcher.lines };
        Launcher { lines: both, twins: lines.outer / 2, ..launcher }.launch(
            (&tile, 1),
            from,
            None,
            to,
        )?;
    } else {
        launcher.transform(size, from, to)?;
    }
    Ok(target)
}

/// Whether columns are so long that a group takes only one, so that transposing them first pays.
pub(super) fn prefers_rows(gpu: Gpu, input: &Array, pass: &Pass) -> Result<bool> {
    let (real, inner) =
        (input.dtype().float_result(), input.shape()[pass.axis + 1..].iter().product());
    if inner < 16
        || pass.size <= LONGEST_STEP
        || !matches!(pass.kind, Kind::Forward | Kind::Inverse)
    {
        return Ok(false);
    }
    let lines = Lines { outer: 1, length: pass.size, inner };
    let launcher = Launcher { gpu, kernels: &kernels(gpu, real)?, real, lines, twins: 0 };
    Ok(launcher.tile(pass.size, false).is_none()
        && launcher.steps(pass.size).is_none_or(|steps| steps.len() == 1)
        && launcher.tile(pass.size, true).is_some())
}

/// A side of real values, two to a point.
fn in_pairs(side: Side, inner: usize) -> Side {
    match (inner, side.length % 2, side.first % 2) {
        (1, 0, 0) => {
            Side { first: side.first / 2, ..Side::new(Form::Complex, side.length as usize / 2) }
        }
        _ => Side { form: Form::Pairs as i32, step: 2, ..side },
    }
}

impl Launcher<'_> {
    /// A tile for whole lines. Along a strided axis it takes several at once, unless `at_any_cost`.
    fn tile(self, size: usize, at_any_cost: bool) -> Option<Arc<Tile>> {
        let lanes = self.lines.inner.next_power_of_two().min(LEAST_LANES);
        let mut limits = vec![(lanes, 2)];
        if at_any_cost {
            limits.push((1, MOST_ROUNDS));
        }
        let best = |(lanes, rounds)| Method::best(size, self.room(lanes), rounds);
        limits.into_iter().find_map(best).map(|method| Tile::of(size, method))
    }

    /// The tiles of the steps that a long transform can be taken in.
    fn steps(self, size: usize) -> Option<Vec<Arc<Tile>>> {
        let tile = |radix: usize| {
            let best = |lanes| Method::best(radix, self.room(lanes), 1);
            best(LEAST_LANES).or_else(|| best(1)).map(|method| Tile::of(radix, method))
        };
        factors_within(size, LONGEST_STEP).into_iter().map(tile).collect()
    }

    fn scratch(self, size: usize) -> Result<Buffer> {
        self.gpu.buffer(size.saturating_mul(self.lines.count() * self.point_bytes()))
    }

    fn uploaded(self, table: &Table) -> Result<Arc<Buffer>> {
        let bytes = table.bytes(self.real);
        // The device keeps its constants, which long tables should not burden.
        if bytes.len() <= 1 << 18 {
            return self.gpu.constant(bytes);
        }
        self.gpu.upload(bytes).map(Arc::new)
    }

    fn transform(self, size: usize, mut from: Reading, to: Writing) -> Result<()> {
        if let Some(tile) = self.tile(size, false) {
            return self.launch((&tile, 1), from, None, to);
        }
        if let Some(steps) = self.steps(size) {
            return self.in_steps(&steps, from, to);
        }
        if let Some(tile) = self.tile(size, true) {
            return self.launch((&tile, 1), from, None, to);
        }
        let padded = fast_size(2 * size - 1);
        let tables = Chirp::of(size, padded);
        let (chirp, spectrum) = (self.uploaded(&tables.values)?, self.uploaded(&tables.spectrum)?);
        from.side.limit = from.side.limit.min(size as i64);
        // The inverse transform inside the convolution adds a conjugation, as does the first product.
        let from = Reading { chirp: Some(&chirp), conjugates: !from.conjugates, ..from };
        let to =
            Writing { weights: Some(Factors(&chirp, [0, 1, 0])), conjugates: !to.conjugates, ..to };
        self.filter_in_steps(padded, from, Factors(&spectrum, [0, 1, 0]), to)
    }

    fn in_steps(self, steps: &[Arc<Tile>], from: Reading, to: Writing) -> Result<()> {
        let size: usize = steps.iter().map(|tile| tile.plan.size as usize).product();
        let (mut done, mut before) = (1, None);
        for tile in steps {
            let radix = tile.plan.size as usize;
            let (parts, period) = (size / radix, done as i64);
            done *= radix;
            let after = (done < size).then(|| self.scratch(size)).transpose()?;
            let mut from = before.as_ref().map_or(from, |buffer| Reading::plain(buffer, size));
            let mut to = after.as_ref().map_or(to, |buffer| Writing::plain(buffer, size));
            from.side = Side { advance: period, step: parts as i64, period, ..from.side };
            to.side = Side { advance: done as i64, step: period, period, ..to.side };
            self.launch((tile, parts), from, None, to)?;
            before = after;
        }
        Ok(())
    }

    /// Transforms, multiplies, conjugates and transforms again.
    fn filter_in_steps(
        self,
        size: usize,
        from: Reading,
        filter: Factors,
        to: Writing,
    ) -> Result<()> {
        let direct = |radix| Tile::of(radix, Method::Direct);
        let steps = Vec::from_iter(factors_within(size, LONGEST_STEP).into_iter().map(direct));
        let product = self.scratch(size)?;
        let into =
            Writing { weights: Some(filter), conjugates: true, ..Writing::plain(&product, size) };
        self.in_steps(&steps, from, into)?;
        self.in_steps(&steps, Reading::plain(&product, size), to)
    }
}

/// e^(πi t² / size), and the spectrum that convolves with it.
struct Chirp {
    values: Table,
    spectrum: Table,
}

impl Chirp {
    fn of(size: usize, padded: usize) -> Arc<Self> {
        static RECENT: Recent<Arc<Chirp>> = Recent::empty();
        RECENT.get(size, || {
            let (values, spectrum) = chirp(size, padded);
            Arc::new(Self { values: Table::new(values), spectrum: Table::new(spectrum) })
        })
    }
}
