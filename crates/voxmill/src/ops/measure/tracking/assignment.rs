//! The matching of greatest gain in a sparse graph, by shortest augmenting paths (Jonker and
//! Volgenant 1987). A row may stay unmatched, so each search ends within a few steps of its start.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A column, and what a row gains by taking it.
pub(super) type Edge = (usize, f64);

/// Each row's column, if it has one.
pub(super) fn best_matching(rows: &[Vec<Edge>], columns: usize) -> Vec<Option<usize>> {
    // Each row has a column of its own past the real ones, which stands for none.
    let all = columns + rows.len();
    let edges = |row: usize| rows[row].iter().copied().chain([(columns + row, 0.0)]);
    let (mut prices, mut owners) = (vec![0.0; all], vec![None::<usize>; all]);
    let mut taken: Vec<Edge> = (0..rows.len()).map(|row| (columns + row, 0.0)).collect();
    // For each column that a search has reached: the loss on the way, and the last row and gain.
    let (mut reached, mut is_settled) = (vec![(f64::INFINITY, 0, 0.0); all], vec![false; all]);
    let (mut queue, mut touched) = (BinaryHeap::new(), Vec::new());
    for start in 0..rows.len() {
        let best = edges(start).map(|(column, gain)| gain - prices[column]).fold(0.0, f64::max);
        let (mut row, mut profit, mut loss) = (start, best, 0.0);
        let free = loop {
            for (column, gain) in edges(row) {
                let further = loss + (profit - gain + prices[column]).max(0.0);
                if further < reached[column].0 && !is_settled[column] {
                    touched.push(column);
                    reached[column] = (further, row, gain);
                    // The bits of positive floats are in their order.
                    queue.push(Reverse((further.to_bits(), column)));
                }
            }
            let next = std::iter::from_fn(|| queue.pop()).find(|it| !is_settled[it.0.1]);
            let column = next.map_or(columns + start, |it| it.0.1);
            (is_settled[column], loss) = (true, reached[column].0);
            let Some(owner) = owners[column] else { break column };
            (row, profit) = (owner, taken[owner].1 - prices[column]);
        };
        let mut column = free;
        loop {
            let (_, row, gain) = reached[column];
            owners[column] = Some(row);
            column = std::mem::replace(&mut taken[row], (column, gain)).0;
            if row == start {
                break;
            }
        }
        for column in touched.drain(..) {
            if std::mem::take(&mut is_settled[column]) {
                prices[column] += loss - reached[column].0;
            }
            reached[column].0 = f64::INFINITY;
        }
        queue.clear();
    }
    taken.into_iter().map(|(column, _)| (column < columns).then_some(column)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_trying_all(rows: &[Vec<Edge>], used: u32) -> f64 {
        let Some((first, others)) = rows.split_first() else { return 0.0 };
        let free = first.iter().filter(|it| used >> it.0 & 1 == 0);
        let with = free.map(|it| it.1 + by_trying_all(others, used | 1 << it.0));
        with.fold(by_trying_all(others, used), f64::max)
    }

    #[test]
    fn no_matching_gains_more() {
        let mut state = 1u64;
        let mut random = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 40) as f64 / (1 << 24) as f64
        };
        for _ in 0..300 {
            let mut row = |_| {
                Vec::from_iter((0..5).map(|it| (it, random() * 10.0 - 4.0)).filter(|it| it.1 > 0.0))
            };
            let rows = Vec::from_iter((0..6).map(&mut row));
            let found = best_matching(&rows, 5);
            let gains = rows.iter().zip(&found).flat_map(|(edges, column)| {
                edges.iter().filter(move |it| Some(it.0) == *column).map(|it| it.1)
            });
            assert!((gains.sum::<f64>() - by_trying_all(&rows, 0)).abs() < 1e-9);
        }
    }
}
