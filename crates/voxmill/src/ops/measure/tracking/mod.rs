//! Following objects through time.
//!
//! The device measures the objects, and the host links them: [`scene`] removes their common
//! movement, [`learning`] fits a [`model`] of their steps and divisions, and [`linking`] finds the
//! likeliest [`matching`] for each frame.

mod assignment;
mod common_motion;
mod film;
mod learning;
mod linking;
mod matching;
mod model;
mod nearby;
mod scene;
mod tracks;

pub(crate) use tracks::Detections;

use crate::ops::common::films::each_frame;
use crate::registry::Out;
use crate::{Array, DType, PerAxis, Result, Table};
use film::LabelFilm;
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_macros::operation;

/// What the user may choose.
#[derive(Clone, Copy)]
pub(crate) struct Linking {
    pub max_distance: Option<f64>,
    pub max_gap: usize,
    pub divisions: bool,
}

impl Default for Linking {
    fn default() -> Self {
        Self { max_distance: None, max_gap: 2, divisions: true }
    }
}

/// Declares an operation that links a film's labels. Its body gets the linked film.
macro_rules! on_linked_labels {
    (
        $(#[$doc:meta])* fn $name:ident($labels:ident; $($own:tt)*) -> $result:ident,
        $survey:path, |$film:ident| $body:expr
    ) => {
        $(#[$doc])*
        #[operation(reach = Film { start: $survey })]
        pub fn $name(
            /// Integer labels, with time and then 1 to 3 axes. Their ids need not agree between frames.
            $labels: &Array,
            /// The film that they were found in. Brightness helps to tell objects apart, and to see divisions.
            intensity_image: Option<&Array>,
            /// The size of a pixel along each axis of a frame. Positions and distances are in its unit.
            #[param(keyword, Positive)]
            spacing: Option<PerAxis<f64>>,
            /// The farthest that an object may be from where it is expected in the next frame. By default
            /// it is 3 times an object's width, or 10 times a usual step if that is more.
            #[param(Positive, length)]
            max_distance: Option<f64>,
            /// For how many frames in a row an object may be missing.
            #[param(default = 2, Within(0, 100))]
            max_gap: usize,
            /// Whether objects can divide.
            #[param(default = true)]
            divisions: bool,
            $($own)*
        ) -> Result<$result> {
            let options = Linking { max_distance, max_gap, divisions };
            let $film = LabelFilm::linked($labels, intensity_image, spacing, options)?;
            $body
        }
    };
}

on_linked_labels! {
    /// Follows labelled objects through time, across gaps and divisions.
    ///
    /// Whatever all objects move together, as when the stage drifts, is set aside. How far they step,
    /// how much their size and brightness change, and how often they vanish and divide is learnt from
    /// the film. Each frame then gets the links that are likeliest as a whole.
    ///
    /// Tracks are counted from 1 in the order in which they start. A track ends where it divides, and
    /// each daughter starts a new one whose `parent_track` is the mother's. Otherwise that is 0.
    ///
    /// Returns a table with a row for each object in each frame, and the columns `label`, `area`,
    /// `centroid-0` and so on, `track`, `parent_track` and `frame`.
    ///
    /// ```pycon
    /// >>> labels = np.zeros((2, 20, 40), "uint8")
    /// >>> labels[0, 5:10, 5:10], labels[0, 5:10, 25:30] = 1, 2
    /// >>> labels[1, 6:11, 5:10], labels[1, 5:10, 27:32] = 2, 1
    /// >>> table = vm.track_objects(labels)
    /// >>> print(table["frame"], table["label"], table["track"])
    /// [0 0 1 1] [1 2 1 2] [1 2 2 1]
    /// ```
    ///
    /// See also `measure_tracks`, `track_labels` and `track_points`.
    fn track_objects(labels;) -> Table, film::objects, |film| film.objects()
}

on_linked_labels! {
    /// Gives each labelled object the number of its track, so that it keeps one id through time.
    ///
    /// The tracks are those of `track_objects`.
    ///
    /// Returns uint32 labels of the film's shape.
    ///
    /// ```pycon
    /// >>> print(vm.track_labels([[1, 1, 1, 0, 0, 0, 0, 2, 2], [0, 7, 7, 7, 0, 0, 0, 3, 3]]))
    /// [[1 1 1 0 0 0 0 2 2]
    ///  [0 1 1 1 0 0 0 2 2]]
    /// ```
    ///
    /// See also `track_objects` and `regionprops_table`.
    fn track_labels(labels; out: Out,) -> Array, film::labels,
    |film| each_frame(labels, DType::U32, |time, frame| film.relabelled(time, frame))
}

on_linked_labels! {
    /// Follows labelled objects through time, and measures each track.
    ///
    /// The tracks are those of `track_objects`. `length` adds up the straight steps between a track's
    /// centroids, and `displacement` is the distance from its first to its last. `speed` is the length
    /// over the `duration`, and NaN for a track of one frame. Any drift of the stage is part of them.
    ///
    /// Returns a table with a row for each track, and the columns `track`, `parent_track`,
    /// `first_frame`, `last_frame`, `num_frames` (those in which it was found), `divides`, `duration`,
    /// `length`, `displacement` and `speed`.
    ///
    /// ```pycon
    /// >>> labels = [[1, 1, 1, 0, 0], [0, 1, 1, 1, 0], [0, 0, 1, 1, 1]]
    /// >>> table = vm.measure_tracks(labels, spacing=0.5, interval=10)
    /// >>> print(table["length"], table["duration"], table["speed"])
    /// [1.] [20.] [0.05]
    /// ```
    ///
    /// See also `track_objects` and `correct_drift`.
    fn measure_tracks(
        labels;
        /// The seconds between frames, which a pipeline takes from the file. Without them, times are in frames.
        #[param(Positive)]
        interval: Option<f64>,
    ) -> Table, film::tracks, |film| film.tracks(interval)
}

/// Follows points through time, across gaps and divisions.
///
/// This is `track_objects` for objects that are in a table already, such as spots. Divisions are
/// found far more surely with `sizes`.
///
/// Returns a table with the columns `track` and `parent_track`, and a row for each point in the
/// order given.
///
/// ```pycon
/// >>> positions = [[10, 10], [10, 50], [11, 51], [12, 10], [12, 52]]
/// >>> print(vm.track_points(positions, frames=[0, 0, 1, 2, 2])["track"])
/// [1 2 2 1 2]
/// ```
///
/// See also `track_objects` and `blob_log`.
#[operation(reach = Whole)]
pub fn track_points(
    /// A row of 1 to 3 coordinates for each point, all in one unit.
    #[param(host)]
    positions: &Array,
    /// Each point's frame, as a whole number.
    #[param(host)]
    frames: &Array,
    /// Each one's area, or its volume in 3D, in the unit of the positions.
    #[param(host)]
    sizes: Option<&Array>,
    /// The farthest that a point may be from where it is expected in the next frame. By default it is
    /// chosen from the points' steps, and from their sizes or the distances between them.
    #[param(keyword, Positive)]
    max_distance: Option<f64>,
    /// For how many frames in a row a point may be missing.
    #[param(default = 2, Within(0, 100))]
    max_gap: usize,
    /// Whether points can divide.
    #[param(default = true)]
    divisions: bool,
) -> Result<Table> {
    let &[count, ndim @ 1..=3] = positions.shape() else {
        let shape = Shape(positions.shape());
        bail!(
            Value,
            "positions has shape {shape}, and must have a row of 1 to 3 numbers for each point"
        );
    };
    let reals = |array: &Array| array.astype(DType::F64).eval()?.to_vec::<f64>();
    let column = |name: &str, array: &Array, rule: &str, holds: fn(&f64) -> bool| {
        if array.shape() != [count] {
            let shape = Shape(array.shape());
            bail!(
                Value,
                "{name} has shape {shape}, and must have one number for each of {count} points"
            );
        }
        let values = reals(array)?;
        match values.iter().find(|it| !holds(it)) {
            Some(value) => bail!(Value, "{name} holds {value}, and each must be {rule}"),
            None => Ok(values),
        }
    };
    let frames =
        column("frames", frames, "a whole number", |it| it.fract() == 0.0 && it.abs() < 1e15)?;
    let sizes = sizes.map(|it| column("sizes", it, "above 0", |it| it.is_finite() && *it > 0.0));
    let detections = Detections {
        frames: frames.into_iter().map(|it| it as i64).collect(),
        places: reals(positions)?
            .chunks(ndim)
            .map(|it| tracks::place_of(it.iter().copied()))
            .collect(),
        sizes: sizes.transpose()?,
        intensities: None,
        field: None,
    };
    Ok(Table::new(detections.linked(Linking { max_distance, max_gap, divisions })?.columns()?))
}
