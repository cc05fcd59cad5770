//! Boxes of elements within arrays of bytes.

use std::ops::Range;

/// A range along each axis.
pub type Region = [Range<usize>];

/// The product of some lengths, unless it overflows.
pub fn product(lengths: &[usize]) -> Option<usize> {
    if lengths.contains(&0) {
        return Some(0);
    }
    lengths.iter().try_fold(1usize, |product, &length| product.checked_mul(length))
}

pub fn whole(shape: &[usize]) -> Vec<Range<usize>> {
    shape.iter().map(|&length| 0..length).collect()
}

pub fn shape_of(region: &Region) -> Vec<usize> {
    region.iter().map(Range::len).collect()
}

/// The position of a region's element, counted in C order.
pub fn position_in(region: &Region, mut index: usize) -> Vec<usize> {
    let mut position = vec![0; region.len()];
    for (at, range) in position.iter_mut().zip(region).rev() {
        (*at, index) = (range.start + index % range.len(), index / range.len());
    }
    position
}

/// The number of a position among all of a shape, counted in C order.
pub fn index_of(position: &[usize], shape: &[usize]) -> usize {
    position.iter().zip(shape).fold(0, |index, (at, length)| index * length + at)
}

/// Where an array's elements lie in some bytes.
#[derive(Clone)]
pub struct Strided {
    pub start: usize,
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
    /// An element's bytes.
    pub size: usize,
}

impl Strided {
    pub fn dense(shape: &[usize], size: usize) -> Self {
        let stride = |axis: usize| size * shape[axis + 1..].iter().product::<usize>();
        let strides = (0..shape.len()).map(stride).collect();
        Self { start: 0, shape: shape.to_vec(), strides, size }
    }

    pub fn permuted(&self, order: &[usize]) -> Self {
        let (shape, strides) = order.iter().map(|&it| (self.shape[it], self.strides[it])).unzip();
        Self { shape, strides, ..*self }
    }

    pub fn cut(&self, region: &Region) -> Self {
        let skipped: usize = region.iter().zip(&self.strides).map(|it| it.0.start * it.1).sum();
        Self { start: self.start + skipped, shape: shape_of(region), ..self.clone() }
    }

    /// The first axis from which on the elements lie side by side.
    pub fn first_contiguous_axis(&self) -> usize {
        let mut len = self.size;
        let breaks = self.shape.iter().zip(&self.strides).rposition(|(&length, &stride)| {
            let breaks = length > 1 && stride != len;
            len *= length;
            breaks
        });
        breaks.map_or(0, |axis| axis + 1)
    }

    /// The bytes in the axes from this one on.
    pub fn len_from(&self, axis: usize) -> usize {
        self.size * self.shape[axis..].iter().product::<usize>()
    }

    /// Calls `visit` for each run that is contiguous both here and in `other`, which has the same
    /// shape, with its bytes here and its start there.
    pub fn for_each_run(&self, other: &Self, mut visit: impl FnMut(Range<usize>, usize)) {
        let outer = self.first_contiguous_axis().max(other.first_contiguous_axis());
        let (len, mut position) = (self.len_from(outer), vec![0; outer]);
        let (mut here, mut there) = (self.start, other.start);
        for _ in 0..self.shape[..outer].iter().product::<usize>() {
            visit(here..here + len, there);
            for (axis, at) in position.iter_mut().enumerate().rev() {
                if *at + 1 < self.shape[axis] {
                    (here, there) = (here + self.strides[axis], there + other.strides[axis]);
                    *at += 1;
                    break;
                }
                here -= *at * self.strides[axis];
                there -= std::mem::take(at) * other.strides[axis];
            }
        }
    }

    /// Calls `visit` for the runs that make up some bytes of the elements in C order, with each
    /// one's bytes here and its place among those asked for.
    pub fn for_each_run_of(&self, part: Range<usize>, mut visit: impl FnMut(Range<usize>, usize)) {
        let outer = self.first_contiguous_axis();
        let (len, mut at) = (self.len_from(outer), part.start);
        while at < part.end {
            let (mut run, mut start) = (at / len, self.start + at % len);
            for (length, stride) in self.shape[..outer].iter().zip(&self.strides).rev() {
                (start, run) = (start + run % length * stride, run / length);
            }
            let taken = (len - at % len).min(part.end - at);
            visit(start..start + taken, at - part.start);
            at += taken;
        }
    }

    /// Copies the elements from `source` to their `places` in `target`.
    pub fn copy(&self, source: &[u8], places: &Self, target: &mut [u8]) {
        self.for_each_run(places, |run, to| {
            target[to..][..run.len()].copy_from_slice(&source[run])
        });
    }

    /// Fills `target` with the elements in C order.
    pub fn gather(&self, source: &[u8], target: &mut [u8]) {
        self.copy(source, &Self::dense(&self.shape, self.size), target);
    }
}

/// What two regions share.
pub fn overlap(a: &Region, b: &Region) -> Vec<Range<usize>> {
    a.iter().zip(b).map(|(a, b)| a.start.max(b.start)..a.end.min(b.end)).collect()
}

/// A region, counted from the corner of one that holds it.
pub fn within(inner: &Region, outer: &Region) -> Vec<Range<usize>> {
    inner
        .iter()
        .zip(outer)
        .map(|(it, outer)| it.start - outer.start..it.end - outer.start)
        .collect()
}

/// A region with so many more elements each way, as far as the shape has them.
pub fn padded(region: &Region, margin: usize, shape: &[usize]) -> Vec<Range<usize>> {
    let grown = |(range, &length): (&Range<usize>, &usize)| {
        range.start.saturating_sub(margin)..range.end.saturating_add(margin).min(length)
    };
    region.iter().zip(shape).map(grown).collect()
}

/// A region that is moved by `origin`.
pub fn moved(region: &Region, origin: &[usize]) -> Vec<Range<usize>> {
    region.iter().zip(origin).map(|(range, by)| range.start + by..range.end + by).collect()
}
