//! Convolution of two arrays through their spectra.

use crate::ops::common::axes::chosen_axes;
use crate::ops::common::operands::converted;
use crate::ops::common::spectra::largest_part;
use crate::registry::{Out, choices};
use crate::{Array, DType, Expr, Index, Mode, PerAxis, Result};
use std::ops::Range;
use voxmill_base::bail;
use voxmill_core::primitives::Extreme;
use voxmill_core::primitives::array::copy::assemble;
use voxmill_core::primitives::stencil::separable::{self, Pass};
use voxmill_core::primitives::transform::fft::Convolution;
use voxmill_core::{Shape, promote};
use voxmill_macros::operation;

/// Which part of a convolution to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConvolutionMode {
    /// Wherever the arrays overlap at all.
    Full,
    /// The middle, in the first array's shape.
    Same,
    /// Wherever one lies wholly inside the other.
    Valid,
}
choices!(ConvolutionMode { "full" => Full, "same" => Same, "valid" => Valid });

/// Convolves two arrays, with zeros past their edges, in a time that hardly depends on the smaller
/// one.
///
/// Rounding errors are spread evenly over the result, so a dark part is no more exact than a bright
/// one. It is NaN wherever the arrays' overlap holds NaN or an infinity, and nowhere else. An empty
/// input gives shape `(0,)`.
///
/// Returns the part that `mode` names. It is float32 or complex64, unless an input is float64 or
/// complex128.
///
/// ```pycon
/// >>> print(vm.fftconvolve([1, 2, 3], [1, 1]).round())
/// [1. 3. 5. 3.]
/// ```
///
/// See also `convolve`, `richardson_lucy` and `fftn`.
#[operation(temporaries = 24, reach = Unbounded, voxel_size = Extended)]
pub fn fftconvolve(
    /// The first array.
    #[param(complex)]
    in1: &Array,
    /// The second, with as many axes.
    #[param(complex)]
    in2: &Array,
    /// Which part to give: all where the arrays overlap, the middle in the shape of `in1`, or only
    /// where one lies wholly inside the other.
    #[param(default = "full")]
    mode: ConvolutionMode,
    /// The axes to convolve along, by default all. The others broadcast.
    axes: Option<PerAxis<i64>>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let inputs = [in1, in2];
    let [first, second] = inputs.map(|it| Shape(it.shape()));
    if in1.ndim() != in2.ndim() {
        bail!(Value, "in1 has shape {first} and in2 {second}, and they must have as many axes");
    }
    let real = promote(in1.dtype().float_result(), in2.dtype().float_result());
    let is_complex = inputs.iter().any(|it| it.dtype().is_complex());
    let (dtype, axes) =
        (if is_complex { real.complex_result() } else { real }, chosen_axes(in1, &axes)?);
    if axes.is_empty() && in1.ndim() > 0 {
        bail!(Value, "axes is empty, and must name at least one");
    }
    if in1.size() == 0 || in2.size() == 0 {
        return Array::empty(in1.device(), &[0], dtype);
    }

    // Along an axis where either has length 1, convolving is broadcasting.
    let (mut windows, mut broadcast, mut orders) = (Vec::new(), Vec::new(), Vec::new());
    for (axis, (&n, &m)) in in1.shape().iter().zip(in2.shape()).enumerate() {
        let window = match mode {
            ConvolutionMode::Full => 0..n + m - 1,
            ConvolutionMode::Same => (m - 1) / 2..(m - 1) / 2 + n,
            ConvolutionMode::Valid => n.min(m) - 1..n.max(m),
        };
        if n.min(m) == 1 {
            broadcast.push(if mode == ConvolutionMode::Same && n == 1 {
                index(&window)
            } else {
                (..).into()
            });
            continue;
        }
        broadcast.push((..).into());
        if axes.contains(&axis) {
            windows.push((axis, window));
            orders.push(n.cmp(&m));
        } else if n != m {
            bail!(
                Value,
                "in1 has shape {first} and in2 {second}, which do not broadcast along axis {axis}"
            );
        }
    }
    if mode == ConvolutionMode::Valid
        && orders.iter().any(|it| it.is_lt())
        && orders.iter().any(|it| it.is_gt())
    {
        bail!(
            Value,
            "in1 has shape {first} and in2 {second}, and in the mode valid one must fit in the other"
        );
    }
    let (a, b) = (converted(in1, Some(dtype))?, converted(&in2.slice(&broadcast)?, Some(dtype))?);
    if windows.is_empty() {
        let product = &a * &b;
        return (a.isfinite() & b.isfinite()).select(product, f64::NAN).eval();
    }
    let extent = |array: &Array| windows.iter().map(|it| array.shape()[it.0]).product::<usize>();
    if extent(&a) >= extent(&b) { convolved(a, b, &windows) } else { convolved(b, a, &windows) }
}

fn index(range: &Range<usize>) -> Index {
    (range.start as isize..range.end as isize).into()
}

fn convolved(signal: Array, kernel: Array, windows: &[(usize, Range<usize>)]) -> Result<Array> {
    let length = |axis: usize| match windows.iter().any(|it| it.0 == axis) {
        true => signal.shape()[axis],
        false => signal.shape()[axis].max(kernel.shape()[axis]),
    };
    let shape: Vec<_> = (0..signal.ndim()).map(length).collect();
    let convolve = |[signal, kernel]: &[Array; 2]| {
        Convolution::new(&shape, kernel, windows)?.apply(signal, None)
    };
    let (mut arrays, mut not_finite) = ([signal, kernel], None::<Expr>);
    // What is not finite spoils all of a transform, so one look at the result does for both inputs.
    let result = convolve(&arrays)?;
    if largest_part(&result)?.is_finite() {
        return Ok(result);
    }
    drop(result);
    for own in 0..2 {
        if !largest_part(&arrays[own])?.is_finite() {
            let is_finite = arrays[own].isfinite();
            let reached = reach_of((!is_finite.clone()).eval()?, arrays[1 - own].shape(), windows)?;
            not_finite = Some(not_finite.map_or((&reached).into(), |others| others | &reached));
            arrays[own] = is_finite.select(&arrays[own], 0).eval()?;
        }
    }
    let result = convolve(&arrays)?;
    not_finite.map_or(Ok(result.clone()), |not_finite| not_finite.select(f64::NAN, result).eval())
}

/// The results that a mask's pixels take part in, when it is convolved with an array of shape `other`.
fn reach_of(mask: Array, other: &[usize], windows: &[(usize, Range<usize>)]) -> Result<Array> {
    let (device, mut full) = (mask.device().clone(), mask.shape().to_vec());
    let own: Vec<_> = full.iter().map(|&length| index(&(0..length))).collect();
    let mut wanted = own.clone();
    for (axis, window) in windows {
        (full[*axis], wanted[*axis]) = (full[*axis] + other[*axis] - 1, index(window));
    }
    let pieces = [(Vec::new(), Array::zeros(&device, &[], DType::Bool)?), (own, mask)];
    let pass = |&(axis, _): &(usize, _)| {
        Pass::plain(&full, axis, Mode::Constant, 1 - other[axis] as i64..=0)
    };
    let passes: Vec<_> = windows.iter().map(pass).collect();
    let padded = assemble(&device, &full, DType::Bool, pieces)?;
    separable::extreme(&padded, &passes, Extreme::Greatest, 0.into())?.slice(&wanted)
}
