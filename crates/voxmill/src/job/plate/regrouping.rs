//! Keeping a folder's record true when its files are grouped in another way than before.

use crate::job::inputs::{Input, identity_of};
use crate::job::record::{Record, Status};
use crate::job::{Event, counted};
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// Gives the inputs' entries their wells, which a skipped one may have been recorded without.
pub(crate) fn fill_in_places(record: &mut Record, inputs: &[Input]) {
    let by_key = HashMap::<_, _>::from_iter(inputs.iter().map(|it| (it.key(), it)));
    for entry in record.runs.iter_mut().flat_map(|it| &mut it.files) {
        if let Some(input) = by_key.get(&entry.key()).copied() {
            (entry.place, entry.superseded) = (entry.place.take().or_else(|| input.place()), false);
        }
    }
}

/// Marks the entries that other images were made of the inputs' files for, so that no cell counts twice.
pub(crate) fn supersede(record: &mut Record, inputs: &[Input], on_event: &mut dyn FnMut(Event)) {
    let own = HashSet::<_>::from_iter(inputs.iter().map(|it| it.file.identity.as_os_str()));
    if record.entries().all(|it| own.contains(&*it.1.input)) {
        return;
    }
    let done = record.entries().filter(|it| it.1.status == Status::Done);
    let done = HashSet::<_>::from_iter(done.map(|it| it.1.key()));
    // Whether each file is part of an image that has results.
    let mut members = HashMap::new();
    for input in inputs {
        let files = input.file.companions.iter().cloned().chain([identity_of(&input.file.path)]);
        let has_results = done.contains(&input.key());
        members.extend(files.map(|it| (it, has_results)));
    }
    let mut count = 0;
    for entry in record.runs.iter_mut().flat_map(|it| &mut it.files) {
        let first = Path::new(&**entry.first_file.as_ref().unwrap_or(&entry.input));
        let is_replaced =
            members.get(first).is_some_and(|&it| it || entry.status == Status::Failed);
        if is_replaced && !entry.superseded && !own.contains(&*entry.input) {
            entry.superseded = true;
            count += usize::from(entry.status == Status::Done);
        }
    }
    if count > 0 {
        let images = counted(count, "image");
        on_event(Event::Note(format!(
            "the tables leave out the earlier results of {images}, whose files are now grouped differently"
        )));
    }
}
