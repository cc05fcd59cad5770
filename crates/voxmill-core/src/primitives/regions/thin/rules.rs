//! Which pixels may be cleared, as logic on words. `thin.cl` has the same.

/// For each cell of a 3×3×3 cube in raster order, that neighbour of a word's pixels.
pub(super) type Cube = [u64; 27];

pub(super) const CENTRE: usize = 13;
/// The cells that share a face with the centre, in opposite pairs.
const FACES: [usize; 6] = [4, 22, 10, 16, 12, 14];

/// Where at least one of the words is set, at least two, and at least three.
#[inline(always)]
fn at_least(words: impl IntoIterator<Item = u64>) -> [u64; 3] {
    let count =
        |[one, two, three]: [u64; 3], word| [one | word, two | one & word, three | two & word];
    words.into_iter().fold([0; 3], count)
}

#[inline(always)]
fn exactly_one(words: impl IntoIterator<Item = u64>) -> u64 {
    let [one, two, _] = at_least(words);
    one & !two
}

#[inline(always)]
pub(super) fn ends_no_line(cube: &Cube) -> u64 {
    at_least((0..27).filter(|&cell| cell != CENTRE).map(|cell| cube[cell]))[1]
}

/// A pixel is simple if the part of its surface that touches no other pixel is one piece without
/// holes (Kong, 1995): its faces are connected by its edges, and faces - edges + corners is 1.
#[inline(always)]
pub(super) fn simple(cube: &Cube) -> u64 {
    let faces = FACES.map(|cell| !cube[cell]);
    // Counted modulo 8, with the 12 edges as their complements.
    let mut sum = [0; 3];
    let mut add =
        |word: u64| sum = [sum[0] ^ word, sum[1] ^ sum[0] & word, sum[2] ^ sum[1] & sum[0] & word];
    faces.into_iter().for_each(&mut add);
    let mut edges = [[0; 6]; 6];
    for a in 2..6 {
        for b in 0..a / 2 * 2 {
            edges[a][b] = faces[a] & faces[b] & !cube[FACES[a] + FACES[b] - CENTRE];
            add(!edges[a][b]);
        }
    }
    for corner in 0..8 {
        let (a, b, c) = (4 + corner / 4, 2 + corner / 2 % 2, corner % 2);
        add(edges[a][b]
            & edges[a][c]
            & !cube[FACES[b] + FACES[c] - CENTRE]
            & !cube[FACES[a] + FACES[b] + FACES[c] - 2 * CENTRE]);
    }
    // Faces are taken out in turn, and their neighbours joined. One with none is a piece's last.
    let mut is_last = faces;
    for a in (1..6).rev() {
        for b in 0..a {
            is_last[a] &= !edges[a][b];
            for c in 0..b {
                edges[b][c] |= edges[a][b] & edges[a][c];
            }
        }
    }
    exactly_one(is_last) & sum[0] & !sum[1] & sum[2]
}

/// Zhang and Suen's pass, given the eight neighbours clockwise from north, or from south for the
/// opposite pass. A pixel needs three neighbours (Lü and Wang, 1986), which keeps diagonal lines,
/// and one corner of a 2×2 square stays, so that no object vanishes.
#[inline(always)]
pub(super) fn at_corner(ring: [u64; 8]) -> u64 {
    let [north, _, east, south_east, south, _, west, _] = ring;
    let is_one_arc = exactly_one((0..8).map(|at| !ring[at] & ring[(at + 1) % 8]));
    let has_three_to_six = at_least(ring)[2] & at_least(ring.map(|word| !word))[1];
    let others = ring[0] | ring[1] | ring[5] | ring[6] | ring[7];
    let is_exposed = !(east & south & (north | west));
    is_one_arc & has_three_to_six & is_exposed & !(east & south_east & south & !others)
}
