//! What the primitives of several families share.

pub(super) mod atomics;
pub(super) mod border;
pub(super) mod grid;
pub(super) mod lines;
pub(super) mod real;
pub(super) mod runs;
pub(super) mod window;
