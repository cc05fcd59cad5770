//! ScanImage's settings: lines of `name = value` in MATLAB's notation.
//!
//! The pages run through the saved channels, then the frames at one slice, then the slices with
//! any frames taken while the focus flies back, and then the volumes.

use super::{About, Resolution, Stack, stacked, time};
use crate::calibration::{Calibration, Length};
use crate::tiff::catalogue::Entry;
use crate::tiff::directory::DirectoryReader;
use std::collections::HashMap;
use tiff::tags::Tag;
use voxmill_base::{Result, bail};

pub(in crate::tiff) fn describes(text: &str) -> bool {
    let starts = ["state.configPath", "state.software.", "state.acq.", "SI.", "scanimage.SI"];
    let is_setting =
        |line: &str| starts.iter().any(|it| line.starts_with(it)) && line.contains('=');
    text.split(['\r', '\n']).any(is_setting)
}

/// Each value under the last part of its name and under the last two, as versions move them about.
struct Settings<'a>(HashMap<&'a str, &'a str>);

impl<'a> Settings<'a> {
    fn parse(text: &'a str) -> Self {
        let pairs = text.split(['\r', '\n']).filter_map(|line| line.split_once('='));
        let entries = pairs.flat_map(|(name, value)| {
            let starts = name.rmatch_indices('.').map(|dot| dot.0 + 1).chain([0]).take(2);
            starts.map(|start| (name[start..].trim(), value.trim()))
        });
        Self(entries.collect())
    }

    fn numbers(&self, name: &str) -> Vec<f64> {
        let words = self.0.get(name).into_iter().flat_map(|it| it.split(['[', ']', ';', ',', ' ']));
        words.filter_map(|word| word.parse().ok()).filter(|it: &f64| it.is_finite()).collect()
    }

    /// The first of the names that has one.
    fn number(&self, names: &[&str]) -> Option<f64> {
        names.iter().find_map(|name| self.numbers(name).first().copied())
    }

    fn count(&self, names: &[&str]) -> usize {
        self.number(names).map_or(1, |count| (count as u32).max(1) as usize)
    }

    fn flag(&self, names: &[&str]) -> Option<bool> {
        names.iter().find_map(|name| self.0.get(name)).map(|&it| matches!(it, "true" | "1"))
    }

    fn saved_channels(&self) -> Vec<f64> {
        [self.numbers("channelSave"), self.numbers("channelsSave")].concat()
    }

    fn channel_names(&self) -> Option<Vec<String>> {
        let names = Vec::from_iter(self.0.get("channelName")?.split('\'').skip(1).step_by(2));
        let name = |number| Some((*names.get((number as usize).checked_sub(1)?)?).to_owned());
        self.saved_channels().into_iter().map(name).collect()
    }

    fn averaged(&self) -> usize {
        match self.flag(&["acq.averaging"]) {
            Some(false) => 1,
            Some(true) => self.count(&["numAvgFramesSave", "numberOfFrames"]),
            None => self.count(&["logAverageFactor", "acqNumAveragedFrames"]),
        }
    }

    /// The slices of a volume, the frames at each, and the frames after them that show nothing.
    fn volume(&self) -> [usize; 3] {
        let slices = ["actualNumSlices", "numSlices", "stackNumSlices", "numberOfZSlices"];
        let slices = self.count(&slices);
        if slices == 1 || self.flag(&["hStackManager.enable"]) == Some(false) {
            return [1, 1, 0];
        }
        let frames = self.count(&["framesPerSlice", "acqNumFrames", "numberOfFrames"]);
        let frames = (frames / self.averaged()).max(1);
        let (is_fast, frames) = match self.0.get("stackMode") {
            Some(&mode) => (mode == "'fast'", frames),
            None if self.flag(&["hFastZ.enable", "fastZEnable"]) == Some(true) => (true, 1),
            None => (false, frames),
        };
        let flyback = match self.number(&["numFramesPerVolumeWithFlyback"]) {
            Some(all) => (all as u32 as usize / self.averaged()).saturating_sub(slices * frames),
            None if self.flag(&["discardFlybackFrames", "fastZDiscardFlybackFrames"])
                == Some(false) =>
            {
                0
            }
            None => self
                .number(&["numDiscardFlybackFrames", "fastZNumDiscardFrames"])
                .unwrap_or(0.0) as u32 as usize,
        };
        [slices, frames, if is_fast { flyback } else { 0 }]
    }
}

pub(super) fn read<'a>(reader: &mut DirectoryReader, pages: &'a [Entry]) -> Result<Stack<'a>> {
    let first = &pages[0].directory;
    let text = reader.text(first, Tag::Software) + "\n" + &reader.description(first)?;
    let settings = Settings::parse(&text);
    let channels = settings.saved_channels().len().max(settings.count(&["numberOfChannelsSave"]));
    let [slices, repeats, flyback] = settings.volume();
    let (saved, period) = (pages.len() / channels, slices * repeats + flyback);
    let before = (settings.count(&["frameNumberAcquisition"]) - 1) / settings.averaged();
    if !before.is_multiple_of(period) {
        bail!(Format, "is a later file of a ScanImage acquisition, and starts within a volume");
    }
    // An acquisition that was stopped ends within a volume.
    let (volumes, slices) = match (saved + flyback) / period {
        0 => (1, saved / repeats),
        volumes => (volumes, slices),
    };
    if slices == 0 {
        return Err(super::too_few_pages(channels * repeats, pages.len()));
    }
    let frame = |t: usize, z: usize| (t / repeats * period + z * repeats + t % repeats) * channels;
    let frames = volumes * repeats;
    let starts = (0..frames).flat_map(|t| (0..slices).map(move |z| (t, z)));
    let entries = starts.flat_map(|(t, z)| &pages[frame(t, z)..][..channels]).collect();

    let rate = match (slices, volumes) {
        (1, _) | (_, 1) => settings.number(&["scanFrameRate", "frameRate"]),
        _ => None,
    };
    let times = [0, frames - 1].into_iter().filter_map(|t| {
        let text = reader.description(&pages[frame(t, 0)].directory).ok()?;
        Some((t, Settings::parse(&text).number(&["frameTimestamps_sec"])?))
    });
    let interval = time::interval(rate.map(|rate| settings.averaged() as f64 / rate), times);
    let heights = settings.numbers("hStackManager.zs");
    let steps = Vec::from_iter(heights.windows(2).map(|it| it[1] - it[0]).filter(|&it| it != 0.0));
    let step = match steps.first() {
        Some(&first) => steps.iter().all(|it| (it / first - 1.0).abs() < 0.01).then_some(first),
        None => settings.number(&["actualStackZStepSize", "stackZStepSize", "zStepSize"]),
    };
    let plane = Resolution::read(reader, first)?.in_microns();
    let about = About {
        name: None,
        axes: stacked([('T', frames), ('Z', slices), ('C', channels)], &pages[0]),
        calibration: Calibration { z: step.and_then(|step| Length::new(step, "um")), ..plane },
        channels: settings.channel_names(),
        // Repeats within volumes that are themselves repeated are not evenly spaced.
        interval: interval.filter(|_| repeats == 1 || volumes == 1),
    };
    Ok(Stack { about, entries })
}
