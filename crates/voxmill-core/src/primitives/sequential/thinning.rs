//! Thinning in which each pixel's fate depends on those before it.

use super::Padded;
use crate::Array;
use rayon::prelude::*;
use voxmill_base::{Result, interrupt};

/// The cells of a 3×3×3 cube as bits, in raster order.
const CENTRE: u32 = 1 << 13;
const CUBE: u32 = (1 << 27) - 1;
/// Those at the start of x, y and z.
const FIRST: [u32; 3] = [0o111_111_111, 0o007_007_007, 0o777];

fn cube() -> Vec<[i64; 3]> {
    (0..27).map(|cell| [cell / 9 - 1, cell / 3 % 3 - 1, cell % 3 - 1]).collect()
}

fn cells_around(mask: &[bool], at: usize, offsets: &[isize]) -> u32 {
    offsets
        .iter()
        .rev()
        .fold(0, |cells, &it| cells << 1 | u32::from(mask[at.wrapping_add_signed(it)]))
}

/// How many groups the cells form, where corners touch too.
fn groups_of(mut cells: u32) -> u32 {
    let mut count = 0;
    while cells != 0 {
        let (mut group, mut before) = (cells & cells.wrapping_neg(), 0);
        while group != before {
            before = group;
            for (first, step) in FIRST.into_iter().zip([1, 3, 9]) {
                group |= (group & !first) >> step | (group << step & !first & CUBE);
            }
            group &= cells;
        }
        (cells, count) = (cells & !group, count + 1);
    }
    count
}

/// Whether removing the centre keeps the Euler number: then the parts of its surface that it shares
/// with other cells have a number of 1.
fn keeps_euler_number(cells: u32) -> bool {
    let mut number = 0;
    for part in (0..27u32).filter(|&part| part != 13) {
        let (mut sharing, mut sign) = (CUBE & !CENTRE, -1);
        for (first, step) in FIRST.into_iter().zip([1, 3, 9]) {
            let side = part / step % 3;
            sharing &= first << step | first << (side * step);
            sign = if side == 1 { sign } else { -sign };
        }
        number += if cells & sharing != 0 { sign } else { 0 };
    }
    number == 1
}

/// Thins a 2D mask by taking its pixels in `order`, which has their row-major positions as uint32.
/// One goes if that splits and ends nothing.
pub fn medial_axis(mask: &Array, order: &Array) -> Result<Array> {
    let grid = Padded::around(mask, &cube()[9..18])?;
    let (mut cells, width, pitch) = (grid.fetch(mask, 0u8)?, grid.extent[2], grid.strides[1]);
    let stays = |cells: u32| cells.count_ones() < 3 || groups_of(cells & !(1 << 4)) != 1;
    let stays: Vec<_> = (0..1 << 9).map(stays).collect();
    for position in order.to_vec::<u32>()? {
        let corner = position as usize + 2 * (position / width as u32) as usize;
        let row = |y: usize| {
            let three = &cells[corner + y * pitch..][..3];
            usize::from(three[0] | three[1] << 1 | three[2] << 2) << (3 * y)
        };
        cells[corner + pitch + 1] = stays[row(0) | row(1) | row(2)].into();
    }
    grid.store(cells)?.ne(0).eval()
}

/// The skeleton of a mask by Lee, Kashyap and Chu (1994). Borders that face one way are peeled at a
/// time, and each pixel is checked again before it goes.
pub fn peeled(mask: &Array) -> Result<Array> {
    let grid = Padded::around(mask, &cube())?;
    let (mut mask, offsets) = (grid.fetch(mask, false)?, grid.offsets(&cube()));
    let sides = [[0, -1, 0], [0, 1, 0], [0, 0, 1], [0, 0, -1], [1, 0, 0], [-1, 0, 0]];
    let sides = grid.offsets(&sides[..if grid.extent[0] == 1 { 4 } else { 6 }]);
    let (mut pixels, mut before) = (Vec::from_iter((0..mask.len()).filter(|&at| mask[at])), 0);
    while std::mem::replace(&mut before, pixels.len()) != pixels.len() {
        interrupt::check()?;
        for &side in &sides {
            let can_go = |&&at: &&usize| {
                if mask[at.wrapping_add_signed(side)] {
                    return false;
                }
                let cells = cells_around(&mask, at, &offsets) & !CENTRE;
                cells.count_ones() != 1 && keeps_euler_number(cells) && groups_of(cells) <= 1
            };
            let chosen = || pixels.par_iter().with_min_len(1 << 12).filter(can_go).collect();
            let chosen: Vec<&usize> = voxmill_base::threads::parallel(chosen)?;
            for &at in chosen {
                mask[at] = groups_of(cells_around(&mask, at, &offsets) & !CENTRE) > 1;
            }
            pixels.retain(|&at| mask[at]);
        }
    }
    grid.store(mask)
}
