//! What the operations of several families share.

pub(crate) mod axes;
pub(crate) mod channels;
pub(crate) mod connectivity;
pub(crate) mod derivatives;
pub(crate) mod films;
pub(crate) mod finite_stats;
pub(crate) mod label_inputs;
pub(crate) mod lattice;
pub(crate) mod neighbourhood;
pub(crate) mod offset_float;
pub(crate) mod operands;
pub(crate) mod pixels;
pub(crate) mod spectra;
pub(crate) mod totals;
pub(crate) mod unit_scale;
pub(crate) mod value_table;
pub(crate) mod window;
pub(crate) mod windowed;
