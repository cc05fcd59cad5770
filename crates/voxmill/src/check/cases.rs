//! The cases, by primitive. A test fails unless they name every primitive and launch every kernel.
//!
//! Inputs span several work-groups and fill none evenly. The short form has what `segment` needs
//! and the commonest filters, since each program takes a driver up to a second to compile.

use super::comparison::Tolerance;
use super::inputs::{Inputs, call};
use crate::DType::*;
use crate::dtcwt::Transform;
use crate::ops::filters::truncated::truncated_correlation;
use crate::registry::Value;
use crate::{Array, Device, Key, Mode, Result, Storage, Texture};
use voxmill_base::bail;
use voxmill_core::primitives::array::lookup;

/// Steps that run on a device and on the native CPU.
pub struct Case {
    /// The primitive that it is for.
    pub primitive: &'static str,
    /// What it does.
    pub name: &'static str,
    pub(super) run: fn(&Inputs) -> Result<Value>,
    pub(super) tolerance: Tolerance,
    /// Whether it belongs to the short form.
    pub(super) is_short: bool,
}

const fn case(
    primitive: &'static str,
    name: &'static str,
    run: fn(&Inputs) -> Result<Value>,
) -> Case {
    Case {
        primitive,
        name,
        run,
        tolerance: Tolerance { error: 1e-4, outliers: 0.0 },
        is_short: false,
    }
}

impl Case {
    const fn short(self) -> Self {
        Self { is_short: true, ..self }
    }

    const fn within(self, error: f64, outliers: f64) -> Self {
        Self { tolerance: Tolerance { error, outliers }, ..self }
    }
}

const LINE: &[usize] = &[70_001];
const PLANE: &[usize] = &[71, 149];
const STACK: &[usize] = &[19, 47, 71];
const SMALL: &[usize] = &[5, 21, 37];

const BASICS: [&str; 8] = [
    "label",
    "area",
    "centroid",
    "bbox",
    "intensity_min",
    "intensity_max",
    "intensity_mean",
    "intensity_std",
];
const WEIGHTED: [&str; 3] = ["intensity_sum", "intensity_median", "centroid_weighted"];
const OUTLINE: [&str; 4] = ["area_convex", "feret_diameter_max", "perimeter", "inertia_tensor"];

/// Those of one primitive lie together.
#[rustfmt::skip]
pub static CASES: &[Case] = &[
    case("map", "a formula of uint16", |it| {
        let image = it.noise(PLANE, U16)?;
        Ok(((&image / 7 + &image) * 0.5).eval()?.into())
    }).short(),
    case("map", "functions of float32", |it| call!(arctan2(call!(exp((&it.noise(PLANE, F32)? / 50).eval()?))?, it.noise(&[149], F32)?))),
    case("map", "division of int64", |it| call!(floor_divide(it.noise(PLANE, I64)?, it.noise(PLANE, I32)?))),
    case("map", "the sum of a formula", |it| call!(mean_squared_error(it.noise(PLANE, F32)?, it.noise(PLANE, U8)?))),
    case("copy", "a transposed copy", |it| Ok(it.noise(PLANE, F32)?.transpose(&[1, 0])?.copy()?.into())),
    case("copy", "padding", |it| call!(pad(it.noise(PLANE, U8)?, [4, 20]; mode = "reflect"))),
    case("copy", "reading by index", |it| call!(take(it.noise(STACK, I16)?, it.levels(&[90], I64, 47)?; axis = 1))),
    case("copy", "writing by index", |it| {
        let image = it.noise(PLANE, I16)?;
        image.set(&[Key::from(&it.levels(&[90], I64, 71)?)], it.noise(&[90, 149], I16)?)?;
        Ok(image.into())
    }),
    case("compact", "the pixels under a mask", |it| Ok(it.noise(STACK, I16)?.get(&[Key::from(&it.mask(STACK, 0.3)?)])?.into())),
    case("compact", "the places in a long mask", |it| call!(flatnonzero(it.mask(LINE, 0.3)?))),
    case("texels", "an image and back", |it| through(it.noise(STACK, U16)?, Storage::Image)),
    case("texels", "a colour image and back", |it| through(it.noise(&[71, 149, 3], U8)?, Storage::Texture(Texture::new(3)))),
    case("reduce", "the least and greatest uint16", |it| extremes(it.nuclei(STACK, U16)?)).short(),
    case("reduce", "the least and greatest float32", |it| extremes(it.nuclei(STACK, F32)?)).short(),
    case("reduce", "the least and greatest uint8", |it| extremes((&it.levels(LINE, U8, 5)? + 7).eval()?)),
    case("reduce", "the least and greatest int64", |it| extremes(it.noise(LINE, I64)?)),
    case("reduce", "a sum of float32", |it| call!(sum(it.nuclei(STACK, F32)?))).short(),
    case("reduce", "sums of int8", |it| call!(sum(it.noise(PLANE, I8)?; axis = 1))),
    case("reduce", "variances of float64", |it| call!(var(it.noise(PLANE, F64)?; axis = 0))),
    case("reduce", "positions of maxima", |it| call!(argmax(it.noise(&[2100, 3], U16)?; axis = 0))),
    case("reduce", "products", |it| call!(prod(it.noise(&[300, 9], F32)?; axis = 1))),
    case("scan", "the positions in a mask", |it| call!(nonzero(it.mask(STACK, 0.3)?))),
    case("scan", "running sums of uint8", |it| call!(cumsum(it.noise(LINE, U8)?))),
    case("scan", "running sums of float32", |it| call!(cumsum(it.noise(&[2100, 17], F32)?; axis = 0))),
    case("sort", "short lines", |it| call!(sort(it.noise(PLANE, F32)?))),
    case("sort", "the order of a long line", |it| call!(argsort(it.noise(LINE, U16)?))),
    case("quantile", "percentiles", |it| call!(percentile(it.noise(LINE, F32)?, [1.0, 50.0, 99.8]))).short(),
    case("quantile", "many percentiles", |it| {
        call!(percentile(it.noise(LINE, U8)?, Value::List((0..20).map(|step| (5 * step).into()).collect())))
    }),
    case("lookup", "each value's place among the distinct ones", |it| call!(unique(it.noise(PLANE, U8)?; return_inverse = true))),
    case("lookup", "replacing labels", |it| {
        let keys = it.drawn(&[9], U32, |[.., x]| 300.0 * x as f64)?;
        call!(map_array(it.labels(PLANE, 300)?, keys, it.noise(&[9], U32)?))
    }),
    case("lookup", "replacing by a short table on the device", |it| {
        let keys = it.drawn(&[9], U32, |[.., x]| 3.0 * x as f64)?;
        lookup::replace(&it.levels(PLANE, U32, 90)?, &keys, &it.noise(&[9], F32)?).map(Value::from)
    }),
    case("lookup", "replacing by a long table", |it| call!(map_array(it.labels(PLANE, 1)?, it.levels(&[1500], U32, 90)?, it.noise(&[1500], F32)?))),
    case("histogram", "a histogram of uint16", |it| call!(histogram(it.noise(STACK, U16)?, 5000))).short(),
    case("histogram", "a histogram that finds its own range", |it| call!(histogram(it.noise(PLANE, F32)?, 256))),
    case("histogram", "a weighted histogram", |it| call!(histogram(it.noise(LINE, F32)?, 50; weights = it.noise(LINE, I16)?))),
    case("matmul", "a product of float32", |it| call!(matmul(it.noise(&[150, 530], F32)?, it.noise(&[530, 141], F32)?))),
    case("matmul", "a product with a vector", |it| call!(matmul(it.noise(PLANE, F32)?, it.noise(&[149], F32)?))),
    case("matmul", "a product with three columns", |it| call!(matmul(it.noise(PLANE, F32)?, it.noise(&[149, 3], F32)?))),
    case("separable", "a Gaussian of uint16", |it| call!(gaussian_filter(it.noise(STACK, U16)?, 2))).short(),
    case("separable", "a mean of float64", |it| call!(uniform_filter(it.noise(PLANE, F64)?, [17, 26]; mode = "wrap"))),
    case("separable", "a long mean", |it| call!(uniform_filter(it.noise(PLANE, F32)?, [17, 40]; mode = "mirror"))),
    case("separable", "a mean along columns", |it| call!(uniform_filter(it.noise(PLANE, F32)?, [19, 1]))),
    case("separable", "a top-hat of uint16", |it| call!(white_tophat(it.noise(PLANE, U16)?; size = 21))),
    case("separable", "a minimum of int16", |it| call!(minimum_filter(it.noise(PLANE, I16)?, [9, 20]; mode = "constant"))),
    case("ordered", "a correlation of integers", |it| {
        let weights = Array::from_slice(&Device::cpu(), &[1, 3, 1], &[0.25f32, 0.5, 0.25])?;
        truncated_correlation(&it.noise(SMALL, U8)?, &weights, vec![0, 1, 0], Mode::Mirror, 0.0, U8, true).map(Value::from)
    }),
    case("footprint", "a correlation", |it| call!(correlate(it.noise(SMALL, F32)?, it.noise(&[2, 35, 3], F32)?; mode = "mirror"))),
    case("footprint", "a maximum in a ragged window", |it| call!(maximum_filter(it.noise(PLANE, U8)?; footprint = it.mask(&[7, 9], 0.6)?))),
    case("footprint", "a rolling ball", |it| call!(rolling_ball(it.noise(PLANE, U8)?; radius = 11))),
    case("footprint", "a variance", |it| call!(variance_filter(it.noise(PLANE, F32)?, [2, 3]))),
    case("rank", "a median of uint16 in 3D", |it| call!(median_filter(it.noise(SMALL, U16)?, 3))).short(),
    case("rank", "a median of float32", |it| call!(median_filter(it.noise(PLANE, F32)?, 3; mode = "constant"))),
    case("rank", "a median in a large box", |it| call!(median_filter(it.noise(PLANE, I16)?, [12, 11]))),
    case("rank", "a rank in a long box", |it| call!(rank_filter(it.noise(&[21, 37], U8)?, 50, [40, 4]; mode = "nearest"))),
    case("rank", "a median of int64", |it| call!(median_filter(it.noise(&[21, 37], crate::DType::I64)?, 9))),
    case("rank", "the commonest in a large box", |it| call!(mode_filter(it.levels(PLANE, U8, 3)?, [12, 11]))),
    case("rank", "the commonest value", |it| call!(mode_filter(it.levels(SMALL, U8, 3)?, 3))),
    case("differences", "a Laplacian", |it| call!(laplace(it.noise(SMALL, F32)?; mode = ["wrap", "constant", "mirror"]))),
    case("tensor", "a Hessian's eigenvalues", |it| call!(hessian_matrix_eigvals(call!(hessian_matrix(it.noise(SMALL, F32)?, 0))?))),
    case("tensor", "a structure tensor", |it| call!(structure_tensor(it.noise(PLANE, F32)?, 0))),
    case("tensor", "ridges", |it| call!(frangi(it.noise(PLANE, F32)?, [1.0, 1.5]))).within(1e-3, 0.001),
    case("canny", "edges in 3D", |it| call!(canny(it.nuclei(STACK, F32)?, 1, 100, 200))).within(0.0, 0.001),
    case("bilateral", "a bilateral filter", |it| call!(denoise_bilateral(it.noise(PLANE, F32)?, 5, 40; mode = "wrap"))),
    case("tv", "total-variation denoising", |it| call!(denoise_tv_chambolle(it.noise(SMALL, F32)?, 30; max_num_iter = 5))),
    case("clahe", "adaptive equalisation", |it| call!(equalize_adapthist(it.nuclei(PLANE, U16)?, 24))).within(1e-3, 0.001),
    case("rescale", "rescaling integers", |it| call!(rescale_intensity(it.noise(PLANE, I16)?; out_range = "int8"))),
    case("color", "grey from colour", |it| call!(rgb2gray(it.noise(&[37, 149, 3], U8)?; channel_axis = -1))),
    case("moments", "a local threshold", |it| call!(threshold_sauvola(it.noise(PLANE, F32)?, [9, 5]; r = 100))),
    case("label", "labelling a mask", |it| call!(label(it.mask(STACK, 0.3)?; connectivity = 1))).short(),
    case("label", "filling holes", |it| call!(binary_fill_holes(it.mask(PLANE, 0.6)?))),
    case("label", "removing small labels", |it| call!(remove_small_objects(it.levels(PLANE, U32, 2000)?; max_size = 5))),
    case("label", "local maxima", |it| call!(local_maxima(it.levels(PLANE, U8, 4)?))),
    case("binary", "an opening within a mask", |it| call!(binary_opening(it.mask(STACK, 0.95)?; iterations = 2, mask = it.mask(STACK, 0.9)?))),
    case("distance", "distances in 3D", |it| call!(distance_transform_edt(it.mask(STACK, 0.99)?))),
    case("distance", "long distances", |it| call!(distance_transform_edt(it.drawn(PLANE, Bool, |[_, y, x]| f64::from(y + x > 3))?))),
    case("distance", "the nearest of few, far pixels", |it| {
        let mask = it.drawn(&[1100, 3], Bool, |[_, y, x]| f64::from((3 * y + x) % 3299 != 0))?;
        call!(distance_transform_edt(mask; return_indices = true))
    }),
    case("reconstruct", "a reconstruction", |it| {
        let mask = it.noise(SMALL, U32)?;
        call!(reconstruction(call!(floor_divide(mask.clone(), 2))?, mask))
    }),
    case("reconstruct", "a reconstruction with one-sided steps", |it| {
        let (mask, steps) = (it.noise(PLANE, U32)?, it.drawn(&[3, 3], Bool, |[_, y, x]| f64::from(y > 0 && x < 2))?);
        call!(reconstruction(call!(floor_divide(mask.clone(), 2))?, mask; footprint = steps))
    }),
    case("watershed", "a watershed of uint8", |it| call!(watershed(it.levels(SMALL, U8, 4)?, markers(it, SMALL)?, 2))),
    case("watershed", "a watershed of int64", |it| call!(watershed(it.noise(PLANE, I64)?, markers(it, PLANE)?))),
    case("propagate", "growth along a winding path", winding),
    case("peaks", "peaks within labels", |it| call!(peak_local_max(it.noise(PLANE, F32)?, 1; labels = it.labels(PLANE, 1)?))),
    case("peaks", "many peaks, thinned", |it| call!(peak_local_max(it.levels(STACK, U8, 40)?, 2))),
    case("peaks", "blobs", |it| call!(blob_log(it.nuclei(PLANE, U16)?, 3, 9, 3))),
    case("peaks", "seeds within a mask", |it| call!(voronoi_otsu(it.levels(PLANE, U8, 200)?, 0, 0))),
    case("power_sums", "an image's moments", |it| call!(moments(it.nuclei(&[139, 271], F32)?))),
    case("local_histogram", "local ranks", |it| call!(local_statistic(it.noise(SMALL, U16)?, "gradient_percentile", 3))),
    case("local_histogram", "local entropy", |it| call!(local_statistic(it.nuclei(PLANE, U16)?, "entropy", 5))),
    case("local_histogram", "a local median of uint8", |it| call!(local_statistic(it.noise(PLANE, U8)?, "median", 5))),
    case("local_histogram", "local means", |it| call!(local_statistic(it.noise(PLANE, U8)?, "mean_bilateral", 4))),
    case("nl_means", "non-local means", |it| call!(denoise_nl_means(it.nuclei(PLANE, U16)?, 5, 2, 5000))),
    case("superpixels", "superpixels", |it| call!(slic(it.nuclei(PLANE, U16)?, 30, 10, 1))).within(0.0, 0.001),
    case("octagon", "growth by octagons", |it| call!(grown(markers(it, SMALL)?))),
    case("radii", "how far labels spread", |it| call!(label_statistics(it.labels(PLANE, 1)?, it.nuclei(PLANE, U16)?, false))).within(1e-3, 0.0),
    case("thin", "a skeleton in 2D", |it| call!(skeletonize(it.mask(PLANE, 0.8)?))),
    case("thin", "a skeleton in 3D", |it| call!(skeletonize(it.mask(SMALL, 0.8)?))),
    case("measure", "objects in a uint16 stack", |it| call!(regionprops_table(it.labels(STACK, 1)?, it.nuclei(STACK, U16)?; properties = BASICS))).short(),
    case("measure", "scattered ids in float64", |it| call!(regionprops_table(it.labels(PLANE, 1 << 26)?, it.nuclei(PLANE, F64)?; properties = BASICS))),
    case("measure", "objects in int64", |it| call!(regionprops_table(it.labels(PLANE, 1)?, it.noise(PLANE, I64)?; properties = BASICS))),
    case("measure", "medians and weighted centres", |it| call!(regionprops_table(it.labels(PLANE, 1)?, it.nuclei(PLANE, U16)?; properties = WEIGHTED))),
    case("measure", "outlines and hulls", |it| call!(regionprops_table(it.labels(PLANE, 1)?; properties = OUTLINE))).within(1e-3, 0.0),
    case("measure", "surfaces", |it| call!(regionprops_table(it.labels(STACK, 1)?; properties = ["surface_area"]))),
    case("measure", "nearest neighbours", |it| call!(nearest_table(it.levels(PLANE, U32, 40)?))),
    case("pairs", "contacts", |it| call!(contact_table(it.levels(SMALL, U32, 40)?))),
    case("resample", "a rotation", |it| call!(rotate(it.noise(SMALL, U16)?, 31; order = 1, mode = "nearest"))),
    case("resample", "a cubic zoom", |it| call!(zoom(it.noise(PLANE, F32)?, 1.5; mode = "reflect"))),
    case("resample", "values at points", |it| call!(map_coordinates(it.noise(PLANE, F32)?, it.noise(&[2, 900], F32)?; order = 1, mode = "mirror"))),
    case("resample", "means of blocks", |it| call!(downscale_local_mean(it.noise(STACK, F32)?, 3))).short(),
    case("fft", "a transform in 3D", |it| call!(fftn(it.noise(&[6, 17, 40], F32)?))),
    case("fft", "large primes", |it| call!(ifftn(call!(fftn(it.noise(&[151, 263], F32)?))?))),
    case("fft", "a long transform", |it| call!(irfftn(call!(rfftn(it.noise(LINE, F32)?))?))),
    case("fft", "a convolution", |it| call!(fftconvolve(it.noise(PLANE, F32)?, it.noise(&[21, 22], F32)?))),
    case("filter_bank", "wavelets in 1D", |it| wavelets(it.noise(&[2200], F32)?)),
    case("filter_bank", "wavelets in 2D", |it| wavelets(it.noise(PLANE, F32)?)),
    case("network", "the network's outputs", network).within(0.03, 0.01).short(),
    case("flow", "finding nuclei", |it| nuclei(it.nuclei(&[71, 95], U16)?, 16)).within(0.0, 0.01).short(),
    case("flow", "finding large nuclei", |it| {
        let ball = |[_, y, x]: [usize; 3]| f64::from(y.abs_diff(50).pow(2) + x.abs_diff(60).pow(2) < 900);
        nuclei(it.drawn(&[101, 123], U16, ball)?, 60)
    }).within(0.0, 0.01).short(),
    case("overlay", "a picture with outlines", |it| {
        let (labels, image) = (it.labels(PLANE, 3)?, it.nuclei(PLANE, U16)?);
        call!(outline_picture(labels, [image]; height = 150, width = 201, black = 100, white = 1120))
    }),
];

fn array_in(value: Value) -> Result<Array> {
    let Value::Array(array) = value else { bail!(Type, "expected an array, not {value}") };
    Ok(array)
}

fn through(array: Array, storage: Storage) -> Result<Value> {
    Ok(array.to_storage(storage)?.to_storage(Storage::Buffer)?.into())
}

fn extremes(array: Array) -> Result<Value> {
    Ok([call!(min(array.clone()))?, call!(max(array))?].into())
}

fn markers(it: &Inputs, shape: &[usize]) -> Result<Array> {
    let marker = |[z, y, x]: [usize; 3]| if (31 * z + 17 * y + x) % 97 == 0 { 1 + y } else { 0 };
    it.drawn(shape, U32, |place| marker(place) as f64)
}

/// So long a path is contracted.
fn winding(it: &Inputs) -> Result<Value> {
    let (shape, turn) = (&[127, 70], |y: usize| if y % 4 == 1 { 69 } else { 0 });
    let mask = it.drawn(shape, Bool, |[_, y, x]| f64::from(y % 2 == 0 || x == turn(y)))?;
    let ends = |[_, y, x]: [usize; 3]| f64::from(y + x == 0) + 2.0 * f64::from(y + x == 126 + 69);
    call!(watershed(it.levels(shape, U8, 1)?, it.drawn(shape, U32, ends)?, 2; mask = mask))
}

fn wavelets(image: Array) -> Result<Value> {
    let transform = Transform::new(image.ndim());
    let pyramid = transform.forward(&image).nlevels(2).run()?;
    let back = transform.inverse(&pyramid).run()?;
    let all = pyramid.highpasses.into_iter().flatten().chain([pyramid.lowpass, back]);
    Ok(Value::List(all.map(Value::from).collect()))
}

/// The logits, arrows and confidence of a view with slabs, as floats.
fn network(it: &Inputs) -> Result<Value> {
    let image = it.drawn(&[2, 47, 71], F32, |[_, y, x]| {
        6.0 * f64::from((y % 24).abs_diff(12).pow(2) + (x % 24).abs_diff(12).pow(2) < 64)
    })?;
    let field =
        call!(network_field([image]; zoom = [1, 1, 1], across = 0, thickness = 1, slab = 1))?;
    let voxels = array_in(field)?.to_vec::<u64>()?;
    let parts = voxels.iter().flat_map(|voxel| {
        let biased = voxel.wrapping_add(0x8080_8080_8080_8080).to_le_bytes();
        (0..5).map(move |byte| f32::from(biased[byte]) - 128.0)
    });
    Ok(Array::from_slice(&Device::cpu(), &[voxels.len(), 5], &Vec::from_iter(parts))?.into())
}

fn nuclei(image: Array, diameter: i32) -> Result<Value> {
    let labels = array_in(call!(segment_nuclei(image, diameter))?)?.to_device(&Device::cpu())?;
    Ok([labels.gt(0).eval()?.into(), call!(max(labels))?].into())
}
