//! The means of neighbouring planes.

use super::{Model, gpu};
use crate::Array;
use crate::array::Memory;
use crate::backend::arguments;
use crate::backend::native::{self, vectorised};
use crate::primitives::volume;
use rayon::prelude::*;
use voxmill_base::{DType, Result};

/// `count` slabs of `terms` planes, which start `step` apart. A volume's first and last plane stand
/// for those beyond it.
pub(super) struct Slabs {
    pub count: usize,
    pub first: isize,
    pub step: usize,
    pub terms: usize,
}

impl Slabs {
    /// The kernel is part of the model's program.
    pub fn means(&self, planes: &Array, model: &Model) -> Result<Array> {
        let ([depth, height, width], values) = (volume(planes.shape())?, planes.dense()?);
        let (area, share) = (height * width, 1.0 / self.terms as f32);
        let memory: Memory = match planes.device().gpu()? {
            Some(gpu) => {
                let means = gpu.buffer(self.count * area * 4)?;
                let sizes = [self.count, self.step, self.terms, depth].map(|it| it as i32);
                let (first, plane) = (self.first as i32, area as u32);
                let all = arguments![values.buffer()?, &sizes, &first, &plane, &share, &means];
                gpu::kernels(gpu, model)?.costing(16 * self.terms).run_items(
                    "average_planes",
                    self.count * area,
                    all,
                )?;
                means.into()
            }
            None => {
                let values: &[f32] = values.host()?;
                native::produce(self.count * area, |means: &mut [f32]| {
                    means.par_chunks_mut(width).enumerate().for_each(|(row, means)| {
                        let first = self.first + (row / height * self.step) as isize;
                        let planes =
                            (first..).take(self.terms).map(|it| it.clamp(0, depth as isize - 1));
                        means.fill(0.0);
                        for plane in planes {
                            let terms = &values[plane as usize * area + row % height * width..];
                            vectorised(
                                #[inline(always)]
                                || {
                                    means
                                        .iter_mut()
                                        .zip(terms)
                                        .for_each(|(sum, it)| *sum += it * share)
                                },
                            );
                        }
                    });
                })?
                .into()
            }
        };
        Array::new(planes.device(), &[self.count, height, width], DType::F32, memory)
    }
}
