//! Launches the watershed's kernels. Only flags and counts cross to the host.

use super::{Flood, TIE_ROUNDS, plateau_too_long};
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Source, arguments, unsigned_of_size};
use crate::primitives::array::sort::keys::Coding;
use crate::primitives::regions::propagate::gpu::settle;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source {
    name: "watershed",
    text: concat!(
        include_str!("../../array/sort/keys.cl"),
        include_str!("../propagate/moves.cl"),
        include_str!("watershed.cl")
    ),
};

/// Kernels that take a work-item per pixel.
struct Passes {
    gpu: Gpu,
    kernels: Kernels,
    size: u32,
}

impl Passes {
    fn new(gpu: Gpu, values: &Dense) -> Result<Self> {
        let key = unsigned_of_size(values.dtype.size());
        let kernels = gpu.kernels(&SOURCE, &[("K", key), ("T", key)], &[])?;
        Ok(Self { gpu, kernels, size: values.size as u32 })
    }

    fn run(&self, name: &str, arguments: &[Argument]) -> Result<()> {
        self.kernels.run_items(name, self.size as usize, arguments)
    }

    fn image(&self, bytes_a_pixel: usize) -> Result<Buffer> {
        self.gpu.buffer(self.size as usize * bytes_a_pixel)
    }

    fn is_raised(&self, flag: &Buffer) -> Result<bool> {
        Ok(self.gpu.read::<u32>(flag, 1)?[0] != 0)
    }

    /// Where each pixel's chain of parents ends.
    fn roots(&self, mut parents: Buffer) -> Result<Buffer> {
        loop {
            let (ancestors, is_unfinished) = (self.image(4)?, &self.gpu.zeroed(4)?);
            self.run("follow", arguments![&parents, &self.size, &ancestors, is_unfinished])?;
            if !self.is_raised(is_unfinished)? {
                return Ok(ancestors);
            }
            parents = ancestors;
        }
    }
}

pub(super) fn keys(
    gpu: Gpu,
    flood: &Flood,
    values: &Dense,
    coding: Coding,
    only_markers: bool,
) -> Result<Buffer> {
    let (passes, only_markers) = (Passes::new(gpu, values)?, &u32::from(only_markers));
    let (inside, markers) = (flood.inside.buffer()?, flood.markers.buffer()?);
    let (keys, values, size) = (passes.image(values.dtype.size())?, values.buffer()?, &passes.size);
    passes.run(
        "encode_heights",
        arguments![values, &coding, inside, markers, only_markers, size, &keys],
    )?;
    Ok(keys)
}

pub(super) fn labels(gpu: Gpu, flood: &Flood, levels: Dense) -> Result<Buffer> {
    let (passes, moves) = (Passes::new(gpu, &levels)?, &*flood.moves.on_device(gpu)?);
    let (inside, markers, size) = (flood.inside.buffer()?, flood.markers.buffer()?, &passes.size);
    let (ways, flat) = (passes.image(4)?, passes.image(1)?);
    let (mut parents, mut chosen, keys) = (passes.image(4)?, passes.image(4)?, levels.buffer()?);
    let descend = arguments![keys, inside, markers, moves, size, &ways, &parents, &chosen, &flat];
    passes.run("descend", descend)?;
    for _ in 0..TIE_ROUNDS {
        passes
            .run("break_ties", arguments![keys, markers, &ways, moves, size, &parents, &chosen])?;
        std::mem::swap(&mut parents, &mut chosen);
    }
    drop((levels, chosen));

    let roots = passes.roots(parents)?;
    let (plateaus, count) = flood.plateaus(&flood.array(DType::Bool, flat)?)?;
    let (verdicts, any_contested) = (gpu.zeroed(count * 8)?, &gpu.zeroed(4)?);
    let (distances, inlets, contested) = (passes.image(4)?, passes.image(4)?, passes.image(1)?);
    let numbers = plateaus.buffer()?;
    passes.run(
        "find_inlets",
        arguments![
            numbers,
            &ways,
            &roots,
            markers,
            moves,
            size,
            &distances,
            &inlets,
            &verdicts,
            any_contested
        ],
    )?;
    let follow = arguments![numbers, &verdicts, size, &roots, &inlets, &contested];
    passes.run("follow_witnesses", follow)?;
    drop((plateaus, ways, verdicts));
    if passes.is_raised(any_contested)? {
        settle(gpu, [&distances, &inlets], &contested, &flood.moves)?;
        let is_too_far = &gpu.zeroed(4)?;
        passes.run("follow_inlets", arguments![&contested, &inlets, size, &roots, is_too_far])?;
        if passes.is_raised(is_too_far)? {
            return Err(plateau_too_long());
        }
    }
    drop((distances, inlets, contested));
    let labels = passes.roots(roots)?;
    passes.run("paint_basins", arguments![markers, size, &labels]).map(|()| labels)
}
