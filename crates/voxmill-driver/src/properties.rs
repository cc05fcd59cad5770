//! Asking a device about itself.

use crate::handle::Raw;
use cl3::device::get_device_info;
use cl3::info_type::InfoType;
use std::cell::Cell;

/// Gives 0 or nothing for a question that fails, and remembers that one did.
pub(crate) struct Properties {
    device: Raw,
    failure: Cell<Option<i32>>,
}

impl Properties {
    pub fn of(device: Raw) -> Self {
        Self { device, failure: Cell::new(None) }
    }

    pub fn text(&self, property: u32) -> String {
        self.answer(get_device_info(self.device, property).map(String::from)).trim().to_owned()
    }

    pub fn number(&self, property: u32) -> u64 {
        self.answer(get_device_info(self.device, property).map(|answer| match answer {
            InfoType::Uint(value) => value.into(),
            InfoType::Ulong(value) => value,
            InfoType::Size(value) => value as u64,
            _ => 0,
        }))
    }

    pub fn sizes(&self, property: u32) -> Vec<usize> {
        self.answer(get_device_info(self.device, property).map(Vec::from))
    }

    /// For a flag that newer versions of OpenCL have dropped, and a driver may not know.
    pub fn has_old_flag(&self, property: u32) -> bool {
        Self::of(self.device).number(property) != 0
    }

    pub fn answer<T: Default>(&self, outcome: Result<T, i32>) -> T {
        outcome.inspect_err(|&code| self.failure.set(Some(code))).unwrap_or_default()
    }

    /// The status of a question that failed.
    pub fn failure(&self) -> Option<i32> {
        self.failure.get()
    }
}
