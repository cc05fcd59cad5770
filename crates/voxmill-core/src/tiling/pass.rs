//! One visit to every tile of some deferred arrays.

use super::demand::{Cost, Demand};
use super::{Grid, Needs, Runner, Store};
use crate::{Array, Device};
use bytemuck::{Pod, Zeroable, cast_slice, pod_collect_to_vec};
use std::ops::Range;
use std::sync::Arc;
use voxmill_base::boxes::{Region, padded};
use voxmill_base::{Result, Scalar, bail, error};

/// A pass that is being put together.
#[derive(Clone)]
pub struct Pass {
    pub(super) kind: &'static str,
    /// All of one shape. At least one is deferred.
    inputs: Vec<Array>,
    temporaries: usize,
    /// With this, it visits the tiles of a store and reads their neighbours' blocks.
    pub(super) revisits: Option<Arc<Store>>,
    /// What the tiles' sides must be multiples of.
    pub(super) grain: Option<Vec<usize>>,
}

/// One tile of a pass.
pub struct Tile<'a> {
    /// Its place in raster order.
    pub number: usize,
    /// Its box.
    pub region: Vec<Range<usize>>,
    pub(super) device: &'a Device,
    pub(super) pass: &'a Pass,
    pub(super) store: Option<&'a Store>,
}

/// What the tiles gave, in raster order.
pub type Parts<'a, P> = &'a mut dyn Iterator<Item = Result<Vec<P>>>;

pub(super) type Bytes = Arc<[u8]>;

/// A pass, with its results as bytes.
pub(super) struct Work<'a> {
    pub pass: &'a Pass,
    pub keeps: bool,
    pub map: &'a (dyn Fn(&Tile) -> Result<Vec<u8>> + Sync),
    pub merge: &'a dyn Fn(Parts<u8>) -> Result<Bytes>,
}

/// Waits for tiles that give no numbers.
pub(super) fn nothing(parts: Parts<u8>) -> Result<Vec<u8>> {
    parts.collect::<Result<Vec<_>>>().map(|_| Vec::new())
}

impl Tile<'_> {
    /// The tile of each input, on the device whose turn it is.
    pub fn arrays(&self) -> Result<Vec<Array>> {
        self.pass.demand(&self.region)?.fulfil(self.device)
    }

    /// The same for a pass that only wants them on the host, where stored pixels already are.
    pub fn arrays_for_host(&self) -> Result<Vec<Array>> {
        let demand = self.pass.demand(&self.region)?;
        demand.fulfil(&if demand.only_reads() { Device::cpu() } else { self.device.clone() })
    }

    pub(crate) fn keep(&self, block: &[u8]) -> Result<()> {
        self.store.map_or(Ok(()), |store| store.write(self.number, block))
    }
}

impl Pass {
    /// `kind` names what it finds.
    pub fn new(kind: &'static str, inputs: &[&Array]) -> Self {
        let inputs = inputs.iter().copied().cloned().collect();
        Self { kind, inputs, temporaries: 1, revisits: None, grain: None }
    }

    /// How many float32 images it holds beside its inputs.
    pub fn with_temporaries(self, temporaries: usize) -> Self {
        Self { temporaries, ..self }
    }

    pub(crate) fn revisiting(self, store: &Arc<Store>) -> Self {
        Self { revisits: Some(store.clone()), ..self }
    }

    /// Makes the tiles' sides multiples of these.
    pub fn aligned_to(self, grain: &[usize]) -> Self {
        Self { grain: Some(grain.to_vec()), ..self }
    }

    /// Calls `visit` with every tile, on several threads, and again if a device runs out of memory.
    pub fn for_each(&self, visit: impl Fn(&Tile) -> Result<()> + Sync) -> Result<()> {
        let map = |tile: &Tile| visit(tile).map(|()| Vec::<u8>::new());
        self.run(false, map, nothing).map(drop)
    }

    /// The merged result, or `None` in a dry run.
    pub fn survey<P: Pod, M: Pod>(
        &self,
        map: impl Fn(&Tile) -> Result<Vec<P>> + Sync,
        merge: impl Fn(Parts<P>) -> Result<Vec<M>>,
    ) -> Result<Option<Vec<M>>> {
        Ok(self.run(false, map, merge)?.0)
    }

    /// The same where every tile gives as many numbers, which are joined place by place.
    pub fn folded<P: Pod>(
        &self,
        map: impl Fn(&Tile) -> Result<Vec<P>> + Sync,
        join: impl Fn(P, P) -> P,
    ) -> Result<Option<Vec<P>>> {
        self.survey(map, |parts| {
            let mut all = parts.next().transpose()?.unwrap_or_default();
            for part in parts {
                all.iter_mut().zip(part?).for_each(|(all, one)| *all = join(*all, one));
            }
            Ok(all)
        })
    }

    /// The same, with the blocks that the tiles keep.
    pub(crate) fn storing<P: Pod, M: Pod>(
        &self,
        map: impl Fn(&Tile) -> Result<Vec<P>> + Sync,
        merge: impl Fn(Parts<P>) -> Result<Vec<M>>,
    ) -> Result<(Option<Vec<M>>, Arc<Store>)> {
        self.run(true, map, merge)
    }

    fn run<P: Pod, M: Pod>(
        &self,
        keeps: bool,
        map: impl Fn(&Tile) -> Result<Vec<P>> + Sync,
        merge: impl Fn(Parts<P>) -> Result<Vec<M>>,
    ) -> Result<(Option<Vec<M>>, Arc<Store>)> {
        if self.inputs.iter().any(|input| input.shape() != self.shape()) {
            bail!(Tiling, "cannot be run tile by tile on images of different shapes");
        }
        let work = Work {
            pass: self,
            keeps,
            map: &|tile| Ok(cast_slice(&map(tile)?).to_vec()),
            merge: &|parts| {
                let merged = merge(&mut parts.map(|part| Ok(pod_collect_to_vec(&part?))))?;
                Ok(cast_slice(&merged).into())
            },
        };
        let (merged, store) = Runner::among(&self.inputs)?.run(&work)?;
        Ok((merged.map(|bytes| pod_collect_to_vec(&bytes)), store))
    }

    pub(super) fn shape(&self) -> &[usize] {
        self.inputs.first().map_or(&[], Array::shape)
    }

    fn demand(&self, region: &Region) -> Result<Demand> {
        Demand::new(self.inputs.iter().map(|input| (input.clone(), region.to_vec())).collect())
    }

    pub(super) fn cost(&self, region: &Region) -> Result<Cost> {
        Ok(self.demand(region)?.cost(self.temporaries))
    }

    /// What a tile reads.
    pub fn needs(&self, region: &Region) -> Result<Needs> {
        let Some(store) = &self.revisits else { return Ok(self.demand(region)?.needs()) };
        let near = store.grid.touched_by(&padded(region, 1, self.shape()));
        Ok(Needs { input: None, blocks: near.into_iter().map(|tile| (store.pass, tile)).collect() })
    }

    /// The tiles that it would visit.
    pub fn grid(&self) -> Result<Grid> {
        Runner::among(&self.inputs)?.cut(self).map(|cut| cut.grid)
    }
}

/// A real number of any type, as a pass can carry it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Packed {
    kind: u64,
    bits: [u64; 2],
}

impl From<Scalar> for Packed {
    fn from(value: Scalar) -> Self {
        match value {
            Scalar::Bool(truth) => Self { kind: 0, bits: [truth.into(), 0] },
            Scalar::Int(whole) => Self { kind: 1, bits: bytemuck::cast(whole) },
            real => Self { kind: 2, bits: [real.to_f64().to_bits(), 0] },
        }
    }
}

impl Packed {
    pub fn value(self) -> Scalar {
        match self.kind {
            0 => Scalar::Bool(self.bits[0] != 0),
            1 => Scalar::Int(bytemuck::cast(self.bits)),
            _ => Scalar::Float(f64::from_bits(self.bits[0])),
        }
    }

    /// The only one of a pass's results.
    pub fn only<T: Copy>(results: &[T]) -> Result<T> {
        results.first().copied().ok_or_else(|| error!(Value, "a pass gave no result"))
    }
}
