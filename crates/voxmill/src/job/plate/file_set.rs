//! One image whose channels, planes and time points are in files of their own.

use super::in_natural_order;
use super::pattern::{AXES, Parsed};
use super::sidecar::Sidecar;
use crate::Result;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use voxmill_base::bail;
use voxmill_io::Contents;

/// A last channel, plane or time point that under one image in so many has is not missed elsewhere.
const RARE: usize = 10;
/// So many files may be missing for each that is there. Beyond that the names are misread.
const MOST_MISSING: usize = 1000;

pub(super) type Member = (PathBuf, Parsed);

/// What each image of a plate is expected to have.
pub(super) struct Layout {
    /// For each of [`AXES`]: the values in order, and how many of them every image needs.
    axes: [(Vec<String>, usize); 3],
    /// The channels that were taken at one time point only, and those in one plane only.
    single: [HashMap<String, String>; 2],
}

pub(crate) struct FileSet {
    /// In C order along the axes, or why the image is not whole.
    paths: Result<Vec<PathBuf>>,
    axes: Vec<(char, usize)>,
    /// Each channel's field, and the name that that gives it.
    channels: Vec<(String, Option<String>)>,
    planes: Vec<u64>,
    sidecar: Arc<Sidecar>,
}

fn value(member: &Member, axis: usize) -> &str {
    member.1.position[axis].as_deref().unwrap_or_default()
}

impl Layout {
    pub fn of(images: &[&[Member]]) -> Self {
        let members = || images.iter().flat_map(|it| it.iter());
        let single = [0, 1].map(|axis| {
            let mut values = HashMap::<_, BTreeSet<_>>::new();
            for member in members() {
                values.entry(value(member, 2)).or_default().insert(value(member, axis));
            }
            let has_several = values.values().any(|it| it.len() > 1);
            let single =
                values.iter().filter(|it| it.1.len() == 1 && (has_several || values.len() > 1));
            HashMap::from_iter(
                single.map(|(channel, only)| (channel.to_string(), only.iter().copied().collect())),
            )
        });
        let axes = [0, 1, 2].map(|axis| {
            let runs_along =
                |it: &&Member| single.get(axis).is_none_or(|all| !all.contains_key(value(it, 2)));
            let mut counts = HashMap::<_, usize>::new();
            for image in images {
                let own =
                    BTreeSet::from_iter(image.iter().filter(runs_along).map(|it| value(it, axis)));
                own.into_iter().for_each(|it| *counts.entry(it).or_default() += 1);
            }
            let mut values = in_natural_order(counts.keys().copied());
            if axis < 2 {
                values = without_gaps(&values).unwrap_or(values);
            }
            values.extend(values.is_empty().then(String::new));
            let is_common =
                |it: &String| counts.get(&**it).is_some_and(|it| it * RARE >= images.len());
            let needed = values.iter().rposition(is_common).map_or(1, |last| last + 1);
            (values, needed)
        });
        Self { axes, single }
    }

    /// What the user may not expect.
    pub fn notes(&self) -> Vec<String> {
        let notes =
            [(0, "time point"), (1, "plane")].into_iter().filter(|it| self.axes[it.0].0.len() > 1);
        let notes = notes.flat_map(|(axis, noun)| {
            let channels = in_natural_order(self.single[axis].keys().map(String::as_str));
            channels.into_iter().map(move |it| {
                format!("the files of channel {it} have one {noun}, which is used for every {noun}")
            })
        });
        notes.collect()
    }

    pub fn arrange(&self, members: &[Member], sidecar: Arc<Sidecar>) -> FileSet {
        let [times, planes, channels] = [0, 1, 2].map(|axis| {
            let (values, needed) = &self.axes[axis];
            let own = BTreeSet::from_iter(members.iter().map(|it| value(it, axis)));
            let last = values.iter().rposition(|it| own.contains(&**it));
            &values[..last.map_or(0, |it| it + 1).max(*needed)]
        });
        let name = |channel: &String| {
            let member = members.iter().find(|it| value(it, 2) == channel);
            (channel.clone(), member.and_then(|it| it.1.channel_name.clone()))
        };
        let lengths =
            AXES.iter().zip([times, planes, channels]).map(|(axis, it)| (axis.1, it.len()));
        FileSet {
            paths: self.in_order(members, [times, planes, channels]),
            axes: lengths.filter(|it| it.1 > 1).collect(),
            channels: channels.iter().map(name).collect(),
            planes: planes.iter().filter_map(|it| it.parse().ok()).collect(),
            sidecar,
        }
    }

    fn in_order(&self, members: &[Member], values: [&[String]; 3]) -> Result<Vec<PathBuf>> {
        let described = |position: [&str; 3]| {
            let fields = (0..3).rev().filter(|&it| values[it].len() > 1 || it == 2);
            let fields = fields.filter(|&it| !position[it].is_empty());
            Vec::from_iter(fields.map(|it| format!("{} {}", AXES[it].0, position[it]))).join(", ")
        };
        let mut found = HashMap::new();
        for member in members {
            let position = [0, 1, 2].map(|axis| value(member, axis));
            if let Some(other) = found.insert(position, &member.0) {
                let (one, other) = (member.0.display(), other.display());
                bail!(
                    Value,
                    "{other} and {one} are the same part of one image: remove one, or tell them apart with a field in --names"
                );
            }
        }
        let [times, planes, channels] = values;
        let count = times.len().saturating_mul(planes.len()).saturating_mul(channels.len());
        if count > members.len() * MOST_MISSING {
            bail!(
                Value,
                "its image has {} of the {count} files that the other names lead to expect",
                members.len()
            );
        }
        let positions = (0..count).map(|index| {
            let (outer, channel) = (index / channels.len(), &channels[index % channels.len()]);
            let time = self.single[0].get(channel).unwrap_or(&times[outer / planes.len()]);
            let plane = self.single[1].get(channel).unwrap_or(&planes[outer % planes.len()]);
            [time, plane, channel].map(String::as_str)
        });
        let missing = BTreeSet::from_iter(positions.clone().filter(|it| !found.contains_key(it)));
        match (missing.first(), missing.len()) {
            (None, _) => Ok(positions.map(|it| found[&it].clone()).collect()),
            (Some(&only), 1) => {
                bail!(Value, "its image is missing the file for {}", described(only))
            }
            (Some(&first), count) => bail!(
                Value,
                "its image is missing {count} files, such as that for {}",
                described(first)
            ),
        }
    }
}

/// Every number from the first to the last, if the values count in ones with a few left out.
fn without_gaps(values: &[String]) -> Option<Vec<String>> {
    let numbers = values.iter().map(|it| it.parse::<u64>().ok()).collect::<Option<Vec<_>>>()?;
    let all = *numbers.first()?..=*numbers.last()?;
    let has_few_gaps = all.end().checked_sub(*all.start())? < numbers.len() as u64 * 3 / 2;
    (has_few_gaps && numbers.len() > 2).then(|| all.map(|it| it.to_string()).collect())
}

impl FileSet {
    /// `path` is that of one of its files, by which errors name it.
    pub fn open(&self, path: &Path) -> Result<Contents> {
        let open = || {
            let stated = |(field, _): &(String, _)| self.sidecar.channel_names.get(field).cloned();
            let labels = self.channels.iter().map(|it| stated(it).or(it.1.clone()));
            let are_counters =
                self.channels.iter().all(|it| stated(it).is_none() && it.0.parse::<u8>().is_ok());
            let mut contents = voxmill_io::open_stacked(
                self.paths.clone()?,
                &self.axes,
                (labels.collect(), are_counters),
            )?;
            let image = &mut contents.series[0].levels[0];
            if let Some(spacing) = self.voxel_size(&image.header().spatial_axes()) {
                *image = image.clone().described(
                    image.header().axes.clone(),
                    Some(spacing),
                    Some("um".into()),
                )?;
            }
            Ok(contents)
        };
        open().map_err(|it: crate::Error| {
            crate::Error::new(it.kind(), format!("{}: {it}", path.display()))
        })
    }

    fn voxel_size(&self, axes: &str) -> Option<Vec<f64>> {
        let size = |axis| match axis {
            'Z' => self.sidecar.step(&self.planes),
            _ => self.sidecar.pixel_size.filter(|it| it.is_normal() && *it > 0.0),
        };
        axes.chars().map(size).collect()
    }

    /// The files that describe it.
    pub fn sidecars(&self) -> &[PathBuf] {
        &self.sidecar.files
    }
}
