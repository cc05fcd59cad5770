//! Writing a file's images in another format.

use super::guard::{refuse_overwriting, refuse_replacing};
use super::series::{Series, Subject, series_names};
use super::{Event, Summary};
use crate::Result;
use crate::internal::ErrorContext;
use crate::io::ReadOptions;
use std::path::{Path, PathBuf};
use std::time::Instant;
use voxmill_base::interrupt;
use voxmill_io::Target;

/// Several series go to a file each, whose name is `out` with the series before the extension.
/// One that fails is then an event, and the others go on.
pub fn convert(
    input: &Path,
    out: &Path,
    reading: &ReadOptions,
    overwrites: bool,
    on_event: &mut dyn FnMut(Event),
) -> Result<()> {
    let format = Target::of(out).map_err(|error| error.in_file(out))?;
    let contents = voxmill_io::open(input)?;
    let all = Series::list(&series_names(&contents), reading.chosen_series());
    let target = |series: &Option<Series>| match (series, out.file_name()) {
        (Some(series), Some(name)) if all.len() > 1 => {
            out.with_file_name(series.file_name_after(name))
        }
        _ => out.to_owned(),
    };
    let targets: Vec<PathBuf> = all.iter().map(target).collect();
    refuse_overwriting([&input.to_owned()].into_iter().chain(contents.files()), targets.clone())?;
    targets.iter().try_for_each(|target| refuse_replacing(target, overwrites))?;

    let (mut is_calibrated, mut notes) = (false, Vec::new());
    let mut write = |subject: Subject, target: &Path| {
        let number = subject.series.map_or(0, |it| it.number);
        let image = reading.clone().series(number).part_of(&contents).and_then(|it| it.read());
        let mut image = image.map_err(|error| subject.blame(error))?;
        // Image formats store planes of Y and X.
        if let Some(plane) = image.section_as_plane().filter(|_| !matches!(format, Target::Npy)) {
            notes.push(format!("{subject}: the axes {} become {plane}", image.axes));
            image.header.rename_axes(plane);
        }
        is_calibrated |= image.spacing.is_some();
        voxmill_io::write(target, &image)
    };
    let subjects = all.iter().map(|series| Subject { path: input, series: series.as_ref() });
    if all.len() > 1 {
        on_event(Event::Started(all.len(), &[]));
    }
    for (subject, target) in subjects.zip(targets) {
        let start = Instant::now();
        let written = write(subject, &target);
        interrupt::check()?;
        match written {
            written if all.len() == 1 => written?,
            Ok(()) => {
                let result = format!("wrote {}", target.display());
                let summary = Summary::new(result, Vec::new(), Default::default());
                on_event(Event::Done(subject, vec![target], summary, start.elapsed()));
            }
            Err(error) => on_event(Event::Failed(subject, error)),
        }
    }
    notes.into_iter().for_each(|note| on_event(Event::Note(note)));
    if is_calibrated && matches!(format, Target::Png | Target::Npy) {
        on_event(Event::Note(format!(
            "{}: this format has no place for the voxel size",
            out.display()
        )));
    }
    Ok(())
}
