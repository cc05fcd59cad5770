//! Matching one frame's objects to earlier ones: one to one first, and then with divisions wherever
//! those gain more.

use super::assignment::{Edge, best_matching};
use super::model::{Model, Source, Target};
use super::nearby::{Nearby, minus, plus};
use super::scene::Frame;
use rayon::prelude::*;

/// How many of the nearest objects are tried as an object's next self, mother and sister.
const SUCCESSORS: usize = 6;
const MOTHERS: usize = 10;
const SISTERS: usize = 3;
/// Fewer objects are not worth another thread.
pub(super) const OBJECTS_PER_TASK: usize = 512;

pub(super) struct Matching {
    /// Each source's targets, by their places in the frame, and what it gains by them.
    pub chosen: Vec<([Option<usize>; 2], f64)>,
    /// Each target's source.
    pub owners: Vec<Option<usize>>,
    edges: Vec<Vec<Edge>>,
}

struct Division {
    mother: usize,
    daughters: [usize; 2],
    gain: f64,
}

impl Matching {
    pub fn one_to_one(
        model: &Model,
        sources: &[Source],
        targets: &[Target],
        frame: &Frame,
    ) -> Self {
        let edges_of = |source: &Source| {
            let near = frame.around(source.expected, SUCCESSORS).map(|it| it - frame.objects.start);
            near.filter_map(|it| Some((it, model.link(source, &targets[it])?))).collect()
        };
        let edges: Vec<_> =
            sources.par_iter().with_min_len(OBJECTS_PER_TASK).map(edges_of).collect();
        let best = best_matching(&edges, targets.len());
        let (chosen, owners) = (vec![([None; 2], 0.0); sources.len()], vec![None; targets.len()]);
        let mut matching = Self { chosen, owners, edges };
        for (source, target) in best.into_iter().enumerate() {
            matching.give(source, [target, None], matching.gain(source, target));
        }
        matching
    }

    fn gain(&self, source: usize, target: Option<usize>) -> f64 {
        self.edges[source].iter().find(|it| Some(it.0) == target).map_or(0.0, |it| it.1)
    }

    fn give(&mut self, source: usize, targets: [Option<usize>; 2], gain: f64) {
        for old in self.chosen[source].0.into_iter().flatten() {
            self.owners[old].take_if(|owner| *owner == source);
        }
        targets.into_iter().flatten().for_each(|new| self.owners[new] = Some(source));
        self.chosen[source] = (targets, gain);
    }

    pub fn add_divisions(
        &mut self,
        model: &Model,
        sources: &[Source],
        targets: &[Target],
        frame: &Frame,
    ) {
        let is_plain = |source: usize| {
            self.chosen[source].0[0]
                .is_some_and(|it| model.is_plain(&sources[source], &targets[it]))
        };
        let nearby = Nearby::of(&Vec::from_iter(sources.iter().map(|it| it.expected)));
        let divisions_with = |first: usize| {
            let (owner, place) = (self.owners[first], targets[first].object.place);
            let mut found = Vec::new();
            if owner.is_some_and(is_plain) {
                return found;
            }
            for mother in
                nearby.around(place, MOTHERS).filter(|&it| owner.is_none() || !is_plain(it))
            {
                let (source, ([own, _], present)) = (&sources[mother], self.chosen[mother]);
                let opposite = plus(source.expected, 1.0, minus(source.expected, place));
                let sisters = frame.around(opposite, SISTERS).map(|it| it - frame.objects.start);
                for second in
                    sisters.filter(|&it| Some(it) != own).chain(own).filter(|&it| it != first)
                {
                    let gain = model.division(source, [&targets[first], &targets[second]]);
                    let daughters = [first.min(second), first.max(second)];
                    found.extend(gain.filter(|&it| it > present).map(|gain| Division {
                        mother,
                        daughters,
                        gain,
                    }));
                }
            }
            found
        };
        let firsts = (0..targets.len()).into_par_iter().with_min_len(OBJECTS_PER_TASK);
        let divisions: Vec<_> = firsts.flat_map_iter(divisions_with).collect();
        let mut suitors = vec![Vec::new(); if divisions.is_empty() { 0 } else { targets.len() }];
        for (source, edges) in self.edges.iter().enumerate().filter(|_| !divisions.is_empty()) {
            edges.iter().for_each(|it| suitors[it.0].push(source));
        }
        let rated = divisions.iter().filter_map(|it| Some((self.making_way(it, &suitors)?.0, it)));
        let mut rated = Vec::from_iter(rated);
        rated.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, division) in rated {
            let Some((_, moves)) = self.making_way(division, &suitors) else { continue };
            for (source, target) in moves {
                self.give(source, [target, None], self.gain(source, target));
            }
            self.give(division.mother, division.daughters.map(Some), division.gain);
        }
    }

    /// What a division gains in all, if anything, once the sources around it have chosen anew; and
    /// their choices.
    fn making_way(&self, division: &Division, suitors: &[Vec<usize>]) -> Option<(f64, Vec<Move>)> {
        let Division { mother, daughters, gain } = *division;
        let has_divided = |source: usize| self.chosen[source].0[1].is_some();
        let mut others = Vec::from_iter(daughters.iter().filter_map(|&it| self.owners[it]));
        if has_divided(mother) || others.iter().any(|&it| has_divided(it)) {
            return None;
        }
        let involved = self.chosen[mother].0[0].into_iter().chain(daughters);
        others.extend(involved.flat_map(|it| &suitors[it]));
        others.retain(|&it| it != mother && !has_divided(it));
        others.sort_unstable();
        others.dedup();
        let is_open = |target: usize| {
            !daughters.contains(&target)
                && self.owners[target].is_none_or(|it| it == mother || others.contains(&it))
        };
        let mut open = Vec::new();
        let mut numbered = |&(target, gain): &Edge| {
            let known = open.iter().position(|&it| it == target);
            open.extend(known.is_none().then_some(target));
            (known.unwrap_or(open.len() - 1), gain)
        };
        let edges = |&source: &usize| {
            Vec::from_iter(self.edges[source].iter().filter(|it| is_open(it.0)).map(&mut numbered))
        };
        let edges = Vec::from_iter(others.iter().map(edges));
        let best = best_matching(&edges, open.len()).into_iter().map(|it| it.map(|it| open[it]));
        let moves = Vec::from_iter(others.iter().copied().zip(best));
        let changes = moves.iter().map(|&(it, target)| self.gain(it, target) - self.chosen[it].1);
        let net = gain - self.chosen[mother].1 + changes.sum::<f64>();
        (net > 0.0).then_some((net, moves))
    }
}

/// A source and its new target.
type Move = (usize, Option<usize>);
