//! How likely a step, a division or a new object is. Each gain is the logarithm of the odds against
//! the earlier object vanishing and the later ones being new, so gains can be added and compared.

use super::nearby::{Place, distance, dot, minus, plus};
use super::scene::{Frame, Object, Scene};
use std::f64::consts::PI;

/// The spread of the changes in size and brightness where those are abrupt, as in mitosis.
const ABRUPT: [f64; 2] = [0.45, 0.35];
/// The share of abrupt steps: usually, and around a mitosis or at the field's edge.
const ABRUPT_SHARE: [f64; 2] = [0.03, 0.4];
/// The chance that an object at the field's edge is new, or is gone in the next frame.
const TURNOVER_AT_EDGE: f64 = 0.3;
/// How much likelier a nucleus is to divide once it has shrunk or brightened.
const CONDENSED_ODDS: f64 = 6.0;

/// The middle and the scale of a distribution with heavy tails.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub middle: f64,
    pub scale: f64,
}

impl Spread {
    fn density(self, value: f64) -> f64 {
        student(value - self.middle, self.scale)
    }
}

/// Student's density with 4 degrees of freedom.
fn student(value: f64, scale: f64) -> f64 {
    let base = 1.0 + (value / scale).powi(2) / 4.0;
    0.375 / (scale * base * base * base.sqrt())
}

/// What a track's past says about an object.
#[derive(Clone, Copy, Default)]
pub(super) struct History {
    pub velocity: Place,
    /// The variance of its steps over that of all objects', less 1.
    pub restlessness: f64,
    /// A running mean of its looks.
    pub usual_looks: [f64; 2],
    /// It has shrunk or brightened, as a nucleus does before it divides.
    pub is_condensed: bool,
    pub is_newborn: bool,
    /// In how many frames it was seen before.
    pub age: usize,
    /// It has swallowed a neighbour, so it is two objects that were found as one.
    pub is_clump: bool,
}

/// An object that may go on in a later frame.
pub(super) struct Source {
    pub object: usize,
    pub history: History,
    pub expected: Place,
    /// How many frames later.
    pub elapsed: f64,
    pub is_at_edge: bool,
    looks: [f64; 2],
}

/// An object that may continue an earlier one.
pub(super) struct Target {
    pub object: Object,
    pub is_at_edge: bool,
    /// The density of new objects at its place and with its looks.
    novelty: f64,
}

#[derive(Clone)]
pub(super) struct Model<'a> {
    pub scene: &'a Scene,
    /// The farthest step, if the user has set one.
    pub limit: Option<f64>,
    /// The scale of a step along each axis.
    pub step: Place,
    /// The share of a step that the next one repeats.
    pub persistence: f64,
    /// That of an object without a past.
    pub first_restlessness: f64,
    /// The scale of the change in looks from frame to frame.
    pub change: [f64; 2],
    pub population: [Spread; 2],
    /// The shares of a frame's objects that are missing from the next, are new, and divide.
    pub missing: f64,
    pub new: f64,
    pub dividing: f64,
    /// The logarithm of the distance between sisters.
    pub parting: Spread,
    /// The scale of the step from a mother to the middle between her daughters.
    pub recoil: f64,
    /// The share of divisions in which one daughter stays where the mother was.
    pub budding: f64,
    /// The daughters' mean looks less their mother's.
    pub inheritance: [Spread; 2],
}

impl Model<'_> {
    /// How far from its expected place an object is looked for, one frame later.
    pub fn search_distance(&self) -> f64 {
        self.limit.unwrap_or((3.0 * self.scene.diameter).max(10.0 * self.step[0].max(self.step[2])))
    }

    pub fn is_at_edge(&self, place: Place, frames: [&Frame; 2]) -> bool {
        let margin = self.scene.diameter / 2.0 + self.step[2];
        frames.iter().any(|frame| self.scene.is_at_edge(place, frame, margin))
    }

    /// `frames` are the object's own and the later one.
    pub fn source(&self, object: usize, history: History, frames: [&Frame; 2]) -> Source {
        let Object { frame, place, looks } = self.scene.objects[object];
        let elapsed = (frames[1].number - frame) as f64;
        let carried: f64 = (1..=elapsed as i32).map(|it| self.persistence.powi(it)).sum();
        let expected = plus(place, carried, history.velocity);
        let is_at_edge = self.is_at_edge(expected, frames);
        Source { object, history, expected, elapsed, is_at_edge, looks }
    }

    /// `frames` are the one before, and the object's own.
    pub fn target(&self, object: usize, frames: [&Frame; 2]) -> Target {
        let object = self.scene.objects[object];
        let is_at_edge = self.is_at_edge(object.place, frames);
        let share = if is_at_edge { TURNOVER_AT_EDGE } else { self.new };
        let looks = self.over_looks(|at| {
            let Spread { middle, scale } = self.population[at];
            student(object.looks[at] - middle, if is_at_edge { 2.0 * scale } else { scale })
        });
        Target { object, is_at_edge, novelty: share * self.scene.density(frames[1]) * looks }
    }

    fn over_looks(&self, density: impl Fn(usize) -> f64) -> f64 {
        (0..2).filter(|&at| self.scene.has_looks[at]).map(density).product()
    }

    /// The square of a step's length in units of the usual step, for each axis.
    pub fn surprise(&self, step: Place) -> f64 {
        let scaled = [0, 1, 2].map(|axis| step[axis] / self.step[axis]);
        dot(scaled, scaled) / self.scene.axes.len() as f64
    }

    /// Student's density of a step, whose variance is `factor` times the usual one and `extra` squared.
    fn moving(&self, step: Place, factor: f64, extra: f64) -> f64 {
        let (mut squares, mut volume) = (0.0, 1.0);
        for &axis in &self.scene.axes {
            let variance = factor * self.step[axis].powi(2) + extra * extra;
            (squares, volume) = (squares + step[axis].powi(2) / variance, volume * variance);
        }
        let (base, ndim) = (1.0 + squares / 4.0, self.scene.axes.len());
        [0.375, 0.159, 0.0746][ndim - 1] / (volume * base.powi(4 + ndim as i32)).sqrt()
    }

    /// The odds that an object is seen in the later frame.
    fn survival(&self, source: &Source) -> f64 {
        match (source.elapsed > 1.0, source.is_at_edge) {
            (false, false) => 1.0 / self.missing - 1.0,
            (false, true) => 1.0 / TURNOVER_AT_EDGE.max(self.missing) - 1.0,
            (true, false) => 2.0 / (source.elapsed - 1.0).powi(2),
            (true, true) => 0.3 / (source.elapsed - 1.0).powi(2),
        }
    }

    fn reaches(&self, source: &Source, target: &Target) -> bool {
        distance(source.expected, target.object.place)
            <= self.search_distance() * source.elapsed.sqrt()
    }

    /// The gain of taking two objects for one, if there is any.
    pub fn link(&self, source: &Source, target: &Target) -> Option<f64> {
        if !self.reaches(source, target) {
            return None;
        }
        let (step, history) = (minus(target.object.place, source.expected), &source.history);
        let change = |at: usize| target.object.looks[at] - source.looks[at];
        let variance = source.elapsed.powf(1.0 + self.persistence) * (1.0 + history.restlessness);
        let is_cut = source.is_at_edge || target.is_at_edge;
        let steady = self.moving(step, variance, 0.0);
        let jump = self.moving(step, variance, 0.35 * self.scene.diameter);
        let alike = self.over_looks(|at| student(change(at), self.change[at]));
        let changed = self.over_looks(|at| student(change(at), ABRUPT[at].max(self.change[at])));
        let share = ABRUPT_SHARE[usize::from(is_cut || history.is_condensed || history.is_newborn)];
        let density = (1.0 - share) * steady * alike
            + share * (0.45 * (steady + jump) * changed + 0.1 * jump * alike);
        let odds = density * self.survival(source) / target.novelty;
        // Within a distance that the user has set, any link is better than none.
        let gain = if self.limit.is_some() { odds.ln_1p() } else { odds.ln() };
        (gain > 0.0 && gain.is_finite()).then_some(gain)
    }

    /// The gain of taking two objects for the daughters of another, if there is any.
    pub fn division(&self, mother: &Source, daughters: [&Target; 2]) -> Option<f64> {
        if mother.history.is_clump || !daughters.iter().all(|it| self.reaches(mother, it)) {
            return None;
        }
        let [a, b] = daughters.map(|it| it.object);
        let step = minus(plus(a.place, 0.5, minus(b.place, a.place)), mother.expected);
        let (apart, ndim) = (distance(a.place, b.place), self.scene.axes.len());
        let stays = |it: Object| self.moving(minus(it.place, mother.expected), mother.elapsed, 0.0);
        let around = 0.85 * self.moving(step, mother.elapsed, self.recoil)
            + 0.15 * self.moving(step, mother.elapsed, apart / 2.5);
        let middle = (1.0 - self.budding) * around + self.budding * stays(a).midpoint(stays(b));
        let sphere = [2.0, 2.0 * PI * apart, 4.0 * PI * apart * apart][ndim - 1];
        let parting = 2.0 * self.parting.density(apart.ln()) / (apart * sphere);
        let looks = self.over_looks(|at| {
            self.inheritance[at].density(a.looks[at].midpoint(b.looks[at]) - mother.looks[at])
                * student(a.looks[at] - b.looks[at], [0.15f64, 0.1][at].max(1.5 * self.change[at]))
        });
        let readiness = match mother.history {
            History { is_newborn: true, .. } => 0.1,
            History { is_condensed: true, .. } => CONDENSED_ODDS,
            _ => 1.0,
        };
        let odds = self.dividing * readiness * self.survival(mother) * middle * parting * looks;
        let gain = (odds / (daughters[0].novelty * daughters[1].novelty)).ln();
        (gain > 0.0 && gain.is_finite()).then_some(gain)
    }

    /// Whether a link is so usual that no division is looked for in its place.
    pub fn is_plain(&self, source: &Source, target: &Target) -> bool {
        let is_alike =
            |at: usize| (target.object.looks[at] - source.looks[at]).abs() <= 4.0 * self.change[at];
        self.surprise(minus(target.object.place, source.expected)) < 6.0 * source.elapsed
            && (0..2).all(is_alike)
    }

    /// The history of an object that starts a track.
    pub fn started(&self, object: usize, is_newborn: bool) -> History {
        let (usual_looks, restlessness) =
            (self.scene.objects[object].looks, self.first_restlessness);
        History { usual_looks, restlessness, is_newborn, ..History::default() }
    }

    /// The history of an object that continues another.
    pub fn continued(&self, source: &Source, target: &Target) -> History {
        let (Object { place, looks, .. }, past) = (target.object, &source.history);
        let step = minus(place, self.scene.objects[source.object].place);
        let surprise = self.surprise(minus(place, source.expected)) / source.elapsed;
        let [grown, brightened] = [0, 1].map(|at| looks[at] - past.usual_looks[at]);
        let is_changed = -grown > (3.0 * self.change[0]).max(0.2)
            || brightened > (3.0 * self.change[1]).max(0.15);
        History {
            velocity: plus([0.0; 3], 1.0 / source.elapsed, step),
            restlessness: (0.8 * past.restlessness + 0.15 * (surprise.min(50.0) - 1.0)).max(-0.3),
            usual_looks: [0, 1].map(|at| 0.75 * past.usual_looks[at] + 0.25 * looks[at]),
            is_condensed: is_changed && !target.is_at_edge,
            is_newborn: false,
            age: past.age + 1,
            is_clump: past.is_clump && looks[0] - source.looks[0] > -0.3,
        }
    }
}
