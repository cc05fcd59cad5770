//! Keeps the pixels of the last two steps in lists.

use rayon::prelude::*;
use voxmill_base::{Result, interrupt, threads};

/// Calls `visit` with each pixel of the box around one, or with those that share a face with it.
fn for_neighbours(
    pixel: usize,
    [depth, height, width]: [usize; 3],
    is_box: bool,
    mut visit: impl FnMut(usize),
) {
    let (z, y, x) = (pixel / (height * width), pixel / width % height, pixel % width);
    let around = |at: usize, length: usize| at.saturating_sub(1)..(at + 2).min(length);
    for plane in around(z, depth) {
        for row in around(y, height) {
            let columns = match usize::from(plane != z) + usize::from(row != y) {
                away if is_box || away == 0 => around(x, width),
                1 => x..x + 1,
                _ => continue,
            };
            columns.for_each(|column| visit((plane * height + row) * width + column));
        }
    }
}

pub(super) fn grow(
    labels: &mut [u32],
    open: &mut [u8],
    extent: [usize; 3],
    steps: usize,
) -> Result<()> {
    let greatest = |labels: &[u32], pixel, is_box| {
        let mut label = 0;
        for_neighbours(pixel, extent, is_box, |other| label = labels[other].max(label));
        label
    };
    let is_first = |&pixel: &usize| {
        interrupt::checkpoint();
        open[pixel] != 0 && greatest(labels, pixel, true) != 0
    };
    let mut reached: Vec<_> =
        threads::parallel(|| (0..labels.len()).into_par_iter().filter(is_first).collect())?;
    reached.iter().for_each(|&pixel| open[pixel] = 0);
    let mut earlier = Vec::new();
    for step in 0..steps {
        let is_box = step % 2 == 0;
        let label = |&pixel: &usize| greatest(labels, pixel, is_box);
        let found: Vec<_> =
            threads::parallel(|| reached.par_iter().with_min_len(4096).map(label).collect())?;
        reached.iter().zip(found).for_each(|(&pixel, label)| labels[pixel] = label);
        if step + 1 == steps || reached.is_empty() && earlier.is_empty() {
            break;
        }
        // The pixels of the step before have had no turn at their corners.
        let mut next = Vec::new();
        for &pixel in reached.iter().chain(earlier.iter().filter(|_| !is_box)) {
            for_neighbours(pixel, extent, !is_box, |other| {
                next.extend((std::mem::take(&mut open[other]) != 0).then_some(other));
            });
        }
        earlier = std::mem::replace(&mut reached, next);
    }
    Ok(())
}
