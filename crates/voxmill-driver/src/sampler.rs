//! How a kernel reads an image between and beyond its pixels.

use crate::Context;
use crate::handle::{Handle, Raw};
use crate::status::Status;
use cl3::memory::*;
use cl3::sampler::{create_sampler, release_sampler};
use std::collections::hash_map::Entry;
use voxmill_base::{Result, lock};

/// What a read outside the image gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Address {
    /// The nearest pixel.
    #[default]
    ClampToEdge,
    /// Zero.
    Clamp,
    /// The image repeats.
    Repeat,
    /// The image repeats, mirrored each time.
    MirroredRepeat,
}

/// An argument for a `sampler_t`. By default it takes the nearest pixel and clamps to the edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// What a read outside the image gives.
    pub address: Address,
    /// Whether to interpolate between pixels.
    pub linear: bool,
    /// Whether positions run from 0 to 1 across the image.
    pub normalized: bool,
}

impl Sampler {
    /// The same with another border.
    pub fn address(self, address: Address) -> Self {
        Self { address, ..self }
    }

    /// The same, interpolating between pixels or not.
    pub fn linear(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    /// The same, with positions from 0 to 1 or in pixels.
    pub fn normalized(self, normalized: bool) -> Self {
        Self { normalized, ..self }
    }
}

impl Context {
    pub(crate) fn sampler(&self, sampler: Sampler) -> Result<Raw> {
        Ok(match lock(&self.samplers).entry(sampler) {
            Entry::Occupied(known) => known.get().raw(),
            Entry::Vacant(slot) => {
                let address = match sampler.address {
                    Address::ClampToEdge => CL_ADDRESS_CLAMP_TO_EDGE,
                    Address::Clamp => CL_ADDRESS_CLAMP,
                    Address::Repeat => CL_ADDRESS_REPEAT,
                    Address::MirroredRepeat => CL_ADDRESS_MIRRORED_REPEAT,
                };
                let filter = if sampler.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
                let made =
                    create_sampler(self.context.raw(), sampler.normalized.into(), address, filter);
                slot.insert(Handle::new(made.when("making a sampler")?, release_sampler)).raw()
            }
        })
    }
}
