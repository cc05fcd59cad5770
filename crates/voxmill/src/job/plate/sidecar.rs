//! What Harmony and Yokogawa's software write beside a plate's images: the channels' names, the
//! voxel size, and the plate's width.

use crate::internal::ErrorContext;
use crate::{Error, Result};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use voxmill_base::error;

const CQ1: &str = "MeasurementResult.ome.xml";
/// These list every plane of a plate, and the first few wells say all that is needed.
const MOST_ELEMENTS: usize = 300_000;

#[derive(Default)]
pub(super) struct Sidecar {
    /// Those that were read.
    pub files: Vec<PathBuf>,
    /// By the channels' numbers in the files' names.
    pub channel_names: HashMap<String, String>,
    /// In micrometres, like the next two.
    pub pixel_size: Option<f64>,
    stated_step: Option<f64>,
    /// The height of each numbered plane, for each channel.
    heights: BTreeMap<String, BTreeMap<u64, f64>>,
    columns: Option<u32>,
}

/// Each plate's, by its folder.
#[derive(Default)]
pub(super) struct Sidecars {
    read: HashMap<PathBuf, Arc<Sidecar>>,
    /// Why some could not be read.
    pub failures: Vec<Error>,
}

impl Sidecars {
    pub fn of(&mut self, folder: &Path) -> Arc<Sidecar> {
        let read = || {
            let mut sidecar = Sidecar::default();
            for path in files_in(folder) {
                self.failures.extend(sidecar.read(&path).map_err(|it| it.in_file(&path)).err());
                sidecar.files.push(path);
            }
            Arc::new(sidecar)
        };
        self.read.entry(folder.to_owned()).or_insert_with(read).clone()
    }

    pub fn plate_columns(&mut self, folder: &Path) -> Result<u32> {
        self.of(folder).columns.filter(|it| *it > 0).ok_or_else(|| {
            let cause = error!(
                Value,
                "a CQ1 numbers its wells, and no {CQ1} here says how wide the plate is: put that \
                 file back, or give --names \"W{{number}}F{{site}}T{{t}}Z{{z}}C{{channel}}.tif\""
            );
            cause.in_file(folder)
        })
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let is_sidecar = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let known =
            ["index.idx.xml", "index.xml", "measurementdetail.mrf", "measurementdata.mlf", CQ1];
        known.iter().any(|it| it.eq_ignore_ascii_case(&name))
            || name.ends_with(".mes") && !name.starts_with('.')
    };
    let images = ["Images", "images"].map(|it| folder.join(it)).into_iter().find(|it| it.is_dir());
    let entries = images.iter().map(PathBuf::as_path).chain([folder]).flat_map(Path::read_dir);
    let mut paths =
        Vec::from_iter(entries.flatten().flatten().map(|it| it.path()).filter(is_sidecar));
    paths.sort();
    paths
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let found =
        element.attributes().flatten().find(|it| it.key.local_name().into_inner() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.trim().to_owned())
}

impl Sidecar {
    /// The distance between the planes that have these numbers, if it is even.
    pub fn step(&self, planes: &[u64]) -> Option<f64> {
        let stride = planes.get(1)?.checked_sub(planes[0])?;
        let measured = || {
            let heights = self.heights.values().max_by_key(|it| it.len())?;
            let (first, last) = (heights.first_key_value()?, heights.last_key_value()?);
            Some((last.1 - first.1).abs() / (last.0 - first.0) as f64)
        };
        let is_even = planes.windows(2).all(|it| it[0].checked_add(stride) == Some(it[1]));
        Some(self.stated_step.or_else(measured)? * stride as f64)
            .filter(|it| is_even && it.is_normal())
    }

    fn read(&mut self, path: &Path) -> Result<()> {
        let damaged = |cause: quick_xml::Error| error!(Format, "is damaged: {cause}");
        let mut reader = Reader::from_reader(BufReader::new(File::open(path)?));
        let (mut buffer, mut text) = (Vec::new(), String::new());
        // Harmony gives these in elements of their own, before the values that they are for.
        let (mut channel, mut plane) = (String::new(), None);
        let (mut count, mut unnumbered) = (0, 0);
        while count < MOST_ELEMENTS {
            buffer.clear();
            match reader.read_event_into(&mut buffer).map_err(damaged)? {
                Event::Start(element) | Event::Empty(element) => {
                    count += 1;
                    text.clear();
                    channel = attribute(&element, "ChannelID").unwrap_or(channel);
                    self.note_attributes(&element, &mut unnumbered);
                }
                Event::Text(part) => text += &part.into_inner(),
                Event::GeneralRef(name) => text += &format!("&{};", name.into_inner()),
                Event::End(element) => {
                    let value = quick_xml::escape::unescape(text.trim()).unwrap_or_default();
                    let micrometres = value.parse::<f64>().ok().map(|metres| metres * 1e6);
                    match element.local_name().into_inner() {
                        "ChannelID" => channel = value.into(),
                        "PlaneID" => plane = value.parse().ok(),
                        "ChannelName" => self.name(Some(channel.clone()), Some(value.into())),
                        "ImageResolutionX" => self.pixel_size = self.pixel_size.or(micrometres),
                        "PositionZ" => self.height(channel.clone(), plane, micrometres),
                        _ => {}
                    }
                    text.clear();
                }
                Event::Eof => break,
                _ => {}
            }
        }
        Ok(())
    }

    /// Yokogawa's files have their values in attributes.
    fn note_attributes(&mut self, element: &BytesStart, channels_seen: &mut usize) {
        let get = |name| attribute(element, name);
        let number = |name| get(name)?.parse::<f64>().ok();
        match element.local_name().into_inner() {
            "MeasurementChannel" => {
                self.pixel_size = self.pixel_size.or(number("HorizontalPixelDimension"))
            }
            "MeasurementRecord" => {
                let plane = get("ZIndex").and_then(|it| it.parse().ok());
                self.height(get("Ch").unwrap_or_default(), plane, number("Z"));
            }
            "Channel" if get("Ch").is_some() => self.name(get("Ch"), get("Target")),
            "Channel" => {
                *channels_seen += 1;
                self.name(Some(channels_seen.to_string()), get("Name"));
            }
            "Pixels" => {
                *channels_seen = 0;
                self.pixel_size = self.pixel_size.or(number("PhysicalSizeX"));
                self.stated_step = self.stated_step.or(number("PhysicalSizeZ"));
            }
            "Plate" => {
                self.columns = self.columns.or(get("Columns").and_then(|it| it.parse().ok()))
            }
            _ => {}
        }
    }

    fn name(&mut self, channel: Option<String>, name: Option<String>) {
        if let Some((channel, name)) = channel.zip(name.filter(|it| !it.is_empty())) {
            self.channel_names.entry(channel).or_insert(name);
        }
    }

    fn height(&mut self, channel: String, plane: Option<u64>, height: Option<f64>) {
        if let Some((plane, height)) = plane.zip(height) {
            self.heights.entry(channel).or_default().entry(plane).or_insert(height);
        }
    }
}
