//! Work on any array: formulas, copies, reductions, sorting and tables.

pub mod compact;
pub mod copy;
pub mod histogram;
pub mod lookup;
pub(crate) mod map;
pub mod matmul;
pub mod quantile;
pub mod reduce;
pub mod scan;
pub mod sort;
pub(crate) mod texels;
