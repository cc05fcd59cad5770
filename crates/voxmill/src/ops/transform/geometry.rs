//! SciPy's geometric transforms.

use super::interpolation::{Interpolation, interpolating, sine_and_cosine};
use super::mapping::{Coordinate, affine, at_points};
use crate::ops::common::axes::axes_among;
use crate::registry::Out;
use crate::{Array, DType, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_macros::operation;

pub use voxmill_core::primitives::transform::resample::ResampleMode;

interpolating! {
    /// Resamples the image so that the result's pixel `o` comes from the position
    /// `matrix @ o + offset`.
    ///
    /// Order 0 copies values exactly. A position halfway between two pixels takes the later one,
    /// and `cval` is rounded and saturated to fit. Positions are as float64 arithmetic gives them.
    /// Only a device without float64 finds them in float32, at orders 2, 4 and 5 or with over 3 axes.
    ///
    /// NaN and infinities spoil the results that blend them: those within 1 pixel at order 1, and
    /// within 14 at order 3 and 22 at order 5 (29 and 46 in float64). Nothing is blended along an axis
    /// on which all positions are whole numbers, except above order 1 without `prefilter`.
    ///
    /// Returns an image of the shape `output_shape`. Order 0 keeps the type, and the others give
    /// float32 unless the input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.affine_transform([0, 10, 20, 30], [0.5], offset=1, order=1))
    /// [10. 15. 20. 25.]
    /// ```
    ///
    /// See also `rotate`, `shift` and `map_coordinates`.
    fn affine_transform(input;
        /// A row for each of the image's axes and a column for each of the result's, or just the
        /// diagonal. With one more column than the image has axes, the last column replaces
        /// `offset`, and a row (0, ..., 0, 1) may follow.
        #[param(host)]
        matrix: &Array,
        /// Where the result's first pixel lies in the image.
        #[param(default = 0.0, Finite)]
        offset: PerAxis<f64>,
        /// The result's shape, by default the image's. It is needed with an `out` of another shape too.
        #[param(NonNegative)]
        output_shape: Option<PerAxis<usize>>,
    ) ()
    reach = Whole, voxel_size = Unknown, |sampling| {
        let shape = output_shape.as_ref().map_or(input.shape(), PerAxis::listed);
        if shape.is_empty() {
            bail!(Value, "output_shape is {}, and must have at least one axis", Shape(shape));
        }
        affine(input, &coordinates_of(matrix, &offset, input.ndim(), shape.len())?, shape, &sampling)
    }
}

/// From any form of matrix, for an image of `ndim` axes and a result of `columns`.
fn coordinates_of(
    matrix: &Array,
    offset: &PerAxis<f64>,
    ndim: usize,
    columns: usize,
) -> Result<Vec<Coordinate>> {
    let entries = || {
        let entries: Vec<f64> = matrix.astype(DType::F64).eval()?.to_vec()?;
        if let Some(entry) = entries.iter().find(|entry| !entry.is_finite()) {
            bail!(Value, "matrix holds {entry}, and must hold finite numbers");
        }
        Ok(entries)
    };
    let offsets = || offset.expand(ndim, "offset");
    Ok(match *matrix.shape() {
        [length] if length == ndim && columns == ndim => {
            // SciPy moves the index before it scales it here, which rounds differently.
            let scaled = |(axis, (step, offset)): (usize, (f64, f64))| match offset / step {
                lead if lead.is_finite() => Coordinate::along(axis, ndim, [0.0, step, lead]),
                _ => Coordinate::along(axis, ndim, [offset, step, 0.0]),
            };
            entries()?.into_iter().zip(offsets()?).enumerate().map(scaled).collect()
        }
        [rows, length]
            if length == ndim + 1 && columns == ndim && (ndim..=length).contains(&rows) =>
        {
            let entries = entries()?;
            let (own, last) = entries.split_at(ndim * length);
            if last.iter().enumerate().any(|(at, &entry)| entry != f64::from(at == ndim)) {
                bail!(Value, "matrix has the last row {last:?}, which must be zeros and then 1");
            }
            own.chunks(length).map(|row| Coordinate::new(row[ndim], &row[..ndim])).collect()
        }
        [rows, length] if rows == ndim && length == columns => {
            let row = |(steps, offset)| Coordinate::new(offset, steps);
            entries()?.chunks(length).zip(offsets()?).map(row).collect()
        }
        _ => {
            let wide = ndim + 1;
            let forms = format!("({ndim},), ({ndim}, {wide}), ({wide}, {wide}) or ");
            let (given, forms) = (Shape(matrix.shape()), if columns == ndim { &forms } else { "" });
            bail!(Value, "matrix has shape {given}, and must have shape {forms}({ndim}, {columns})")
        }
    })
}

interpolating! {
    /// Turns the image about its centre, in the plane of two axes.
    ///
    /// A positive angle turns it anticlockwise, as seen with the earlier axis running down and the
    /// later one to the right. Multiples of 90 degrees are exact. Ties and NaN are as for
    /// `affine_transform`.
    ///
    /// Returns the turned image. Order 0 keeps the type, and the others give float32 unless the
    /// input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.rotate([[1, 2, 3], [4, 5, 6]], 90, order=0))
    /// [[3 6]
    ///  [2 5]
    ///  [1 4]]
    /// ```
    ///
    /// See also `affine_transform`, `flip` and `transpose`.
    fn rotate(input;
        /// In degrees.
        #[param(Finite)]
        angle: f64,
        /// The two axes, in either order. The planes of a stack are turned by (1, 2).
        #[param(default = [1, 0])]
        axes: (i64, i64),
        /// Whether the result's shape is fitted around the turned image. Otherwise it is the image's.
        #[param(default = true)]
        reshape: bool,
    ) ()
    reach = Whole, voxel_size = Changed(|voxels| {
        let plane = axes_among(input.ndim(), &[axes.0, axes.1].into(), "axes").ok()?;
        let (mut size, turn) = (voxels.size.to_vec(), angle.rem_euclid(180.0));
        if turn == 90.0 {
            size.swap(plane[0], plane[1]);
        }
        // At other angles, oblong pixels give a sheared grid.
        (size[plane[0]] == size[plane[1]] || turn % 90.0 == 0.0).then_some(size)
    }),
    |sampling| {
        let (ndim, mut shape) = (input.ndim(), input.shape().to_vec());
        if ndim < 2 {
            bail!(Value, "the image has shape {}, and must have at least 2 axes", Shape(&shape));
        }
        let mut plane = axes_among(ndim, &[axes.0, axes.1].into(), "axes")?;
        plane.sort_unstable();
        let (sine, cosine) = sine_and_cosine(angle);
        let (turn, sides) = ([[cosine, sine], [-sine, cosine]], [0, 1].map(|it| shape[plane[it]] as f64));
        let fitted = turn.map(|row| (row[0].abs() * sides[0] + row[1].abs() * sides[1]).round());
        let new_sides = if reshape { fitted } else { sides };
        let [centre, new_centre] = [sides, new_sides].map(|sides| sides.map(|it| (it - 1.0) / 2.0));
        let mut coordinates: Vec<_> = (0..ndim).map(|axis| Coordinate::kept(axis, ndim)).collect();
        for (index, row) in turn.into_iter().enumerate() {
            let mut steps = vec![0.0; ndim];
            (steps[plane[0]], steps[plane[1]]) = row.into();
            let offset = centre[index] - row[0].mul_add(new_centre[0], row[1] * new_centre[1]);
            coordinates[plane[index]] = Coordinate::new(offset, &steps);
            shape[plane[index]] = new_sides[index] as usize;
        }
        affine(input, &coordinates, &shape, &sampling)
    }
}

interpolating! {
    /// Moves the image, by fractions of a pixel too.
    ///
    /// Ties and NaN are as for `affine_transform`. Order 0 keeps every label's id.
    ///
    /// Returns an image of the input's shape. Order 0 keeps the type, and the others give float32
    /// unless the input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.shift([0, 0, 8, 0, 0], 0.25, order=1))
    /// [0. 0. 6. 2. 0.]
    /// ```
    ///
    /// See also `phase_cross_correlation`, `roll` and `affine_transform`.
    fn shift(input;
        /// How far, in pixels. A positive shift is toward higher indices.
        #[param(Finite, length_per_axis)]
        shift: PerAxis<f64>,
    ) ()
    reach = Window(|sampling| {
        let reach = |by: &f64| (by.abs().ceil() as usize).saturating_add(sampling.reach(input.dtype()));
        Ok(shift.expand(input.ndim(), "shift")?.iter().map(reach).collect())
    }),
    voxel_size = Kept, |sampling| {
        let ndim = input.ndim();
        let moved = |(axis, by): (usize, f64)| Coordinate::along(axis, ndim, [-by, 1.0, 0.0]);
        let coordinates: Vec<_> = shift.expand(ndim, "shift")?.into_iter().enumerate().map(moved).collect();
        affine(input, &coordinates, input.shape(), &sampling)
    }
}

interpolating! {
    /// Enlarges or shrinks the image.
    ///
    /// Nothing is smoothed first: to shrink without aliasing, see `downscale_local_mean` and
    /// `resample_isotropic`. Ties and NaN are as for `affine_transform`. Without `grid_mode` the
    /// last sample is the last pixel, also where SciPy's rounding puts it outside the image.
    ///
    /// Returns the resized image. Order 0 keeps the type, and the others give float32 unless the
    /// input is float64.
    ///
    /// ```pycon
    /// >>> print(vm.zoom([1, 2, 3], 2, order=0, mode="nearest", grid_mode=True))
    /// [1 1 2 2 3 3]
    /// ```
    ///
    /// See also `downscale_local_mean`, `resample_isotropic` and `affine_transform`.
    fn zoom(input;
        /// The factor on each axis's length. The product is rounded, and a half to the even length.
        #[param(NonNegative)]
        zoom: PerAxis<f64>,
    ) (
        /// Whether the outer edges of the first and last pixels stay in place. Otherwise their
        /// centres do. Enlarging then samples beyond those centres, so choose another `mode` than `constant`.
        #[param(keyword, default = false)]
        grid_mode: bool,
    )
    reach = Whole, voxel_size = Changed(|voxels| {
        let ends = if grid_mode { 0.0 } else { 1.0 };
        let size = voxels.scaled(|axis| match (voxels.shape[axis], voxels.result_shape[axis]) {
            (old, new) if old == new => 1.0,
            (old, new) => (old as f64 - ends) / (new as f64 - ends),
        });
        size.iter().all(|it| it.is_normal()).then_some(size)
    }),
    |sampling| {
        let (ndim, mut sampling) = (input.ndim(), sampling);
        let zoomed = |(axis, factor): (usize, f64)| {
            let old = input.shape()[axis] as f64;
            let new = (old * factor).round_ties_even();
            let line = match grid_mode {
                _ if new < 2.0 && !grid_mode || new == 0.0 => [0.0, 1.0, 0.0],
                true => [-0.5, old / new, 0.5],
                false => [0.0, (old - 1.0) / (new - 1.0), 0.0],
            };
            (Coordinate::along(axis, ndim, line), new as usize)
        };
        let (coordinates, shape): (Vec<_>, Vec<_>) =
            zoom.expand(ndim, "zoom")?.into_iter().enumerate().map(zoomed).unzip();
        // These are the same inside the image, and only rounding could take a position out of it.
        if !grid_mode && matches!(sampling.mode, ResampleMode::Constant | ResampleMode::Wrap) {
            sampling.mode = ResampleMode::Mirror;
        }
        affine(input, &coordinates, &shape, &sampling)
    }
}

interpolating! {
    /// The image's values at a list of positions.
    ///
    /// Ties and NaN are as for `affine_transform`, except that every axis is blended. A position
    /// that is NaN or infinite gives `cval` in every mode.
    ///
    /// Returns an array in the shape of `coordinates` without its first axis. Order 0 keeps the
    /// type, and the others give float32 unless the input is float64.
    ///
    /// ```pycon
    /// >>> y, x = [0, 0.5, 1], [0, 0.5, 1]  # a profile along the diagonal
    /// >>> print(vm.map_coordinates([[0, 10], [20, 30]], [y, x], order=1))
    /// [ 0. 15. 30.]
    /// ```
    ///
    /// See also `affine_transform` and `take`.
    fn map_coordinates(input;
        /// The positions, of any real type. Its first axis has an entry for each of the image's
        /// axes, and the others are the result's.
        coordinates: &Array,
    ) ()
    reach = Whole, voxel_size = Unknown, |sampling| {
        let (ndim, given) = (input.ndim(), coordinates.shape());
        if given.len() < 2 || given[0] != ndim {
            let given = Shape(given);
            bail!(Value, "coordinates has shape {given}, and must have a first axis of {ndim} and more axes after it");
        }
        at_points(input, coordinates, &sampling)
    }
}
