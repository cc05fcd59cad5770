//! The neighbourhoods whose regions can be found from runs.

/// Neighbours are pixels that differ by one along at most `steps` axes, of those that are joined.
/// x is always joined.
#[derive(Clone, Copy)]
pub struct Adjacency {
    steps: usize,
    joined: [bool; 3],
}

/// An earlier row whose runs can touch a row's.
#[derive(Clone, Copy)]
pub(super) struct NeighbourRow {
    pub dz: i32,
    pub dy: i32,
    /// Whether runs also touch when they only meet at a corner along x.
    pub diagonal: bool,
}

impl Adjacency {
    /// Along all of an image's axes.
    pub fn new(ndim: usize, connectivity: usize) -> Self {
        Self { steps: connectivity, joined: [ndim > 2, ndim > 1, true] }
    }

    /// The adjacency that has just these offsets (z, y, x), if one does. They are in raster order,
    /// and leave out the pixel itself.
    pub fn with_offsets(offsets: &[[i64; 3]]) -> Option<Self> {
        let moves_along = |axis: usize| offsets.iter().any(|offset| offset[axis] != 0);
        let joined = [moves_along(0), moves_along(1), true];
        (1..=3).map(|steps| Self { steps, joined }).find(|it| it.offsets() == offsets)
    }

    /// Whether z, y and x are joined.
    pub fn joined(self) -> [bool; 3] {
        self.joined
    }

    /// The offsets (z, y, x) of a pixel's neighbours, in raster order.
    pub fn offsets(self) -> Vec<[i64; 3]> {
        let cube = (0..27).map(|cell| [cell / 9 - 1, cell / 3 % 3 - 1, cell % 3 - 1]);
        cube.filter(|&offset| offset != [0; 3] && self.reaches(offset)).collect()
    }

    fn reaches(self, offset: [i64; 3]) -> bool {
        let mut moved = (0..3).filter(|&axis| offset[axis] != 0);
        moved.clone().count() <= self.steps && moved.all(|axis| self.joined[axis])
    }

    pub(super) fn earlier_rows(
        self,
        [depth, height, _]: [usize; 3],
    ) -> impl Iterator<Item = NeighbourRow> {
        [(0, -1), (-1, 0), (-1, -1), (-1, 1)].into_iter().filter_map(move |(dz, dy): (i32, i32)| {
            let exists = (dz == 0 || depth > 1) && (dy == 0 || height > 1);
            let reaches = |dx| self.reaches([dz.into(), dy.into(), dx]);
            (exists && reaches(0)).then(|| NeighbourRow { dz, dy, diagonal: reaches(1) })
        })
    }
}
