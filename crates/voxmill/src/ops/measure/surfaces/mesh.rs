//! Marching cubes (Lorensen and Cline, 1987).

use super::cells::{Crossed, corner_of, middle_level};
use super::slabs::Mesh;
use crate::internal::ExprInternals;
use crate::ops::common::axes::pixel_size;
use crate::ops::common::operands::ensure_shape;
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::{Array, DType, Expr, Index, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce;
use voxmill_macros::{internal_operation, operation};

/// Finds the surface at which a volume crosses a level, as a mesh of triangles.
///
/// The vertices lie between voxels, where linear interpolation gives the level. The surface is
/// closed, except where it meets the volume's edge, a NaN or the mask's edge. Seen from the side of
/// the higher values, a triangle's vertices go anticlockwise in the order of the array's axes. The
/// device finds the cubes that the surface crosses, and the host joins those one at a time.
///
/// Returns four arrays: the vertices' positions, a row of three int32 vertex numbers for each
/// triangle, each vertex's unit normal towards lower values, and the greatest range of values in a
/// cube beside it. The floats are float32 unless the volume is float64.
///
/// ```pycon
/// >>> volume = np.zeros((3, 3, 3))
/// >>> volume[1, 1, 1] = 1
/// >>> vertices, faces, normals, ranges = vm.marching_cubes(volume, level=0.5)
/// >>> vertices.shape, faces.shape
/// ((6, 3), (8, 3))
/// ```
///
/// See also `find_contours` and `regionprops_table`.
#[operation(reach = Whole, gives = Values)]
pub fn marching_cubes(
    /// A 3D image.
    volume: &Array,
    /// The value to follow. By default it is halfway between the least and the greatest finite one.
    level: Option<f64>,
    /// The size of a voxel. With it, positions are in its unit.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
    /// Only every so many voxels are used, for a coarser mesh.
    #[param(default = 1, Positive)]
    step_size: usize,
    /// Whether to keep the triangles without area that arise where a voxel equals the level.
    #[param(default = true)]
    allow_degenerate: bool,
    /// The voxels that may be the last corner of a cube with triangles. By default all.
    mask: Option<&Array>,
) -> Result<Vec<Array>> {
    let spacing = pixel_size(volume, &spacing)?;
    let dtype = volume.dtype().float_result();
    let parts = host_mesh(volume, level, spacing, step_size, allow_degenerate, mask, dtype)?;
    parts.iter().map(|part| part.to_device(volume.device())).collect()
}

/// The same on the native device, with floats of a type.
#[internal_operation]
fn host_mesh(
    volume: &Array,
    level: Option<f64>,
    spacing: Vec<f64>,
    step_size: usize,
    allow_degenerate: bool,
    mask: Option<&Array>,
    dtype: DType,
) -> Result<Vec<Array>> {
    let (3, &[deep, high, wide]) = (volume.ndim(), &spacing[..]) else {
        bail!(Value, "the volume has {} axes, and must have 3", volume.ndim());
    };
    ensure_shape("mask", mask, volume)?;
    let every = Index::Range { start: None, stop: None, step: step_size.min(1 << 40) as isize };
    let coarse = |array: &Array| array.slice(&[every; 3]);
    let (samples, mut mesh) = (coarse(volume)?, Mesh::default());
    if samples.shape().iter().all(|&length| length > 1) {
        let level = level.map_or_else(|| middle_level(volume), Ok)?;
        let allowed =
            mask.map(|mask| corner_of(&coarse(mask)?, 7).map(|it| it.ne(0))).transpose()?;
        let crossed = Crossed::find(&samples, level, allowed)?;
        mesh = Mesh::new(&crossed, samples.shape(), level, allow_degenerate)?;
    }
    mesh.arrays([deep, high, wide].map(|size| size * step_size as f64), dtype)
}

/// The total area of the triangles whose vertex numbers, all valid, are the rows of `faces`.
#[internal_operation]
fn mesh_area(vertices: &Array, faces: &Array) -> Result<f64> {
    let (&[count, 3], &[_, 3]) = (faces.shape(), vertices.shape()) else {
        bail!(Value, "verts and faces must each have three columns");
    };
    if count == 0 {
        return Ok(0.0);
    }
    let (least, greatest) = reduce::min_max(faces)?;
    if least.to_f64() < 0.0 || greatest.to_f64() >= vertices.shape()[0] as f64 {
        bail!(
            Index,
            "faces holds {least} to {greatest}, and there are {} vertices",
            vertices.shape()[0]
        );
    }
    let rows = Pixels::new(faces.device(), &[count]);
    let first = rows.position().astype(DType::I64) * 3;
    let [a, b, c] = [0, 1, 2].map(|corner| {
        let vertex = (&first + corner).gather(faces).astype(DType::I64) * 3;
        [0, 1, 2].map(|axis| (&vertex + axis).gather(vertices))
    });
    let [u, v] =
        [b, c].map(|end| -> [Expr; 3] { std::array::from_fn(|axis| &end[axis] - &a[axis]) });
    let squares = [(0, 1), (1, 2), (2, 0)].map(|(i, j)| (&u[i] * &v[j] - &u[j] * &v[i]).pow(2));
    Ok(reduce::sum(&rows.eval(sum_of(squares).sqrt())?)?.to_f64() / 2.0)
}
