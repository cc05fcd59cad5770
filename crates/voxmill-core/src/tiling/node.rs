//! The recipes of deferred arrays.

use super::{Mapping, Pass, Runner, Store, demand};
use crate::array::Memory;
use crate::internal::{Deferral, RawBytes};
use crate::{Array, Device};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use voxmill_base::boxes::{Region, Strided, overlap, padded, shape_of, whole, within};
use voxmill_base::{DType, Result, bail};

/// Gives any box of an array, on a device.
pub type Reader = dyn Fn(&Region, &Device) -> Result<Array> + Send + Sync;
type Compute = dyn Fn(&[Array]) -> Result<Array> + Send + Sync;

pub(crate) struct Node {
    /// Greater than that of every input.
    pub(super) id: u64,
    pub shape: Vec<usize>,
    pub dtype: DType,
    pub(super) runner: Arc<Runner>,
    pub(super) recipe: Recipe,
}

pub(super) enum Recipe {
    /// From the run's input, or from what a pass has stored.
    Read(Arc<Reader>, Option<Arc<Store>>),
    Compute {
        inputs: Vec<Array>,
        margins: Margins,
        compute: Box<Compute>,
    },
    Map(Vec<Array>, Box<dyn Mapping>),
}

/// What a step needs around a tile.
#[derive(Clone, Default)]
pub struct Margins {
    /// Pixels each way along the last axes. Any axes before them are needed whole.
    pub pixels: Vec<usize>,
    /// The float32 images that it holds at once beside its inputs and its result.
    pub temporaries: usize,
    /// The least length that it takes along an axis, where the image has that.
    pub least_side: usize,
}

impl Margins {
    /// For a step that takes an image of any size.
    pub fn new(pixels: Vec<usize>, temporaries: usize) -> Self {
        Self { pixels, temporaries, least_side: 0 }
    }

    /// For a step that looks at each pixel alone.
    pub fn none(ndim: usize) -> Self {
        Self::new(vec![0; ndim], 0)
    }

    /// The box of an array of some shape that a box of the result needs, as NumPy broadcasts them.
    pub(super) fn around(&self, region: &Region, shape: &[usize]) -> Vec<Range<usize>> {
        let mut needed = whole(shape);
        let axes = region.iter().rev().zip(self.pixels.iter().rev());
        for (needed, (range, &margin)) in
            needed.iter_mut().rev().zip(axes).filter(|it| it.0.end > 1)
        {
            *needed = padded(std::slice::from_ref(range), margin, &[needed.end]).remove(0);
        }
        needed
    }
}

impl Node {
    pub(super) fn into_array(
        shape: &[usize],
        dtype: DType,
        runner: &Arc<Runner>,
        recipe: Recipe,
    ) -> Result<Array> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (id, runner) = (NEXT_ID.fetch_add(1, Relaxed), runner.clone());
        let node = Arc::new(Self { id, shape: shape.to_vec(), dtype, runner, recipe });
        Array::new(&Device::cpu(), shape, dtype, Memory::Deferred(node))
    }

    /// A result of this shape and type, which `compute` gives for each box of its inputs.
    pub fn computed(
        (shape, dtype): (&[usize], DType),
        inputs: Vec<Array>,
        margins: Margins,
        compute: Box<Compute>,
    ) -> Result<Array> {
        let runner = Runner::among(&inputs)?;
        for input in inputs.iter().filter(|input| input.is_deferred()) {
            input.deferred_view()?;
        }
        Self::into_array(shape, dtype, &runner, Recipe::Compute { inputs, margins, compute })
    }
}

/// The input of a run. Like every deferred array, it counts as being on the host.
pub fn deferred(
    shape: &[usize],
    dtype: DType,
    runner: &Arc<Runner>,
    read: Arc<Reader>,
) -> Result<Array> {
    Node::into_array(shape, dtype, runner, Recipe::Read(read, None))
}

/// An array whose bytes `fill` makes from the blocks in a store, for any box.
pub(crate) fn stored(
    like: &Array,
    dtype: DType,
    store: Arc<Store>,
    fill: impl Fn(&Store, &Region, &mut [u8]) -> Result<()> + Send + Sync + 'static,
) -> Result<Array> {
    let blocks = store.clone();
    let read = move |region: &Region, device: &Device| {
        Array::filled_by(device, &shape_of(region), dtype, |bytes| fill(&blocks, region, bytes))
    };
    let runner = Runner::of(like)?;
    Node::into_array(like.shape(), dtype, &runner, Recipe::Read(Arc::new(read), Some(store)))
}

/// `compute` of the inputs; or if one is deferred, a recipe that calls it on each box with margins.
/// The result may have other lengths only along axes that are needed whole.
pub fn locally(
    inputs: &[&Array],
    margins: Margins,
    compute: impl Fn(&[Array]) -> Result<Array> + Send + Sync + 'static,
) -> Result<Array> {
    let inputs: Vec<_> = inputs.iter().copied().cloned().collect();
    let Some(fullest) = inputs.iter().filter(|it| it.is_deferred()).max_by_key(|it| it.size())
    else {
        return compute(&inputs);
    };
    // A trial on a few zeros checks the arguments, and tells the result's type and axes.
    let side = margins.least_side.max(7);
    let small =
        |input: &Array| Vec::from_iter(input.shape().iter().map(|&length| length.min(side)));
    let zeros =
        inputs.iter().map(|input| Array::zeros(&Device::cpu(), &small(input), input.dtype()));
    let trial = compute(&zeros.collect::<Result<Vec<_>>>()?)?;
    let mut shape = trial.shape().to_vec();
    let axes = fullest.shape().iter().rev().zip(margins.pixels.iter().rev());
    for (own, (&length, &margin)) in shape.iter_mut().rev().zip(axes) {
        match *own == length.min(side) {
            true => *own = length,
            false if margin >= length => {}
            false => {
                bail!(Tiling, "cannot be run tile by tile, since it changes the image's shape")
            }
        }
    }
    if shape.len() < margins.pixels.len() {
        bail!(Tiling, "cannot be run tile by tile, since its result is no image");
    }
    Node::computed((&shape, trial.dtype()), inputs, margins, Box::new(compute))
}

/// The overlap that the user chose, for a step whose reach has no bound. Pass its result through
/// [`kept`], so that all later passes see the same pixels.
pub fn margin_for_unbounded(image: &Array, temporaries: usize) -> Result<Margins> {
    let runner = Runner::of(image)?;
    let Some(overlap) = runner.overlap_for(image.ndim())? else {
        bail!(
            Tiling,
            "cannot be tiled exactly, since a pixel may depend on any other: give an overlap, in pixels, \
             within which it is to look"
        );
    };
    Ok(Margins::new(overlap, temporaries))
}

/// The same pixels. Deferred ones are computed once and stored, so that later steps neither repeat
/// that work nor add its margins to theirs.
pub fn kept(array: Array) -> Result<Array> {
    if !array.is_deferred() {
        return Ok(array);
    }
    let keep = |tile: &super::Tile| {
        tile.arrays()?[0].with_bytes(|bytes| tile.keep(bytes)).map(|()| Vec::<u8>::new())
    };
    let pass = Pass::new("keep", &[&array]);
    let (_, store) = pass.storing(keep, super::pass::nothing)?;
    let size = array.dtype().size();
    stored(&array, array.dtype(), store, move |store, region, target| {
        let places = Strided::dense(&shape_of(region), size);
        for number in store.grid.touched_by(region) {
            let tile = store.grid.tile(number);
            let shared = overlap(&tile, region);
            let mut part = Strided::dense(&shape_of(&tile), size).cut(&within(&shared, &tile));
            let start = std::mem::take(&mut part.start);
            let last: usize =
                part.shape.iter().zip(&part.strides).map(|it| (it.0 - 1) * it.1).sum();
            let bytes = store.read(number, Some(start..start + last + size))?;
            part.copy(&bytes, &places.cut(&within(&shared, region)), target);
        }
        Ok(())
    })
}

/// A box of any array, deferred or not, in a device's memory.
pub fn realised(array: &Array, region: &Region, device: &Device) -> Result<Array> {
    Ok(demand::Demand::new(vec![(array.clone(), region.to_vec())])?.fulfil(device)?.remove(0))
}
