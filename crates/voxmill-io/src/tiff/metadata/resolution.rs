//! TIFF's own resolution tags.

use crate::calibration::{Calibration, Length, picometres_in};
use crate::tiff::directory::{Directory, DirectoryReader};
use tiff::tags::Tag;
use voxmill_base::Result;

/// What programs write as the resolution when they have no pixel size to record.
const PRINT_RESOLUTIONS: [f64; 5] = [72.0, 96.0, 150.0, 300.0, 600.0];

/// 10 µm, or 2540 dots an inch: finer than pictures are printed.
const COARSEST_PIXEL_IN_CM: f64 = 1e-3;

pub(in crate::tiff) struct Resolution {
    pub pixel_height: Option<f64>,
    pub pixel_width: Option<f64>,
    /// The unit's name, empty for none; `None` without the tag.
    pub unit: Option<&'static str>,
}

impl Resolution {
    pub(in crate::tiff) fn read(
        reader: &mut DirectoryReader,
        directory: &Directory,
    ) -> Result<Self> {
        let pixel_width = reader.reciprocal(directory, Tag::XResolution)?;
        let pixel_height = reader.reciprocal(directory, Tag::YResolution)?.or(pixel_width);
        let unit = reader.number(directory, Tag::ResolutionUnit)?.map(|code| match code {
            2 => "inch",
            3 => "cm",
            // These two are tifffile's extension.
            4 => "mm",
            5 => "um",
            _ => "",
        });
        Ok(Self { pixel_height, pixel_width, unit })
    }

    /// Whether the tags hold a number that programs write for printing.
    pub(super) fn is_for_printing(&self) -> bool {
        let is_usual =
            |width: f64| PRINT_RESOLUTIONS.iter().any(|dots| (dots * width - 1.0).abs() < 1e-6);
        self.pixel_width.is_some_and(is_usual)
    }

    /// The calibration of a file with no other metadata, where the tags are mostly for printing.
    pub(super) fn calibration(&self) -> Calibration {
        let (Some(width), Some(unit)) = (self.pixel_width, self.unit) else {
            return Calibration::default();
        };
        match unit {
            "inch" if width * 2.54 <= COARSEST_PIXEL_IN_CM => self.converted(unit, "um"),
            "cm" if width <= COARSEST_PIXEL_IN_CM => self.converted(unit, unit),
            "inch" | "cm" => Calibration::default(),
            "" if self.is_for_printing() => Calibration::default(),
            _ => self.converted(unit, unit),
        }
    }

    /// That of an instrument that counts pixels in a centimetre.
    pub(in crate::tiff) fn in_microns(&self) -> Calibration {
        match (self.unit, self.pixel_width) {
            (Some("cm"), Some(..0.01)) if !self.is_for_printing() => self.converted("cm", "um"),
            _ => Calibration::default(),
        }
    }

    /// The sizes in the unit `to`, if the tags count pixels in the unit `from`.
    pub(super) fn converted(&self, from: &str, to: &str) -> Calibration {
        let factor = picometres_in(from).zip(picometres_in(to)).map_or(1.0, |it| it.0 / it.1);
        let length = |size: Option<f64>| Length::new(size? * factor, to);
        Calibration { z: None, y: length(self.pixel_height), x: length(self.pixel_width) }
    }
}
