//! Lists of an image's pixels on the host, for the non-maximum suppression of peaks and blobs.

use crate::{Array, Device, Result};
use rustc_hash::FxHashMap;
use voxmill_core::primitives::array::compact::Chosen;
use voxmill_core::primitives::volume;

/// A pixel's z, y and x.
pub(super) type Position = [i64; 3];

/// The positions that a mask chooses, in raster order, and the values of some images there, on the
/// native device.
pub(super) fn masked_pixels<const N: usize>(
    mask: &Array,
    images: [&Array; N],
) -> Result<(Vec<Position>, Vec<Array>)> {
    let chosen = Chosen::by(mask)?;
    let places = chosen.coordinates(&[mask.size()])?.remove(0).to_vec::<i64>()?;
    let values = images.iter().map(|image| chosen.elements(image)?.to_device(&Device::cpu()));
    Ok((positions_at(&places, mask)?, values.collect::<Result<_>>()?))
}

/// The positions of an image's pixels, from their places in row-major order.
pub(super) fn positions_at(places: &[i64], image: &Array) -> Result<Vec<Position>> {
    let [_, height, width] = volume(image.shape())?.map(|it| it as i64);
    // Callers sort and copy the list, and keep it in cells.
    voxmill_base::try_reserve::ensure::<[Position; 6]>(places.len())?;
    Ok(places.iter().map(|at| [at / width / height, at / width % height, at % width]).collect())
}

/// The steps to a cell's neighbours. The first 3 stay in its row, and the first 9 in its plane.
const STEPS: [Position; 27] = {
    let (mut steps, mut at) = ([[0; 3]; 27], 0);
    while at < 27 {
        steps[at as usize] = [(at / 9 + 1) % 3 - 1, (at / 3 + 1) % 3 - 1, (at + 1) % 3 - 1];
        at += 1;
    }
    steps
};

/// Positions in cells, so that those near another are quick to find.
pub(super) struct SpatialHash {
    side: [i64; 3],
    /// The first axis along which positions differ.
    first_axis: usize,
    cells: FxHashMap<Position, Vec<Position>>,
}

impl SpatialHash {
    /// For an image with so many axes as `reach` has values.
    pub fn new(reach: &[f64]) -> Self {
        let (mut side, first_axis) = ([1; 3], 3 - reach.len());
        for (side, reach) in side[first_axis..].iter_mut().zip(reach) {
            *side = (reach.ceil() as i64).max(1);
        }
        Self { side, first_axis, cells: FxHashMap::default() }
    }

    fn cell_of(&self, position: Position) -> Position {
        std::array::from_fn(|axis| position[axis] / self.side[axis])
    }

    pub fn insert(&mut self, position: Position) {
        self.cells.entry(self.cell_of(position)).or_default().push(position);
    }

    /// The distances along z, y and x to all positions within reach, and to some beyond.
    pub fn around(&self, position: Position) -> impl Iterator<Item = [f64; 3]> {
        let [z, y, x] = self.cell_of(position);
        let count = if self.cells.is_empty() { 0 } else { [27, 9, 3, 1][self.first_axis] };
        let cells = STEPS[..count].iter().map(move |step| [z + step[0], y + step[1], x + step[2]]);
        let others = cells.filter_map(|cell| self.cells.get(&cell)).flatten();
        others.map(move |other| {
            std::array::from_fn(|axis| other[axis].abs_diff(position[axis]) as f64)
        })
    }
}
