//! Linking a film's objects from its first frame to its last.

use super::Linking;
use super::matching::{Matching, OBJECTS_PER_TASK};
use super::model::{History, Model, Source, Target};
use super::nearby::{distance, median};
use super::scene::{Frame, Scene};
use rayon::prelude::*;
use voxmill_base::interrupt;

/// The model is fitted to the first frames: at least so many, and enough to have so many objects.
const TRIAL_FRAMES: usize = 4;
const TRIAL_OBJECTS: usize = 40_000;
const TRIALS: usize = 2;
/// A daughter that is seen in no more frames than this was a fragment.
const FRAGMENT_FRAMES: usize = 2;
/// How many of the nearest objects are tried as the mother of a daughter that was found late.
const LATE_MOTHERS: usize = 6;
/// A film shows mitosis if it has so many divisions, and they typically condense by this much.
const TELLING_DIVISIONS: usize = 6;
const TELLING_CONDENSATION: f64 = 0.3;

pub(super) struct Links {
    /// Each object's earlier self, or its mother.
    pub before: Vec<Option<usize>>,
    /// Its later self, or its daughters.
    pub after: Vec<[Option<usize>; 2]>,
    histories: Vec<History>,
}

/// The links, and the distance within which they were looked for.
pub(super) fn link(scene: &Scene, options: Linking) -> (Links, f64) {
    let mut guess = Model::guessed(scene, options.max_distance);
    let enough = scene.frames.partition_point(|it| it.objects.start < TRIAL_OBJECTS);
    let (trial, mut model) = (enough.max(TRIAL_FRAMES).min(scene.frames.len()), guess.clone());
    for round in 0..TRIALS {
        let mut links = Links::through(&scene.frames[..trial], &model, options);
        if round == 0
            && options.divisions
            && let Some(budding) = guess.with_budding(&links, trial)
        {
            guess = budding;
            links = Links::through(&scene.frames[..trial], &guess, options);
        }
        model = guess.fitted(&links, trial);
    }
    (Links::through(&scene.frames, &model, options), model.search_distance())
}

impl Links {
    fn through(frames: &[Frame], model: &Model, options: Linking) -> Self {
        let count = frames.last().map_or(0, |it| it.objects.end);
        let histories = (0..count).map(|object| model.started(object, false)).collect();
        let mut links =
            Self { before: vec![None; count], after: vec![[None; 2]; count], histories };
        for (index, frame) in frames.iter().enumerate().skip(1) {
            interrupt::checkpoint();
            let is_too_old = |it: &Frame| frame.number - it.number > options.max_gap as i64 + 1;
            let recent = &frames[frames[..index].partition_point(is_too_old)..index];
            links.extend(model, recent, frame, options.divisions);
        }
        if options.divisions {
            links.drop_fragments(model, frames);
            links.drop_partings(model.scene);
        }
        links
    }

    fn extend(&mut self, model: &Model, recent: &[Frame], frame: &Frame, divisions: bool) {
        let Some(last) = recent.last() else { return };
        let mut sources = Vec::new();
        for earlier in recent {
            let all = earlier.objects.clone().into_par_iter().with_min_len(OBJECTS_PER_TASK);
            let ends = all.filter(|&it| self.after[it][0].is_none());
            sources
                .par_extend(ends.map(|it| model.source(it, self.histories[it], [earlier, frame])));
        }
        let all = frame.objects.clone().into_par_iter().with_min_len(OBJECTS_PER_TASK);
        let targets: Vec<_> = all.map(|it| model.target(it, [last, frame])).collect();
        let mut matching = Matching::one_to_one(model, &sources, &targets, frame);
        if divisions {
            matching.add_divisions(model, &sources, &targets, frame);
        }
        let first = frame.objects.start;
        for (source, (chosen, _)) in sources.iter().zip(&matching.chosen) {
            self.after[source.object] = chosen.map(|it| Some(first + it?));
            for &target in chosen.iter().flatten() {
                self.before[first + target] = Some(source.object);
                self.histories[first + target] = match chosen[1] {
                    Some(_) => model.started(first + target, true),
                    None => model.continued(source, &targets[target]),
                };
            }
        }
        // A fragment that rejoins its object makes no clump.
        let is_established = |it: &Source| {
            it.history.age as i64
                >= (FRAGMENT_FRAMES as i64).min(last.number - model.scene.frames[0].number)
        };
        for source in sources.iter().filter(|it| it.elapsed == 1.0 && is_established(it)) {
            if self.after[source.object][0].is_none() {
                self.note_clump(model, source, frame);
            }
        }
        for (index, target) in targets.iter().enumerate().filter(|_| divisions) {
            if matching.owners[index].is_none() {
                self.find_late_mother(model, (first + index, target), recent, frame);
            }
        }
    }

    /// Marks the object that has grown by about the size of a lost one beside it.
    fn note_clump(&mut self, model: &Model, lost: &Source, frame: &Frame) {
        let objects = &model.scene.objects;
        let size = |object: usize| objects[object].looks[0].exp();
        for host in frame.around(lost.expected, 1) {
            let Some(earlier) = self.before[host] else { continue };
            self.histories[host].is_clump |= size(host) - size(earlier)
                > (0.5 * size(lost.object)).max(0.3 * size(earlier))
                && distance(objects[host].place, lost.expected) < model.scene.diameter;
        }
    }

    /// A daughter may have been missed at first, so that her sister was taken for their mother.
    fn find_late_mother(
        &mut self,
        model: &Model,
        late: (usize, &Target),
        recent: &[Frame],
        frame: &Frame,
    ) {
        let mut best = (0.0, None);
        for pair in recent.windows(2) {
            let frames = [&pair[0], &pair[1]];
            let missed = model.missing.ln() * (frame.number - pair[1].number) as f64;
            for mother in pair[0].around(late.1.object.place, LATE_MOTHERS) {
                let [Some(sister), None] = self.after[mother] else { continue };
                if !pair[1].objects.contains(&sister) {
                    continue;
                }
                let source = model.source(mother, self.histories[mother], frames);
                let target = model.target(sister, frames);
                let Some(gain) = model.division(&source, [&target, late.1]) else { continue };
                let net = gain + missed - model.link(&source, &target).unwrap_or(0.0);
                if net > best.0 {
                    best = (net, Some(mother));
                }
            }
        }
        if let Some(mother) = best.1 {
            (self.after[mother][1], self.before[late.0]) = (Some(late.0), Some(mother));
        }
    }

    /// In a film whose dividing nuclei shrink and brighten, two that touch and show neither have only
    /// been told apart at last.
    fn drop_partings(&mut self, scene: &Scene) {
        let objects = &scene.objects;
        let rated = |mother: usize| {
            let daughters = [self.after[mother][0]?, self.after[mother][1]?];
            let ([a, b], usual) =
                (daughters.map(|it| objects[it].looks), self.histories[mother].usual_looks);
            let shrunk =
                if scene.has_looks[0] { usual[0] - (a[0].exp() + b[0].exp()).ln() } else { 0.0 };
            Some((mother, daughters, shrunk + a[1].midpoint(b[1]) - usual[1]))
        };
        let divisions = Vec::from_iter((0..self.after.len()).filter_map(rated));
        let typical = median(divisions.iter().map(|it| it.2)).unwrap_or(0.0);
        if divisions.len() < TELLING_DIVISIONS || typical < TELLING_CONDENSATION {
            return;
        }
        for (mother, daughters, condensation) in divisions {
            let [a, b] = daughters.map(|it| objects[it]);
            let touching = [a, b].map(|it| scene.width_of(it.looks[0].exp()) / 2.0);
            // A mother that was condensed when it was first seen has no past to be compared with.
            let is_small = objects[mother].looks[0] < scene.size.ln();
            let is_unknown = self.histories[mother].age < FRAGMENT_FRAMES && is_small;
            let is_parted = distance(a.place, b.place) > 1.5 * (touching[0] + touching[1]);
            if condensation < typical / 3.0 && !is_unknown && !is_parted {
                let [kept, other] =
                    if a.looks[0] >= b.looks[0] { daughters } else { [daughters[1], daughters[0]] };
                (self.after[mother], self.before[other]) = ([Some(kept), None], None);
            }
        }
    }

    /// An object that is found in two pieces for a moment has not divided.
    fn drop_fragments(&mut self, model: &Model, frames: &[Frame]) {
        let objects = &model.scene.objects;
        for mother in (0..self.after.len()).rev() {
            let [Some(a), Some(b)] = self.after[mother] else { continue };
            let frames_seen = |daughter: usize| {
                let selves = std::iter::successors(Some(daughter), |&it| self.after[it][0]);
                let (count, end) = (1..).zip(selves.take(FRAGMENT_FRAMES + 1)).last()?;
                let own = frames.partition_point(|it| it.objects.end <= end);
                // It may have left the field, or been missed in the film's last frame.
                let has_vanished = own + 2 < frames.len()
                    && !model.is_at_edge(objects[end].place, [&frames[own], &frames[own + 1]]);
                (count <= FRAGMENT_FRAMES && has_vanished).then_some(count)
            };
            let (kept, fragment) = match [a, b].map(|it| frames_seen(it).unwrap_or(usize::MAX)) {
                [usize::MAX, usize::MAX] => continue,
                [first, second] if first < second => (b, a),
                _ => (a, b),
            };
            (self.after[mother], self.before[fragment]) = ([Some(kept), None], None);
        }
    }
}
