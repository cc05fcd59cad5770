//! Measuring and undoing the drift of a film.

use super::drift_follower::Follower;
use crate::internal::ExprInternals;
use crate::ops::common::axes::pixel_size;
use crate::ops::common::films::{each_frame, frames_of};
use crate::ops::common::label_inputs::no_objects;
use crate::ops::common::operands::ensure_shape;
use crate::registry::{Arguments, Out, Survey, Value};
use crate::{Array, Expr, PerAxis, ResampleMode, Result, Table, median, shift};
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_macros::operation;

/// Measures how far each frame of a film has drifted from the first.
///
/// Each frame is compared with an earlier one by cross-correlation, after uneven lighting and noise
/// have been filtered out. That earlier frame is kept for as long as the scene resembles it, so that
/// small errors do not add up. A frame that matches nothing, such as a dark one, is taken not to have
/// moved, with a warning. A step may be up to about a third of the field.
///
/// Frames of over a million pixels are binned to that size first. No drift is looked for along an axis
/// of fewer than 8 pixels. NaN and infinities are errors.
///
/// Returns a table with a row for each frame. Its columns `shift-0` and so on say how far to move that
/// frame to lay it on the first, and `frame` counts from 0.
///
/// ```pycon
/// >>> scene = np.random.default_rng(0).random((80, 80))
/// >>> table = vm.measure_drift([scene[8:72, 8:72], scene[5:69, 10:74]])
/// >>> print(table["shift-0"].round(), table["shift-1"].round())
/// [ 0. -3.] [0. 2.]
/// ```
///
/// See also `correct_drift` and `phase_cross_correlation`.
#[operation(reach = Film { start: surveyed })]
pub fn measure_drift(
    /// Time, and then 1 to 3 axes.
    film: &Array,
    /// The size of a pixel along each axis of a frame. The shifts are in its unit.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Table> {
    let frames = frames_of("film", film)?;
    let spacing = pixel_size(&frames[0], &spacing)?;
    let table = table_of(&followed(frames)?.shifts, &spacing)?;
    Ok(table.with_column("frame", Cells::ints(table.len(), |row| row as i64)?))
}

/// Moves each frame of a film so that it lies on the first.
///
/// The drift is that of `measure_drift`. In a pipeline, all channels are moved alike, by the drift
/// that they show together.
///
/// Returns a film of the input's shape. Order 0 keeps the type, and the others give float32 unless
/// the input is float64.
///
/// ```pycon
/// >>> scene = np.random.default_rng(0).random((80, 80))
/// >>> steady = vm.correct_drift([scene[8:72, 8:72], scene[5:69, 10:74]], order=0).numpy()
/// >>> print(np.array_equal(steady[0, :60, 2:], steady[1, :60, 2:]))
/// True
/// ```
///
/// See also `measure_drift`, `correct_bleaching` and `shift`.
#[operation(reach = Film { start: surveyed })]
pub fn correct_drift(
    /// Time, and then 1 to 3 axes.
    film: &Array,
    /// Another film of its shape in which to measure the drift, such as a steadier channel.
    reference: Option<&Array>,
    /// The order of interpolation, as for `shift`. With 0, frames move by whole pixels.
    #[param(keyword, default = 1, Within(0, 3))]
    order: usize,
    /// What fills the edge that has left the field. By default it is the frame's median, which passes
    /// for background. Give 0 for labels.
    cval: Option<f64>,
    out: Out,
) -> Result<Array> {
    ensure_shape("reference", reference, film)?;
    let shifts = followed(frames_of("film", reference.unwrap_or(film))?)?.shifts;
    let dtype = if order == 0 { film.dtype() } else { film.dtype().float_result() };
    each_frame(film, dtype, |time, frame| moved(frame, &shifts[time], order, cval))
}

fn followed(frames: Vec<Array>) -> Result<Follower> {
    let mut follower = Follower::default();
    frames.into_iter().try_for_each(|frame| follower.add(&[frame]))?;
    follower.warn_of_lost_frames();
    Ok(follower)
}

fn table_of(shifts: &[Vec<f64>], spacing: &[f64]) -> Result<Table> {
    let column = |(axis, size): (usize, &f64)| {
        Ok((format!("shift-{axis}"), Cells::reals(shifts.len(), |row| shifts[row][axis] * size)?))
    };
    spacing.iter().enumerate().map(column).collect::<Result<Vec<_>>>().map(Table::new)
}

fn moved(frame: &Array, by: &[f64], order: usize, cval: Option<f64>) -> Result<Array> {
    // A constant border would blank a whole plane for a small part of a step, so only whole steps do.
    let whole = Vec::from_iter(by.iter().map(|it| it.round()));
    let by = if order == 0 { &whole } else { by };
    let inside = shift(frame, by).order(order as i64).mode(ResampleMode::Nearest).run()?;
    if whole.iter().all(|&it| it == 0.0) {
        return Ok(inside);
    }
    let outside = shift(&no_objects(frame)?, &whole[..]).order(0).cval(1.0).run()?;
    let fill = cval.map_or_else(|| median(frame).run().map(|it| it.to_f64()), Ok)?;
    outside.gt(0).select(Expr::from(fill).rounded_to(inside.dtype()), &inside).eval()
}

fn surveyed(_: &Arguments) -> Result<Box<dyn Survey>> {
    Ok(Box::new(Follower::default()))
}

impl Survey for Follower {
    fn joins_channels(&self) -> bool {
        true
    }

    fn add(&mut self, channels: &[Arguments]) -> Result<()> {
        let measured = |arguments: &Arguments| {
            let (frame, reference) =
                (arguments.get("film")?, arguments.get::<Option<Array>>("reference")?);
            ensure_shape("reference", reference.as_ref(), &frame)?;
            Ok(reference.unwrap_or(frame))
        };
        Follower::add(self, &channels.iter().map(measured).collect::<Result<Vec<_>>>()?)
    }

    fn finish(&mut self, _: Option<f64>) -> Result<()> {
        self.warn_of_lost_frames();
        Ok(())
    }

    fn result(&self, time: usize, arguments: &Arguments) -> Result<Value> {
        let frame: Array = arguments.get("film")?;
        // A dry run must make every pass.
        let by = self.shifts.get(time).cloned().unwrap_or(vec![1.0; frame.ndim()]);
        match arguments.get("order")? {
            Some(order) => moved(&frame, &by, order, arguments.get("cval")?).map(Value::Array),
            None => {
                table_of(&[by], &pixel_size(&frame, &arguments.get("spacing")?)?).map(Value::Table)
            }
        }
    }
}
