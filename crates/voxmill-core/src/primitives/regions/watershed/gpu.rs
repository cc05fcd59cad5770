//! Launches the watershed's kernels. Only flags and counts cross to the host.

use super::{Flood, TIE_ROUNDS, plateau_too_long};
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Source, arguments, unsigned_of_size};
use crate::primitives::array::sort::keys::Coding;
use crate::primitives::regions::label::label;
use crate::primitives::regions::propagate::gpu::settle;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source {
    name: "watershed",
    text: concat!(
        include_str!("../../array/sort/keys.cl"),
        include_str!("../../common/places.cl"),
        include_str!("../propagate/moves.cl"),
        include_str!("watershed.cl")
    ),
};

/// As in the kernels.
const ANY_CONTESTED: usize = 2;
const IS_TOO_FAR: usize = 3;
/// The flags of the two searches for roots, each of which ends within so many launches.
const FIRST_SEARCHES: [usize; 2] = [4, 20];
const FLAGS: usize = 36;
/// About what a tie costs.
const TIE_COST: usize = 256;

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

    /// Where each pixel's chain of parents ends, and the flags after that.
    fn roots(
        &self,
        mut parents: Buffer,
        flags: &Buffer,
        first: usize,
    ) -> Result<(Buffer, Vec<u32>)> {
        let mut flag = first as u32;
        loop {
            let ancestors = self.image(4)?;
            self.run("follow", arguments![&parents, &self.size, &ancestors, flags, &flag])?;
            let raised = self.gpu.read::<u32>(flags, FLAGS)?;
            if raised[flag as usize] == 0 {
                return Ok((ancestors, raised));
            }
            (parents, flag) = (ancestors, flag + 1);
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
    let (tied, flags) = (passes.image(4)?, &gpu.zeroed(FLAGS * 4)?);
    let descend = arguments![
        keys, inside, markers, moves, size, &ways, &parents, &chosen, &flat, &tied, flags
    ];
    passes.run("descend", descend)?;
    for _ in 0..TIE_ROUNDS {
        let compare = arguments![keys, markers, &ways, moves, &tied, flags, &parents, &chosen];
        passes.kernels.run_striding("break_ties", [*size as usize, TIE_COST], compare)?;
        std::mem::swap(&mut parents, &mut chosen);
    }
    drop((levels, chosen, tied));

    let (roots, _) = passes.roots(parents, flags, FIRST_SEARCHES[0])?;
    let plateaus = label(&flood.array(DType::Bool, flat)?, 0, flood.connectivity)?.dense()?;
    // At most every other pixel is a plateau.
    let verdicts = gpu.zeroed((*size as usize).div_ceil(2) * 8)?;
    let (distances, inlets, contested) = (passes.image(4)?, passes.image(4)?, passes.image(1)?);
    let numbers = plateaus.buffer()?;
    passes.run(
        "find_inlets",
        arguments![
            numbers, &ways, &roots, markers, moves, size, &distances, &inlets, &verdicts, flags
        ],
    )?;
    let follow = arguments![numbers, &verdicts, size, &roots, &inlets, &contested];
    passes.run("follow_witnesses", follow)?;
    drop((plateaus, ways, verdicts));
    if gpu.read::<u32>(flags, FLAGS)?[ANY_CONTESTED] != 0 {
        settle(gpu, [&distances, &inlets], None, &contested, &flood.moves)?;
        passes.run("follow_inlets", arguments![&contested, &inlets, size, &roots, flags])?;
    }
    drop((distances, inlets, contested));
    let (labels, raised) = passes.roots(roots, flags, FIRST_SEARCHES[1])?;
    if raised[IS_TOO_FAR] != 0 {
        return Err(plateau_too_long());
    }
    passes.run("paint_basins", arguments![markers, size, &labels]).map(|()| labels)
}
