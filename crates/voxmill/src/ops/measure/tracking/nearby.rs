//! Points, and a search for the nearest of them.

use crate::ops::measure::nearest::Point;
use nabo::{KDTree, NotNan};

/// Along z, y and x. Axes that an image lacks are 0.
pub(crate) type Place = [f64; 3];

/// The tree cannot split points that are nearly equal, so they lie on a grid of so many steps.
const GRID: f64 = (1u64 << 30) as f64;

pub(super) fn minus(a: Place, b: Place) -> Place {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

/// `a + factor * b`.
pub(super) fn plus(a: Place, factor: f64, b: Place) -> Place {
    [a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]]
}

pub(super) fn dot(a: Place, b: Place) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(super) fn distance(a: Place, b: Place) -> f64 {
    dot(minus(a, b), minus(a, b)).sqrt()
}

/// The value that this share of the others lie below, if there is any.
pub(super) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    let rank = (values.len() as f64 * share) as usize;
    (rank < values.len()).then(|| *values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    quantile(values, 0.5)
}

pub(super) struct Nearby {
    tree: Option<KDTree<f64, Point>>,
    count: usize,
    step: f64,
}

impl Nearby {
    pub fn of(places: &[Place]) -> Self {
        let largest = places.iter().flatten().fold(0.0, |most, it| it.abs().max(most));
        let step = if largest > 0.0 { largest / GRID } else { 1.0 };
        let points = Vec::from_iter(places.iter().map(|&it| on_grid(it, step)));
        Self { tree: (!places.is_empty()).then(|| KDTree::new(&points)), count: places.len(), step }
    }

    /// The indices of up to `count` points, the nearest first.
    pub fn around(&self, place: Place, count: usize) -> impl Iterator<Item = usize> + use<> {
        let (count, point) = (count.min(self.count) as u32, on_grid(place, self.step));
        let found = self.tree.as_ref().map(|tree| tree.knn(count, &point));
        found.unwrap_or_default().into_iter().map(|it| it.index as usize)
    }
}

fn on_grid(place: Place, step: f64) -> Point {
    Point(place.map(|it| NotNan::new((it / step).round()).unwrap_or_default()))
}
