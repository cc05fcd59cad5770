//! What the two implementations of every primitive stand on.

mod gpu;
mod launch;
pub(crate) mod native;
mod number;
mod size;
pub(crate) mod streams;

pub(crate) use gpu::{Gpu, Source, arguments, opencl_type, type_definitions};
pub(crate) use launch::Kernels;
pub use launch::with_split_launches;
pub(crate) use number::{Number, encode, encode_if_fits};
pub(crate) use size::{unsigned_of_size, with_size};
