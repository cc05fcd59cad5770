//! Telling formats apart: by content for reading, and by name for writing.

use crate::flat::deltavision;
use crate::source::Source;
use crate::tiff::deflated;
use crate::{Contents, Header, Image, flat, folder, jpeg, png, sink, tiff, unread, zarr};
use std::ffi::OsString;
use std::path::Path;
use voxmill_base::{Error, Result, bail, error};

/// Holds every format's signature.
pub(crate) const HEAD_LEN: u64 = 352;

/// What a file's first bytes say that it is.
pub(crate) enum Signature {
    Tiff,
    Png,
    Jpeg,
    Gzip,
    Flat,
    DeltaVision,
    Dicom,
    Vendor(Vendor),
}

/// The formats behind the `vendor` feature.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Vendor {
    Czi,
    Imaris,
    Lif,
    Nd2,
    Oib,
    Oif,
    Oir,
}

impl Signature {
    pub(crate) fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            _ if unread::is_dicom(head) && !flat::recognises(head) => Self::Dicom,
            // These formats' first bytes are numbers, which can look like any other signature.
            _ if flat::recognises(head) && !is_tiff(head) && !head.starts_with(b"\x89PNG") => {
                Self::Flat
            }
            _ if is_tiff(head) => Self::Tiff,
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [0xff, 0xd8, 0xff, ..] => Self::Jpeg,
            [0x1f, 0x8b, 8, ..] => Self::Gzip,
            [0x70, 0, 0, 0, _, _, _, _, 0x2a, ..] => Self::Vendor(Vendor::Lif),
            [0xda, 0xce, 0xbe, 0x0a, ..] => Self::Vendor(Vendor::Nd2),
            // Early ND2 files are a kind of JPEG 2000.
            _ if head.starts_with(b"\0\0\0\x0cjP  ") => Self::Vendor(Vendor::Nd2),
            _ if head.starts_with(b"ZISRAWFILE") => Self::Vendor(Vendor::Czi),
            _ if head.starts_with(b"OLYMPUSRAWFORMAT") => Self::Vendor(Vendor::Oir),
            _ if head.starts_with(b"\x89HDF") => Self::Vendor(Vendor::Imaris),
            _ if deltavision::recognises(head) => Self::DeltaVision,
            _ => return None,
        })
    }
}

fn is_tiff(head: &[u8]) -> bool {
    matches!(head, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

pub(crate) fn open(path: &Path) -> Result<Contents> {
    match path.is_dir() {
        _ if voxmill_base::address::is_address(path) => zarr::open(path),
        true if zarr::is_store(path) => zarr::open(path),
        true => folder::open(path),
        false => open_file(path),
    }
}

pub(crate) fn open_file(path: &Path) -> Result<Contents> {
    let source = Source::open(path)?;
    if tiff::is_companion(path) {
        return tiff::open_companion(path);
    }
    let head = source.read_range(0, source.len().min(HEAD_LEN))?;
    if let Some(what) = unread::disguised(path, &head) {
        return Err(needs_converting(what));
    }
    match Signature::of(&head) {
        Some(Signature::Tiff) => tiff::open(path, source),
        Some(Signature::Png) => png::open(source),
        Some(Signature::Jpeg) => jpeg::open(&source),
        Some(Signature::Gzip) => flat::open_gzipped(source),
        Some(Signature::Flat) => flat::open(source),
        Some(Signature::DeltaVision) => deltavision::open(source),
        Some(Signature::Dicom) => Err(needs_converting("a DICOM file")),
        Some(Signature::Vendor(vendor)) => open_vendor(vendor, path, source),
        None if source.len() == 0 => bail!(Format, "the file is empty"),
        // Olympus's containers are Windows's own, as Thumbs.db and desktop.ini are.
        None => match (&*unread::extension_of(path), unread::named(path, &head)) {
            (_, Some(what)) => Err(needs_converting(what)),
            ("oib", _) => open_vendor(Vendor::Oib, path, source),
            ("oif", _) => open_vendor(Vendor::Oif, path, source),
            _ => bail!(Format, "not a TIFF, PNG, JPEG or any other image that voxmill reads"),
        },
    }
}

#[cfg(feature = "vendor")]
use crate::vendor::open as open_vendor;

#[cfg(not(feature = "vendor"))]
fn open_vendor(vendor: Vendor, _: &Path, _: Source) -> Result<Contents> {
    let format = format!("{vendor:?}").to_uppercase();
    bail!(Format, "is in the {format} format, and voxmill was built without its `vendor` feature")
}

pub(crate) fn needs_converting(what: &str) -> Error {
    error!(
        Format,
        "is {what}, which voxmill does not read: convert it to OME-TIFF with Bio-Formats \
         (`bfconvert IN OUT.ome.tif`), or with its exporter in Fiji"
    )
}

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Target {
    Tiff,
    OmeTiff,
    OmeZarr,
    Png,
    Npy,
}

impl Target {
    /// The format that a name's extension says.
    pub fn of(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match name.rsplit_once('.') {
            Some((stem, "tif" | "tiff")) if stem.ends_with(".ome") => Self::OmeTiff,
            Some((_, "tif" | "tiff")) => Self::Tiff,
            Some((_, "zarr")) => Self::OmeZarr,
            Some((_, "png")) => Self::Png,
            Some((_, "npy")) => Self::Npy,
            _ => bail!(Value, "the name must end in .tif, .tiff, .ome.tif, .zarr, .png or .npy"),
        })
    }

    /// Its usual extension.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Tiff => "tif",
            Self::OmeTiff => "ome.tif",
            Self::OmeZarr => "ome.zarr",
            Self::Png => "png",
            Self::Npy => "npy",
        }
    }

    pub(crate) fn check(self, header: &Header) -> Result<()> {
        let Header { dtype, shape, .. } = header;
        if shape.contains(&0) {
            bail!(Value, "cannot write an image with no pixels (its shape is {shape:?})");
        }
        if dtype.is_complex() && self != Self::Npy {
            bail!(
                Type,
                "this file cannot hold {dtype}: write .npy, the real and imaginary parts, or abs"
            );
        }
        header.validate()
    }

    pub(crate) fn write(self, path: &Path, image: &Image) -> Result<()> {
        self.check(image)?;
        let name = stem_of(path).to_string_lossy().into_owned();
        match self {
            Self::OmeZarr => zarr::write(path, image, &name),
            Self::Png => sink::write_whole(path, |file| png::write(file, image)),
            Self::Npy => sink::write_whole(path, |file| flat::npy_spread(image).write(file, image)),
            Self::Tiff | Self::OmeTiff if deflated::holds_labels(image, &name) => {
                let strips = deflated::Strips::new(image, &name, self == Self::OmeTiff)?;
                sink::write_seekable(path, |file| strips.write(file, image))
            }
            Self::Tiff | Self::OmeTiff => {
                let spread = tiff::spread(image, &name, self == Self::OmeTiff)?;
                sink::write_whole(path, |file| spread.write(file, image))
            }
        }
    }
}

/// The name without its extension, where `.ome.tif` and `.nii.gz` count as one.
pub fn stem_of(path: &Path) -> OsString {
    let ends_in =
        |path: &Path, word| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(word));
    let stem = Path::new(path.file_stem().unwrap_or_default());
    match stem.file_stem() {
        Some(shorter) if ends_in(stem, "ome") || ends_in(path, "gz") => shorter.into(),
        _ => stem.into(),
    }
}
