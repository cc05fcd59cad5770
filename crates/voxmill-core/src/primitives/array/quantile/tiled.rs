//! Radix selection: each pass counts 16 more bits of the values around each wanted rank.

use crate::Array;
use crate::primitives::array::histogram::count;
use crate::tiling::{Pass, Tile};
use voxmill_base::{DType, Result, Scalar};

const DIGITS: i128 = 1 << 16;

/// The keys among which a rank lies, and how many elements come before them.
#[derive(Clone, Copy, PartialEq)]
struct Bracket {
    low: i128,
    high: i128,
    before: u64,
}

/// Floats are numbered outwards from 0, so that keys and values have one order.
fn value_of(key: i128, dtype: DType) -> Scalar {
    match dtype {
        DType::F32 => f32::from_bits(key.unsigned_abs() as u32).copysign(key as f32).into(),
        DType::F64 => f64::from_bits(key.unsigned_abs() as u64).copysign(key as f64).into(),
        _ => Scalar::Int(key),
    }
}

impl Bracket {
    fn width(self) -> i128 {
        (self.high - self.low) / DIGITS + 1
    }

    /// The first key of each bin, and the last of all.
    fn keys(self) -> impl Iterator<Item = i128> {
        (self.low..=self.high).step_by(self.width() as usize).chain([self.high])
    }
}

pub(super) fn ranked(array: &Array, ranks: &[usize]) -> Result<Vec<Scalar>> {
    let dtype = array.dtype();
    let infinity: i128 = if dtype == DType::F32 {
        f32::INFINITY.to_bits().into()
    } else {
        f64::INFINITY.to_bits().into()
    };
    let (low, high) = dtype.integer_range().unwrap_or((-infinity, infinity));
    // There is none for a rank among the NaNs.
    let mut brackets = vec![Some(Bracket { low, high, before: 0 }); ranks.len()];
    for _ in 0..dtype.size().div_ceil(2) {
        let mut distinct: Vec<_> = brackets.iter().flatten().copied().collect();
        distinct.dedup();
        let edges = |it: &Bracket| Vec::from_iter(it.keys().map(|key| value_of(key, dtype)));
        let edges: Vec<_> = distinct.iter().map(edges).collect();
        let map = |tile: &Tile| {
            let pixels = tile.arrays()?[0].gathered()?;
            Ok(edges
                .iter()
                .map(|edges| count(&pixels, edges))
                .collect::<Result<Vec<_>>>()?
                .concat())
        };
        let Some(counts) = Pass::new("ranks", &[array]).folded(map, |a, b| a + b)? else {
            continue;
        };
        for (bracket, &rank) in brackets.iter_mut().zip(ranks) {
            *bracket = bracket.and_then(|old| {
                let place = distinct.iter().position(|&it| it == old)?;
                let first: usize = edges[..place].iter().map(|edges| edges.len() - 1).sum();
                let mut before = old.before;
                old.keys().zip(counts.get(first..first + edges[place].len() - 1)?).find_map(
                    |(low, count)| {
                        before += count;
                        let high = old.high.min(low + old.width() - 1);
                        (before > rank as u64).then_some(Bracket {
                            low,
                            high,
                            before: before - count,
                        })
                    },
                )
            });
        }
    }
    let found = |it: &Bracket| value_of(if it.low == it.high { it.low } else { 0 }, dtype);
    Ok(brackets.iter().map(|it| it.as_ref().map_or(f64::NAN.into(), found)).collect())
}
