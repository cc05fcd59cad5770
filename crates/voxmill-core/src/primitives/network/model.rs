//! A trained network's weights, from a safetensors file.

use super::unet::LAYERS;
use super::{gpu, winograd};
use half::f16;
use safetensors::{Dtype, SafeTensors};
use std::sync::{Mutex, OnceLock};
use voxmill_base::{Result, bail, error};

/// Channels come in blocks of this many.
pub(super) const BLOCK: usize = 16;
/// So that a tile of all channels fits in a GPU's local memory.
const MOST_CHANNELS: usize = 128;

/// One 3x3 convolution.
pub(super) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    /// By output, input, row and column.
    pub weights: Vec<f16>,
    pub biases: Vec<f32>,
}

impl Layer {
    pub fn taps(&self, output: usize, input: usize) -> &[f16] {
        &self.weights[(output * self.inputs + input) * 9..][..9]
    }
}

/// The weights of a U-Net, with the forms of them that each device has needed so far.
pub struct Model {
    pub(super) layers: Vec<Layer>,
    checksum: u32,
    pub(super) native: OnceLock<Vec<winograd::Filters>>,
    pub(super) uploaded: Mutex<Vec<std::sync::Arc<gpu::Uploaded>>>,
}

impl Model {
    /// Reads a file's contents, and refuses all but a whole model of the one architecture.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = |cause| error!(Format, "is not a whole safetensors file: {cause}");
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let about = |key| header.metadata().as_ref()?.get(key).map(String::as_str);
        if about("format") != Some("voxmill-unet") {
            bail!(Format, "is a model of another program, and must come from `voxmill train`");
        }
        if about("version") != Some("1") {
            let version = about("version").unwrap_or("none");
            bail!(Format, "is a model of version {version}, and this voxmill reads version 1");
        }
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let (mut sorted, mut hasher) = (tensors.tensors(), crc32fast::Hasher::new());
        sorted.sort_by(|a, b| a.0.cmp(&b.0));
        sorted.iter().for_each(|(_, tensor)| hasher.update(tensor.data()));
        let checksum = hasher.finalize();
        if about("crc32") != Some(&format!("{checksum:08x}")) {
            bail!(Format, "is a damaged model: its weights do not match their checksum");
        }
        if sorted.len() != 2 * LAYERS {
            bail!(Format, "has {} tensors, and a model has {}", sorted.len(), 2 * LAYERS);
        }
        Ok(Self { checksum, ..Self::of(layers_in(&tensors)?) })
    }

    pub(super) fn of(layers: Vec<Layer>) -> Self {
        Self { layers, checksum: 0, native: OnceLock::new(), uploaded: Mutex::default() }
    }

    /// The CRC-32 of its weights, which tells models apart.
    pub fn checksum(&self) -> u32 {
        self.checksum
    }
}

/// The channels before the first layer and after each, from those of the four levels.
pub(super) fn channels([a, b, c, d]: [usize; 4]) -> [usize; LAYERS + 1] {
    [BLOCK, a, a, b, b, c, c, d, d, c, c, b, b, a, a, BLOCK]
}

fn layers_in(tensors: &SafeTensors) -> Result<Vec<Layer>> {
    let tensor = |index: usize, part: &str| {
        let name = format!("layers.{index}.{part}");
        tensors.tensor(&name).map_err(|_| error!(Format, "lacks the tensor {name}"))
    };
    let mut widths = [0; 4];
    for (level, width) in widths.iter_mut().enumerate() {
        *width = tensor(2 * level, "bias")?.shape().iter().product();
        if !(BLOCK..=MOST_CHANNELS).contains(width) || *width % BLOCK != 0 {
            bail!(
                Format,
                "has a layer of {width} channels, and must have multiples of {BLOCK} up to {MOST_CHANNELS}"
            );
        }
    }
    let values = |index, part, shape: &[usize]| {
        let tensor = tensor(index, part)?;
        if (tensor.dtype(), tensor.shape()) != (Dtype::F16, shape) {
            let (dtype, found) = (tensor.dtype(), tensor.shape());
            bail!(Format, "has layers.{index}.{part} as {dtype} {found:?}, and not F16 {shape:?}");
        }
        let values = tensor.data().as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes));
        match values.collect::<Vec<_>>() {
            values if values.iter().all(|it| it.is_finite()) => Ok(values),
            _ => bail!(Format, "has NaN or infinity in layers.{index}.{part}"),
        }
    };
    let channels = channels(widths);
    let layer = |index: usize| {
        let (inputs, outputs) = (channels[index], channels[index + 1]);
        let biases = values(index, "bias", &[outputs])?.into_iter().map(f32::from).collect();
        let weights = values(index, "weight", &[outputs, inputs, 3, 3])?;
        Ok(Layer { inputs, outputs, weights, biases })
    };
    (0..LAYERS).map(layer).collect()
}
