//! Colour deconvolution (Ruifrok and Johnston, 2001): by the law of Beer and Lambert, the optical
//! densities of stains add.

use super::channels::{Channels, across_channels, color_axis};
use super::matrix::{Color, Matrix, cross};
use crate::ops::common::unit_scale::{full_scale, on_unit_scale};
use crate::ops::common::value_table::ValueTable;
use crate::registry::{Convert, Kind, Out, Value};
use crate::{Array, DType, Expr, Result};
use voxmill_base::bail;
use voxmill_core::tiling::{Margins, locally};
use voxmill_macros::{internal_operation, operation};

/// The least share of the light that counts. Its optical density is the unit of a stain.
const DARKEST: f64 = 1e-6;

/// The densities of single stains in red, green and blue, as measured by G. Landini.
const HEMATOXYLIN: [f64; 3] = [0.650, 0.704, 0.286];
const DAB: [f64; 3] = [0.268, 0.570, 0.776];

macro_rules! named_stains {
    ($($name:literal => $stains:expr,)+) => {
        const NAMES: &[&str] = &[$($name),+];
        const DENSITIES: &[&[[f64; 3]]] = &[$(&$stains),+];
    };
}

named_stains! {
    "hed" => [[0.65, 0.70, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]],
    "hdx" => [HEMATOXYLIN, DAB],
    "hax" => [HEMATOXYLIN, [0.2743, 0.6796, 0.6803]],
    "hpx" => [[0.644211, 0.716556, 0.266844], [0.175411, 0.972178, 0.154589]],
    "ahx" => [[0.874622, 0.457711, 0.158256], [0.552556, 0.7544, 0.353744]],
    "gdx" => [[0.98003, 0.144316, 0.133146], DAB],
    "fgx" => [[0.46420921, 0.83008335, 0.30827187], [0.94705542, 0.25373821, 0.19650764]],
    "bex" => [[0.834750233, 0.513556283, 0.196330403], [0.092789, 0.954111, 0.283111]],
    "bpx" => [[0.7995107, 0.5913521, 0.10528667], [0.09997159, 0.73738605, 0.6680326]],
    "rbd" => [[0.21393921, 0.85112669, 0.47794022], [0.74890292, 0.60624161, 0.26731082], DAB],
    "bro" => [
        [0.853033, 0.508733, 0.112656],
        [0.09289875, 0.8662008, 0.49098468],
        [0.10732849, 0.36765403, 0.9237484],
    ],
}

/// Three stains, for [`separate_stains()`] and [`combine_stains()`]. A matrix converts into it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stains(Form);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    /// A place in `NAMES`.
    Named(usize),
    Given(Matrix),
}

impl From<[[f64; 3]; 3]> for Stains {
    fn from(matrix: [[f64; 3]; 3]) -> Self {
        Self(Form::Given(Matrix(matrix)))
    }
}

impl Stains {
    /// One of the combinations that [`separate_stains()`] lists, such as `hed`.
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().position(|it| *it == name).map(|place| Self(Form::Named(place)))
    }

    /// A row for each stain. A third that is missing is at right angles to the others.
    fn mixing(self) -> Matrix {
        match self.0 {
            Form::Given(matrix) => matrix,
            Form::Named(place) => {
                let stains = DENSITIES[place];
                let third = stains.get(2).copied().unwrap_or_else(|| cross(stains[0], stains[1]));
                Matrix([stains[0], stains[1], third])
            }
        }
    }

    /// A row for each of red, green and blue.
    fn unmixing(self) -> Matrix {
        match self.0 {
            Form::Given(matrix) => matrix,
            Form::Named(_) => self.mixing().inverse(),
        }
    }
}

impl Convert for Stains {
    const KIND: Kind = Kind::Either(&Kind::Choice(NAMES), &<Vec<Vec<f64>>>::KIND);

    fn into_value(self) -> Value {
        match self.0 {
            Form::Named(place) => NAMES[place].into(),
            Form::Given(matrix) => Vec::from(matrix.0.map(Vec::from)).into_value(),
        }
    }

    fn from_value(value: Value) -> Option<Self> {
        if let Value::Text(name) = value {
            return Self::named(&name);
        }
        let rows = <Vec<Vec<f64>>>::from_value(value)?.into_iter().map(|it| it.try_into().ok());
        let matrix = rows.collect::<Option<Vec<_>>>().and_then(|it| it.try_into().ok());
        // Another shape is refused with the numbers, where the error can say what is allowed.
        Some(matrix.unwrap_or([[f64::NAN; 3]; 3]).into())
    }
}

/// Finds how much of each stain lies in each pixel of a brightfield image (colour deconvolution).
///
/// These combinations have names. In those that end in x, the third channel holds what the two
/// stains do not explain.
///
/// - `hed`: haematoxylin, eosin and DAB.
/// - `hdx`, `hax` and `hpx`: haematoxylin, with DAB, AEC or PAS.
/// - `ahx`: Alcian blue and haematoxylin.
/// - `gdx`: methyl green and DAB.
/// - `fgx`: Feulgen and light green.
/// - `bex`: methyl blue and eosin (Giemsa).
/// - `bpx`: methyl blue and Ponceau fuchsin (Masson's trichrome).
/// - `rbd`: fast red, fast blue and DAB.
/// - `bro`: aniline blue, azocarmine and orange G (Azan).
///
/// A pipeline sees one channel at a time, so join them first:
/// `stack [channel0, channel1, channel2] | separate_stains hdx stain=1` gives DAB.
///
/// Returns an image with a channel for each stain, as float32 unless the input is float64. As in
/// scikit-image, 0 is no stain, and 1 is an optical density of 6.
///
/// ```pycon
/// >>> brown = vm.asarray([147, 79, 51], "uint8")
/// >>> print(vm.separate_stains(brown, "hed").round(2))
/// [0.   0.   0.15]
/// ```
///
/// See also `combine_stains` and `convert_colorspace`.
#[operation(
    reach = Passes,
    voxel_size = Changed(|voxels| match stain {
        Some(_) => Some(voxels.without(&[color_axis(rgb, channel_axis).ok()?])),
        None => Some(voxels.size.to_vec()),
    })
)]
pub fn separate_stains(
    /// The image, with a red, a green and a blue channel.
    rgb: &Array,
    /// The name of the stains, or a matrix with a row for each colour and a column for each stain.
    #[param(default = "hed")]
    conv_matrix: Stains,
    /// The axis of the channels. By default it is the last if that has a length of 3, or else the
    /// first.
    #[param(keyword)]
    channel_axis: Option<i64>,
    /// The value of unstained glass. By default it is the greatest of an integer type, and 1 for
    /// floats.
    #[param(Positive)]
    max_value: Option<f64>,
    /// The number of one stain, from 0 to 2, to get its image alone, without an axis of channels.
    #[param(Within(0, 2))]
    stain: Option<usize>,
    out: Out,
) -> Result<Array> {
    let (dtype, scale) = (rgb.dtype().float_result(), max_value.unwrap_or(full_scale(rgb.dtype())));
    let (axis, share) =
        (color_axis(rgb, channel_axis)?, move |value: Expr| value.astype(dtype) * (1.0 / scale));
    if let Some(stain) = stain {
        return amounts(&Channels::of(rgb, axis)?, conv_matrix, share)?[stain].eval();
    }
    locally(&[rgb], Margins::new(across_channels(rgb, channel_axis)?, 0), move |tile| {
        let channels = Channels::of(&tile[0], axis)?;
        channels.joined(&amounts(&channels, conv_matrix, share)?)
    })
}

/// `share` gives a stored value as a share of white.
fn amounts(channels: &Channels, stains: Stains, share: impl Fn(Expr) -> Expr) -> Result<Color> {
    let logarithm =
        ValueTable::new(&channels.views[0], |value| share(value).maximum(DARKEST).log())?;
    let unmixing = by_rows(stains.unmixing(), 1.0 / DARKEST.ln())?;
    // Adding 0 turns -0 into 0.
    Ok(unmixing.apply(&channels.map(|it| logarithm.of(it))).map(|it| it.maximum(0.0) + 0.0))
}

/// A matrix that multiplies rows of channels, as one that multiplies columns.
fn by_rows(matrix: Matrix, factor: f64) -> Result<Matrix> {
    if !matrix.0.as_flattened().iter().all(|it| it.is_finite()) {
        bail!(Value, "conv_matrix must be a name, or 3 rows of 3 finite numbers");
    }
    Ok(matrix.transposed().scaled(factor))
}

/// Makes the brightfield image that some amounts of stains would give.
///
/// This undoes `separate_stains`. Set the other channels to 0 to see one stain in its own colour.
///
/// Returns an RGB image from 0 to 1, as float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.combine_stains([0, 0, 0.15], "hed").round(2))
/// [0.57 0.31 0.2 ]
/// ```
///
/// See also `separate_stains`.
#[operation(reach = Window(across_channels(stains, channel_axis)))]
pub fn combine_stains(
    /// The amounts, with a channel for each of three stains.
    stains: &Array,
    /// A name that `separate_stains` lists, or a matrix with a row for each stain and a column for
    /// each colour.
    #[param(default = "hed")]
    conv_matrix: Stains,
    /// The axis of the channels. By default it is the last if that has a length of 3, or else the
    /// first.
    #[param(keyword)]
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    let channels = Channels::of(stains, color_axis(stains, channel_axis)?)?;
    let amounts = channels.map(|it| it.astype(it.dtype().float_result()));
    channels.joined(&transmitted(&amounts, conv_matrix)?)
}

/// The shares of red, green and blue that pass.
fn transmitted(amounts: &Color, stains: Stains) -> Result<Color> {
    Ok(by_rows(stains.mixing(), DARKEST.ln())?.apply(amounts).map(|it| it.exp().minimum(1.0)))
}

/// Either direction, with integers on scikit-image's scale.
#[internal_operation]
fn unit_stains(
    image: &Array,
    axis: usize,
    stains: Stains,
    separates: bool,
    dtype: DType,
) -> Result<Array> {
    let working = if image.dtype().is_float() { image.dtype() } else { dtype };
    let real = |value| on_unit_scale(value, image.dtype(), working);
    let channels = Channels::of(image, axis)?;
    let result = match separates {
        true => amounts(&channels, stains, real),
        false => transmitted(&channels.map(|it| real(it.into())), stains),
    };
    channels.joined(&result?.map(|it| it.astype(dtype)))
}

/// A row of densities for each stain.
#[internal_operation]
fn stain_densities(stains: Stains) -> Result<Stains> {
    Ok(stains.mixing().0.into())
}
