//! The Hessian, the structure tensor and their eigenvalues.

// scikit-image's names for the stacked elements have capitals.
#![allow(non_snake_case)]

use crate::ops::common::derivatives::{Gaussian, SOBEL, smoothed_difference};
use crate::ops::common::window::LEAST_SIGMA;
use crate::registry::{Out, choices};
use crate::{Array, Mode, PerAxis, Result, Scalar};
use std::f64::consts::SQRT_2;
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::fused::tensor;
use voxmill_core::primitives::stencil::differences;
use voxmill_core::primitives::volume;
use voxmill_macros::operation;

/// The order of the rows and columns of a matrix of derivatives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TensorOrder {
    /// The image's order of axes, `"rc"`.
    RowColumn,
    /// x before y, `"xy"`, for 2D images.
    Xy,
}

choices!(TensorOrder { "rc" => RowColumn, "xy" => Xy });

impl TensorOrder {
    fn is_reversed(self, image: &Array) -> Result<bool> {
        volume(image.shape())?;
        if self == Self::Xy && image.ndim() > 2 {
            bail!(Value, "order is \"xy\", and must be \"rc\" for an image of 3 axes");
        }
        Ok(self == Self::Xy)
    }
}

/// The second derivatives of the image, smoothed with a Gaussian.
///
/// Returns the matrix's upper triangle, row by row along a new first axis: yy, yx and xx in 2D, and
/// six elements in 3D. It is float32 unless the image is float64.
///
/// ```pycon
/// >>> y, x = np.mgrid[:21, :21]
/// >>> elements = vm.hessian_matrix(3 * y**2 + 2 * x * y + 5 * x**2)
/// >>> print(elements[:, 10, 10].round())
/// [ 6.  2. 10.]
/// ```
///
/// See also `hessian_matrix_eigvals`, `frangi` and `structure_tensor`.
#[operation(temporaries = 7, reach = Window(Ok(match use_gaussian_derivatives {
    Some(true) => Gaussian::half_of(image, &sigma, image.dtype())?.reach(image, 2, 0),
    _ => Gaussian::of_all_axes(image, &sigma)?.reach(image, 1, 2),
})), least_sigma = Where("use_gaussian_derivatives", LEAST_SIGMA * SQRT_2))]
pub fn hessian_matrix(
    /// The image, of 1 to 3 axes.
    image: &Array,
    /// The Gaussian's standard deviation in pixels.
    #[param(default = 1, NonNegative, length_per_axis)]
    sigma: PerAxis<f64>,
    /// How the image continues past its edges.
    #[param(default = "constant")]
    mode: Mode,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0)]
    cval: Scalar,
    /// The order of the matrix's rows and columns: `rc` is the image's, and `xy` its reverse in 2D.
    #[param(default = "rc")]
    order: TensorOrder,
    /// Whether to apply the derivative of a Gaussian twice. By default the smoothed image's central
    /// differences are taken twice, one-sided at its edges.
    use_gaussian_derivatives: Option<bool>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let is_reversed = order.is_reversed(image)?;
    if use_gaussian_derivatives != Some(true) {
        let smooth = Gaussian::of_all_axes(image, &sigma)?.smooth(image, mode, cval)?;
        return differences::hessian(&smooth, is_reversed);
    }
    if sigma.listed().contains(&0.0) {
        bail!(Value, "sigma is 0, and must be above 0 with use_gaussian_derivatives");
    }
    let elements =
        Gaussian::half_of(image, &sigma, image.dtype())?.hessian(image, mode, cval, is_reversed)?;
    crate::ops::array::stack(elements).run()
}

/// The eigenvalues of a Hessian.
///
/// A matrix that is not finite gives NaN.
///
/// Returns the eigenvalues along the first axis, from the greatest down. They are float32 unless
/// the elements are float64.
///
/// ```pycon
/// >>> yy, yx, xx = [[2]], [[1]], [[2]]  # of one pixel
/// >>> print(vm.hessian_matrix_eigvals([yy, yx, xx])[:, 0, 0].round(3))
/// [3. 1.]
/// ```
///
/// See also `hessian_matrix`, `frangi` and `sato`.
#[operation(reach = Window(across_elements(H_elems)))]
pub fn hessian_matrix_eigvals(
    /// The 1, 3 or 6 elements along the first axis, as `hessian_matrix` gives them.
    H_elems: &Array,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    eigenvalues(H_elems, "H_elems")
}

/// The products of the Sobel derivatives, smoothed with a Gaussian, which tell the local
/// orientation.
///
/// Returns the matrix's upper triangle, row by row along a new first axis: yy, yx and xx in 2D, and
/// six elements in 3D. It is float32 unless the image is float64.
///
/// ```pycon
/// >>> ramp = np.mgrid[:21, :21][1]  # rises by 1 along x, for which Sobel gives 8
/// >>> print(vm.structure_tensor(ramp)[:, 10, 10].round())
/// [ 0.  0. 64.]
/// ```
///
/// See also `structure_tensor_eigenvalues`, `sobel` and `hessian_matrix`.
#[operation(temporaries = 12, reach = Window(Ok(Gaussian::of_all_axes(image, &sigma)?.reach(image, 1, 1))))]
pub fn structure_tensor(
    /// The image, of 1 to 3 axes.
    image: &Array,
    /// The Gaussian's standard deviation in pixels.
    #[param(default = 1, NonNegative, length_per_axis)]
    sigma: PerAxis<f64>,
    /// How the image continues past its edges.
    #[param(default = "constant")]
    mode: Mode,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0)]
    cval: Scalar,
    /// The order of the matrix's rows and columns: `rc` is the image's, and `xy` its reverse in 2D.
    #[param(default = "rc")]
    order: TensorOrder,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let (is_reversed, ndim) = (order.is_reversed(image)?, image.ndim());
    let gaussian = Gaussian::along((1..=ndim).collect(), &sigma, "sigma")?;
    let slope = |row| {
        let axis = if is_reversed { ndim - 1 - row } else { row };
        smoothed_difference(image, axis, SOBEL, &[mode; 3], cval)
    };
    let products = tensor::outer_products(&(0..ndim).map(slope).collect::<Result<Vec<_>>>()?)?;
    gaussian.smooth(&products, mode, cval)
}

/// The eigenvalues of a structure tensor.
///
/// A matrix that is not finite gives NaN.
///
/// Returns the eigenvalues along the first axis, from the greatest down. They are float32 unless
/// the elements are float64.
///
/// ```pycon
/// >>> y, x = np.mgrid[:21, :21]
/// >>> tensor = vm.structure_tensor(y + x)  # changes in one direction only
/// >>> print(vm.structure_tensor_eigenvalues(tensor)[:, 10, 10].round())
/// [128.   0.]
/// ```
///
/// See also `structure_tensor` and `hessian_matrix_eigvals`.
#[operation(reach = Window(across_elements(A_elems)))]
pub fn structure_tensor_eigenvalues(
    /// The 1, 3 or 6 elements along the first axis, as `structure_tensor` gives them.
    A_elems: &Array,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    eigenvalues(A_elems, "A_elems")
}

fn eigenvalues(elements: &Array, parameter: &str) -> Result<Array> {
    let [1 | 3 | 6, ..] = elements.shape() else {
        let shape = Shape(elements.shape());
        bail!(
            Value,
            "{parameter} has shape {shape}, and must have 1, 3 or 6 elements along its first axis"
        );
    };
    tensor::eigenvalues(elements)
}

fn across_elements(elements: &Array) -> Result<Vec<usize>> {
    Ok((0..elements.ndim()).map(|axis| if axis == 0 { elements.shape()[0] } else { 0 }).collect())
}
