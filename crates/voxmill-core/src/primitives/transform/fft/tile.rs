//! How lines of one size lie in local memory, and the tables that take them through their stages.
//!
//! A point's index has a digit for each stage. Every digit's stride is odd, so whichever one
//! neighbouring work-items differ in, they reach different banks.

use super::sizes::{MAX_RADIX, root_of_unity, shared_out, small_primes};
use std::sync::Arc;
use voxmill_base::DType;
use voxmill_fft::{Complex, Recent};

/// So many butterflies' twiddles lie side by side, and their next ones after them. The kernel then
/// reads them at fixed distances.
const TWIDDLE_RUN: usize = 16;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(super) struct Stage {
    radix: u32,
    /// Butterflies in a line.
    count: u32,
    /// Between a butterfly's points.
    stride: u32,
    /// Where they start in the table of places.
    butterflies: u32,
    has_twiddles: u32,
}

/// Complex numbers, made in float64, as either type.
pub(super) struct Table(Vec<Complex<f32>>, Vec<Complex<f64>>);

impl Table {
    pub fn new(exact: Vec<Complex<f64>>) -> Self {
        Self(exact.iter().map(|it| Complex::new(it.re as f32, it.im as f32)).collect(), exact)
    }

    pub fn bytes(&self, real: DType) -> &[u8] {
        match real {
            DType::F64 => bytemuck::cast_slice(&self.1),
            _ => bytemuck::cast_slice(&self.0),
        }
    }
}

pub(super) struct Tile {
    pub stages: Vec<Stage>,
    /// Each point's place, then each frequency's, and then for each butterfly its first point's
    /// place with its first twiddle in the upper half.
    pub places: Vec<u32>,
    /// The roots that untangle a real transform of twice the size, and then the stages'.
    pub twiddles: Table,
}

/// Each stage's radix and stride, and the room that a line takes.
fn digits(size: usize) -> (Vec<(usize, usize)>, usize) {
    let mut radices = shared_out(&small_primes(size).unwrap_or_default(), MAX_RADIX);
    // The last stage's points are followed by a gap if they are even in number.
    radices.sort_by_key(|radix| (radix % 2, *radix));
    let (mut digits, mut stride) = (Vec::new(), 1);
    for radix in radices.into_iter().rev() {
        digits.insert(0, (radix, stride));
        stride = (stride * radix) | 1;
    }
    (digits, stride)
}

/// The distance between lines that gives each of `lanes` its own banks.
pub(super) fn pitch(size: usize, lanes: usize) -> usize {
    let apart = (16 / lanes).max(1);
    (digits(size).1.div_ceil(apart) | 1) * apart
}

impl Tile {
    /// For a size with small prime factors that fits local memory.
    pub fn of(size: usize) -> Arc<Self> {
        static RECENT: Recent<Arc<Tile>> = Recent::empty();
        RECENT.get(size, || Arc::new(Self::new(size)))
    }

    fn new(size: usize) -> Self {
        let digits = digits(size).0;
        let add_digit = |(place, rest): (usize, usize), &(radix, stride): &(usize, usize)| {
            (place + rest % radix * stride, rest / radix)
        };
        let in_order = |point| digits.iter().rev().fold((0, point), add_digit).0 as u32;
        let reversed = |frequency| digits.iter().fold((0, frequency), add_digit).0 as u32;
        let mut places: Vec<_> = (0..size).map(in_order).chain((0..size).map(reversed)).collect();
        let mut twiddles: Vec<_> = (0..=size / 2).map(|at| root_of_unity(at, 2 * size)).collect();
        let (mut stages, mut block) = (Vec::new(), size);
        for &(radix, stride) in &digits {
            let (count, span) = (size / radix, block / radix);
            let fields = [radix, count, stride, places.len(), usize::from(span > 1)];
            stages.push(bytemuck::cast(fields.map(|field| field as u32)));
            let first = twiddles.len();
            places.extend((0..count).map(|at| {
                let (start, within) = (at / span * block, at % span);
                let twiddle = first + within + within / TWIDDLE_RUN * TWIDDLE_RUN * (radix - 2);
                in_order(start + within) | (twiddle as u32) << 16
            }));
            for run in (0..span).step_by(TWIDDLE_RUN) {
                for point in 1..radix {
                    twiddles.extend(
                        (run..run + TWIDDLE_RUN).map(|at| root_of_unity(at * point, block)),
                    );
                }
            }
            block = span;
        }
        Self { stages, places, twiddles: Table::new(twiddles) }
    }
}
