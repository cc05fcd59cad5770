//! Plans the launches: the last two axes share one, and every other axis has its own.

use super::{Filter, Fold, Pass};
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Source, arguments, encode};
use crate::primitives::border::{Border, Mode};
use std::sync::Arc;
use voxmill_base::{DType, Result, Scalar, error};
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source { name: "separable", text: include_str!("separable.cl") };

/// A pass as the kernels take it.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Window {
    border: Border,
    first: i32,
    taps: i32,
}

struct Launcher<'a> {
    gpu: Gpu,
    filter: &'a Filter<'a>,
    size: usize,
}

pub(super) fn run(gpu: Gpu, filter: &Filter, input: &Dense, mut passes: &[Pass]) -> Result<Buffer> {
    let launcher = Launcher { gpu, filter, size: input.size };
    let last_axis = filter.shape.len() - 1;
    let fits_tile = |x: &Pass| x.axis == last_axis && x.weights.len() <= gpu.group() / 2 + 1;
    let mut result = None;
    while let [pass, rest @ ..] = passes {
        let (source, kernels) = match &result {
            Some(previous) => (previous, launcher.kernels(filter.dtype)?),
            None => (input.buffer()?, launcher.kernels(input.dtype)?),
        };
        let (target, left) = match rest {
            [x, rest @ ..] if pass.axis + 1 == last_axis && fits_tile(x) => {
                (launcher.plane(&kernels, source, Some(pass), x)?, rest)
            }
            _ if fits_tile(pass) => (launcher.plane(&kernels, source, None, pass)?, rest),
            _ => (launcher.columns(&kernels, source, pass)?, rest),
        };
        (result, passes) = (Some(target), left);
    }
    result.ok_or_else(|| error!(Value, "a filter needs at least one pass"))
}

impl Launcher<'_> {
    fn kernels(&self, source: DType) -> Result<Kernels> {
        let flags: &[_] = if self.filter.fold == Fold::Maximum { &["MAXIMUM"] } else { &[] };
        self.gpu.kernels(&SOURCE, &[("SOURCE", source), ("T", self.filter.dtype)], flags)
    }

    /// Results a work-item; `SPAN` in the kernels.
    fn span(&self) -> usize {
        if self.filter.dtype.size() == 8 { 8 } else { 16 }
    }

    fn window(&self, border: Border, first: i64, weights: &[f64]) -> Result<(Window, Arc<Buffer>)> {
        let encoded: Vec<u8> = match (self.filter.fold, self.filter.dtype) {
            (Fold::Maximum, _) => Vec::new(),
            (_, DType::F64) => bytemuck::cast_slice(weights).to_vec(),
            _ => weights.iter().flat_map(|&weight| (weight as f32).to_ne_bytes()).collect(),
        };
        let window = Window { border, first: first as i32, taps: weights.len() as i32 };
        Ok((window, self.gpu.constant(&encoded)?))
    }

    fn launch(
        &self,
        kernels: &Kernels,
        name: &str,
        groups: usize,
        own: &[Argument],
    ) -> Result<Buffer> {
        let target = self.gpu.buffer(self.size * self.filter.dtype.size())?;
        let start = match self.filter.fold {
            Fold::WeightedSum => 0.0,
            Fold::Maximum if self.filter.dtype == DType::Bool => 0.0,
            Fold::Maximum => f64::NEG_INFINITY,
        };
        let (start, constant) =
            (encode(Scalar::Float(start), self.filter.dtype), self.filter.constant_bytes());
        let shared = [(&target).into(), Argument::Value(&start), Argument::Value(&constant)];
        kernels.run_groups(name, groups, &[&shared, own].concat())?;
        Ok(target)
    }

    fn columns(&self, kernels: &Kernels, source: &Buffer, pass: &Pass) -> Result<Buffer> {
        let (border, stride) = (pass.border(self.filter.shape), pass.stride(self.filter.shape));
        let (window, weights) = self.window(border, pass.first, &pass.weights)?;
        let lanes = stride.next_power_of_two().min(64);
        let strips = self.size / stride / border.length() * border.length().div_ceil(self.span());
        let groups = stride.div_ceil(lanes) * strips.div_ceil(self.gpu.group() / lanes);
        let (stride, strips, lane_bits) = (stride as u64, strips as u64, lanes.ilog2());
        let own = arguments![source, &window, &*weights, &stride, &strips, &lane_bits];
        self.launch(kernels, "slide_columns", groups, own)
    }

    fn plane(
        &self,
        kernels: &Kernels,
        source: &Buffer,
        y: Option<&Pass>,
        x: &Pass,
    ) -> Result<Buffer> {
        let (shape, span) = (self.filter.shape, self.span());
        let width = shape[x.axis];
        let (along_x, x_weights) = self.window(x.border(shape), x.first, &x.weights)?;
        let (along_y, y_weights) = match y {
            Some(y) => self.window(y.border(shape), y.first, &y.weights)?,
            None => self.window(Border::new(Mode::Nearest, self.size / width), 0, &[1.0])?,
        };
        let height = along_y.border.length();
        let tiles = width.div_ceil((self.gpu.group() + 1 - x.weights.len()) / span * span);
        let tile_width = width.div_ceil(tiles).next_multiple_of(span);
        let tiles = [width.div_ceil(tile_width), height.div_ceil(span)];
        let groups = tiles[0] * tiles[1] * (self.size / width / height);
        let (tile_width, tiles) = (tile_width as u32, tiles.map(|count| count as u32));
        let own =
            arguments![source, &along_y, &*y_weights, &along_x, &*x_weights, &tile_width, &tiles];
        self.launch(kernels, "slide_plane", groups, own)
    }
}
