//! Methods of the public types that are not for users. They are in traits, so that only code that
//! imports them sees them.

pub use crate::array::SameDevice;
pub use crate::array::boxes::BoxTransfer;
pub use crate::array::complex::ComplexPairs;
pub use crate::array::cuda::{Cuda, CudaCopy, CudaDevice, CudaElement, CudaExchange, Strided};
pub use crate::array::deferred::Deferral;
pub use crate::array::host::RawBytes;
pub use crate::array::narrowing::Narrowing;
pub use crate::array::storage::ResultStorage;
pub use crate::array::write::StoreResult;
pub use crate::device::DeviceInternals;
pub use crate::expr::ExprInternals;
pub use crate::kernel::argument::{DynamicArgument, kernel_literal};
pub use crate::kernel::call::{DynamicLaunch, WrittenArguments};
pub use crate::primitives::array::map::Arrangement;
pub use voxmill_base::internal::ErrorContext;
