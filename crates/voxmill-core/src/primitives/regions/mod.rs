//! Connected regions: labelling, measuring, distances and flooding.

pub mod binary;
pub mod distance;
pub mod label;
pub mod measure;
pub mod pairs;
pub mod propagate;
pub mod reconstruct;
pub mod thin;
pub mod watershed;
