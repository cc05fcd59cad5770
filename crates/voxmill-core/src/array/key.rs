//! Reading and assigning by integer arrays and masks, with NumPy's rules.

use super::{Array, Index, Layout, Shape, Storage, broadcast_shapes};
use crate::Expr;
use crate::internal::{ExprInternals, ResultStorage, SameDevice};
use crate::primitives::array::compact::Chosen;
use crate::primitives::array::copy::{Guide, Role, Transfer};
use crate::primitives::array::reduce;
use voxmill_base::{DType, Result, bail, error};

/// One entry of a subscript. Anything that converts into an [`Index`] converts into it, and so does
/// an array: integers are positions along one axis, and a mask covers as many axes as it has.
#[derive(Clone, Debug)]
pub struct Key(Entry);

#[derive(Clone, Debug)]
enum Entry {
    Basic(Index),
    Array(Array),
}

impl<T: Into<Index>> From<T> for Key {
    fn from(index: T) -> Self {
        Self(Entry::Basic(index.into()))
    }
}

impl From<&Array> for Key {
    fn from(array: &Array) -> Self {
        Self(Entry::Array(array.clone()))
    }
}

impl Array {
    /// What NumPy's `array[keys]` gives: a view, or a copy if there are arrays among the keys.
    pub fn get(&self, keys: &[Key]) -> Result<Self> {
        let subscript = Subscript::new(self, keys)?;
        let (view, device, dtype) = (&subscript.view, self.device(), self.dtype());
        // One array of indices is checked while it is used, which saves a pass and a wait.
        let role = match &subscript.arrays[..] {
            [it] if it.array.dtype() != DType::Bool && view.size() > 0 => Role::CheckedGather,
            _ => subscript.check_ranges().map(|()| Role::Gather)?,
        };
        let result = match subscript.sole_mask() {
            _ if subscript.arrays.is_empty() => return Ok(subscript.view),
            Some((mask, _)) if mask.ndim() == view.ndim() && dtype != DType::C128 => {
                Chosen::by(mask)?.elements(view)?
            }
            _ => {
                let (source, layout) = view.linear()?;
                let (from, guide, shape) = subscript.guide(&layout, role)?;
                let to = Layout::dense(from.shape())?;
                let transfer = Transfer { source: &source, dtype, from, to, guide: Some(&guide) };
                let memory = transfer.collect(device.gpu()?);
                let named = |error| subscript.check_ranges().err().unwrap_or(error);
                Self::new(device, &shape, dtype, memory.map_err(named)?)?
            }
        };
        result.to_storage(self.storage_of_result(result.shape(), dtype))
    }

    /// NumPy's `array[keys] = value`. The value is broadcast and converted as by
    /// [`assign`](Self::assign). Of several values for one element the last is kept.
    pub fn set(&self, keys: &[Key], value: impl Into<Expr>) -> Result<()> {
        let subscript = Subscript::new(self, keys)?;
        let (view, dtype) = (&subscript.view, self.dtype());
        subscript.check_ranges()?;
        if subscript.arrays.is_empty() {
            return view.assign(value);
        }
        let mut value = value.into().assigned_to(dtype);
        if self.contents.storage.is_half() {
            value = value.rounded_to_half();
        }
        let value = value.computed(self.device())?;
        let (to, guide, value) = match subscript.as_masked(&value)? {
            Some((guide, value)) => (view.layout, guide, value),
            None => {
                let (to, mut guide, shape) = subscript.guide(&view.layout, Role::Scatter)?;
                let value = value.spread_to(&shape)?.reshape(to.shape())?;
                if value.layout.strides()[subscript.place] != 0 && subscript.sole_mask().is_none() {
                    guide.role = Role::OrderedScatter;
                }
                (to, guide, value)
            }
        };
        let (source, from) = value.linear()?;
        view.receive(&Transfer { source: &source, dtype, from, to, guide: Some(&guide) })
    }
}

/// Keys sorted into a view and the arrays that choose from it.
struct Subscript {
    /// The axes that arrays index are whole here.
    view: Array,
    arrays: Vec<Indexer>,
    /// How many of the other axes come before the arrays' axes in the result.
    place: usize,
}

struct Indexer {
    array: Array,
    /// The view's axes that it indexes.
    axes: Vec<usize>,
}

impl Subscript {
    fn new(array: &Array, keys: &[Key]) -> Result<Self> {
        let width = |key: &Key| match &key.0 {
            Entry::Array(mask) if mask.dtype() == DType::Bool => mask.ndim(),
            Entry::Basic(Index::NewAxis | Index::Ellipsis) => 0,
            _ => 1,
        };
        let elided = array.ndim().saturating_sub(keys.iter().map(width).sum());
        let (mut basic, mut arrays, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let mut axis = 0;
        for (at, key) in keys.iter().enumerate() {
            if matches!(key.0, Entry::Array(_) | Entry::Basic(Index::At(_))) {
                places.push((at, axis));
            }
            match &key.0 {
                Entry::Basic(index) => {
                    basic.push(*index);
                    axis += match index {
                        Index::At(_) => 0,
                        Index::Ellipsis => elided,
                        _ => 1,
                    };
                }
                Entry::Array(indexer) => {
                    // A mask without axes makes one.
                    let (array, whole, count) = match width(key) {
                        0 => (indexer.reshape(&[1])?, Index::NewAxis, 1),
                        count => (snapshot(indexer)?, (..).into(), count),
                    };
                    basic.extend(std::iter::repeat_n(whole, count));
                    arrays.push(Indexer { array, axes: (axis..axis + count).collect() });
                    axis += count;
                }
            }
        }
        let view = array.slice(&basic)?;
        arrays.iter().try_for_each(|indexer| indexer.check(&view))?;
        let are_adjacent = places.windows(2).all(|pair| pair[0].0 + 1 == pair[1].0);
        let place = places.first().filter(|_| are_adjacent).map_or(0, |first| first.1);
        Ok(Self { view, arrays, place })
    }

    /// Nothing is written before this has passed, so a failed assignment changes nothing.
    fn check_ranges(&self) -> Result<()> {
        for Indexer { array, axes } in &self.arrays {
            if array.dtype() == DType::Bool || array.size() == 0 {
                continue;
            }
            let (size, (low, high)) = (self.view.shape()[axes[0]] as i128, reduce::min_max(array)?);
            let mut ends = [low, high].into_iter().filter_map(|end| end.to_i128());
            if let Some(end) = ends.find(|end| !(-size..size).contains(end)) {
                bail!(Index, "index {end} is outside an axis of size {size}");
            }
        }
        Ok(())
    }

    fn sole_mask(&self) -> Option<(&Array, &[usize])> {
        match &self.arrays[..] {
            [Indexer { array, axes }] if array.dtype() == DType::Bool => Some((array, axes)),
            _ => None,
        }
    }

    /// A sole mask and a value that is the same for all that it chooses, both in the view's shape.
    /// Such an assignment is one pass, and counts nothing.
    fn as_masked(&self, value: &Array) -> Result<Option<(Guide, Array)>> {
        let Some((mask, axes)) = self.sole_mask() else { return Ok(None) };
        let shape = self.view.shape();
        let mut wanted = [&shape[..axes[0]], &shape[axes[0] + axes.len()..]].concat();
        wanted.insert(self.place, 1);
        let Ok(value) = value.spread_to(&wanted) else { return Ok(None) };
        let mut own = shape.to_vec();
        axes.iter().for_each(|&axis| own[axis] = 1);
        let trailing = vec![1; shape.len() - axes[0] - axes.len()];
        let mask = mask.reshape(&[mask.shape(), &trailing].concat())?.spread_to(shape)?;
        let (memory, layout) = mask.linear()?;
        let guide =
            Guide { role: Role::Mask, memory, dtype: DType::Bool, layout, length: 0, stride: 0 };
        Ok(Some((guide, value.reshape(&own)?.spread_to(shape)?)))
    }

    /// For the view's elements in `layout`: the other axes, with one at `place` for all that the
    /// arrays choose; the guide along that one; and the shape that NumPy gives the two.
    fn guide(&self, layout: &Layout, role: Role) -> Result<(Layout, Guide, Vec<usize>)> {
        let mut picks = Vec::new();
        for indexer in &self.arrays {
            picks.extend(indexer.picks(layout)?);
        }
        let mut shapes = picks.iter().map(|pick| pick.indices.shape());
        let chosen = shapes.try_fold(Vec::new(), |all, own| broadcast_shapes(&all, own));
        let chosen = chosen.map_err(|cause| error!(Index, "the index arrays' {cause}"))?;
        let Pick { indices, length, stride } = match &picks[..] {
            [pick] => pick.clone(),
            _ => {
                let offsets = picks.iter().fold(Expr::from(0), |sum, pick| sum + pick.offsets());
                Pick {
                    indices: offsets.eval_as(self.view.device(), &chosen)?,
                    length: 0,
                    stride: 1,
                }
            }
        };

        let is_indexed = |axis: &usize| self.arrays.iter().any(|it| it.axes.contains(axis));
        let others: Vec<_> = (0..self.view.ndim()).filter(|axis| !is_indexed(axis)).collect();
        let (before, after) = others.split_at(self.place);
        let (mut flat, mut along) = (layout.permuted(before), Layout::default());
        let shape = [flat.shape(), &chosen, layout.permuted(after).shape()].concat();
        flat.push(indices.size(), 0)?;
        after
            .iter()
            .try_for_each(|&axis| flat.push(layout.shape()[axis], layout.strides()[axis]))?;
        for (axis, &size) in flat.shape().iter().enumerate() {
            along.push(size, (axis == self.place).into())?;
        }
        let (memory, dtype) = (indices.dense()?.memory, indices.dtype());
        Ok((flat, Guide { role, memory, dtype, layout: along, length, stride }, shape))
    }
}

/// The present elements, which no other thread can change between their check and their use.
fn snapshot(array: &Array) -> Result<Array> {
    if array.dtype() == DType::Bool {
        return Ok(array.clone());
    }
    let memory = array.dense()?.memory;
    Array::stored(array.device(), array.shape(), array.dtype(), memory, Storage::Buffer)
}

/// Valid positions along an axis of a layout.
#[derive(Clone)]
struct Pick {
    indices: Array,
    length: usize,
    stride: isize,
}

impl Pick {
    fn offsets(&self) -> Expr {
        let index = self.indices.astype(DType::I64);
        index.clone().lt(0).select(index.clone() + self.length, index) * self.stride as i64
    }
}

impl Indexer {
    fn check(&self, view: &Array) -> Result<()> {
        let (array, indexed) = (&self.array, view.layout.permuted(&self.axes));
        array.ensure_on(view.device())?;
        match array.dtype() {
            DType::Bool if array.shape() != indexed.shape() => {
                let (own, wanted) = (Shape(array.shape()), Shape(indexed.shape()));
                bail!(Index, "the mask has shape {own}, and the axes that it covers {wanted}")
            }
            dtype if dtype.integer_range().is_none() => {
                bail!(Index, "an index array holds integers or bool, not {dtype}")
            }
            _ => Ok(()),
        }
    }

    fn picks(&self, layout: &Layout) -> Result<Vec<Pick>> {
        let [mut runs] = Layout::merged([layout.permuted(&self.axes)]);
        if runs.shape().is_empty() {
            runs.push(1, 0)?;
        }
        let indices = match self.array.dtype() {
            DType::Bool => Chosen::by(&self.array)?.coordinates(runs.shape())?,
            _ => vec![self.array.clone()],
        };
        let pick = |(indices, (&length, &stride))| Pick { indices, length, stride };
        Ok(indices.into_iter().zip(runs.shape().iter().zip(runs.strides())).map(pick).collect())
    }
}
