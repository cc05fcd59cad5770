//! Printing what a batch does.

use crate::batch::OnEvent;
use crate::{complain, say};
use indicatif::{ProgressBar, ProgressStyle};
use voxmill::Result;
use voxmill::internal::job::{Event, Summary};

/// Runs a batch, and gives the exit status.
pub fn shown(batch: impl FnOnce(OnEvent) -> Result<()>) -> Result<u8> {
    // It shows only on a terminal.
    let bar = ProgressBar::no_length();
    if let Ok(style) = ProgressStyle::with_template("{wide_bar} {pos}/{len} images, {eta} left") {
        bar.set_style(style);
    }
    let (mut unnamed, mut failed) = (Vec::new(), 0);
    let finished = batch(&mut |event| {
        bar.inc(u64::from(!matches!(
            event,
            Event::Started(..) | Event::Warning(_) | Event::Note(_)
        )));
        match event {
            Event::Started(count, devices) => {
                bar.set_length(count as u64);
                unnamed = devices.to_vec();
            }
            Event::Skipped(input, _) => {
                bar.suspend(|| say!("{input}: skipped, since its results exist"))
            }
            Event::Done(input, _, Summary { result, notes, warnings, .. }, time) => {
                bar.suspend(|| {
                    unnamed.drain(..).for_each(|it| say!("device: {it} ({})", it.driver()));
                    let note: String = notes.iter().map(|note| format!(" ({note})")).collect();
                    warnings.iter().for_each(|it| eprintln!("voxmill: warning: {input}: {it}"));
                    say!("{input}: {result} in {:.3} s{note}", time.as_secs_f64());
                })
            }
            Event::Failed(_, error) => {
                failed += 1;
                bar.suspend(|| complain(&error));
            }
            Event::Note(text) => bar.suspend(|| say!("note: {text}")),
            Event::Warning(text) => bar.suspend(|| eprintln!("voxmill: warning: {text}")),
        }
    });
    bar.finish_and_clear();
    if let (1.., Some(count @ 2..)) = (failed, bar.length()) {
        say!("{failed} of {count} inputs failed");
    }
    finished.map(|()| u8::from(failed > 0))
}
