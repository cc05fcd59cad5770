//! The options for plates.

use std::path::{Path, PathBuf};
use voxmill::Result;
use voxmill::internal::job::{self, Dark, FlatField, NamePattern, PlateMap};
use voxmill_base::bail;

#[derive(clap::Args)]
#[command(next_help_heading = "Plates")]
pub struct Plate {
    /// Group files into images by their names: auto for ImageXpress, Opera Phenix and Yokogawa, or a
    /// pattern such as "*_{well}_s{site}_w{channel}.tif". It may also have {z}, {t}, {plate}, and
    /// fields of your own, which become columns
    #[arg(long, value_name = "PATTERN", conflicts_with = "stack")]
    names: Option<NamePattern>,

    /// A CSV file that says what is in each well. Its columns join the tables, and conditions.csv
    /// gets a row for each treatment
    #[arg(long, value_name = "FILE")]
    plate_map: Option<PathBuf>,

    /// The map's columns in which replicate wells agree. By default all but replicate, note and comment
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', requires = "plate_map")]
    group_by: Vec<String>,

    /// Even out the illumination: auto to estimate it from the images, or an image of an even sample
    /// with the same channels. For a file for each channel, give the option once for each
    #[arg(long, value_name = "FILE")]
    flat_field: Vec<PathBuf>,

    /// What the camera reads without light, which is subtracted first: a number, or an image
    #[arg(long, value_name = "LEVEL")]
    dark: Option<Dark>,
}

impl Plate {
    pub fn options(&self) -> Result<job::Plate> {
        let is_auto = |path: &PathBuf| path.as_os_str() == Path::new("auto");
        let flat_field = match &self.flat_field[..] {
            [] => None,
            [only] if is_auto(only) => Some(FlatField::Estimated),
            paths if paths.iter().any(is_auto) => {
                bail!(Value, "--flat-field auto is for all channels, so give it alone")
            }
            paths => Some(FlatField::Files(paths.to_vec())),
        };
        let map =
            self.plate_map.as_ref().map(|it| PlateMap::read(it, &self.group_by)).transpose()?;
        Ok(job::Plate { names: self.names.clone(), map, flat_field, dark: self.dark.clone() })
    }
}
