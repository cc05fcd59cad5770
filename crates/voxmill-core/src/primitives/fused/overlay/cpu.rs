//! Row by row.

use super::{OUTSIDE, Picture};
use crate::array::Dense;
use crate::backend::native::{HostBlock, JOB, produce};
use rayon::prelude::*;
use voxmill_base::Result;

pub(super) fn draw<T: bytemuck::Pod + Sync + Into<f32>>(
    labels: &Dense,
    colours: [&Dense; 3],
    places: &[u32],
    picture: Picture,
) -> Result<HostBlock> {
    let Picture { height, width, pitch, bold, black, gain } = picture;
    let [height, width, pitch, bold] = [height, width, pitch, bold].map(|it| it as usize);
    let (labels, (down, across)) = (labels.host::<u32>()?, places.split_at(height + 2 * bold));
    let colours = [colours[0].host::<T>()?, colours[1].host()?, colours[2].host()?];
    let draw_row = |(y, pixels): (usize, &mut [[u8; 3]])| {
        let start = |y: u32| y as usize * pitch;
        let [above, own, below] = [y, y + bold, y + 2 * bold].map(|at| match down[at] {
            OUTSIDE => &[],
            y => &labels[start(y)..][..pitch],
        });
        let values = colours.map(|it| &it[start(down[y + bold])..][..pitch]);
        let label_in = |row: &[u32], x: u32| row.get(x as usize).copied().unwrap_or(0);
        for (pixel, xs) in pixels.iter_mut().zip(across.windows(2 * bold + 1)) {
            let (x, label) = (xs[bold], own[xs[bold] as usize]);
            let neighbours = [(above, x), (below, x), (own, xs[0]), (own, xs[2 * bold])];
            *pixel = match label != 0 && neighbours.iter().any(|it| label_in(it.0, it.1) != label) {
                true => colour(label),
                false => values.map(|it| ((it[x as usize].into() - black) * gain) as u8),
            };
        }
    };
    produce(height * width, |all: &mut [[u8; 3]]| {
        all.par_chunks_mut(width).enumerate().with_min_len(JOB.div_ceil(width)).for_each(draw_row)
    })
}

/// Steps of the golden ratio round the colour wheel keep consecutive labels far apart.
fn colour(label: u32) -> [u8; 3] {
    let hue = (((label.wrapping_mul(0x9e37_79b9) >> 16) * 6) >> 8) as i32;
    [0, 1024, 512].map(|shift| {
        let strength = (((hue + shift) % 1536 - 768).abs() - 256).clamp(0, 256);
        (50 + strength * 205 / 256) as u8
    })
}
