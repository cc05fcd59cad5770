//! Each peel lists the words that it marks, and then clears them, on all threads.

use super::rules::{self, CENTRE, Cube};
use super::{Grid, Peel};
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use rayon::prelude::*;
use std::array::from_fn;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use voxmill_base::Result;

/// Pixels in a pair of words.
const STRETCH: usize = 128;
/// The cells of a cube's middle plane, clockwise from north.
const RING: [usize; 8] = [10, 11, 14, 17, 16, 15, 12, 9];

/// Jobs never write a word that another reads. The atomics only let them share the slice.
struct Bits {
    grid: Grid,
    words: Vec<AtomicU64>,
}

/// For each subfield, words' positions and their marked pixels.
type Marks = [Vec<(usize, u64)>; 8];

pub(super) fn skeleton(mask: &[u8], extent: [usize; 3], cycles: &[Vec<Peel>]) -> Result<HostBlock> {
    let (grid, width) = (Grid::new(extent, u64::BITS), extent[2]);
    let bits = Bits { words: (0..grid.words()).map(|_| AtomicU64::new(0)).collect(), grid };
    native::produce(mask.len(), |target: &mut [u8]| {
        let rows_a_job = JOB.div_ceil(width);
        let rows = mask.par_chunks(width).enumerate().with_min_len(rows_a_job);
        rows.for_each(|(row, pixels)| bits.pack(row, pixels));
        for cycle in cycles {
            while cycle.iter().fold(false, |changed, &peel| bits.peel(peel) | changed) {}
        }
        let rows = target.par_chunks_mut(width).enumerate().with_min_len(rows_a_job);
        rows.for_each(|(row, pixels)| bits.unpack(row, pixels));
    })
}

impl Bits {
    fn word(&self, at: usize) -> u64 {
        self.words[at].load(Relaxed)
    }

    fn start_of(&self, row: usize) -> usize {
        let height = self.grid.extent[1];
        (row / height + 1) * self.grid.plane + (row % height + 1) * self.grid.row + 2
    }

    fn pack(&self, row: usize, pixels: &[u8]) {
        for (stretch, pair) in
            pixels.chunks(STRETCH).zip(self.words[self.start_of(row)..].chunks(2))
        {
            for (parity, word) in pair.iter().enumerate() {
                let pixels = stretch.iter().skip(parity).step_by(2).enumerate();
                word.store(pixels.fold(0, |bits, (bit, &it)| bits | u64::from(it) << bit), Relaxed);
            }
        }
    }

    fn unpack(&self, row: usize, pixels: &mut [u8]) {
        pixels.fill(0);
        for index in 0..2 * self.grid.pairs {
            let mut bits = self.word(self.start_of(row) + index);
            while bits != 0 {
                pixels[index / 2 * STRETCH + index % 2 + 2 * bits.trailing_zeros() as usize] = 1;
                bits &= bits - 1;
            }
        }
    }

    /// The neighbours of a word's pixels in one cell of their cubes.
    #[inline(always)]
    fn neighbours(&self, at: usize, cell: usize) -> u64 {
        let Grid { row, plane, .. } = self.grid;
        let at = at + cell / 9 * plane + cell / 3 % 3 * row - plane - row;
        match (cell % 3, at % 2) {
            (1, _) => self.word(at),
            (0, 0) => self.word(at + 1) << 1 | self.word(at - 1) >> 63,
            (2, 1) => self.word(at - 1) >> 1 | self.word(at + 1) << 63,
            _ => self.word(at ^ 1),
        }
    }

    #[inline(always)]
    fn cube(&self, at: usize) -> Cube {
        from_fn(
            #[inline(always)]
            |cell| self.neighbours(at, cell),
        )
    }

    #[inline(always)]
    fn marked(&self, at: usize, peel: Peel) -> u64 {
        let covered = match peel {
            _ if self.word(at) == 0 => return 0,
            Peel::Corner(_) => {
                (0..4).fold(u64::MAX, |all, side| all & self.neighbours(at, RING[2 * side]))
            }
            Peel::Side(cell) => self.neighbours(at, cell),
        };
        match (self.neighbours(at, CENTRE) & !covered, peel) {
            (0, _) => 0,
            (exposed, Peel::Corner(is_opposite)) => {
                let ring: [u64; 8] = from_fn(
                    #[inline(always)]
                    |turn| self.neighbours(at, RING[turn]),
                );
                exposed
                    & rules::at_corner(if is_opposite {
                        from_fn(|turn| ring[turn ^ 4])
                    } else {
                        ring
                    })
            }
            (exposed, Peel::Side(_)) => {
                let cube = self.cube(at);
                exposed & rules::ends_no_line(&cube) & rules::simple(&cube)
            }
        }
    }

    /// Whether it cleared any pixel. The first marked one is always still simple.
    fn peel(&self, peel: Peel) -> bool {
        let ([depth, height, _], row_words) = (self.grid.extent, 2 * self.grid.pairs);
        let mark_row = |mut marks: Marks, row: usize| {
            let (start, subfields) =
                (self.start_of(row), row / height % 2 * 4 + row % height % 2 * 2);
            vectorised(
                #[inline(always)]
                || {
                    for at in start..start + row_words {
                        let marked = self.marked(at, peel);
                        if marked != 0 {
                            marks[subfields + at % 2].push((at, marked));
                        }
                    }
                },
            );
            marks
        };
        let rows = (0..depth * height).into_par_iter().with_min_len(1024usize.div_ceil(row_words));
        let pieces: Vec<Marks> = rows.fold(Marks::default, mark_row).collect();
        for subfield in 0..8 {
            pieces.par_iter().for_each(|marks| {
                vectorised(
                    #[inline(always)]
                    || {
                        for &(at, marked) in &marks[subfield] {
                            let allowed = match peel {
                                Peel::Corner(_) => u64::MAX,
                                Peel::Side(_) => rules::simple(&self.cube(at)),
                            };
                            self.words[at].store(self.word(at) & !(marked & allowed), Relaxed);
                        }
                    },
                );
            });
        }
        pieces.iter().flatten().any(|marks| !marks.is_empty())
    }
}
