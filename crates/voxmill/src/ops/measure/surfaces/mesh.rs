//! Marching cubes (Lorensen and Cline, 1987).

use super::cells::{Crossed, corner_of, fraction, middle_level};
use super::cubes::{loops, step};
use crate::internal::ExprInternals;
use crate::ops::common::axes::pixel_size;
use crate::ops::common::operands::{converted, ensure_shape};
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::{Array, DType, Device, Expr, Index, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce;
use voxmill_macros::{internal_operation, operation};

/// Finds the surface at which a volume crosses a level, as a mesh of triangles.
///
/// The vertices lie between voxels, where linear interpolation gives the level. The surface is
/// closed, except where it meets the volume's edge, a NaN or the mask's edge. Seen from the side of
/// the higher values, a triangle's vertices go anticlockwise in the order of the array's axes.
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
        mesh =
            Mesh::new(&crossed, [samples.shape()[1], samples.shape()[2]], level, allow_degenerate)?;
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

#[derive(Clone, Copy, Default)]
struct Vertex {
    position: [f64; 3],
    /// Summed over the cubes beside it.
    descent: [f64; 3],
    range: f64,
}

#[derive(Default)]
struct Mesh {
    vertices: Vec<Vertex>,
    faces: Vec<[i32; 3]>,
}

impl Mesh {
    fn new(
        crossed: &Crossed,
        [height, width]: [usize; 2],
        level: f64,
        keeps_flat: bool,
    ) -> Result<Self> {
        let mut mesh = Self::default();
        // For each voxel of two planes, the vertices on its three edges and at itself, from 1 on.
        let mut known = vec![[0u32; 4]; 2 * height * width];
        // For each of the planes, which it is and how many vertices are older.
        let mut planes = [(usize::MAX, 0); 2];
        for (position, values) in crossed.cells::<8>() {
            let cell = [position / width / height, position / width % height, position % width];
            for z in [cell[0], cell[0] + 1] {
                if planes[z % 2].0 != z {
                    planes[z % 2] = (z, mesh.vertices.len());
                }
            }
            if mesh.vertices.len() > i32::MAX as usize - 16 {
                bail!(Value, "the mesh has more than {} vertices: raise step_size", i32::MAX);
            }
            let (least, greatest) =
                values.iter().fold((level, level), |(a, b), &it| (a.min(it), b.max(it)));
            let descent =
                |corner: usize, axis| values[corner & !step(axis)] - values[corner | step(axis)];
            for ring in loops(&values.map(|it| it - level)) {
                let mut numbers = [0; 12];
                for (number, edge) in numbers.iter_mut().zip(&ring.edges) {
                    let (from, axis) = (edge / 3, edge % 3);
                    let to = from + step(axis);
                    let share = fraction(values[from], values[to], level);
                    let (corner, kind, offset) = match share {
                        0.0 if !keeps_flat => (from, 3, 0.0),
                        1.0 if !keeps_flat => (to, 3, 0.0),
                        _ => (from, axis, share),
                    };
                    let [z, y, x] =
                        [0, 1, 2].map(|it| cell[it] + usize::from(corner & step(it) > 0));
                    let slot = &mut known[(z % 2 * height + y) * width + x][kind];
                    if *slot as usize <= planes[z % 2].1 {
                        let mut position = [z, y, x].map(|it| it as f64);
                        position[axis] += offset;
                        mesh.vertices.push(Vertex { position, ..Vertex::default() });
                        *slot = mesh.vertices.len() as u32;
                    }
                    *number = *slot as i32 - 1;
                    let vertex = &mut mesh.vertices[*number as usize];
                    vertex.range = vertex.range.max(greatest - least);
                    for (along, sum) in vertex.descent.iter_mut().enumerate() {
                        *sum += descent(from, along) * (1.0 - share) + descent(to, along) * share;
                    }
                }
                mesh.span(&numbers[..ring.edges.len()], ring.has_hub);
            }
        }
        Ok(mesh)
    }

    /// Adds a fan of triangles to a loop of vertices.
    fn span(&mut self, ring: &[i32], has_hub: bool) {
        let mut apex = ring[0];
        if has_hub {
            let mut hub = Vertex::default();
            for vertex in ring.iter().map(|&number| self.vertices[number as usize]) {
                for axis in 0..3 {
                    hub.position[axis] += vertex.position[axis] / ring.len() as f64;
                    hub.descent[axis] += vertex.descent[axis];
                }
                hub.range = hub.range.max(vertex.range);
            }
            apex = self.vertices.len() as i32;
            self.vertices.push(hub);
        }
        let sides = ring.iter().zip(ring[1..].iter().chain(ring));
        let triangles = sides.map(|(&a, &b)| [apex, a, b]);
        self.faces.extend(triangles.filter(|[a, b, c]| a != b && b != c && a != c));
    }

    fn arrays(&self, spacing: [f64; 3], dtype: DType) -> Result<Vec<Array>> {
        let (host, count) = (Device::cpu(), self.vertices.len());
        let floats = |shape: &[usize], values: &[f64]| {
            converted(&Array::from_slice(&host, shape, values)?, Some(dtype))
        };
        let rows = |row: &dyn Fn(&Vertex) -> [f64; 3]| {
            floats(&[count, 3], self.vertices.iter().map(row).collect::<Vec<_>>().as_flattened())
        };
        let normal = |vertex: &Vertex| {
            let slopes = [0, 1, 2].map(|axis| vertex.descent[axis] / spacing[axis]);
            let length = slopes.iter().map(|it| it * it).sum::<f64>().sqrt();
            slopes.map(|it| if length > 0.0 { it / length } else { 0.0 })
        };
        Ok(vec![
            rows(&|vertex| [0, 1, 2].map(|axis| vertex.position[axis] * spacing[axis]))?,
            Array::from_slice(&host, &[self.faces.len(), 3], self.faces.as_flattened())?,
            rows(&normal)?,
            floats(&[count], &self.vertices.iter().map(|it| it.range).collect::<Vec<_>>())?,
        ])
    }
}
