//! A skeleton as a graph. The device lists its pixels, and the host follows them.

use crate::ops::common::axes::pixel_size;
use crate::{Array, Device, PerAxis, Result, Table, flatnonzero};
use voxmill_base::{interrupt, try_reserve};
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_core::primitives::volume;
use voxmill_macros::operation;

/// The smooth length goes along chords over about so many steps.
const CHORD: usize = 5;
/// A loop with fewer pixels outside its junction encloses nothing.
const SMALLEST_LOOP: usize = 3;
const BYTES_PER_PIXEL: usize = 256;

type Place = [f64; 3];

/// Measures each branch of a skeleton, from an end or a junction to the next.
///
/// Pixels are joined through corners, unless a shorter way leads round through a common neighbour.
/// One with more than two neighbours is a junction, and junctions that touch count as one at their
/// middle. A ring without junctions is one branch, and so is a lone pixel, with a length of 0.
///
/// - `branch` counts from 1, and `skeleton` numbers the connected pieces as `label` does.
/// - `length` adds up the steps from pixel to pixel, as Fiji and skan do. That is up to 8% too long
///   for a slanted line in 2D. `smooth_length` goes along chords of about 5 steps, and is within 2% for
///   lines and gentle curves. `distance` is the straight one between the ends.
/// - `free_ends` is 2 for a line by itself, 1 for a twig, and 0 between junctions or for a ring.
/// - `start-0`, `end-0` and so on are the positions of its ends.
///
/// Returns a table with a row for each branch.
///
/// ```pycon
/// >>> table = vm.skeleton_branches([[1, 1, 1, 1, 1, 1], [0, 0, 1, 0, 0, 0]], spacing=0.5)
/// >>> print(table["length"], table["free_ends"])
/// [1.  1.5 0.5] [1 1 1]
/// ```
///
/// See also `skeletonize` and `regionprops_table`.
#[operation(reach = Whole)]
pub fn skeleton_branches(
    /// Lines that are one pixel wide, in 1 to 3 axes. Whatever is not 0 belongs to them.
    skeleton: &Array,
    /// The size of a pixel. Lengths and positions are in its unit.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Table> {
    let (ndim, spacing) = (skeleton.ndim(), pixel_size(skeleton, &spacing)?);
    let indices = flatnonzero(skeleton).run()?.to_device(&Device::cpu())?.to_vec::<i64>()?;
    try_reserve::ensure::<[u8; BYTES_PER_PIXEL]>(indices.len())?;
    let graph = Graph::of(&indices, volume(skeleton.shape())?.map(|it| it as i64))?;
    let sizes = [vec![1.0; 3 - ndim], spacing].concat();
    let (pieces, junctions) = (graph.groups(|_| true), graph.groups(|it| graph.is_junction(it)));
    let mut sums = vec![([0.0; 3], 0.0); junctions.iter().max().map_or(0, |it| it + 1)];
    let own_place =
        |pixel: usize| [0, 1, 2].map(|axis| graph.pixels[pixel][axis] as f64 * sizes[axis]);
    for (pixel, &junction) in junctions.iter().enumerate() {
        let (sum, count) = &mut sums[junction];
        (*sum, *count) = ([0, 1, 2].map(|axis| sum[axis] + own_place(pixel)[axis]), *count + 1.0);
    }
    let place = |&pixel: &usize| match junctions[pixel] {
        0 => own_place(pixel),
        junction => sums[junction].0.map(|it| it / sums[junction].1),
    };
    let is_within_junction = |path: &[usize]| {
        let [first, last] = [path[0], path[path.len() - 1]].map(|it| junctions[it]);
        first > 0 && first == last && path.len() < SMALLEST_LOOP + 2
    };
    let mut paths = graph.paths();
    paths.retain(|it| !is_within_junction(it));
    paths.sort_by_key(|it| pieces[it[0]]);

    let lines = Vec::from_iter(paths.iter().map(|it| Vec::from_iter(it.iter().map(place))));
    let (rows, last) = (paths.len(), |row: usize| paths[row].len() - 1);
    let is_free = |row: usize, at: usize| i64::from(graph.neighbours[paths[row][at]].len() < 2);
    let mut table = Table::new([
        ("branch", Cells::ints(rows, |row| row as i64 + 1)?),
        ("skeleton", Cells::ints(rows, |row| pieces[paths[row][0]] as i64)?),
        ("length", Cells::reals(rows, |row| length(&lines[row], last(row)))?),
        (
            "smooth_length",
            Cells::reals(rows, |row| {
                length(&lines[row], last(row).div_ceil(CHORD).max(chords_at_least(&lines[row])))
            })?,
        ),
        ("distance", Cells::reals(rows, |row| length(&lines[row], 1))?),
        ("free_ends", Cells::ints(rows, |row| is_free(row, 0) + is_free(row, last(row)))?),
    ]);
    for (name, is_end) in [("start", false), ("end", true)] {
        for axis in 0..ndim {
            let at = |row: usize| lines[row][if is_end { last(row) } else { 0 }][3 - ndim + axis];
            table = table.with_column(&format!("{name}-{axis}"), Cells::reals(rows, at)?);
        }
    }
    Ok(table)
}

/// A small ring needs several chords to have any length.
fn chords_at_least(line: &[Place]) -> usize {
    if line.first() == line.last() { 8 } else { 1 }
}

/// Along so many chords, each over about as many steps.
fn length(line: &[Place], chords: usize) -> f64 {
    let corner = |index: usize| line[index * (line.len() - 1) / chords];
    let chord = |index: usize| {
        let (a, b) = (corner(index), corner(index + 1));
        (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
    };
    (0..chords).map(chord).fold(0.0, |sum, it| sum + it)
}

struct Graph {
    /// In raster order.
    pixels: Vec<[i64; 3]>,
    neighbours: Vec<Vec<usize>>,
}

impl Graph {
    fn of(indices: &[i64], [_, height, width]: [i64; 3]) -> Result<Self> {
        let pixels = Vec::from_iter(
            indices.iter().map(|it| [it / (height * width), it / width % height, it % width]),
        );
        let apart = |a: usize, b: usize| {
            (0..3).map(|axis| (pixels[a][axis] - pixels[b][axis]).pow(2)).sum::<i64>()
        };
        // For each of the nine rows around a pixel, the first that is not behind it.
        let (mut neighbours, mut cursors) = (Vec::with_capacity(pixels.len()), [0; 9]);
        for (own, &[z, y, x]) in pixels.iter().enumerate() {
            if own % 65536 == 0 {
                interrupt::check()?;
            }
            let mut near = Vec::new();
            for (row, cursor) in (0..).zip(&mut cursors) {
                let [first, last] = [x - 1, x + 1].map(|x| [z + row / 3 - 1, y + row % 3 - 1, x]);
                *cursor += pixels[*cursor..].iter().take_while(|&&it| it < first).count();
                near.extend(
                    (*cursor..pixels.len())
                        .take_while(|&it| pixels[it] <= last)
                        .filter(|&it| it != own),
                );
            }
            let is_direct = |&other: &usize| {
                !near.iter().any(|&by| {
                    by != other && apart(own, by).max(apart(by, other)) < apart(own, other)
                })
            };
            neighbours.push(near.iter().copied().filter(is_direct).collect());
        }
        Ok(Self { pixels, neighbours })
    }

    fn is_junction(&self, pixel: usize) -> bool {
        self.neighbours[pixel].len() > 2
    }

    /// Numbers the connected groups of the pixels that count, from 1. The others get 0.
    fn groups(&self, counts: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut groups, mut count, mut open) = (vec![0; self.pixels.len()], 0, Vec::new());
        for first in (0..self.pixels.len()).filter(|&it| counts(it)) {
            if groups[first] == 0 {
                count += 1;
                open.push(first);
            }
            while let Some(pixel) = open.pop() {
                groups[pixel] = count;
                open.extend(
                    self.neighbours[pixel].iter().filter(|&&it| groups[it] == 0 && counts(it)),
                );
            }
        }
        groups
    }

    /// Each run of pixels between two that are ends or junctions, and then the rings.
    fn paths(&self) -> Vec<Vec<usize>> {
        let is_inner = |pixel: usize| self.neighbours[pixel].len() == 2;
        let (mut paths, mut is_used) = (Vec::new(), vec![false; self.pixels.len()]);
        let all = 0..self.pixels.len();
        for start in all.clone().filter(|&it| !is_inner(it)).chain(all.filter(|&it| is_inner(it))) {
            if std::mem::replace(&mut is_used[start], true) {
                continue;
            }
            paths.extend(self.neighbours[start].is_empty().then(|| vec![start]));
            for &second in &self.neighbours[start] {
                if is_used[second] {
                    continue;
                }
                let (mut path, mut before, mut pixel) = (vec![start, second], start, second);
                while is_inner(pixel) && pixel != start {
                    is_used[pixel] = true;
                    let both = &self.neighbours[pixel];
                    (before, pixel) = (pixel, both[usize::from(both[0] == before)]);
                    path.push(pixel);
                }
                paths.push(path);
            }
        }
        paths
    }
}
