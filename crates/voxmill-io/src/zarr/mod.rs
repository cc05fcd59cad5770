//! Zarr 2 and 3 stores, plain or OME-Zarr, in a folder or on a server.
//!
//! `zarrs` interprets an array's metadata, names its chunks and runs its codecs. Fetching is done
//! here, because its own reader trusts the sizes in damaged data and skips checksums within shards.

mod array;
mod attributes;
mod codecs;
mod labelled;
mod level;
mod metadata;
mod node;
mod ome;
mod replacing;
mod series;
mod store;
mod write;

pub use labelled::{check_labelled, write_labelled};
pub(crate) use replacing::check_is_one_image;
pub(crate) use series::open;
pub use series::remote_version;
#[cfg(feature = "remote")]
pub(crate) use store::{Answer, Part};
pub(crate) use write::{Surface, write};

use crate::image::UNKNOWN;
use std::path::Path;
use voxmill_base::address::is_address;

/// The chunks that are written or downloaded at once take about this much, however many cores there are.
const BYTES_AT_ONCE: usize = 128 << 20;

/// Whether a folder is a Zarr array or group. An address counts, since it can be nothing else.
pub fn is_store(path: &Path) -> bool {
    is_address(path) || node::VERSION_3.iter().any(|name| path.join(name).is_file())
}

fn letter_for(name: &str) -> char {
    match &*name.to_lowercase() {
        "t" | "time" => 'T',
        "c" | "channel" => 'C',
        "z" => 'Z',
        "y" => 'Y',
        "x" => 'X',
        "s" => 'S',
        _ => UNKNOWN,
    }
}
