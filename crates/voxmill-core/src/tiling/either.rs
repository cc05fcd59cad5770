//! Steps that take an array in memory or a deferred one, so that operations need not ask which.

use super::{Pass, Runner, deferred, kept, locally, margin_for_unbounded};
use crate::internal::Deferral;
use crate::{Array, Device};
use bytemuck::Pod;
use std::sync::Arc;
use voxmill_base::boxes::{Region, whole};
use voxmill_base::{DType, Result, bail};

/// An array of `like`'s shape whose pixels depend on their positions alone. `make` gives any box.
pub fn generated(
    like: &Array,
    dtype: DType,
    make: impl Fn(&Region, &Device) -> Result<Array> + Send + Sync + 'static,
) -> Result<Array> {
    match like.is_deferred() {
        true => deferred(like.shape(), dtype, &Runner::of(like)?, Arc::new(make)),
        false => make(&whole(like.shape()), like.device()),
    }
}

/// `compute` of the inputs, for a step whose reach has no bound. Tiles get the user's overlap.
pub fn with_overlap(
    inputs: &[&Array],
    temporaries: usize,
    compute: impl Fn(&[Array]) -> Result<Array> + Send + Sync + 'static,
) -> Result<Array> {
    let tiled = inputs.iter().find(|input| input.is_deferred());
    let margins = tiled.map(|it| margin_for_unbounded(it, temporaries)).transpose()?;
    kept(locally(inputs, margins.unwrap_or_default(), compute)?)
}

/// What `collect` finds in a box of some arrays, from all boxes in raster order. `kind` names it.
/// A dry run gives `None`.
pub fn collected<T: Pod>(
    kind: &'static str,
    arrays: &[Array],
    collect: impl Fn(&Region, &[Array]) -> Result<Vec<T>> + Sync,
) -> Result<Option<Vec<T>>> {
    if !arrays[0].is_deferred() {
        return collect(&whole(arrays[0].shape()), arrays).map(Some);
    }
    Pass::new(kind, &Vec::from_iter(arrays)).survey(
        |tile| collect(&tile.region, &tile.arrays_for_host()?),
        |parts| Ok(parts.collect::<Result<Vec<_>>>()?.concat()),
    )
}

/// Tries a quicker way that only some pixel values allow. It is not tried on a deferred array, whose
/// passes are planned before any pixel is read.
pub fn shortcut<T>(
    array: &Array,
    attempt: impl FnOnce() -> Result<Option<T>>,
) -> Result<Option<T>> {
    if array.is_deferred() { Ok(None) } else { attempt() }
}

/// Refuses a deferred array. `condition` says when the step cannot be tiled, as in "with this mode".
pub fn refuse(array: &Array, condition: &str) -> Result<()> {
    if array.is_deferred() {
        bail!(Tiling, "cannot be run tile by tile {condition}");
    }
    Ok(())
}

/// Whether the array belongs to a dry run, which must take the way that reads the most.
pub fn is_dry_run(array: &Array) -> Result<bool> {
    Ok(array.is_deferred() && Runner::of(array)?.is_dry_run())
}

/// Whether all passes over the array, and their overlaps, must be known before any pixel is.
pub fn is_planned_ahead(array: &Array) -> Result<bool> {
    Ok(array.is_deferred() && Runner::of(array)?.is_planned_ahead())
}
