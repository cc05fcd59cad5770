//! Flooding from markers through a priority queue.

use super::Padded;
use crate::Array;
use crate::backend::native::prefetch_at;
use std::collections::VecDeque;
use voxmill_base::{Result, error, interrupt, threads, try_reserve};

/// A pixel's level as bits in its order, its time of arrival in 32 bits, and its place in 32.
type Waiting = u128;

fn waiting(level: u64, time: u32, at: usize) -> Waiting {
    u128::from(level) << 64 | u128::from(time) << 32 | at as u128
}

#[inline(always)]
fn precedes(a: Waiting, b: Waiting) -> bool {
    a | u128::from(u32::MAX) < b
}

/// A binary heap. Markers of one level tie, and this usual form orders them as scikit-image's does,
/// which that of the standard library would not.
#[derive(Default)]
struct Heap(Vec<Waiting>);

impl Heap {
    fn push(&mut self, new: Waiting) {
        let mut at = self.0.len();
        try_reserve::push(&mut self.0, new);
        while at > 0 && precedes(new, self.0[(at - 1) / 2]) {
            (self.0[at], at) = (self.0[(at - 1) / 2], (at - 1) / 2);
        }
        self.0[at] = new;
    }

    fn pop(&mut self) -> Option<Waiting> {
        let (first, last, mut at) = (*self.0.first()?, self.0.pop()?, 0);
        while let Some(&left) = self.0.get(2 * at + 1) {
            // The branchless choice below would otherwise wait for memory at every level.
            prefetch_at(&self.0, 8 * at + 7);
            prefetch_at(&self.0, 8 * at + 11);
            let is_right = self.0.get(2 * at + 2).is_some_and(|&right| precedes(right, left));
            let child = 2 * at + 1 + usize::from(is_right);
            if !precedes(self.0[child], last) {
                break;
            }
            (self.0[at], at) = (self.0[child], child);
        }
        self.0.get_mut(at).into_iter().for_each(|place| *place = last);
        Some(first)
    }
}

fn in_order(level: f64) -> u64 {
    let bits = (level + 0.0).to_bits();
    if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
}

/// How water spreads.
pub struct Flooding<'a> {
    /// To a pixel's neighbours (z, y, x), in the order in which they are queued.
    pub steps: &'a [[i64; 3]],
    /// What a unit of distance from the marker adds to a pixel's height (Neubert and Protzel 2014).
    pub compactness: f64,
    /// A pixel's size along z, y and x, for that distance.
    pub spacing: [f64; 3],
    /// Whether pixels where two labels meet get 0.
    pub has_lines: bool,
}

/// Meyer's watershed within a bool mask, as int64. Of equally low pixels, the first queued goes first.
pub fn watershed(image: &Array, markers: &Array, inside: &Array, how: &Flooding) -> Result<Array> {
    // There a list that outgrows the memory is an error.
    threads::parallel(|| flooded(image, markers, inside, how))?
}

fn flooded(image: &Array, markers: &Array, inside: &Array, how: &Flooding) -> Result<Array> {
    let grid = Padded::around(image, how.steps)?;
    let (heights, offsets) = (grid.fetch(image, 0.0)?, grid.offsets(how.steps));
    let (mut labels, mut inside) = (grid.fetch(markers, 0i64)?, grid.fetch(inside, false)?);
    let (mut heap, mut time) = (Heap::default(), 0u32);
    for at in (0..labels.len()).filter(|&at| labels[at] != 0) {
        heap.push(waiting(in_order(heights[at]), 0, at));
    }
    // Then a pixel may be queued from several sides, and is labelled when its turn comes.
    let is_late = how.compactness > 0.0 || how.has_lines;
    // For that, the marker's pixel that each arrival came from.
    let mut sources = vec![0u32];
    while let Some(key) = heap.pop() {
        let (at, arrival) = (key as u32 as usize, (key >> 32) as u32 as usize);
        let source = if is_late && arrival > 0 { sources[arrival] } else { at as u32 };
        let label = labels[source as usize];
        if let Some(&next) = heap.0.first() {
            for near in offsets.iter().map(|&it| (next as u32 as usize).wrapping_add_signed(it)) {
                prefetch_at(&labels, near);
                prefetch_at(&heights, near);
            }
        }
        let around = || offsets.iter().map(|&offset| at.wrapping_add_signed(offset));
        if is_late && labels[at] != 0 && at != source as usize {
            continue;
        }
        let is_other = |near: usize| inside[near] && labels[near] != 0 && labels[near] != label;
        if how.has_lines && (!inside[at] || around().any(is_other)) {
            inside[at] = false;
            if how.compactness > 0.0 {
                labels[at] = label;
            }
        } else {
            labels[at] = label;
        }
        let from =
            (how.compactness > 0.0).then(|| [at, source as usize].map(|it| grid.position(it)));
        for (near, step) in around().zip(how.steps) {
            if !inside[near] || labels[near] != 0 {
                continue;
            }
            let mut level = heights[near];
            if let Some([here, marker]) = from {
                let apart = |it: usize| (here[it] as i64 + step[it] - marker[it] as i64) as f64;
                let squares = (0..3).map(|axis| (apart(axis) * how.spacing[axis]).powi(2));
                level += how.compactness * squares.sum::<f64>().sqrt();
            }
            match is_late {
                true => try_reserve::push(&mut sources, source),
                false => labels[near] = label,
            }
            time = time.checked_add(1).ok_or_else(|| error!(Value, "the image is too large"))?;
            if time.is_multiple_of(1 << 16) {
                interrupt::check()?;
            }
            heap.push(waiting(in_order(level).max((key >> 64) as u64), time, near));
        }
    }
    grid.store(labels)
}

/// The image foresting transform of a uint16 image (Falcão et al. 2004), as int64. A path costs its
/// greatest step in value. At one cost, positive markers spread before negative ones.
pub fn forest(image: &Array, markers: &Array, steps: &[[i64; 3]]) -> Result<Array> {
    let grid = Padded::around(image, steps)?;
    let (heights, offsets) = (grid.fetch(image, 0u16)?, grid.offsets(steps));
    let (mut labels, mut costs) = (grid.fetch(markers, 0i64)?, vec![0u32; grid.size]);
    let mut queues =
        vec![VecDeque::new(); usize::from(heights.iter().copied().fold(0, u16::max)) + 1];
    let queue = |queue: &mut VecDeque<usize>, at, label: i64| match label < 0 {
        true => queue.push_back(at),
        false => queue.push_front(at),
    };
    for at in grid.rows().flatten() {
        match labels[at] {
            0 => costs[at] = u32::MAX,
            label => queue(&mut queues[0], at, label),
        }
    }
    for cost in 0..queues.len() {
        interrupt::check()?;
        while let Some(at) = queues[cost].pop_front() {
            if costs[at] as usize != cost {
                continue;
            }
            for near in offsets.iter().map(|&offset| at.wrapping_add_signed(offset)) {
                let further = cost.max(heights[at].abs_diff(heights[near]).into());
                if further < costs[near] as usize {
                    (costs[near], labels[near]) = (further as u32, labels[at]);
                    queue(&mut queues[further], near, labels[at]);
                }
            }
        }
    }
    grid.store(labels)
}
