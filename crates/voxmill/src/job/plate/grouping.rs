//! From a plate's files to its images.

use super::file_set::{Layout, Member};
use super::instruments::is_accessory;
use super::pattern::{Parsed, Part};
use super::sidecar::Sidecars;
use super::{NamePattern, Place, plate_names};
use crate::Result;
use crate::job::input_file::Location;
use crate::job::inputs::identity_of;
use crate::job::{Event, counted};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use voxmill_base::address::is_address;
use voxmill_base::{bail, interrupt};
use voxmill_io::{images_in, is_store, natural_order};
use walkdir::{DirEntry, WalkDir};

/// The images in a folder and in those within it, apart from folders of results.
pub(crate) fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_searched = |entry: &DirEntry| {
        let path = entry.path();
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_outdated =
            entry.file_name() == "outdated" && path.with_file_name("voxmill.json").exists();
        entry.depth() == 0
            || entry.file_type().is_dir() && !is_hidden && !is_store(path) && !is_outdated
    };
    let mut paths = Vec::new();
    for entry in
        WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_searched).flatten()
    {
        interrupt::check()?;
        let made = crate::job::record::made_in(&entry.path().join("voxmill.json"));
        let images = images_in(entry.path())
            .map_err(|it| crate::internal::ErrorContext::in_file(it, entry.path()))?;
        paths.extend(
            images.into_iter().filter(|it| !it.file_name().is_some_and(|it| made.contains(it))),
        );
    }
    natural_order(&mut paths);
    Ok(paths)
}

/// One location for each image that the names describe.
pub(crate) fn grouped(
    locations: Vec<Location>,
    pattern: &NamePattern,
    on_event: &mut dyn FnMut(Event),
) -> Result<Vec<Location>> {
    let (mut members, mut others, mut sidecars) = (Vec::new(), Vec::new(), Sidecars::default());
    let mut folders = HashMap::new();
    for location in locations.into_iter().filter(|it| !is_accessory(&it.path)) {
        interrupt::check()?;
        // A link's own name counts, and not its target's.
        let path = match (location.path.parent(), location.path.file_name()) {
            (Some(folder), Some(name)) if !is_address(&location.path) => folders
                .entry(folder.to_owned())
                .or_insert_with(|| identity_of(&folder.join(".")))
                .join(name),
            _ => location.identity.clone(),
        };
        match pattern.parse(&path, &mut sidecars)? {
            Some(parsed) => members.push((location.path, parsed)),
            None => others.push(location),
        }
    }
    // Files that hold a whole plate need no names.
    if members.is_empty() && pattern.is_auto() && !others.is_empty() {
        return Ok(others);
    }
    // What names no file stays, so that reading it reports why.
    let (unnamed, absent): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|it| it.path.is_file() || is_store(&it.path));
    let text = pattern.text();
    match unnamed.first().map(|it| it.path.display()) {
        Some(first) if members.is_empty() => {
            bail!(Value, "no file's name fits --names {text:?}: the first is {first}")
        }
        None if members.is_empty() && absent.is_empty() => {
            bail!(Value, "the inputs are all thumbnails")
        }
        Some(first) => on_event(Event::Warning(format!(
            "--names {text:?} leaves out {}, such as {first}",
            counted(unnamed.len(), "file")
        ))),
        None => {}
    }

    let stars = telling_stars(&members);
    let mut images = Vec::<(PathBuf, Place, Vec<Member>)>::new();
    let mut numbers = HashMap::new();
    for member in members {
        let identity = identity_for(&member.1, &stars);
        let at = *numbers.entry(identity.clone()).or_insert(images.len());
        if at == images.len() {
            images.push((identity, place_of(&member.1, &stars), Vec::new()));
        }
        images[at].2.push(member);
    }
    for (_, _, members) in &mut images {
        drop_projections(members);
        // The first file names the image, and an identifier in the names would make that any.
        members.sort_by_cached_key(|it| {
            it.1.position
                .clone()
                .map(|it| it.map(|it| (it.parse::<u64>().unwrap_or(u64::MAX), it.to_lowercase())))
        });
    }

    let plates = plate_names(&Vec::from_iter(images.iter().map(|it| &it.1)));
    let mut by_plate = BTreeMap::<_, Vec<&[Member]>>::new();
    plates
        .iter()
        .zip(&images)
        .for_each(|(plate, it)| by_plate.entry(plate).or_default().push(&it.2));
    let layouts =
        BTreeMap::from_iter(by_plate.iter().map(|(plate, all)| (*plate, Layout::of(all))));
    let notes = std::collections::BTreeSet::from_iter(layouts.values().flat_map(Layout::notes));
    notes.into_iter().for_each(|it| on_event(Event::Note(it)));

    let mut located = Vec::new();
    for ((identity, place, members), plate) in images.into_iter().zip(&plates) {
        let location = |path: &PathBuf| Location {
            place: Some(place.clone()),
            ..Location::new(path.clone(), true)
        };
        // Without a field for an axis, each file is an image, or holds several.
        if !pattern.is_auto() && members.iter().all(|it| it.1.position.iter().all(Option::is_none))
        {
            located.extend(members.iter().map(|it| location(&it.0)));
            continue;
        }
        let sidecar =
            if pattern.is_auto() { sidecars.of(&members[0].1.folder) } else { Arc::default() };
        let set = layouts[plate].arrange(&members, sidecar);
        let files = members[1..].iter().map(|it| &it.0).chain(set.sidecars());
        let others = files.map(|it| identity_of(it)).collect();
        located.push(Location { identity, set: Some((set, others)), ..location(&members[0].0) });
    }
    for failure in sidecars.failures {
        on_event(Event::Warning(format!(
            "the channels' names and the voxel size may be missing: {failure}"
        )));
    }
    Ok(located.into_iter().chain(absent).collect())
}

/// The places among a name's parts of the stars that tell images apart, as a plate's name does.
/// Any other would part one image's files, as an exposure time or a counter does.
fn telling_stars(members: &[Member]) -> Vec<usize> {
    let extents = |stars: &[usize]| {
        let mut values = HashMap::<_, [HashSet<_>; 3]>::new();
        for (_, parsed) in members {
            let own = values.entry(identity_for(parsed, stars)).or_default();
            own.iter_mut().zip(&parsed.position).for_each(|(all, it)| all.extend([it]));
        }
        [0, 1, 2].map(|axis| values.values().map(|it| it[axis].len()).max())
    };
    let (mut stars, whole) = (Vec::new(), extents(&[]));
    let parts = members.first().map_or(&[][..], |it| &it.1.parts);
    for (at, _) in parts.iter().enumerate().filter(|it| matches!(it.1, Part::Star(_))) {
        stars.push(at);
        if extents(&stars) != whole {
            stars.pop();
        }
    }
    stars
}

fn words_of(parts: &[Part], stars: &[usize]) -> String {
    let words = parts.iter().enumerate().map(|(at, part)| match part {
        Part::Star(text) if stars.contains(&at) => {
            text.trim_matches(['_', '-', ' ', '.']).to_owned()
        }
        Part::Star(_) => String::new(),
        Part::Well(well) => well.to_string(),
        Part::Field(name, value) if name == "site" => format!("s{value}"),
        Part::Field(_, value) => value.clone(),
    });
    Vec::from_iter(words.filter(|it| !it.is_empty())).join("_")
}

/// A path that is the image's own whichever of its files are there. Its last part names the results.
fn identity_for(parsed: &Parsed, stars: &[usize]) -> PathBuf {
    match &*words_of(&parsed.parts, stars) {
        "" | "." | ".." => {
            parsed.folder.join(parsed.folder.file_name().unwrap_or("image".as_ref()))
        }
        words => parsed.folder.join(words),
    }
}

fn place_of(parsed: &Parsed, stars: &[usize]) -> Place {
    let start = parsed.parts.iter().take_while(|it| matches!(it, Part::Star(_))).count();
    let source = match &*words_of(&parsed.parts[..start], stars) {
        "" => parsed.folder.clone(),
        words => parsed.folder.join(words),
    };
    let mut place =
        Place { source: source.to_string_lossy().into(), well: parsed.well(), ..Place::default() };
    for part in &parsed.parts {
        match part {
            Part::Field(name, value) if name == "site" => place.site = Some(value.clone()),
            Part::Field(name, value) if name == "plate" => place.plate = Some(value.clone()),
            Part::Field(name, value) => place.fields.push((name.clone(), value.clone())),
            _ => {}
        }
    }
    place
}

/// An instrument may save a projection beside a channel's planes.
fn drop_projections(members: &mut Vec<Member>) {
    let planes = members.iter().filter(|it| !it.1.may_be_projection);
    let stacked = HashSet::<_>::from_iter(planes.map(|it| it.1.position[2].clone()));
    members.retain(|it| !it.1.may_be_projection || !stacked.contains(&it.1.position[2]));
}
