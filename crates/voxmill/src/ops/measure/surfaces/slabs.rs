//! Builds a mesh in slabs of a few planes, in parallel, and joins the vertices that they share.

use super::cells::{Crossed, fraction};
use super::cubes::{loops, step};
use crate::ops::common::operands::converted;
use crate::{Array, DType, Device, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;
use voxmill_base::{bail, threads};

#[derive(Clone, Copy, Default)]
struct Vertex {
    position: [f64; 3],
    /// Summed over the cubes beside it.
    descent: [f64; 3],
    range: f64,
}

impl Vertex {
    fn absorb(&mut self, other: &Self) {
        self.descent.iter_mut().zip(other.descent).for_each(|(sum, it)| *sum += it);
        self.range = self.range.max(other.range);
    }
}

#[derive(Default)]
struct Slab {
    vertices: Vec<Vertex>,
    faces: Vec<[i32; 3]>,
    /// The vertices in the planes that it shares, by their places there.
    first_plane: Vec<(usize, usize)>,
    last_plane: FxHashMap<usize, usize>,
    /// Each vertex's number in the whole mesh.
    numbers: Vec<i32>,
    first_number: i32,
}

impl Slab {
    fn new(
        crossed: &Crossed,
        layers: Range<usize>,
        [height, width]: [usize; 2],
        level: f64,
        keeps_flat: bool,
    ) -> Self {
        let mut mesh = Self::default();
        // For each voxel of two planes, the vertices on its three edges and at itself, from 1 on.
        let mut known = vec![[0u32; 4]; 2 * height * width];
        // For each of the planes, which it is and how many vertices are older.
        let mut planes = [(usize::MAX, 0); 2];
        for (position, values) in
            crossed.cells::<8>(layers.start * height * width..layers.end * height * width)
        {
            let cell = [position / width / height, position / width % height, position % width];
            for z in [cell[0], cell[0] + 1] {
                if planes[z % 2].0 != z {
                    planes[z % 2] = (z, mesh.vertices.len());
                }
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
                        let entry = ((y * width + x) * 4 + kind, mesh.vertices.len());
                        mesh.first_plane.extend((z == layers.start).then_some(entry));
                        mesh.last_plane.extend((z == layers.end).then_some(entry));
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
        mesh
    }

    /// Adds a fan of triangles to a loop of vertices.
    fn span(&mut self, ring: &[i32], has_hub: bool) {
        let mut apex = ring[0];
        if has_hub {
            let mut hub = Vertex::default();
            for vertex in ring.iter().map(|&number| self.vertices[number as usize]) {
                for axis in 0..3 {
                    hub.position[axis] += vertex.position[axis] / ring.len() as f64;
                }
                hub.absorb(&vertex);
            }
            apex = self.vertices.len() as i32;
            self.vertices.push(hub);
        }
        let sides = ring.iter().zip(ring[1..].iter().chain(ring));
        let triangles = sides.map(|(&a, &b)| [apex, a, b]);
        self.faces.extend(triangles.filter(|[a, b, c]| a != b && b != c && a != c));
    }

    /// Those that the previous slab lacks.
    fn own_vertices(&self) -> impl Iterator<Item = &Vertex> {
        let numbered = self.vertices.iter().zip(&self.numbers);
        numbered.filter(|it| *it.1 >= self.first_number).map(|it| it.0)
    }
}

#[derive(Default)]
pub(super) struct Mesh(Vec<Slab>);

impl Mesh {
    pub fn new(crossed: &Crossed, shape: &[usize], level: f64, keeps_flat: bool) -> Result<Self> {
        // A cube has at most 13 vertices.
        if crossed.count() > i32::MAX as usize / 13 {
            bail!(
                Value,
                "the surface crosses {} cubes, which is too many: raise step_size",
                crossed.count()
            );
        }
        let thickness = (shape[0] / 32).max(4);
        let slab = |first| {
            Slab::new(crossed, first..first + thickness, [shape[1], shape[2]], level, keeps_flat)
        };
        let mut slabs: Vec<_> = threads::parallel(|| {
            (0..shape[0] - 1).into_par_iter().step_by(thickness).map(slab).collect()
        })?;
        let (mut total, mut previous) = (0, None::<&mut Slab>);
        for slab in &mut slabs {
            slab.numbers = vec![-1; slab.vertices.len()];
            if let Some(previous) = previous {
                for (place, own) in &slab.first_plane {
                    if let Some(&other) = previous.last_plane.get(place) {
                        previous.vertices[other].absorb(&slab.vertices[*own]);
                        slab.numbers[*own] = previous.numbers[other];
                    }
                }
            }
            slab.first_number = total;
            for number in slab.numbers.iter_mut().filter(|it| **it < 0) {
                (*number, total) = (total, total + 1);
            }
            previous = Some(slab);
        }
        Ok(Self(slabs))
    }

    /// A row for each vertex.
    fn rows<const N: usize>(
        &self,
        row: impl Fn(&Vertex) -> [f64; N] + Sync,
        dtype: DType,
    ) -> Result<Array> {
        let count = self.0.iter().map(|slab| slab.own_vertices().count()).collect::<Vec<_>>();
        let mut rows = vec![[0.0; N]; count.iter().sum()];
        let mut rest = &mut rows[..];
        let parts: Vec<_> = count.iter().filter_map(|&count| rest.split_off_mut(..count)).collect();
        threads::parallel(|| {
            parts.into_par_iter().zip(&self.0).for_each(|(part, slab)| {
                part.iter_mut().zip(slab.own_vertices()).for_each(|(place, it)| *place = row(it));
            });
        })?;
        converted(
            &Array::from_slice(&Device::cpu(), &[rows.len(), N], rows.as_flattened())?,
            Some(dtype),
        )
    }

    /// The positions, triangles, normals and ranges, on the native device.
    pub fn arrays(&self, spacing: [f64; 3], dtype: DType) -> Result<Vec<Array>> {
        let normal = |vertex: &Vertex| {
            let slopes = [0, 1, 2].map(|axis| vertex.descent[axis] / spacing[axis]);
            let length = slopes.iter().map(|it| it * it).sum::<f64>().sqrt();
            slopes.map(|it| if length > 0.0 { it / length } else { 0.0 })
        };
        let renumbered = |slab: &Slab| -> Vec<i32> {
            slab.faces.as_flattened().iter().map(|&own| slab.numbers[own as usize]).collect()
        };
        let faces =
            threads::parallel(|| self.0.par_iter().map(renumbered).collect::<Vec<_>>())?.concat();
        let ranges = self.rows(|vertex| [vertex.range], dtype)?;
        Ok(vec![
            self.rows(|vertex| [0, 1, 2].map(|axis| vertex.position[axis] * spacing[axis]), dtype)?,
            Array::from_slice(&Device::cpu(), &[faces.len() / 3, 3], &faces)?,
            self.rows(normal, dtype)?,
            ranges.reshape(&[ranges.size()])?,
        ])
    }
}
