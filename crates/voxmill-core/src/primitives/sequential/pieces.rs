//! Making superpixels connected.

use super::Padded;
use crate::Array;
use voxmill_base::{Result, interrupt};

const FACES: [[i64; 3]; 6] = [[0, 0, 1], [0, 0, -1], [0, 1, 0], [0, -1, 0], [1, 0, 0], [-1, 0, 0]];

/// Numbers the connected pieces of uint32 labels from 1, in raster order, and leaves 0 as it is. A
/// piece ends at `most` pixels. One of fewer than `least` joins the last earlier one that it touches.
pub fn connected(labels: &Array, [least, most]: [usize; 2]) -> Result<Array> {
    let steps = &FACES[..2 * labels.ndim().min(3)];
    let grid = Padded::around(labels, steps)?;
    let (old, offsets) = (grid.fetch(labels, 0u32)?, grid.offsets(steps));
    let (mut new, mut piece, mut next) = (vec![0u32; old.len()], Vec::new(), 1);
    for start in 0..old.len() {
        if old[start] == 0 || new[start] != 0 {
            continue;
        }
        interrupt::check()?;
        let (mut visited, mut touched) = (0, next);
        piece.clear();
        piece.push(start);
        new[start] = next;
        while let Some(&at) = piece.get(visited) {
            for near in offsets.iter().map(|&offset| at.wrapping_add_signed(offset)) {
                if piece.len() >= most {
                    break;
                } else if old[near] == old[start] && new[near] == 0 {
                    new[near] = next;
                    piece.push(near);
                } else if new[near] != 0 && new[near] != next {
                    touched = new[near];
                }
            }
            visited += 1;
        }
        match piece.len() < least {
            true => piece.iter().for_each(|&at| new[at] = touched),
            false => next += 1,
        }
    }
    grid.store(new)
}
