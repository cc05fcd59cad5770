//! Folders of image files, and reading one as a stack.

mod channels;
mod layout;

use crate::calibration::Calibration;
use crate::formats::{HEAD_LEN, Signature, open_file, stem_of};
use crate::image::Axes;
use crate::source::Source;
use crate::{Contents, Header, Series, Stored, tiff, zarr};
use layout::Layout;
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use voxmill_base::boxes::{index_of, position_in, shape_of, whole};
use voxmill_base::internal::ErrorContext;
use voxmill_base::{Result, bail};

/// A file with one of these counts as an image even if it is damaged, so that it is reported.
const EXTENSIONS: [&str; 18] = [
    "tif", "tiff", "btf", "tf8", "png", "jpg", "jpeg", "npy", "nii", "mrc", "czi", "lif", "nd2",
    "lsm", "stk", "svs", "ndpi", "qptiff",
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
    if let Some(index) = tiff::ndtiff_index_in(folder) {
        return tiff::open_companion(&index);
    }
    let mut paths = images_in(folder)?;
    // MetaMorph and ImageXpress save a small copy beside each image.
    let is_thumbnail =
        |path: &PathBuf| name_of(path).to_string_lossy().to_lowercase().contains("_thumb");
    if !paths.iter().all(is_thumbnail) {
        paths.retain(|path| !is_thumbnail(path));
    }
    let Some(first) = paths.first() else { bail!(Io, "is a folder with no images in it") };
    let contents = crate::formats::open(first).map_err(|error| error.in_file(name_of(first)))?;
    let members = HashSet::<_>::from_iter(contents.files().iter().map(|path| name_of(path)));
    if paths.iter().all(|path| members.contains(name_of(path))) {
        return Ok(contents);
    }

    let headers = headers_of(&paths, Ok)?;
    let names = Vec::from_iter(paths.iter().map(|path| stem_of(path).to_string_lossy().into()));
    let stated = HashSet::<_>::from_iter(headers.iter().filter_map(sole_channel));
    let layouts = layout::of(&names, &headers[0].axes, stated.len() == paths.len().max(2))?;
    let series = layouts.into_iter().map(|Layout { name, axes, files }| {
        let channels = channel_names(&axes, &files, &headers)?;
        let (paths, headers): (Vec<_>, Vec<_>) =
            files.iter().map(|file| (paths[file.0].clone(), headers[file.0].clone())).unzip();
        let image = Stack { paths, outer: axes, channels }.into_stored(&headers)?;
        Ok(Series { name, levels: vec![image] })
    });
    Ok(Contents { format: "folder of slices", series: series.collect::<Result<_>>()? })
}

/// Files as one image, in C order along the axes `outer`. The channels are called by their `labels`,
/// unless those are `mere_counters` and each file states a name of its own.
pub fn open_stacked(
    paths: Vec<PathBuf>,
    outer: &[(char, usize)],
    (labels, mere_counters): (Option<Vec<String>>, bool),
) -> Result<Contents> {
    let headers = headers_of(&paths, Ok)?;
    let Some(first) = headers.first() else { bail!(Value, "there are no files to stack") };
    if let Some((axis, _)) = outer.iter().find(|axis| first.axes.contains(axis.0)) {
        bail!(Format, "is {first}, so the files cannot run along {axis} too");
    }
    let count = outer.last().filter(|axis| axis.0 == 'C').map_or(1, |axis| axis.1);
    let stated: Option<Vec<_>> =
        headers.iter().take(count).map(|it| sole_channel(it).cloned()).collect();
    let stated = stated.filter(|it| HashSet::<_>::from_iter(it).len() == count);
    let channels = match (first.axes.contains('C'), mere_counters) {
        (true, _) => first.channels.clone(),
        (false, true) => stated.or(labels),
        (false, false) => labels.or(stated),
    };
    let image = Stack { paths, outer: outer.to_vec(), channels }.into_stored(&headers)?;
    Ok(Contents::single("set of files", image))
}

fn headers_of(paths: &[PathBuf], treat: Treatment) -> Result<Vec<Header>> {
    paths.iter().map(|path| Ok(slice(path, treat)?.header().clone())).collect()
}

fn sole_channel(header: &Header) -> Option<&String> {
    header.channels.as_ref().filter(|names| names.len() == 1)?.first()
}

/// What the files' metadata call their channels, or else what their names do.
fn channel_names(
    outer: &Axes,
    files: &[(usize, Option<String>)],
    headers: &[Header],
) -> Result<Option<Vec<String>>> {
    let Some(at) = outer.iter().position(|axis| axis.0 == 'C') else {
        let stated =
            HashSet::<_>::from_iter(files.iter().filter_map(|it| sole_channel(&headers[it.0])));
        if stated.len() > 1 {
            return Err(layout::unclear_channels());
        }
        let first = &headers[files[0].0].channels;
        return Ok(first
            .clone()
            .filter(|_| files.iter().all(|it| headers[it.0].channels == *first)));
    };
    let stride = outer[at + 1..].iter().map(|axis| axis.1).product();
    let firsts = files.iter().step_by(stride).take(outer[at].1);
    Ok(firsts
        .map(|(file, label)| sole_channel(&headers[*file]).or(label.as_ref()).cloned())
        .collect())
}

/// The files of one series.
#[derive(Clone)]
struct Stack {
    paths: Vec<PathBuf>,
    /// The axes that they run along.
    outer: Axes,
    channels: Option<Vec<String>>,
}

impl Stack {
    fn into_stored(self, headers: &[Header]) -> Result<Stored> {
        Ok(stacked(self.clone(), headers, Ok)?.appearing(move |_| {
            let headers = headers_of(&self.paths, Stored::as_it_looks)?;
            stacked(self.clone(), &headers, Stored::as_it_looks)
        }))
    }
}

/// What is done with each slice as it is opened.
type Treatment = fn(Stored) -> Result<Stored>;

fn stacked(stack: Stack, headers: &[Header], treat: Treatment) -> Result<Stored> {
    let Stack { paths, outer, channels } = stack;
    let (inner, mut shared) = (headers[0].clone(), headers[0].clone());
    for (path, other) in paths.iter().zip(headers) {
        check_alike(path, other, &inner)?;
        if (&other.spacing, &other.unit) != (&inner.spacing, &inner.unit) {
            (shared.spacing, shared.unit) = (None, None);
        }
    }
    let header =
        Header { channels, ..shared.with_axes(outer.iter().copied().chain(inner.lengths())) };
    header.byte_count()?;
    let counts: Vec<_> = outer.iter().map(|axis| axis.1).collect();
    // Files are opened as they are read, since a process may keep only so many open.
    let stack = Stored::new(header, move |region, target| {
        let (files, within) = region.split_at(counts.len());
        let len = target.len() / shape_of(files).iter().product::<usize>();
        target.par_chunks_mut(len).enumerate().try_for_each(|(number, target)| {
            let path = &paths[index_of(&position_in(files, number), &counts)];
            let slice = slice(path, treat)?;
            check_alike(path, slice.header(), &inner)?;
            slice.read_region(within, target).map_err(|it| it.in_file(name_of(path)))
        })
    });
    Ok(stack.stating(Calibration::of_plane(&shared)))
}

fn name_of(path: &Path) -> &Path {
    Path::new(path.file_name().unwrap_or_default())
}

fn slice(path: &Path, treat: Treatment) -> Result<Stored> {
    let chosen = crate::formats::open(path).and_then(|contents| {
        if contents.files().len() > 1 && contents.format.contains("TIFF") {
            bail!(Format, "is part of a data set that is not all of the folder, so open that file");
        }
        // An axis of length 1 would keep the files from running along it.
        let image = treat(contents.choose(None, 0)?)?;
        let single = "TZC".replace(|axis| image.header().extent(axis) != 1, "");
        image.cropped(whole(&image.header().shape), &single)
    });
    chosen.map_err(|error| error.in_file(name_of(path)))
}

fn check_alike(path: &Path, own: &Header, first: &Header) -> Result<()> {
    if (own.dtype, &own.shape, &own.axes) != (first.dtype, &first.shape, &first.axes) {
        let name = name_of(path).display();
        bail!(Format, "is not one stack: the first image is {first}, and {name} is {own}");
    }
    Ok(())
}
