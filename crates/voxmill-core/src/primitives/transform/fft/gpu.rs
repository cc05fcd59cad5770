//! A pass as launches. Long lines take several, as steps of Stockham's algorithm, and sizes with a
//! large prime factor become a convolution with a chirp (Bluestein 1968).

use super::launch::{Factors, Form, Launcher, Reading, Side, Writing, kernels};
use super::pass::{Job, Kind};
use super::sizes::{fast_size, root_of_unity, shared_out, small_primes};
use super::tile::Table;
use crate::backend::Gpu;
use crate::primitives::common::lines::Lines;
use std::sync::Arc;
use voxmill_base::Result;
use voxmill_driver::Buffer;
use voxmill_fft::{Complex, Plans, Recent};

/// A step of a long transform is short enough for a group to take many neighbouring lines.
const LONGEST_STEP: usize = 256;

pub(super) fn run(gpu: Gpu, job: &Job) -> Result<Buffer> {
    let Job { pass, lines, real, .. } = *job;
    let (size, target) = (pass.size, gpu.buffer(job.target_bytes)?);
    let kernels = &kernels(gpu, real)?;
    let launcher = Launcher { gpu, kernels, real, lines: Lines { length: size, ..lines } };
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
        conjugates: is_inverse || job.filter.is_some(),
        scale: pass.scale,
        ..Writing::plain(&target, 0)
    };
    if let Some((finish, other)) = &job.finish {
        to.finish = Some((*finish, other.buffer()?));
    }

    let can_pack = size % 2 == 0 && launcher.fits(size / 2, 4);
    if let Some(spectrum) = &job.filter {
        let steps = [job.filter_step, lines.inner, 1].map(|step| step as u64);
        let filter = Factors(spectrum.buffer()?, steps);
        match pass.blocks() {
            1 => launcher.filter(size, from, filter, to)?,
            blocks => {
                to.skip = pass.skip;
                launcher.launch((size, blocks), from, Some(filter), to)?;
            }
        }
    } else if can_pack && matches!(pass.kind, Kind::ToHalf | Kind::FromHalf) {
        let (reals, half) = match pass.kind {
            Kind::ToHalf => (&mut from.side, &mut to.side),
            _ => (&mut to.side, &mut from.side),
        };
        (*reals, half.form) = (in_pairs(*reals, lines.inner), Form::Packed as i32);
        launcher.launch((size / 2, 1), from, None, to)?;
    } else if small_primes(size).is_some() {
        launcher.transform(size, from, to)?;
    } else {
        let padded = fast_size(2 * size - 1);
        let tables = Chirp::of(size, padded);
        let chirp = launcher.uploaded(&tables.values)?;
        let spectrum = launcher.uploaded(&tables.spectrum)?;
        from.side.limit = from.side.limit.min(size as i64);
        // The inverse transform inside the convolution adds a conjugation, as does the first product.
        (from.chirp, from.conjugates) = (Some(&*chirp), !is_inverse);
        (to.weights, to.conjugates) = (Some(Factors(&chirp, [0, 1, 0])), !is_inverse);
        launcher.filter(padded, from, Factors(&spectrum, [0, 1, 0]), to)?;
    }
    Ok(target)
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
    /// Whether one launch can do it. Along a strided axis it must take `lanes` lines at once.
    fn fits(self, size: usize, lanes: usize) -> bool {
        small_primes(size).is_some() && self.lanes(size) >= lanes.min(self.lines.inner)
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

    fn transform(self, size: usize, from: Reading, to: Writing) -> Result<()> {
        if self.fits(size, 4) {
            return self.launch((size, 1), from, None, to);
        }
        let radices = shared_out(&small_primes(size).unwrap_or_default(), LONGEST_STEP);
        let (mut done, mut before) = (1, None);
        for radix in radices {
            let (parts, period) = (size / radix, done as i64);
            done *= radix;
            let after = (done < size).then(|| self.scratch(size)).transpose()?;
            let mut from = before.as_ref().map_or(from, |buffer| Reading::plain(buffer, size));
            let mut to = after.as_ref().map_or(to, |buffer| Writing::plain(buffer, size));
            from.side = Side { advance: period, step: parts as i64, period, ..from.side };
            to.side = Side { advance: done as i64, step: period, period, ..to.side };
            self.launch((radix, parts), from, None, to)?;
            before = after;
        }
        Ok(())
    }

    /// Transforms, multiplies, conjugates and transforms again.
    fn filter(self, size: usize, from: Reading, filter: Factors, to: Writing) -> Result<()> {
        if self.fits(size, 1) {
            return self.launch((size, 1), from, Some(filter), to);
        }
        let product = self.scratch(size)?;
        let into =
            Writing { weights: Some(filter), conjugates: true, ..Writing::plain(&product, size) };
        self.transform(size, from, into)?;
        self.transform(size, Reading::plain(&product, size), to)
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
            let square = |at: usize| ((at as u128).pow(2) % (2 * size as u128)) as usize;
            let values: Vec<_> =
                (0..size).map(|at| root_of_unity(square(at), 2 * size).conj()).collect();
            let mut spectrum = vec![Complex::ZERO; padded];
            for (at, value) in values.iter().enumerate() {
                spectrum[at] = value / padded as f64;
                spectrum[(padded - at) % padded] = spectrum[at];
            }
            f64::complex(padded).process(&mut spectrum);
            Arc::new(Self { values: Table::new(values), spectrum: Table::new(spectrum) })
        })
    }
}
