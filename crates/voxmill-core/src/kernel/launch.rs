//! Hands checked arguments to the driver, once for each piece of a launch.

use super::build::Built;
use super::check::Checked;
use super::geometry::Geometry;
use crate::array::Memory;
use crate::backend::Gpu;
use std::sync::Arc;
use std::time::Duration;
use voxmill_base::{Result, bail};
use voxmill_driver::Argument as Passed;

pub(super) struct Launch<'a> {
    pub gpu: Gpu,
    pub name: &'a str,
    pub built: &'a Built,
    pub geometry: Geometry,
    pub sizes: Vec<[usize; 3]>,
    pub is_timed: bool,
}

impl Launch<'_> {
    /// `memories` fills the gaps in `others`.
    pub fn run(&self, others: &[Option<Checked>], memories: &[Arc<Memory>]) -> Result<Duration> {
        let (mut memories, mut passed) = (memories.iter(), Vec::new());
        for other in others {
            passed.push(match other {
                Some(Checked::Value(bytes)) => Passed::Value(bytes),
                Some(Checked::Local(bytes)) => Passed::Local(*bytes),
                Some(Checked::Sampler(sampler)) => Passed::Sampler(*sampler),
                _ => match memories.next().map(|memory| &**memory) {
                    Some(Memory::Image(image)) => Passed::Image(image),
                    Some(Memory::Buffer(buffer)) => Passed::Buffer(buffer),
                    _ => bail!(Device, "an array is not on the device"),
                },
            });
        }
        let (Geometry { global, group_counts, pieces }, mut time) =
            (&self.geometry, Duration::ZERO);
        for (range, first_group) in pieces {
            // `vm_sizes` in launch.cl.
            let rows =
                [global, group_counts, first_group].into_iter().chain(&self.sizes).chain([&[0; 3]]);
            let hidden: Vec<_> = rows.flatten().map(|&number| number as i64).collect();
            let hidden =
                self.built.has_hidden.then(|| Passed::Value(bytemuck::cast_slice(&hidden)));
            let arguments = [&passed[..], hidden.as_slice()].concat();
            match self.is_timed {
                true => time += self.gpu.time(&self.built.program, self.name, &arguments, range)?,
                false => {
                    self.gpu.launch(&self.built.program, self.name, &arguments, range, None)?
                }
            }
        }
        Ok(time)
    }
}
