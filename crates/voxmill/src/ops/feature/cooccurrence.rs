//! Grey-level co-occurrence matrices, and Haralick's measures of texture.

use crate::ops::array::stack;
use crate::ops::common::operands::ensure_plane;
use crate::ops::common::pixels::Pixels;
use crate::registry::choices;
use crate::{Array, DType, Expr, Index, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::histogram;
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_macros::{internal_operation, operation};

/// How often each pair of grey levels occurs at some distances and angles, which describes a texture.
///
/// The second pixel of a pair lies `distance * sin(angle)` below the first and
/// `distance * cos(angle)` to its right, each rounded. Both lie within the image.
///
/// R. Haralick, K. Shanmugam and I. Dinstein, "Textural features for image classification", 1973.
///
/// Returns uint32 counts, or float32 shares if `normed`. The axes are the first pixel's level, the
/// second's, the distance and the angle.
///
/// ```pycon
/// >>> print(vm.graycomatrix([[0, 0, 1, 1, 1]], [1], [0], levels=2)[:, :, 0, 0])
/// [[1 1]
///  [0 2]]
/// ```
///
/// See also `local_binary_pattern`, `histogram` and `variance_filter`.
#[operation(reach = Whole, gives = Values)]
pub fn graycomatrix(
    /// A 2D image of whole numbers from 0 to below `levels`, with fewer than 2³¹ pixels.
    image: &Array,
    /// The distances between a pair's pixels.
    #[param(Finite)]
    distances: PerAxis<f64>,
    /// The angles in radians.
    #[param(Finite)]
    angles: PerAxis<f64>,
    /// The number of grey levels. It must be given unless the image has 8 bits, and is then 256.
    #[param(Within(1, 32_768))]
    levels: Option<usize>,
    /// Whether each pair also counts in the reverse order.
    #[param(default = false)]
    symmetric: bool,
    /// Whether each matrix is divided by its sum.
    #[param(default = false)]
    normed: bool,
) -> Result<Array> {
    let (levels, device) = (checked_levels(image, levels)?, image.device());
    let shape = [levels, levels, distances.listed().len(), angles.listed().len()];
    let mut matrices = Vec::new();
    for distance in distances.listed() {
        for (sin, cos) in angles.listed().iter().map(|it| it.sin_cos()) {
            // Unlike `round`, this takes the sine of 30°, which falls just short of a half, to 1.
            let offset =
                [sin, cos].map(|it| it * distance).map(|it| (it + 0.5f64.copysign(it)) as isize);
            matrices.push(pair_counts(image, offset, levels)?);
        }
    }
    if matrices.is_empty() {
        return Array::zeros(device, &shape, if normed { DType::F32 } else { DType::U32 });
    }
    let counts = stack(matrices).run()?.reshape(&[shape[2], shape[3], levels, levels])?;
    let (forward, reverse) = (counts.transpose(&[2, 3, 0, 1])?, counts.transpose(&[3, 2, 0, 1])?);
    let counts = if symmetric { &forward + reverse } else { forward.into() };
    let counts = counts.astype(DType::U32).eval()?;
    if normed { cooccurrence_shares(&counts, DType::F32)?.eval() } else { Ok(counts) }
}

fn checked_levels(image: &Array, given: Option<usize>) -> Result<usize> {
    ensure_plane(image)?;
    let dtype = image.dtype();
    if dtype.is_float() {
        bail!(
            Value,
            "the image is {}, and must hold whole numbers: convert it first",
            dtype.name()
        );
    }
    if image.size() >= 1 << 31 {
        bail!(Value, "the image has {} pixels, and must have fewer than 2³¹", image.size());
    }
    let Some(levels) = given.or((dtype.size() == 1).then_some(256)) else {
        bail!(Value, "levels must be given for an image of {}", dtype.name());
    };
    let must_fit =
        dtype.integer_range().is_some_and(|(low, high)| low == 0 && high < levels as i128);
    if !must_fit && image.size() > 0 {
        let (low, high) = reduce::min_max(image)?;
        if low.to_f64() < 0.0 || high.to_f64() >= levels as f64 {
            bail!(
                Value,
                "the image spans {low} to {high}, and must be from 0 to below levels, which is {levels}"
            );
        }
    }
    Ok(levels)
}

/// One matrix, row by row.
fn pair_counts(image: &Array, offset: [isize; 2], levels: usize) -> Result<Array> {
    if (0..2).any(|axis| offset[axis].unsigned_abs() >= image.shape()[axis]) {
        return Array::zeros(image.device(), &[levels * levels], DType::I64);
    }
    let dtype = if levels <= 256 { DType::U16 } else { DType::U32 };
    let part = |sign: isize| {
        let along = |axis: usize| {
            let by = sign * offset[axis];
            Index::from(by.max(0)..image.shape()[axis] as isize + by.min(0))
        };
        image.slice(&[along(0), along(1)]).map(|it| it.astype(dtype))
    };
    histogram::tally(&(part(-1)? * levels + part(1)?).eval()?, 0, levels * levels)
}

/// Each matrix divided by its sum, unless that is 0.
#[internal_operation]
fn cooccurrence_shares(matrices: &Array, dtype: DType) -> Result<Expr> {
    let sums = reduce::along(matrices, &[0, 1], Fold::Sum)?;
    Ok(matrices.astype(dtype) / sums.eq(0).select(1, &sums).astype(dtype))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Property {
    Contrast,
    Dissimilarity,
    Homogeneity,
    SecondMoment,
    Energy,
    Correlation,
    Mean,
    Variance,
    Deviation,
    Entropy,
}

choices!(Property {
    "contrast" => Contrast,
    "dissimilarity" => Dissimilarity,
    "homogeneity" => Homogeneity,
    "ASM" => SecondMoment,
    "energy" => Energy,
    "correlation" => Correlation,
    "mean" => Mean,
    "variance" => Variance,
    "std" => Deviation,
    "entropy" => Entropy,
});

/// A property of each matrix, by distance and angle.
#[internal_operation]
fn cooccurrence_property(matrices: &Array, prop: Property, dtype: DType) -> Result<Array> {
    let &[rows, columns, distances, angles] = matrices.shape() else {
        bail!(Value, "P has {} axes, and must have 4", matrices.ndim());
    };
    if rows != columns || distances * angles == 0 {
        bail!(Value, "P must hold at least one matrix, with as many rows as columns");
    }
    // With the levels last, each sum runs along memory.
    let counts = matrices.transpose(&[2, 3, 0, 1])?.astype(dtype).eval()?;
    let (pixels, sums) = (Pixels::of(&counts), reduce::along(&counts, &[2, 3], Fold::Sum)?);
    let shares = &counts / sums.eq(0).select(1, &sums);
    let mean = |of: Expr| reduce::along(&pixels.eval(of * &shares)?, &[2, 3], Fold::Sum);
    let [first, second] = [2, 3].map(|axis| pixels.index(axis).astype(dtype));
    let centred = |level: &Expr| mean(level.clone()).map(|mean| level - mean);
    let (gap, square) = (&first - &second, |it: &Expr| it * it);
    let values: Expr = match prop {
        Property::Contrast => mean(square(&gap))?.into(),
        Property::Dissimilarity => mean(gap.abs())?.into(),
        Property::Homogeneity => mean(1.0 / (square(&gap) + 1.0))?.into(),
        Property::SecondMoment => mean(shares.clone())?.into(),
        Property::Energy => mean(shares.clone())?.sqrt(),
        Property::Mean => mean(first)?.into(),
        Property::Variance => mean(square(&centred(&first)?))?.into(),
        Property::Deviation => mean(square(&centred(&first)?))?.sqrt(),
        Property::Entropy => mean(shares.eq(0).select(0, -shares.log()))?.into(),
        Property::Correlation => {
            let (first, second) = (centred(&first)?, centred(&second)?);
            let (own, other) = (mean(square(&first))?.sqrt(), mean(square(&second))?.sqrt());
            own.minimum(&other).lt(1e-15).select(1, &mean(first * second)? / (&own * &other))
        }
    };
    values.eval()?.reshape(&[distances, angles])
}
