//! Fitting the model to a film: first from nearest neighbours, and then from trial links.

use super::linking::Links;
use super::model::{Model, Spread};
use super::nearby::{Place, distance, dot, median, minus, plus, quantile};
use super::scene::Scene;

/// The scale of Student's distribution over its median deviation.
const SCALE_PER_DEVIATION: f64 = 1.35;
/// What is assumed of divisions counts as much as so many that were seen.
const PRIOR_DIVISIONS: f64 = 6.0;
/// The same for the shares of objects that vanish, appear and divide.
const PRIOR_OBJECTS: f64 = 100.0;
/// New objects are buds if there are so many, and their distances from others differ by this share.
const FEWEST_BUDS: usize = 8;
const BUD_SCATTER: f64 = 0.2;

fn scale_of(deviations: impl Iterator<Item = f64>) -> Option<f64> {
    median(deviations.map(f64::abs)).map(|it| it * SCALE_PER_DEVIATION)
}

fn spread_of(values: &[f64]) -> Option<Spread> {
    let middle = median(values.iter().copied())?;
    Some(Spread { middle, scale: scale_of(values.iter().map(|it| it - middle))? })
}

/// One scale for y and x, and another for z, along which positions are less sure.
fn step_scale(steps: &[Place], scene: &Scene) -> Place {
    let in_plane = Vec::from_iter(scene.axes.iter().copied().filter(|&axis| axis > 0));
    // A median length, since objects may all move along one axis.
    let lengths = steps.iter().map(|it| it[1].hypot(it[2]));
    let across = match in_plane.len() {
        2 => median(lengths).map(|it| it / 1.29),
        _ => scale_of(lengths),
    };
    let across = across.unwrap_or(0.0).max(0.03 * scene.diameter);
    [scale_of(steps.iter().map(|it| it[0])).unwrap_or(0.0).max(across / 2.0), across, across]
}

impl<'a> Model<'a> {
    pub fn guessed(scene: &'a Scene, limit: Option<f64>) -> Self {
        let population = [0, 1].map(|at| {
            let own = spread_of(&Vec::from_iter(scene.objects.iter().map(|it| it.looks[at])));
            let Spread { middle, scale } = own.unwrap_or(Spread { middle: 0.0, scale: 0.0 });
            Spread { middle, scale: scale.max(0.3) }
        });
        Self {
            scene,
            limit,
            step: step_scale(&scene.steps, scene),
            persistence: 0.0,
            first_restlessness: 0.0,
            change: [0.08; 2],
            population,
            missing: 0.03,
            new: 0.01,
            dividing: 0.01,
            // The width of points is only a guess.
            parting: match scene.has_looks[0] {
                true => Spread { middle: (1.3 * scene.diameter).ln(), scale: 0.4 },
                false => Spread { middle: (2.0 * scene.diameter).ln(), scale: 0.6 },
            },
            recoil: 0.2 * scene.diameter,
            budding: 0.02,
            inheritance: [Spread { middle: -0.55, scale: 0.3 }, Spread { middle: 0.0, scale: 0.3 }],
        }
    }

    /// Another first guess, if the links of the first `frames` have few divisions, and nearly all new
    /// objects lie beside an old one. No single bud can be told from a newcomer.
    pub fn with_budding(&self, links: &Links, frames: usize) -> Option<Self> {
        let (scene, objects) = (self.scene, &self.scene.objects);
        let (mut beside, mut inner) = (Vec::new(), 0.0);
        for pair in scene.frames[..frames].windows(2) {
            let is_inner = |it: &usize| !self.is_at_edge(objects[*it].place, [&pair[0], &pair[1]]);
            for object in pair[1].objects.clone().filter(is_inner) {
                inner += 1.0;
                if links.before[object].is_none() && links.after[object][0].is_some() {
                    let (own, other) =
                        (objects[object], pair[1].around(objects[object].place, 2).nth(1));
                    beside.extend(other.map(|it| (own, objects[it], scene.density(&pair[1]))));
                }
            }
        }
        let divisions = links.after.iter().filter(|it| it[1].is_some()).count();
        if beside.len() < FEWEST_BUDS.max(2 * divisions) {
            return None;
        }
        // Newcomers would lie at all sorts of distances, and buds lie at about one.
        let apart = Vec::from_iter(beside.iter().map(|it| distance(it.0.place, it.1.place).ln()));
        let parting = spread_of(&apart)?;
        let scatter = quantile(apart.iter().map(|it| (it - parting.middle).abs()), 0.8)?;
        let reach = (parting.middle + scatter).exp();
        let by_chance =
            median(beside.iter().map(|it| it.2))? * (1.7 * reach).powi(scene.axes.len() as i32);
        (scatter < BUD_SCATTER && by_chance < 1.0).then(|| Self {
            budding: 0.8,
            new: 0.002,
            dividing: (beside.len() as f64 / inner).min(0.1),
            parting: Spread { scale: BUD_SCATTER, ..parting },
            inheritance: self.inheritance.map(|it| Spread { middle: 0.0, ..it }),
            ..self.clone()
        })
    }

    /// This first guess, corrected by the links of the first `frames`.
    pub fn fitted(&self, links: &Links, frames: usize) -> Self {
        let (scene, mut model) = (self.scene, self.clone());
        let (objects, frames) = (&scene.objects, &scene.frames[..frames]);
        let earlier = |object: usize| {
            links.before[object].filter(|&it| {
                links.after[it][1].is_none() && objects[it].frame + 1 == objects[object].frame
            })
        };
        let step =
            |object: usize| Some(minus(objects[object].place, objects[earlier(object)?].place));
        let all = || 0..frames.last().map_or(0, |it| it.objects.end);
        let pairs = Vec::from_iter(all().filter_map(|it| Some((step(earlier(it)?)?, step(it)?))));
        let sum = |term: fn(&(Place, Place)) -> f64| pairs.iter().map(term).sum::<f64>();
        let squares = sum(|it| dot(it.0, it.0).midpoint(dot(it.1, it.1)));
        if squares > 0.0 {
            let trust = pairs.len() as f64 / (pairs.len() as f64 + 4.0);
            model.persistence = (trust * sum(|it| dot(it.0, it.1)) / squares).clamp(0.0, 1.0);
        }
        let unforeseen = |object| {
            let last = earlier(object).and_then(step).unwrap_or_default();
            Some(plus(step(object)?, -model.persistence, last))
        };
        let steps = Vec::from_iter(all().filter_map(unforeseen));
        if !steps.is_empty() {
            model.step = step_scale(&steps, scene);
            // A track's first step cannot be foreseen.
            let whole = step_scale(&Vec::from_iter(all().filter_map(step)), scene);
            model.first_restlessness = ((whole[2] / model.step[2]).powi(2) - 1.0).max(0.0);
        }
        for at in 0..2 {
            let change = |it: usize| Some(objects[it].looks[at] - objects[earlier(it)?].looks[at]);
            model.change[at] = scale_of(all().filter_map(change)).unwrap_or(0.08).max(0.03);
        }

        let (mut inner, mut missing, mut new) = (0.0, 0.0, 0.0);
        for pair in frames.windows(2) {
            let is_inner = |it: &usize| !model.is_at_edge(objects[*it].place, [&pair[0], &pair[1]]);
            for object in pair[0].objects.clone().filter(is_inner) {
                let next = links.after[object][0].filter(|it| pair[1].objects.contains(it));
                (inner, missing) = (inner + 1.0, missing + f64::from(next.is_none()));
            }
            let found = pair[1].objects.clone().filter(is_inner);
            new += found.filter(|&it| links.before[it].is_none()).count() as f64;
        }
        let divisions = Vec::from_iter(all().filter_map(|mother| {
            let [a, b] = links.after[mother];
            Some([mother, a?, b?].map(|it| objects[it]))
        }));
        let share =
            |count: f64, prior: f64| (count + prior * PRIOR_OBJECTS) / (inner + PRIOR_OBJECTS);
        model.missing = share(missing, self.missing).clamp(0.005, 0.4);
        model.new = share(new, self.new).clamp(0.002, 0.3);
        model.dividing = share(divisions.len() as f64, self.dividing).clamp(0.001, 0.1);

        let trust = divisions.len() as f64 / (divisions.len() as f64 + PRIOR_DIVISIONS);
        let blend = |prior: f64, seen: f64| prior + trust * (seen - prior);
        let blended = |prior: Spread, values: Vec<f64>| {
            spread_of(&values).map_or(prior, |seen| Spread {
                middle: blend(prior.middle, seen.middle),
                scale: blend(prior.scale, seen.scale).max(prior.scale / 2.0),
            })
        };
        let apart = divisions.iter().map(|[_, a, b]| distance(a.place, b.place).ln());
        model.parting = blended(self.parting, apart.collect());
        for at in 0..2 {
            let change =
                divisions.iter().map(|[m, a, b]| a.looks[at].midpoint(b.looks[at]) - m.looks[at]);
            model.inheritance[at] = blended(self.inheritance[at], change.collect());
        }
        let recoils = divisions.iter().flat_map(|[m, a, b]| {
            scene.axes.iter().map(|&axis| a.place[axis].midpoint(b.place[axis]) - m.place[axis])
        });
        let recoil = blend(self.recoil, scale_of(recoils).unwrap_or(0.0));
        Self { recoil: recoil.max(self.recoil / 2.0), ..model }
    }
}
