//! Quicksort in AVX-512 for keys of 32 or 64 bits (after Bramas, 2017).
//!
//! Each partition packs a vector's lesser keys to one end of a second list and the others to its
//! other end, and the lists change roles. Short parts go through a bitonic network in registers.

use super::keys::Key;
use crate::backend::native::JOB;
use std::arch::x86_64::*;
use voxmill_base::interrupt;

/// The most vectors that the network sorts.
const REGISTERS: usize = 16;

pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("popcnt")
}

/// Sorts the keys, or puts only those of increasing `ranks` in their places. `spare` is as long as
/// `keys`. Does nothing and says so if this processor or this kind of key does not suit.
pub(super) fn sort<K: Key>(keys: &mut [K], spare: &mut [K], ranks: Option<&[usize]>) -> bool {
    let suits = matches!(size_of::<K>(), 4 | 8) && is_available();
    if suits {
        let part =
            Part { first: 0, ranks, is_in_place: true, depth: 2 * keys.len().max(1).ilog2() };
        // SAFETY: the processor has both features.
        unsafe { sort_part(keys, &mut spare[..keys.len()], part) };
    }
    suits
}

#[derive(Clone, Copy)]
struct Part<'a> {
    /// The rank of its least key.
    first: usize,
    ranks: Option<&'a [usize]>,
    /// Whether the result belongs in the list that now has the keys.
    is_in_place: bool,
    /// How many more partitions it may take before the pivots count as bad.
    depth: u32,
}

#[target_feature(enable = "avx512f,popcnt")]
fn sort_part<K: Key>(keys: &mut [K], other: &mut [K], part: Part) {
    if part.ranks.is_some_and(<[_]>::is_empty) {
        return;
    }
    if keys.len() <= REGISTERS * lanes::<K>() || part.depth == 0 {
        if !part.is_in_place {
            other.copy_from_slice(keys);
        }
        return sort_short(if part.is_in_place { keys } else { other });
    }
    interrupt::checkpoint();
    let pivot = pivot_of(keys);
    let mut count = partition::<K, false>(keys, other, pivot);
    // If the pivot is the least key, those that equal it are done.
    let are_equal = count == 0;
    if are_equal {
        count = partition::<K, true>(keys, other, pivot);
    }
    let (is_long, middle) = (keys.len() > JOB / 2, part.first + count);
    let ((low_other, high_other), (low, high)) =
        (keys.split_at_mut(count), other.split_at_mut(count));
    let ranks = part.ranks.map(|ranks| ranks.split_at(ranks.partition_point(|&it| it < middle)));
    let next = Part { is_in_place: !part.is_in_place, depth: part.depth - 1, ..part };
    let mut sort_low = || match are_equal {
        true => low_other.fill(pivot),
        false => sort_part(low, low_other, Part { ranks: ranks.map(|it| it.0), ..next }),
    };
    let mut sort_high =
        || sort_part(high, high_other, Part { first: middle, ranks: ranks.map(|it| it.1), ..next });
    if is_long {
        rayon::join(sort_low, sort_high);
    } else {
        sort_low();
        sort_high();
    }
}

/// The median of a vector of keys from all over the list.
#[target_feature(enable = "avx512f")]
fn pivot_of<K: Key>(keys: &[K]) -> K {
    let (mut sample, step) = ([K::MAX; 16], keys.len() / lanes::<K>());
    let sample = &mut sample[..lanes::<K>()];
    for (at, key) in sample.iter_mut().enumerate() {
        *key = keys[at * step + step / 2];
    }
    sort_vectors::<K, 1>(sample);
    sample[sample.len() / 2]
}

/// Moves the keys below the pivot, or `WITH_EQUAL` up to it, to the start of `target`, and the
/// others to its end. Returns how many the first are.
#[target_feature(enable = "avx512f,popcnt")]
fn partition<K: Key, const WITH_EQUAL: bool>(keys: &[K], target: &mut [K], pivot: K) -> usize {
    let (is_narrow, mut low, mut high) = (size_of::<K>() == 4, 0, keys.len());
    let pivot = if is_narrow {
        _mm512_set1_epi32(pivot.bits() as i32)
    } else {
        _mm512_set1_epi64(pivot.bits() as i64)
    };
    let mut take = |chunk: &[K]| {
        let (vector, valid) = (load(chunk), first_lanes(chunk.len()));
        let are_low = valid
            & match (is_narrow, WITH_EQUAL) {
                (true, false) => _mm512_cmplt_epu32_mask(vector, pivot),
                (true, true) => _mm512_cmple_epu32_mask(vector, pivot),
                (false, false) => _mm512_cmplt_epu64_mask(vector, pivot).into(),
                (false, true) => _mm512_cmple_epu64_mask(vector, pivot).into(),
            };
        let packed = |chosen: u16| match is_narrow {
            true => _mm512_mask_compress_epi32(vector, chosen, vector),
            false => _mm512_mask_compress_epi64(vector, chosen as u8, vector),
        };
        let lows = are_low.count_ones() as usize;
        // Whatever follows the lesser keys lands where later ones will.
        store(packed(are_low), &mut target[low..low + chunk.len()]);
        store(packed(!are_low), &mut target[high - (chunk.len() - lows)..high]);
        (low, high) = (low + lows, high - (chunk.len() - lows));
    };
    let chunks = keys.chunks_exact(lanes::<K>());
    take(chunks.remainder());
    for chunk in chunks {
        take(chunk);
    }
    low
}

#[target_feature(enable = "avx512f")]
fn sort_short<K: Key>(keys: &mut [K]) {
    match keys.len().div_ceil(lanes::<K>()) {
        0..=1 => sort_vectors::<K, 1>(keys),
        2 => sort_vectors::<K, 2>(keys),
        3..=4 => sort_vectors::<K, 4>(keys),
        5..=8 => sort_vectors::<K, 8>(keys),
        9..=REGISTERS => sort_vectors::<K, REGISTERS>(keys),
        _ => keys.sort_unstable(),
    }
}

#[target_feature(enable = "avx512f")]
fn sort_vectors<K: Key, const R: usize>(keys: &mut [K]) {
    let (mut vectors, length) = ([_mm512_setzero_si512(); R], keys.len());
    let range = |at: usize| length.min(at * lanes::<K>())..length.min((at + 1) * lanes::<K>());
    for (at, vector) in vectors.iter_mut().enumerate() {
        *vector = load(&keys[range(at)]);
    }
    // Each merge meets a run with the next one reversed, and then halves the distance.
    macro_rules! merges {
        ($($mirror:literal: $($distance:literal)*;)+) => {$(
            if $mirror < R * lanes::<K>() {
                vectors = exchanged::<K, R, $mirror>(vectors);
                $(vectors = exchanged::<K, R, $distance>(vectors);)*
            }
        )+};
    }
    merges!(1:; 3: 1; 7: 2 1; 15: 4 2 1; 31: 8 4 2 1; 63: 16 8 4 2 1;);
    merges!(127: 32 16 8 4 2 1; 255: 64 32 16 8 4 2 1;);
    for (at, vector) in vectors.into_iter().enumerate() {
        store(vector, &mut keys[range(at)]);
    }
}

/// Puts each two keys in order whose places differ in these `BITS`.
#[inline]
#[target_feature(enable = "avx512f")]
fn exchanged<K: Key, const R: usize, const BITS: usize>(mut vectors: [__m512i; R]) -> [__m512i; R] {
    let (is_narrow, across, within) =
        (size_of::<K>() == 4, BITS / lanes::<K>(), BITS % lanes::<K>());
    let words = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    let partners = _mm512_xor_si512(words, _mm512_set1_epi32((within * size_of::<K>() / 4) as i32));
    let turned = |it| if within == 0 { it } else { _mm512_permutexvar_epi32(partners, it) };
    // The greater key in the chosen lanes, and the lesser in the others.
    let ordered = |a, b, chosen: u16| match is_narrow {
        true => _mm512_mask_max_epu32(_mm512_min_epu32(a, b), chosen, a, b),
        false => _mm512_mask_max_epu64(_mm512_min_epu64(a, b), chosen as u8, a, b),
    };
    for at in 0..R {
        let (own, other) = (vectors[at], (at ^ across) % R);
        if across == 0 {
            let are_later = [0xaaaa, 0xcccc, 0xf0f0, 0xff00][BITS.ilog2() as usize % 4];
            vectors[at] = ordered(own, turned(own), are_later);
        } else if at < other {
            let theirs = turned(vectors[other]);
            (vectors[at], vectors[other]) =
                (ordered(own, theirs, 0), turned(ordered(own, theirs, !0)));
        }
    }
    vectors
}

const fn lanes<K>() -> usize {
    64 / size_of::<K>()
}

#[inline(always)]
fn first_lanes(count: usize) -> u16 {
    ((1u32 << count.min(16)) - 1) as u16
}

/// The first keys, and after them the greatest key.
#[inline]
#[target_feature(enable = "avx512f")]
fn load<K: Key>(keys: &[K]) -> __m512i {
    let (words, greatest) = (first_lanes(size_of_val(keys) / 4), _mm512_set1_epi32(-1));
    // SAFETY: only the words that `keys` holds are read.
    unsafe { _mm512_mask_loadu_epi32(greatest, words, keys.as_ptr().cast()) }
}

/// As many of the first lanes as `keys` has room for.
#[inline]
#[target_feature(enable = "avx512f")]
fn store<K: Key>(vector: __m512i, keys: &mut [K]) {
    let words = first_lanes(size_of_val(keys) / 4);
    // SAFETY: only the words that `keys` holds are written, and any bits are a key.
    unsafe { _mm512_mask_storeu_epi32(keys.as_mut_ptr().cast(), words, vector) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<K: Key + std::fmt::Debug>() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (1..300).chain([1000, 40_000]) {
            for mask in [0, 3, 1000, u64::MAX] {
                let keys =
                    Vec::from_iter((0..length).map(|_| K::from_bits(!(random.u64(..) & mask))));
                let (mut expected, mut spare) = (keys.clone(), keys.clone());
                expected.sort();
                let (mut all, mut some, ranks) = (keys.clone(), keys, [length / 3, length - 1]);
                if sort(&mut all, &mut spare, None) && sort(&mut some, &mut spare, Some(&ranks)) {
                    assert_eq!(all, expected);
                    assert_eq!(ranks.map(|at| some[at]), ranks.map(|at| expected[at]));
                }
            }
        }
    }

    #[test]
    fn keys_come_out_as_from_the_standard_sort() {
        check::<u32>();
        check::<u64>();
    }
}
