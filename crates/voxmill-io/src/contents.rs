//! The images that a file holds.

use crate::Stored;
use voxmill_base::{Result, bail};

/// A plate has hundreds of series, and an error is one line.
const MOST_LISTED: usize = 12;

/// What a file holds.
pub struct Contents {
    /// The format's name, for people.
    pub format: &'static str,
    /// At least one.
    pub series: Vec<Series>,
}

/// One image, such as one position of the stage.
pub struct Series {
    /// What the file calls it.
    pub name: Option<String>,
    /// The full resolution, and then any smaller ones.
    pub levels: Vec<Stored>,
}

impl Contents {
    pub(crate) fn single(format: &'static str, image: Stored) -> Self {
        Self { format, series: vec![Series { name: None, levels: vec![image] }] }
    }

    /// One level of one series. Where there are several series, one must be named.
    pub fn choose(&self, series: Option<usize>, level: usize) -> Result<Stored> {
        let count = self.series.len();
        if series.is_none() && count > 1 {
            bail!(Value, "holds several images, so choose a series: {}", self.listing());
        }
        let number = series.unwrap_or(0);
        let Some(Series { levels, .. }) = self.series.get(number) else {
            bail!(Index, "series is {number}, and the file's are {}", self.listing());
        };
        let Some(chosen) = levels.get(level) else {
            bail!(Index, "level is {level}, and the image's are 0 to {}", levels.len() - 1);
        };
        Ok(chosen.clone())
    }

    fn listing(&self) -> String {
        let entry = |(number, series): (usize, &Series)| {
            let name = series.name.as_ref().map_or(String::new(), |name| format!(" {name:?}"));
            format!("{number}{name} ({})", series.levels[0].header())
        };
        let entries: Vec<_> = self.series.iter().take(MOST_LISTED).enumerate().map(entry).collect();
        match self.series.len() {
            ..=MOST_LISTED => entries.join(", "),
            count => format!("{} and so on to {}", entries.join(", "), count - 1),
        }
    }
}
