//! `network`: a small U-Net that finds objects in planes.
//!
//! Three steps run on each batch of planes. `features` scales the values by their surroundings and
//! packs 2x2 pixels into one position. Fifteen 3x3 convolutions follow, each fused with its bias,
//! its ReLU and any pooling or upsampling before it. `readout` makes a [`field`] of the outputs.
//! Between layers the values are half floats on every device, and sums are float32.

mod canvas;
mod cpu;
mod features;
pub mod field;
pub mod flow;
mod gpu;
mod model;
#[cfg(target_arch = "aarch64")]
mod neon;
mod prediction;
mod readout;
mod simd;
mod slabs;
#[cfg(test)]
mod tests;
mod unet;
mod winograd;

pub use model::Model;

use crate::Array;
use crate::internal::Deferral;
use crate::tiling::{Mapping, kept};
use prediction::Prediction;
use std::sync::Arc;
use voxmill_base::boxes::whole;
use voxmill_base::{DType, Result, bail};

/// The most that a value is enlarged along an axis.
pub const MOST_ZOOM: usize = 16;

/// How the network looks at a volume. Triples are for z, y and x.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// The axis that its planes lie across.
    pub across: usize,
    /// How many pixels each value becomes.
    pub zoom: [usize; 3],
    /// How many planes it looks at as one, which is their mean.
    pub thickness: usize,
    /// If not 0, it also sees the means of so many planes before and behind, in place of colours.
    pub slab: usize,
    /// This view's share in the logit, and in the confidence.
    pub weights: [f32; 2],
    /// The least logit that it may give.
    pub floor: f32,
    /// Its share in the arrows.
    pub arrow_weights: [f32; 3],
}

impl View {
    /// The only view of some planes that have nothing to do with each other.
    pub fn of_planes(zoom: [usize; 3]) -> Self {
        Self {
            across: 0,
            zoom,
            thickness: 1,
            slab: 0,
            weights: [1.0; 2],
            floor: f32::MIN,
            arrow_weights: [1.0; 3],
        }
    }

    /// The axes with the planes' first, and the order that undoes that.
    fn orders(&self) -> [[usize; 3]; 2] {
        match self.across {
            0 => [[0, 1, 2], [0, 1, 2]],
            1 => [[1, 0, 2], [1, 0, 2]],
            _ => [[2, 0, 1], [1, 2, 0]],
        }
    }
}

/// The sum of some views' fields. The channels are float32 volumes of the brightness and perhaps
/// two colour differences, in typical deviations from their medians.
pub fn predict(model: &Arc<Model>, channels: &[Array], views: &[View]) -> Result<Array> {
    let is_volume = |it: &Array| it.ndim() == 3 && it.dtype() == DType::F32 && it.size() > 0;
    let fits = |it: &Array| is_volume(it) && it.shape() == channels[0].shape();
    let is_view = |it: &View| {
        it.across < 3 && it.thickness > 0 && it.zoom.iter().all(|it| (1..=MOST_ZOOM).contains(it))
    };
    if ![1, 3].contains(&channels.len())
        || !channels.iter().all(fits)
        || channels.len() > 1 && views.iter().any(|it| it.slab > 0)
        || !views.iter().all(is_view)
    {
        bail!(Value, "the network takes one or three float32 volumes of one shape");
    }
    let mut sum: Option<Array> = None;
    for &view in views {
        let [order, back] = view.orders();
        let planes: Vec<_> =
            channels.iter().map(|it| it.transpose(&order)).collect::<Result<_>>()?;
        let extent = crate::primitives::volume(planes[0].shape())?;
        let prediction = Prediction { model: model.clone(), extent, view };
        sum = Some(match sum {
            Some(sum) if !sum.is_deferred() => {
                let all = whole(&extent);
                prediction.add(&planes, &all, &all, &sum.transpose(&order)?).map(|()| sum)?
            }
            // Storing each sum lets tiles overlap along two axes at a time.
            earlier => {
                let field = prediction.apply(&planes, &extent, DType::U64)?.transpose(&back)?;
                kept(earlier.map_or(Ok(field.clone()), |sum| (&sum + &field).eval())?)?
            }
        });
    }
    sum.map_or_else(|| Array::zeros(channels[0].device(), channels[0].shape(), DType::U64), Ok)
}
