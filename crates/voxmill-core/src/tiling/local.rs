//! Making a pass on this machine.
//!
//! Each thread takes a tile through reading, transfer, computing and writing, so with several
//! threads to a device those stages overlap.

use super::pass::{Bytes, Work};
use super::{Limits, Store, Tile};
use crate::internal::DeviceInternals;
use std::collections::HashMap;
use std::iter::{once, repeat_with};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::sync_channel;
use voxmill_base::progress::{self, Stage};
use voxmill_base::{Result, error, interrupt};

pub(super) fn run(work: &Work, store: &Store, workers: usize, limits: &Limits) -> Result<Bytes> {
    let count = store.grid.count();
    let threads = |device: &crate::Device| if device.takes_threads() { workers } else { 1 };
    let devices =
        (0..workers).flat_map(|turn| limits.devices.iter().filter(move |it| turn < threads(it)));
    // Each thread's first tile is its own, so a device that starts late still gets a share.
    let next = &AtomicUsize::new(devices.clone().count());
    std::thread::scope(|scope| {
        let (sender, receiver) = sync_channel(0);
        for (first, device) in (0..count).zip(devices) {
            let (map, pass, kept) = (work.map, work.pass, work.keeps.then_some(store));
            let sender = sender.clone();
            let visit = move || {
                let later = repeat_with(|| next.fetch_add(1, Relaxed));
                for number in once(first).chain(later).take_while(|&it| it < count) {
                    let part = map(&Tile {
                        number,
                        region: store.grid.tile(number),
                        device,
                        pass,
                        store: kept,
                    });
                    if sender.send((number, part)).is_err() {
                        break;
                    }
                }
            };
            std::thread::Builder::new().spawn_scoped(scope, interrupt::inherited(visit))?;
        }
        drop(sender);
        // The order is fixed, so that sums of floats do not depend on which thread was first.
        let mut early = HashMap::new();
        (work.merge)(&mut (0..count).map(move |wanted| {
            progress::report(Stage::Tiles, wanted, count);
            loop {
                if let Some(part) = early.remove(&wanted) {
                    return Ok(part);
                }
                let (number, part) = interrupt::receive(&receiver)
                    .ok_or_else(|| error!(Device, "a tile's thread has died"))?;
                interrupt::check()?;
                early.insert(number, part?);
            }
        }))
    })
}
