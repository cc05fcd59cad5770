//! Files in, results out: what the command line does with each input, and with many.

mod batch;
mod inputs;
mod naming;
mod overlay;
mod record;
mod segment;
mod steps;
mod tables;

pub use crate::pipeline::Length;
pub use crate::pipeline::frames::Choice;
pub use batch::{Batch, Event};
pub use naming::refuse_overwriting;
pub use segment::Segment;
pub use steps::Steps;

use crate::io::Scan;
use crate::{Device, Result};
use std::path::PathBuf;
use voxmill_io::Header;

/// What is done with each input.
pub trait Task: Sync {
    /// All that decides the results, for the record.
    fn settings(&self) -> serde_json::Value;

    /// What follows an input's stem in the name of each product.
    fn suffixes(&self) -> Vec<String>;

    /// The other files that it reads.
    fn files(&self) -> &[PathBuf] {
        &[]
    }

    /// Refuses an image before its pixels are read.
    fn check(&self, header: &Header) -> Result<()>;

    /// A product for each suffix.
    fn process(&self, scan: Scan, device: &Device) -> Result<(Vec<Product>, Summary)>;
}

/// The contents of one output.
pub enum Product {
    Image(Scan),
    Csv(Vec<u8>),
}

/// What to tell the user about one input.
pub struct Summary {
    /// Such as "24 objects".
    pub result: String,
    /// A choice that was made for the user.
    pub note: Option<String>,
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
