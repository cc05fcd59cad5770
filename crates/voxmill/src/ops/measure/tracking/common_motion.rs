//! How far all of a frame's objects have moved together, as when the stage drifts or jumps.

use super::nearby::{Nearby, Place, distance, median, minus, plus};

/// Fewer objects cannot tell a common movement from their own.
const FEWEST: usize = 4;
/// From so many on, their median step is too steady to do harm.
const MANY: usize = 20;
const SAMPLES: usize = 300;
/// So many objects each vote for the steps to so many others, which finds jumps of about six times
/// the distance between neighbours.
const VOTERS: usize = 48;
const VOTES: usize = 128;

/// At most `count` of the places, from all over the list.
pub(super) fn sample(places: &[Place], count: usize) -> impl Iterator<Item = Place> {
    places.iter().copied().step_by(places.len().div_ceil(count).max(1))
}

/// The median distance from an object to the nearest other.
pub(super) fn separation(places: &[Place], nearby: &Nearby) -> Option<f64> {
    let to_next = |place| Some(distance(place, places[nearby.around(place, 2).nth(1)?]));
    median(sample(places, SAMPLES).filter_map(to_next))
}

/// From some of the objects, moved by `shift`, to the nearest in the next frame.
pub(super) fn steps(
    before: &[Place],
    after: &[Place],
    nearby: &Nearby,
    shift: Place,
) -> Vec<Place> {
    let step = |place| Some(minus(after[nearby.around(place, 1).next()?], place));
    sample(before, SAMPLES).map(|it| plus(it, 1.0, shift)).filter_map(step).collect()
}

pub(super) fn common_shift(before: &[Place], after: &[Place], nearby: &Nearby) -> Place {
    let count = before.len().min(after.len());
    if count < FEWEST {
        return [0.0; 3];
    }
    let misfit = |shift| {
        let steps = steps(before, after, nearby, shift);
        median(steps.into_iter().map(|it| distance(it, [0.0; 3]))).unwrap_or(0.0)
    };
    let refined = |mut shift| {
        for _ in 0..3 {
            let steps = steps(before, after, nearby, shift);
            let along = |axis: usize| median(steps.iter().map(|it| it[axis])).unwrap_or(0.0);
            shift = plus(shift, 1.0, [0, 1, 2].map(along));
        }
        (shift, misfit(shift))
    };
    // Among few objects, some shift fits by chance.
    let needed = if count < MANY { 0.45 } else { 0.75 };
    let (still, near) = (([0.0; 3], misfit([0.0; 3])), refined([0.0; 3]));
    let best = if count >= MANY || near.1 < needed * still.1 { near } else { still };
    if best.1 <= 0.25 * separation(after, nearby).unwrap_or(0.0) {
        return best.0;
    }
    let far = refined(commonest_step(before, after, nearby));
    if far.1 < needed * best.1 { far.0 } else { best.0 }
}

/// Where the steps from some objects to all those around them lie thickest.
fn commonest_step(before: &[Place], after: &[Place], nearby: &Nearby) -> Place {
    let votes = |place| nearby.around(place, VOTES).map(move |it| minus(after[it], place));
    let votes = Vec::from_iter(sample(before, VOTERS).flat_map(votes));
    let (among, quorum) = (Nearby::of(&votes), (sample(before, VOTERS).count() / 3).max(3));
    let spread = |vote| among.around(vote, quorum).map(|it| distance(vote, votes[it])).sum::<f64>();
    let spreads = votes.iter().map(|&vote| (spread(vote), vote));
    spreads.min_by(|a, b| a.0.total_cmp(&b.0)).map_or([0.0; 3], |it| it.1)
}
