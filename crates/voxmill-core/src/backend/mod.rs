//! What the two implementations of every primitive stand on.

mod gpu;
pub(crate) mod native;
mod number;
mod size;
pub(crate) mod streams;

pub(crate) use gpu::{Gpu, Kernels, Source, arguments, opencl_type};
pub(crate) use number::{Number, encode, encode_if_fits};
pub(crate) use size::{unsigned_of_size, with_size};
