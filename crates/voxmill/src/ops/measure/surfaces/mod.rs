//! Contours and meshes. The device finds the cells that a level crosses, and the host joins them.

mod cells;
mod contours;
mod cubes;
mod mesh;
mod slabs;

pub use contours::*;
pub use mesh::*;
