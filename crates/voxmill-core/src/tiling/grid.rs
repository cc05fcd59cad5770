//! Cutting a shape into tiles.

use std::ops::Range;
use voxmill_base::boxes::{Region, index_of, position_in, shape_of, whole};

/// Tiles that cover a shape, numbered in raster order.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// For each axis: 0, the cuts, and its length.
    edges: Vec<Vec<usize>>,
}

impl Grid {
    /// From the tiles' lengths along each axis.
    pub fn of_lengths(lengths: &[Vec<usize>]) -> Self {
        let edges = |lengths: &Vec<usize>| {
            let mut edges = vec![0];
            lengths
                .iter()
                .filter(|&&it| it > 0)
                .for_each(|it| edges.push(edges[edges.len() - 1] + it));
            edges
        };
        Self { edges: lengths.iter().map(edges).collect() }
    }

    pub(super) fn regular(shape: &[usize], sides: &[usize]) -> Self {
        let edges = |(&length, &side): (&usize, &usize)| {
            (0..length).step_by(side.max(1)).chain([length]).collect()
        };
        Self { edges: shape.iter().zip(sides).map(edges).collect() }
    }

    /// For another shape, whose axes are cut like the one of the same length here, or else in
    /// proportion to the one in their place.
    pub(super) fn fitted_to(&self, shape: &[usize]) -> Self {
        let edges = |(from_end, &length): (usize, &usize)| {
            let mut choices =
                self.edges.iter().rev().nth(from_end).into_iter().chain(self.edges.iter().rev());
            choices.find(|edges| edges.last() == Some(&length)).cloned().unwrap_or_else(|| {
                let own = self.edges.iter().rev().nth(from_end).map_or(&[][..], Vec::as_slice);
                let all = own.last().map_or(1, |&all| all.max(1) as u128);
                let scaled = own.iter().map(|&at| (at as u128 * length as u128 / all) as usize);
                let mut edges: Vec<_> = [0].into_iter().chain(scaled).chain([length]).collect();
                edges.dedup();
                edges
            })
        };
        Self { edges: shape.iter().rev().enumerate().map(edges).rev().collect() }
    }

    /// The tiles' lengths along each axis.
    pub fn lengths(&self) -> Vec<Vec<usize>> {
        self.edges.iter().map(|edges| edges.windows(2).map(|it| it[1] - it[0]).collect()).collect()
    }

    fn counts(&self) -> Vec<usize> {
        self.edges.iter().map(|edges| edges.len() - 1).collect()
    }

    /// The number of tiles.
    pub fn count(&self) -> usize {
        self.counts().iter().product()
    }

    /// A tile's box.
    pub fn tile(&self, number: usize) -> Vec<Range<usize>> {
        let place = position_in(&whole(&self.counts()), number);
        self.edges.iter().zip(place).map(|(edges, at)| edges[at]..edges[at + 1]).collect()
    }

    /// The numbers of the tiles that overlap a box.
    pub fn touched_by(&self, region: &Region) -> Vec<usize> {
        let span = |(edges, range): (&Vec<usize>, &Range<usize>)| {
            let end = edges.partition_point(|&edge| edge < range.end).min(edges.len() - 1);
            edges.partition_point(|&edge| edge <= range.start) - 1..end
        };
        let (spans, counts): (Vec<_>, _) =
            (self.edges.iter().zip(region).map(span).collect(), self.counts());
        let count = shape_of(&spans).iter().product();
        (0..count).map(|at| index_of(&position_in(&spans, at), &counts)).collect()
    }
}
