//! Folders of image files, and reading one as a stack.

use crate::calibration::Calibration;
use crate::formats::{HEAD_LEN, Signature, open_file};
use crate::image::Axes;
use crate::source::Source;
use crate::{Contents, Header, Stored, zarr};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use voxmill_base::boxes::{index_of, position_in, product, shape_of, whole};
use voxmill_base::{Result, bail};

/// A file with one of these counts as an image even if it is damaged, so that it is reported.
const EXTENSIONS: [&str; 14] = [
    "tif", "tiff", "btf", "tf8", "png", "jpg", "jpeg", "npy", "nii", "mrc", "czi", "lif", "nd2",
    "lsm",
];

/// Sorts paths as people count: z2 before z10, whatever the letter case.
pub fn natural_order(paths: &mut [PathBuf]) {
    paths.sort_by_cached_key(|path| {
        let pieces = counters(&path.to_string_lossy()).into_iter();
        (
            pieces.map(|(text, digits)| (text, digits.len(), digits)).collect::<Vec<_>>(),
            path.clone(),
        )
    });
}

/// Each number in a name, without leading zeros, after the text that leads up to it.
fn counters(name: &str) -> Vec<(String, String)> {
    let (mut found, name) = (Vec::new(), name.to_lowercase());
    let mut rest = name.as_str();
    while !rest.is_empty() {
        let (text, after) =
            rest.split_at(rest.find(|it: char| it.is_ascii_digit()).unwrap_or(rest.len()));
        rest = after.trim_start_matches(|it: char| it.is_ascii_digit());
        let digits = after[..after.len() - rest.len()].trim_start_matches('0');
        found.push((text.to_owned(), digits.to_owned()));
    }
    found
}

/// The images that lie directly in a folder, in natural order. Notes and hidden files are left out.
pub fn images_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = visible_entries(folder)?;
    paths.retain(|path| match path.is_dir() {
        true => zarr::is_store(path),
        false => is_named_as_image(path) || starts_as_image(path),
    });
    Ok(paths)
}

pub(crate) fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    natural_order(&mut paths);
    Ok(paths)
}

fn is_named_as_image(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
        || path.to_string_lossy().to_lowercase().ends_with(".nii.gz")
}

fn starts_as_image(path: &Path) -> bool {
    let head = Source::open(path).and_then(|it| it.read_range(0, it.len().min(HEAD_LEN)));
    match head.ok().and_then(|head| Signature::of(&head)) {
        Some(Signature::Gzip) => open_file(path).is_ok(),
        other => other.is_some(),
    }
}

pub(crate) fn open(folder: &Path) -> Result<Contents> {
    let paths = images_in(folder)?;
    let stack =
        stacked(paths.clone(), Ok)?.appearing(move |_| stacked(paths.clone(), Stored::as_it_looks));
    Ok(Contents::single("folder of slices", stack))
}

/// What is done with each slice as it is opened.
type Treatment = fn(Stored) -> Result<Stored>;

fn stacked(paths: Vec<PathBuf>, treat: Treatment) -> Result<Stored> {
    let Some(first) = paths.first() else { bail!(Io, "is a folder with no images in it") };
    let inner = slice(first, treat)?.header().clone();
    let mut shared = inner.clone();
    for path in &paths[1..] {
        let other = slice_like(path, &inner, treat)?;
        if (&other.header().spacing, &other.header().unit) != (&inner.spacing, &inner.unit) {
            (shared.spacing, shared.unit) = (None, None);
        }
    }
    let outer = outer_axes(&paths, &inner.axes)?;
    let header = shared.with_axes(outer.iter().copied().chain(inner.lengths()));
    header.byte_count()?;
    let counts: Vec<_> = outer.iter().map(|axis| axis.1).collect();
    // Files are opened as they are read, since a process may keep only so many open.
    let stack = Stored::new(header, move |region, target| {
        let (files, within) = region.split_at(counts.len());
        let len = target.len() / shape_of(files).iter().product::<usize>();
        target.par_chunks_mut(len).enumerate().try_for_each(|(number, target)| {
            let path = &paths[index_of(&position_in(files, number), &counts)];
            slice_like(path, &inner, treat)?
                .read_region(within, target)
                .map_err(|it| it.in_file(name_of(path)))
        })
    });
    Ok(stack.stating(Calibration::of_plane(&shared)))
}

fn name_of(path: &Path) -> &Path {
    Path::new(path.file_name().unwrap_or_default())
}

fn slice(path: &Path, treat: Treatment) -> Result<Stored> {
    let chosen = crate::formats::open(path).and_then(|contents| {
        // An axis of length 1 would keep the files from running along it.
        let image = treat(contents.choose(None, 0)?)?;
        let single = "TZC".replace(|axis| image.header().extent(axis) != 1, "");
        image.cropped(whole(&image.header().shape), &single)
    });
    chosen.map_err(|error| error.in_file(name_of(path)))
}

fn slice_like(path: &Path, first: &Header, treat: Treatment) -> Result<Stored> {
    let slice = slice(path, treat)?;
    let (own, name) = (slice.header(), name_of(path).display());
    if (own.dtype, &own.shape, &own.axes) != (first.dtype, &first.shape, &first.axes) {
        bail!(Format, "is not one stack: the first image is {first}, and {name} is {own}");
    }
    Ok(slice)
}

/// The axes that the files run along, from the numbers in their names, as in `t01_z03_ch0.tif`.
fn outer_axes(paths: &[PathBuf], taken: &str) -> Result<Axes> {
    let names: Vec<_> = paths.iter().map(|it| counters(&name_of(it).to_string_lossy())).collect();
    let texts = |name: &[(String, String)]| name.iter().map(|it| it.0.clone()).collect::<Vec<_>>();
    let mut varying = Vec::new();
    if names.iter().all(|name| texts(name) == texts(&names[0])) {
        for (index, (text, _)) in names[0].iter().enumerate() {
            let values: HashSet<_> = names.iter().map(|name| &name[index].1).collect();
            varying.extend((values.len() > 1).then(|| (axis_after(text), values.len())));
        }
    }
    let is_line =
        varying.iter().any(|it| it.1 == paths.len()) || varying.iter().all(|it| it.0.is_none());
    if is_line {
        let letter = varying.iter().filter(|it| it.1 == paths.len()).find_map(|it| it.0);
        varying = vec![(letter, paths.len())];
    }
    let free = |axis: &char| !taken.contains(*axis) && varying.iter().all(|it| it.0 != Some(*axis));
    let unnamed = "ZT".chars().find(free);
    let axes: Axes = varying.iter().filter_map(|it| Some((it.0.or(unnamed)?, it.1))).collect();
    let letters: HashSet<_> = axes.iter().map(|axis| axis.0).chain(taken.chars()).collect();
    let counts: Vec<_> = axes.iter().map(|axis| axis.1).collect();
    let is_each_once = is_line || names.iter().collect::<HashSet<_>>().len() == names.len();
    if letters.len() != varying.len() + taken.len()
        || product(&counts) != Some(paths.len())
        || !is_each_once
    {
        bail!(
            Format,
            "is not one stack: the names do not count once through each time, slice and channel"
        );
    }
    Ok(axes)
}

fn axis_after(text: &str) -> Option<char> {
    let text = text.trim_end_matches(['_', '-', ' ', '=']);
    match text.rsplit(|it: char| !it.is_alphabetic()).next()? {
        "t" | "time" => Some('T'),
        "z" => Some('Z'),
        "c" | "ch" | "channel" => Some('C'),
        _ => None,
    }
}
