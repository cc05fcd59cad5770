//! Launches the network's kernels, which are one program for all models and sizes.

use super::canvas::{CELL, Canvas, Readout};
use super::model::{BLOCK, Layer, Model};
use super::unet::{Input, LAYERS, Layers, sizes};
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Source, arguments};
use bytemuck::{Pod, Zeroable, cast_slice};
use half::f16;
use std::sync::Arc;
use voxmill_base::{Result, lock};
use voxmill_driver::{Argument, Buffer, Context};

const SOURCE: Source = Source {
    name: "network",
    text: concat!(
        include_str!("../../backend/halves.cl"),
        include_str!("features.cl"),
        include_str!("convolve.cl"),
        include_str!("readout.cl")
    ),
};

/// With more work-items, the portable form's tile would not fit in 32 KiB.
const GROUP: usize = 128;

/// A model's weights on one device.
pub(super) struct Uploaded {
    context: usize,
    weights: Buffer,
    biases: Buffer,
    /// Where each layer's start, in 16 bytes and in floats.
    starts: Vec<[u32; 2]>,
}

/// `Layer` in convolve.cl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Launch {
    sides: [u32; 2],
    eights: u32,
    output_blocks: u32,
    input: u32,
    tiles: [u32; 2],
    warps: [u32; 2],
    starts: [u32; 2],
    floor: f32,
}

/// By block of outputs, input, tap and output.
fn plain_weights(layer: &Layer) -> Vec<f32> {
    let weight = |at: usize| {
        let (tap, input) = (at / BLOCK % 9, at / BLOCK / 9);
        layer.taps(input / layer.inputs * BLOCK + at % BLOCK, input % layer.inputs)[tap].to_f32()
    };
    (0..layer.weights.len()).map(weight).collect()
}

/// By block of outputs, block of inputs and tap, a matrix as 32 work-items hold it. Each has two
/// inputs, the same 8 further on, and then those four for the output 8 further on.
fn tensor_weights(layer: &Layer) -> Vec<f16> {
    let weight = |at: usize| {
        let (own, lane, tap, blocks) = (at % 8, at / 8 % 32, at / 256 % 9, at / 256 / 9);
        let input = blocks * BLOCK % layer.inputs + lane % 4 * 2 + own % 2 + own / 2 % 2 * 8;
        layer.taps(blocks * BLOCK / layer.inputs * BLOCK + lane / 4 + own / 4 * 8, input)[tap]
    };
    (0..layer.weights.len()).map(weight).collect()
}

/// The local memory for the inputs of so many tiles of 8x16 positions.
fn tile_bytes(layer: &Layer, [down, across]: [usize; 2]) -> usize {
    (8 * down + 2) * (16 * across + 2) * layer.inputs * 2
}

fn has_tensor_cores(gpu: Gpu, model: &Model) -> bool {
    let fits = |layer: &Layer| tile_bytes(layer, [1, 1]) as u64 <= gpu.capabilities().local_memory;
    gpu.capabilities().tensor_cores && model.layers.iter().all(fits)
}

pub(super) fn kernels(gpu: Gpu, model: &Model) -> Result<Kernels> {
    let flags = &["TENSOR_CORES"][..has_tensor_cores(gpu, model).into()];
    gpu.with_group(GROUP).kernels(&SOURCE, &[], flags)
}

pub(super) struct OpenCl<'a> {
    gpu: Gpu,
    kernels: Kernels,
    layers: &'a [Layer],
    uploaded: Arc<Uploaded>,
    has_tensor_cores: bool,
    sizes: [usize; LAYERS + 1],
}

impl<'a> OpenCl<'a> {
    pub fn new(gpu: Gpu, model: &'a Model, capacity: usize) -> Result<Self> {
        let (kernels, has_tensor_cores) = (kernels(gpu, model)?, has_tensor_cores(gpu, model));
        let sizes = sizes(&model.layers, capacity);
        let context = std::ptr::from_ref::<Context>(&gpu).addr();
        let known = lock(&model.uploaded).iter().find(|it| it.context == context).cloned();
        if let Some(uploaded) = known {
            return Ok(Self {
                gpu,
                kernels,
                layers: &model.layers,
                uploaded,
                has_tensor_cores,
                sizes,
            });
        }
        let (mut weights, mut biases, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        for layer in &model.layers {
            starts.push([weights.len() as u32 / 16, biases.len() as u32]);
            biases.extend_from_slice(&layer.biases);
            match has_tensor_cores {
                true => weights.extend_from_slice(cast_slice(&tensor_weights(layer))),
                false => weights.extend_from_slice(cast_slice(&plain_weights(layer))),
            }
        }
        let (weights, biases) = (gpu.upload(&weights)?, gpu.upload(cast_slice(&biases))?);
        let uploaded = Arc::new(Uploaded { context, weights, biases, starts });
        lock(&model.uploaded).push(uploaded.clone());
        Ok(Self { gpu, kernels, layers: &model.layers, uploaded, has_tensor_cores, sizes })
    }

    pub fn features(&self, channels: &[Dense], canvas: &Canvas) -> Result<Buffer> {
        let [grey, red, blue] = [0, 1, 2].map(|it| channels[it % channels.len()].buffer());
        let (grey, [planes, down, across]) = (grey?, canvas.extent_at(CELL.ilog2() as usize));
        let (cells, corners) = (planes * down * across, planes * (down + 1) * (across + 1));
        let (sums, levels) = (self.gpu.buffer(cells * 8)?, self.gpu.buffer(corners * 8)?);
        self.kernels.run_items("sum_cells", cells * CELL, arguments![grey, canvas, &sums])?;
        self.kernels.run_items("level_corners", corners, arguments![&sums, canvas, &levels])?;
        let positions = cells * CELL * CELL / 4;
        let features = self.gpu.buffer(self.sizes[0].max(positions * BLOCK * 2))?;
        let all = arguments![grey, red?, blue?, &levels, canvas, &features];
        self.kernels.run_items("pack_features", positions, all).map(|()| features)
    }

    /// The tiles of 8x16 positions along y and x that share a group.
    /// More of them read fewer margins, if enough groups are left to fill the device.
    fn warps(&self, layer: &Layer, [planes, height, width]: [usize; 3]) -> [usize; 2] {
        let suits = |&[down, across]: &[usize; 2]| {
            let groups = planes * height.div_ceil(8 * down) * width.div_ceil(16 * across);
            down * across * layer.outputs / BLOCK <= 4
                && tile_bytes(layer, [down, across]) <= 32 << 10
                && groups >= 2 * self.gpu.capabilities().compute_units
        };
        [[2, 2], [2, 1]].into_iter().find(suits).unwrap_or([1, 1])
    }
}

impl Layers for OpenCl<'_> {
    type Tensor = Buffer;

    fn convolve(&self, index: usize, input: Input<&Buffer>, extent: [usize; 3]) -> Result<Buffer> {
        let (Uploaded { weights, biases, starts, .. }, layer) =
            (&*self.uploaded, &self.layers[index]);
        let ([planes, height, width], blocks) = (extent, layer.outputs / BLOCK);
        let results = self
            .gpu
            .buffer(self.sizes[index + 1].max(planes * height * width * layer.outputs * 2))?;
        let (input, values, skip) = match input {
            Input::Same(values) => (0, values, values),
            Input::Pooled(finer) => (1, finer, finer),
            Input::Joined(coarser, skip) => (2, coarser, skip),
        };
        let (warps, has_tensor_cores) = (self.warps(layer, extent), self.has_tensor_cores);
        let tile = if has_tensor_cores {
            [8 * warps[0], 16 * warps[1]]
        } else {
            [self.kernels.group() / 4, 16]
        };
        let tiles = [height.div_ceil(tile[0]), width.div_ceil(tile[1])];
        let launch = Launch {
            sides: [height as u32, width as u32],
            eights: layer.inputs as u32 / 8,
            output_blocks: blocks as u32,
            input,
            tiles: tiles.map(|it| it as u32),
            warps: warps.map(|it| it as u32),
            starts: starts[index],
            floor: if index + 1 < LAYERS { 0.0 } else { f32::NEG_INFINITY },
        };
        let all = arguments![
            values,
            skip,
            weights,
            biases,
            &launch,
            &results,
            Argument::Local(tile_bytes(layer, warps))
        ];
        let groups = planes * tiles[0] * tiles[1];
        if has_tensor_cores {
            let items = 32 * blocks * warps[0] * warps[1];
            // A work-item has 64 results, of which tensor cores do some eight terms in a step.
            self.kernels.costing(8 * 9 * layer.inputs).run_groups_of(
                "convolve_matrices",
                [groups, items],
                all,
            )?;
        } else {
            self.kernels.costing(64 * 9 * layer.inputs).run_groups(
                "convolve_columns",
                groups * blocks,
                &all[..6],
            )?;
        }
        Ok(results)
    }
}

/// `capacity` is the pixels that the layers' memory is to have room for.
pub(super) fn predict(
    gpu: Gpu,
    model: &Model,
    channels: Vec<Dense>,
    (canvas, capacity): (&Canvas, usize),
    readout: &Readout,
) -> Result<Buffer> {
    let layers = OpenCl::new(gpu, model, capacity)?;
    let features = layers.features(&channels, canvas)?;
    drop(channels);
    let outputs = layers.forward(features, canvas)?;
    let voxels = (canvas.planes * readout.sides[0] * readout.sides[1]) as usize;
    let field = gpu.buffer(voxels * 8)?;
    let all = arguments![&outputs, canvas, readout, &field];
    layers.kernels.run_items("read_out", voxels, all).map(|()| field)
}
