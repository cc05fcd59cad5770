//! From the runs of one label in one plane to its rings.
//!
//! Run `n` has the edge `2n`, which goes up its left side, and the edge `2n + 1`, which goes down
//! its right side. The edges that meet the line between two rows are joined in pairs along it.

use crate::ops::measure::regions::Run;

/// Its x and y, where the first pixel's top left corner is at 0.
pub(crate) type Corner = [i32; 2];
pub(crate) type Ring = Vec<Corner>;

/// The runs are in raster order. Each polygon is its outside, and then its holes.
pub(super) fn polygons(runs: &[Run]) -> Vec<Vec<Ring>> {
    let pieces = pieces_of(runs);
    let x_of = |edge: usize| [runs[edge / 2].start, runs[edge / 2].end][edge % 2];
    let mut next = successors(runs, &pieces, x_of);
    let (mut polygons, mut places) = (Vec::<Vec<Ring>>::new(), vec![0; runs.len()]);
    for first in 0..next.len() {
        let (mut ring, mut edge) = (Ring::new(), first);
        while let Some(following) = next[edge].take() {
            let y = runs[edge / 2].y + (edge % 2) as i32;
            if x_of(edge) != x_of(following) {
                ring.extend([[x_of(edge), y], [x_of(following), y]]);
            }
            edge = following;
        }
        // The left side of a piece's first run is on its outside.
        let piece = pieces[first / 2];
        if first == 2 * piece {
            places[piece] = polygons.len();
            polygons.push(vec![ring]);
        } else if !ring.is_empty() {
            polygons[places[piece]].push(ring);
        }
    }
    polygons
}

/// For each run, the first run of its piece. Pixels are joined by their sides.
fn pieces_of(runs: &[Run]) -> Vec<usize> {
    fn root(parents: &mut [usize], mut run: usize) -> usize {
        while parents[run] != run {
            parents[run] = parents[parents[run]];
            run = parents[run];
        }
        run
    }
    let (mut parents, mut first) = (Vec::from_iter(0..runs.len()), 0);
    for (own, run) in runs.iter().enumerate() {
        while (runs[first].y, runs[first].end) <= (run.y - 1, run.start) {
            first += 1;
        }
        for above in (first..own).take_while(|&at| runs[at].y < run.y && runs[at].start < run.end) {
            let [a, b] = [above, own].map(|it| root(&mut parents, it));
            parents[a.max(b)] = a.min(b);
        }
    }
    (0..runs.len()).map(|run| root(&mut parents, run)).collect()
}

/// The edge that follows each.
fn successors(runs: &[Run], pieces: &[usize], x_of: impl Fn(usize) -> i32) -> Vec<Option<usize>> {
    // Each edge's head and tail: the line that it is on, its x, whether it is a left side, and so on.
    let ends_of = |edge: usize| {
        let (y, is_left) = (runs[edge / 2].y, edge.is_multiple_of(2));
        [(y, is_left), (y + 1, !is_left)]
            .map(|(y, is_head)| (y, x_of(edge), is_left, edge, is_head))
    };
    let mut ends = Vec::from_iter((0..2 * runs.len()).flat_map(ends_of));
    ends.sort_unstable();
    // Where two corners of one piece touch, the rings go round the background, so that neither
    // comes to the point twice. Corners of two pieces are each gone round.
    for at in (1..ends.len() - 1).step_by(2) {
        let (a, b) = (ends[at], ends[at + 1]);
        if (a.0, a.1) == (b.0, b.1) && pieces[a.3 / 2] == pieces[b.3 / 2] {
            ends.swap(at, at + 1);
        }
    }
    let mut next = vec![None; 2 * runs.len()];
    for [a, b] in ends.as_chunks().0 {
        let (from, to) = if a.4 { (a.3, b.3) } else { (b.3, a.3) };
        next[from] = Some(to);
    }
    next
}
