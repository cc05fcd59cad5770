//! The vendors' formats that have their own rules for what a page is.

use super::directory::{Directory, DirectoryReader};
use super::metadata::{imagej, ome, qptiff, scanimage, svs};
use super::{lsm, ndpi};
use tiff::tags::Tag;
use voxmill_base::Result;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Standard,
    Lsm,
    Ndpi,
    Qptiff,
    ScanImage,
    Svs,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Full,
    /// A smaller copy, as in a pyramid.
    Reduced,
    /// A slide's label, an overview or a thumbnail.
    Ancillary,
}

impl Dialect {
    /// From a file's first directory.
    pub(super) fn of(reader: &mut DirectoryReader, first: &Directory) -> Result<Self> {
        let texts = reader.descriptions(first)?;
        let says = |describes: fn(&str) -> bool| texts.iter().any(|text| describes(text));
        Ok(match () {
            // A converter may have copied the vendor's tags.
            () if says(ome::describes) => Self::Standard,
            () if first.count(lsm::INFO) > 0 => Self::Lsm,
            () if says(imagej::describes) => Self::Standard,
            () if first.count(ndpi::MARK) > 0 => Self::Ndpi,
            () if says(qptiff::describes) => Self::Qptiff,
            () if says(svs::describes) => Self::Svs,
            () if says(scanimage::describes) => Self::ScanImage,
            () if scanimage::describes(&reader.text(first, Tag::Software)) => Self::ScanImage,
            () => Self::Standard,
        })
    }

    pub(super) fn role(
        self,
        reader: &mut DirectoryReader,
        directory: &Directory,
        first: &Directory,
    ) -> Result<Role> {
        let mut is_as_wide = || -> Result<bool> {
            Ok(reader.number(directory, Tag::ImageWidth)?
                == reader.number(first, Tag::ImageWidth)?)
        };
        Ok(match self {
            Self::Svs | Self::Ndpi if is_as_wide()? => Role::Full,
            Self::Svs if directory.count(Tag::TileWidth) == 0 => Role::Ancillary,
            Self::Ndpi if ndpi::is_overview(reader, directory)? => Role::Ancillary,
            Self::Svs | Self::Ndpi => Role::Reduced,
            Self::Qptiff => qptiff::role(&reader.description(directory)?),
            _ if !is_marked_reduced(reader, directory)? => Role::Full,
            Self::Lsm => Role::Ancillary,
            _ => Role::Reduced,
        })
    }

    /// Whether a tile with no bytes is a part of the slide that was not scanned.
    pub(super) fn skips_tiles(self) -> bool {
        matches!(self, Self::Svs | Self::Qptiff)
    }
}

pub(super) fn is_marked_reduced(
    reader: &mut DirectoryReader,
    directory: &Directory,
) -> Result<bool> {
    Ok(reader.number(directory, Tag::NewSubfileType)?.is_some_and(|flags| flags & 1 != 0)
        || reader.number(directory, Tag::SubfileType)? == Some(2))
}
