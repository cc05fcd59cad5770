//! Which sizes transform quickly, and their factors.

use std::f64::consts::TAU;
use voxmill_fft::{Complex, Plans, Recent};

pub(super) const MAX_RADIX: usize = 16;
const PRIMES: [usize; 6] = [13, 11, 7, 5, 3, 2];

/// e^(-2πi power / order).
pub(super) fn root_of_unity(power: usize, order: usize) -> Complex<f64> {
    Complex::cis(-TAU * ((power % order) as f64 / order as f64))
}

/// e^(πi t² / size), and the spectrum that convolves with it. `padded` is at least `2 * size - 2`.
pub(super) fn chirp(size: usize, padded: usize) -> (Vec<Complex<f64>>, Vec<Complex<f64>>) {
    let square = |at: usize| ((at as u128).pow(2) % (2 * size as u128)) as usize;
    let values = Vec::from_iter((0..size).map(|at| root_of_unity(square(at), 2 * size).conj()));
    let mut spectrum = vec![Complex::ZERO; padded];
    for (at, value) in values.iter().enumerate() {
        spectrum[at] = value / padded as f64;
        spectrum[(padded - at) % padded] = spectrum[at];
    }
    f64::complex(padded).process(&mut spectrum);
    (values, spectrum)
}

/// The prime factors, largest first.
pub(super) fn primes_of(mut size: usize) -> Vec<usize> {
    let (mut factors, mut trial) = (Vec::new(), 2);
    while size > 1 {
        match size % trial {
            0 => {
                factors.insert(0, trial);
                size /= trial;
            }
            _ if trial > size / trial => trial = size,
            _ => trial += 1,
        }
    }
    factors
}

/// The prime factors, largest first, if none is above the largest radix.
pub(super) fn small_primes(mut size: usize) -> Option<Vec<usize>> {
    let mut factors = Vec::new();
    for prime in PRIMES {
        while size > 1 && size.is_multiple_of(prime) {
            factors.push(prime);
            size /= prime;
        }
    }
    (size == 1).then_some(factors)
}

/// The fewest factors of at most `limit` that sharing out the `primes` finds, about equal in size.
pub(super) fn shared_out(primes: &[usize], limit: usize) -> Vec<usize> {
    let share = |count| {
        let mut factors = vec![1; count];
        for prime in primes {
            factors[0] *= prime;
            factors.sort_unstable();
        }
        factors
    };
    let fits = |factors: &Vec<usize>| factors.last().is_some_and(|&largest| largest <= limit);
    (1..primes.len()).map(share).find(fits).unwrap_or_else(|| primes.to_vec())
}

/// The same, but a prime above the limit is a factor by itself.
pub(super) fn factors_within(size: usize, limit: usize) -> Vec<usize> {
    let (large, small): (Vec<_>, Vec<_>) = primes_of(size).iter().partition(|&&it| it > limit);
    [shared_out(&small, limit), large].concat()
}

/// The size of at least `least` whose transform should take the least time.
pub fn fast_size(least: usize) -> usize {
    static RECENT: Recent<usize, usize> = Recent::empty();
    RECENT.get_as(least, 0, || search_fast_size(least))
}

fn search_fast_size(least: usize) -> usize {
    let mut sizes = vec![1usize];
    for prime in PRIMES.into_iter().filter(|&prime| prime > 2) {
        let powers = |size: usize| {
            std::iter::successors(Some(size), move |it| it.checked_mul(prime))
                .take_while(|it| it / 2 < least.max(1))
        };
        sizes = sizes.into_iter().flat_map(powers).collect();
    }
    // Moving a point through memory counts as 40. Large primes take more arithmetic.
    let cost = |size: &usize| {
        let primes = small_primes(*size).unwrap_or_default();
        let stages = shared_out(&primes, MAX_RADIX).len();
        size.saturating_mul(40 + 8 * stages + primes.iter().sum::<usize>())
    };
    let doubled = |odd: usize| odd.saturating_mul(least.div_ceil(odd).next_power_of_two());
    let near = sizes.into_iter().map(doubled).filter(|size| size - least <= least / 4 + 1);
    near.min_by_key(cost).unwrap_or(least.next_power_of_two())
}
