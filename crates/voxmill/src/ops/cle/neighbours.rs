//! Statistics of each label's neighbours, from sparse tables.

use super::growth::grown;
use super::matrices::{Statistic, contacts, with_background};
use super::regions::{Columns, per_axis};
use super::{floats_on, on_host};
use crate::ops::measure::regionprops_table;
use crate::{Array, Property, Result, Table};
use std::collections::BTreeSet;
use voxmill_base::bail;
use voxmill_macros::internal_operation;

const PORTIONS: [f64; 6] = [0.0, 0.16, 0.2, 0.33, 0.5, 0.75];

/// What is known of each id up to the greatest.
struct Graph {
    /// `None` for the background, and for an id that does not occur.
    centres: Vec<Option<[f64; 3]>>,
    /// Each neighbour, the background too, and the faces shared with it.
    touches: Vec<Vec<(usize, f64)>>,
}

impl Graph {
    fn of(labels: &Array) -> Result<Self> {
        let (shifted, count) = with_background(labels)?;
        if count > 1 << 26 {
            bail!(Value, "the greatest label is {}: use relabel_sequential first", count - 1);
        }
        let mut graph = Self { centres: vec![None; count], touches: vec![Vec::new(); count] };
        let table =
            regionprops_table(&shifted).properties([Property::Label, Property::Centroid]).run()?;
        let centres = per_axis(&table, "centroid", labels.ndim(), 0, 0.0);
        for (row, &id) in table.ids().iter().enumerate().filter(|row| *row.1 > 1) {
            graph.centres[id as usize - 1] = Some(centres.each_ref().map(|axis| axis(row)));
        }
        contacts(&shifted)?
            .into_iter()
            .for_each(|(label, other, faces)| graph.touches[label].push((other, faces)));
        Ok(graph)
    }

    fn distance(&self, label: usize, other: usize) -> Option<f64> {
        let (from, to) = (self.centres[label]?, self.centres[other].filter(|_| other != label)?);
        Some((0..3).map(|axis| (from[axis] - to[axis]).powi(2)).sum::<f64>().sqrt())
    }

    /// The share of a label's outline at each other label, or at the background too.
    fn portions(&self, label: usize, with_background: bool) -> Vec<f64> {
        let outline: f64 = self.touches[label].iter().map(|touch| touch.1).sum();
        let touches =
            self.touches[label].iter().filter(|touch| with_background || touch.0 > 0 && label > 0);
        touches.map(|touch| touch.1 / outline).collect()
    }

    /// The columns about labels that touch, with a suffix to their names.
    fn add_touching(&self, columns: &mut Columns, ids: &[usize], suffix: &str) {
        let others =
            |&id: &usize| self.touches[id].iter().filter(move |touch| touch.0 > 0 && id > 0);
        let faces: Vec<Vec<_>> =
            ids.iter().map(|id| others(id).map(|touch| touch.1).collect()).collect();
        let gaps: Vec<Vec<_>> = ids
            .iter()
            .map(|id| others(id).filter_map(|it| self.distance(*id, it.0)).collect())
            .collect();
        let portions: Vec<_> = ids.iter().map(|&id| self.portions(id, false)).collect();
        let mut add = |name: &str, lists: &[Vec<f64>], fold: &dyn Fn(&[f64]) -> f64| {
            columns.add(format!("{name}{suffix}"), lists.iter().map(|list| fold(list)));
        };
        add("touching_neighbor_count", &faces, &|list| list.len() as f64);
        add("touch_count_sum", &faces, &|list| list.iter().fold(0.0, |sum, it| sum + it));
        add("average_distance_of_touching_neighbors", &gaps, &|list| Statistic::Mean.of(list));
        add("max_min_distance_ratio_of_touching_neighbors", &gaps, &|list| {
            Statistic::Maximum.of(list) / Statistic::Minimum.of(list)
        });
        for (end, statistic) in [("minimum", Statistic::Minimum), ("maximum", Statistic::Maximum)] {
            for (what, lists) in [
                ("distance_of_touching_neighbors", &gaps),
                ("touch_count", &faces),
                ("touch_portion", &portions),
            ] {
                add(&format!("{end}_{what}"), lists, &|list| statistic.of(list));
            }
        }
    }
}

/// A row for each id up to the greatest, and one of zeros for the background if asked.
#[internal_operation]
fn neighbor_statistics(
    labels: &Array,
    reaches: Vec<usize>,
    counts: Vec<usize>,
    radii: Vec<usize>,
    background: bool,
) -> Result<Table> {
    let (graph, mut columns) = (Graph::of(labels)?, Columns::with_blank_rows(background.into()));
    let ids: Vec<_> = (usize::from(!background)..graph.centres.len()).collect();
    columns.add("label", ids.iter().map(|&id| id as f64));
    graph.add_touching(&mut columns, &ids, "");
    for least in PORTIONS {
        let above = |&id: &usize| {
            graph.portions(id, false).into_iter().filter(|&it| it > least).count() as f64
        };
        columns
            .add(format!("touch_portion_above_{least:.6}_neighbor_count"), ids.iter().map(above));
    }
    columns.add(
        "standard_deviation_touch_portion",
        ids.iter().map(|&id| Statistic::Deviation.of(&graph.portions(id, true))),
    );

    let mut names = vec!["distance_to_most_distant_other".to_owned()];
    names.extend(reaches.iter().map(|reach| format!("proximal_neighbor_count_d{reach}")));
    names.extend(counts.iter().flat_map(|n| {
        ["maximum", "average"].map(|it| format!("{it}_distance_of_n{n}_nearest_neighbors"))
    }));
    let row = |&id: &usize| {
        let mut all: Vec<_> =
            (0..graph.centres.len()).filter_map(|other| graph.distance(id, other)).collect();
        let mut row = vec![all.iter().copied().fold(0.0, f64::max)];
        row.extend(
            reaches
                .iter()
                .map(|&reach| all.iter().filter(|&&it| it <= reach as f64).count() as f64),
        );
        if let Some(most) = counts.iter().copied().max().filter(|&most| most < all.len()) {
            all.select_nth_unstable_by(most, f64::total_cmp);
            all.truncate(most);
        }
        all.sort_by(f64::total_cmp);
        let nearest = counts.iter().map(|&count| &all[..count.min(all.len())]);
        row.extend(
            nearest
                .flat_map(|nearest| [Statistic::Maximum.of(nearest), Statistic::Mean.of(nearest)]),
        );
        row
    };
    let rows: Vec<_> = ids.iter().map(row).collect();
    names
        .into_iter()
        .enumerate()
        .for_each(|(index, name)| columns.add(name, rows.iter().map(|row| row[index])));
    for radius in radii {
        Graph::of(&grown(labels, None, Some(radius))?)?.add_touching(
            &mut columns,
            &ids,
            &format!("_dilated_r_{radius}"),
        );
    }
    columns.into_table()
}

/// For each id, a statistic of the values of the labels within some touches, itself included but for the mode.
#[internal_operation]
fn of_neighborhoods(
    labels: &Array,
    values: &Array,
    touches: usize,
    background: bool,
    statistic: Statistic,
) -> Result<Array> {
    let (graph, values) = (Graph::of(labels)?, on_host(values)?);
    let around = |id: usize| {
        let mut reached = BTreeSet::from([id]);
        for _ in 0..touches.min(graph.touches.len()) {
            let next: Vec<_> =
                reached.iter().flat_map(|&it| &graph.touches[it]).map(|touch| touch.0).collect();
            reached.extend(next.into_iter().filter(|&other| background || other > 0));
        }
        if statistic == Statistic::Mode && touches > 0 {
            reached.remove(&id);
        }
        statistic
            .of(&reached.into_iter().filter_map(|it| values.get(it).copied()).collect::<Vec<_>>())
    };
    let count = graph.touches.len();
    floats_on(
        labels.device(),
        &[count],
        (0..count).map(|id| if id == 0 { 0.0 } else { around(id) }),
    )
}

/// The labels that touch, as one: numbered without gaps, in the order of each group's greatest id.
#[internal_operation]
fn merged_labels(labels: &Array) -> Result<Array> {
    let graph = Graph::of(labels)?;
    let mut groups = vec![0; graph.touches.len()];
    for greatest in (1..groups.len()).rev() {
        let mut waiting = vec![greatest];
        while let Some(id) = waiting.pop() {
            if id > 0 && groups[id] == 0 {
                groups[id] = greatest as u32;
                waiting.extend(graph.touches[id].iter().map(|touch| touch.0));
            }
        }
    }
    let groups = Array::from_slice(labels.device(), &[groups.len()], &groups)?;
    crate::ops::segmentation::relabel_sequential(
        &groups.get(&[(&super::as_type(labels, crate::DType::U32)?).into()])?,
    )
    .run()
}
