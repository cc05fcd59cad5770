//! Views of deferred arrays, and the boxes that stand behind them.

use super::{Array, Index, Layout, Memory};
use crate::tiling::Node;
use easy_ext::ext;
use std::ops::Range;
use std::sync::Arc;
use voxmill_base::boxes::{Region, position_in, whole};
use voxmill_base::{Result, bail, lock};

/// How a view runs through a deferred array.
pub(crate) struct DeferredView {
    pub node: Arc<Node>,
    /// Where its first element is.
    start: Vec<usize>,
    /// For each of its axes, the one that it runs along and the step there, unless it stands still.
    steps: Vec<Option<(usize, isize)>>,
}

impl Array {
    pub(crate) fn deferred_view(&self) -> Result<DeferredView> {
        let Memory::Deferred(node) = &*lock(&self.contents.memory).clone() else {
            bail!(Device, "expected a deferred array");
        };
        let behind = &self.contents.whole;
        let step = |(&length, &stride): (&usize, &isize)| {
            let mut axes = behind.shape().iter().zip(behind.strides()).enumerate();
            let (axis, (_, unit)) = axes.find(|(_, it)| *it.0 > 1 && stride % it.1 == 0)?;
            (length > 1 && stride != 0).then_some((axis, stride / unit))
        };
        let steps = self.shape().iter().zip(self.layout.strides()).map(step).collect();
        if self.dtype == node.dtype && self.size() > 0 {
            let start = position_in(&whole(&node.shape), self.layout.offset);
            let view = DeferredView { node: node.clone(), start, steps };
            let ends = view.ends_behind(&whole(self.shape()));
            if ends
                .iter()
                .zip(&node.shape)
                .all(|(ends, &length)| ends[0] >= 0 && ends[1] < length as isize)
            {
                return Ok(view);
            }
        }
        bail!(Tiling, "cannot be run tile by tile, since it joins axes or splits elements")
    }
}

/// What tiled runs need of an array.
#[ext(Deferral)]
pub impl Array {
    /// Whether it holds a recipe for its pixels, and not the pixels.
    fn is_deferred(&self) -> bool {
        matches!(**lock(&self.contents.memory), Memory::Deferred(_))
    }

    /// The view of a box.
    fn cut(&self, region: &Region) -> Result<Array> {
        let index = |range: &Range<usize>| Index::from(range.start as isize..range.end as isize);
        self.slice(&region.iter().map(index).collect::<Vec<_>>())
    }
}

impl DeferredView {
    /// The least and the greatest index along each axis of the deferred array.
    fn ends_behind(&self, region: &Region) -> Vec<[isize; 2]> {
        let mut ends: Vec<_> = self.start.iter().map(|&at| [at as isize; 2]).collect();
        for (range, &(axis, step)) in
            region.iter().zip(&self.steps).filter_map(|it| Some((it.0, it.1.as_ref()?)))
        {
            let [first, last] = [range.start, range.end - 1].map(|at| at as isize * step);
            ends[axis] = [ends[axis][0] + first.min(last), ends[axis][1] + first.max(last)];
        }
        ends
    }

    pub fn box_behind(&self, region: &Region) -> Vec<Range<usize>> {
        self.ends_behind(region)
            .into_iter()
            .map(|[low, high]| low as usize..high as usize + 1)
            .collect()
    }

    /// A box of the view, from the `pixels` of a box `held` of the deferred array.
    pub fn view(&self, pixels: &Array, held: &Region, region: &Region) -> Result<Array> {
        let strides = pixels.layout.strides();
        let gaps = self.start.iter().zip(held).map(|(&at, held)| at as isize - held.start as isize);
        let mut offset =
            pixels.layout.offset as isize + gaps.zip(strides).map(|it| it.0 * it.1).sum::<isize>();
        let mut layout = Layout::default();
        for (range, step) in region.iter().zip(&self.steps) {
            let stride = step.map_or(0, |(axis, step)| step * strides[axis]);
            offset += range.start as isize * stride;
            layout.push(range.len(), stride)?;
        }
        layout.offset = offset as usize;
        Ok(pixels.view(layout))
    }
}
