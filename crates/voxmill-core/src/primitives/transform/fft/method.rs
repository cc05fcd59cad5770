//! Chooses how a size is transformed in local memory, by counting instructions.

use super::digits::Digits;
use super::sizes::{MAX_RADIX, factors_within, primes_of, small_primes};
use super::tile::PRIME_RUN;
use voxmill_fft::Recent;

/// The table of a prime's plain sums grows with its square.
const LARGEST_SUMMED: usize = 127;
/// Instructions for each point: to take it through local memory, to load and store it, and to
/// multiply it by a table's entry.
const STAGE: usize = 12;
const TRANSFER: usize = 30;
const PRODUCT: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// A stage for each factor.
    Direct,
    /// Not a transform, but a convolution with a given spectrum. The size has small primes only.
    Filter,
    /// For a prime factor, if one less has only small ones.
    Rader { prime: usize },
    /// For any size.
    Bluestein { span: usize, rounds: usize },
}

/// For each point of a transform by stages alone.
fn direct_cost(size: usize) -> usize {
    let stage = |radix: usize| match radix > MAX_RADIX {
        true => 2 * STAGE + 3 * (radix / 2).next_multiple_of(PRIME_RUN),
        false => STAGE + PRODUCT + primes_of(radix).iter().sum::<usize>(),
    };
    factors_within(size, MAX_RADIX).into_iter().map(stage).sum()
}

impl Method {
    /// The quickest whose lines take no more than `room` points and `rounds` rounds.
    pub fn best(size: usize, room: usize, rounds: usize) -> Option<Self> {
        static RECENT: Recent<Option<Method>, [usize; 3]> = Recent::empty();
        if size > room * rounds {
            return None;
        }
        RECENT.get_as([size, room, rounds], 0, || {
            let prime = primes_of(size).first().copied().unwrap_or(1);
            let mut methods = Vec::from_iter((prime <= LARGEST_SUMMED).then_some(Self::Direct));
            if prime > MAX_RADIX {
                let is_rest_summed = primes_of(size / prime).iter().all(|&it| it <= LARGEST_SUMMED);
                if is_rest_summed && small_primes(prime - 1).is_some() {
                    methods.push(Self::Rader { prime });
                }
                for rounds in 1..=rounds {
                    let least = (2 * size - 2).div_ceil(rounds);
                    let spans = (least..=room.min(least + least / 4))
                        .filter(|&it| small_primes(it).is_some());
                    methods.extend(spans.map(|span| Self::Bluestein { span, rounds }));
                }
            }
            methods.into_iter().filter(|it| it.room(size) <= room).min_by_key(|it| it.cost(size))
        })
    }

    /// The points of local memory that a line takes.
    pub fn room(self, size: usize) -> usize {
        match self {
            Self::Direct | Self::Filter => Digits::of(size, 1).room,
            Self::Rader { prime } => {
                Digits::of(size / prime, Digits::of(prime - 1, 1).room + 2).room
            }
            Self::Bluestein { span, .. } => Digits::of(span, 1).room,
        }
    }

    fn cost(self, size: usize) -> usize {
        let filter = |span: usize| 2 * direct_cost(span) - STAGE - PRODUCT;
        match self {
            Self::Direct | Self::Filter => size * (TRANSFER + direct_cost(size)),
            Self::Rader { prime } => {
                size * (TRANSFER + direct_cost(size / prime) + filter(prime - 1))
            }
            Self::Bluestein { span, rounds } => {
                rounds * (size * (2 * TRANSFER) + span * filter(span))
            }
        }
    }
}
