//! What voxmill's own front ends use, and programs must not: any release may change it.
//!
//! The traits add methods to the public types, which only code that imports them sees.

pub use crate::io::options::LazyReading;
pub use crate::io::parts::ScanParts;
pub use crate::pipeline::{CallEnds, Contents, LoadedFiles, ResultHeader};
pub use crate::table::table_of_arrays;
pub use voxmill_core::internal::*;

/// Comparing a device with the native one.
pub mod check {
    pub use crate::check::*;
}

/// Formulas as text.
pub mod formula {
    pub use crate::formula::*;
}

/// The commands' work on files.
pub mod job {
    pub use crate::job::*;
}

/// The parts of a pipeline's text.
pub mod layout {
    pub use crate::pipeline::layout::*;
}

/// Every operation as data.
pub mod registry {
    pub use crate::registry::*;
}

/// Small pictures of arrays.
pub mod thumbnail {
    pub use crate::thumbnail::*;
}
