//! Finding nuclei with a small trained network. `docs/model.md` describes the method.

mod estimate_size;
pub(crate) mod finding;
mod levels;
pub(crate) mod models;
mod scale;
mod selection;

use crate::ops::common::axes::{axis_among, pixel_size};
use crate::ops::common::operands::row_of;
use crate::registry::{Convert, Either, Out};
use crate::{Array, DType, Index, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::fused::overlay;
use voxmill_core::primitives::network::{View, predict};
use voxmill_core::primitives::volume;
use voxmill_macros::{internal_operation, operation};

pub use models::ModelFile;

/// Finds and labels nuclei with a small trained network, which is built in.
///
/// The nuclei may be fluorescent, dark on a bright ground, or stained with H&E or DAB, and from 6
/// to 300 pixels wide. The scale and offset of the intensities do not matter, and an image that
/// holds only noise gives no objects. Python and pipelines get a warning if the network is unsure
/// of the image.
///
/// Returns uint32 labels, numbered from 1 without gaps. With `return_confidence` it returns a tuple
/// of the labels and a float32 confidence for each.
///
/// ```pycon
/// >>> y, x = np.mgrid[:48, :64]
/// >>> touching = (np.hypot(y - 24, x - 23) < 10) | (np.hypot(y - 24, x - 41) < 10)
/// >>> labels = vm.segment_nuclei(vm.gaussian_filter(touching, 1))
/// >>> print(labels[24, [5, 23, 41]])
/// [0 1 2]
/// ```
///
/// See also `regionprops_table`, `voronoi_otsu` and `expand_labels`.
#[operation(reach = Passes, run = Array)]
pub fn segment_nuclei(
    /// An image of 1 to 3 axes, beside any channels, with no NaN or infinity.
    image: &Array,
    /// A hint at a typical nucleus's diameter. Without it, it is estimated from the image.
    #[param(Positive, length)]
    diameter: Option<f64>,
    /// The size of a pixel. With it, the diameter is in its unit and anisotropy is respected.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
    /// The axis of a colour image's red, green and blue, which the labels lack. Alpha is ignored.
    channel_axis: Option<i64>,
    /// A model from `voxmill train`, in place of the built-in one.
    model: Option<ModelFile>,
    /// Whether to give each object's confidence too, from 0 to 1 and in the order of the labels.
    #[param(default = false, changes_result)]
    return_confidence: bool,
    out: Out,
) -> Result<Either<Array, (Array, Array)>> {
    let (model, channels) = (models::load(model)?, colours_of(image, channel_axis)?);
    let spacing = spacing.is_some().then(|| pixel_size(&channels[0], &spacing)).transpose()?;
    let found = finding::find(&model, &channels, diameter, spacing.as_deref())?;
    Ok(match return_confidence {
        true => {
            let confidence = row_of(&found.confidence, DType::F32)?.to_device(image.device())?;
            Either::Second((found.labels, confidence))
        }
        false => Either::First(found.labels),
    })
}

impl SegmentNuclei {
    /// Runs the operation, and gives the labels and each object's confidence, from 0 to 1.
    pub fn run_with_confidence(self) -> Result<(Array, Array)> {
        Convert::from_checked(self.0.with_named("return_confidence", true).run()?)
    }
}

/// One view of normalised volumes, for tests and benchmarks of the network alone.
#[internal_operation]
fn network_field(
    channels: Vec<Array>,
    model: Option<ModelFile>,
    zoom: Vec<usize>,
    across: usize,
    thickness: usize,
    slab: usize,
) -> Result<Array> {
    let view = View { across, thickness, slab, ..View::of_planes(volume(&zoom)?) };
    predict(&models::load(model)?, &channels, &[view])
}

/// An RGB picture of a plane with its labels' outlines, for checks.
#[internal_operation]
fn outline_picture(
    labels: &Array,
    channels: Vec<Array>,
    height: usize,
    width: usize,
    black: f64,
    white: f64,
) -> Result<Array> {
    overlay::draw(labels, &channels, [height, width], [black as f32, white as f32])
}

fn colours_of(image: &Array, channel_axis: Option<i64>) -> Result<Vec<Array>> {
    let Some(axis) = channel_axis else { return Ok(vec![image.clone()]) };
    let axis = axis_among(image.ndim(), axis, "channel_axis")?;
    let count = match image.shape()[axis] {
        1 => 1,
        3 | 4 => 3,
        other => bail!(
            Value,
            "channel_axis has {other} channels, and must have red, green and blue: or give the nuclei's channel alone"
        ),
    };
    let channel = |at| image.slice(&[vec![Index::from(..); axis], vec![Index::At(at)]].concat());
    (0..count).map(channel).collect()
}
