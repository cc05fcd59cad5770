//! Arrays continued past their edges.

use crate::internal::ExprInternals;
use crate::ops::common::axes::index_along;
use crate::registry::{Convert, Kind, Out, Value, choices};
use crate::{Array, DType, Expr, Index, Result, Scalar};
use std::ops::Range;
use voxmill_base::bail;
use voxmill_core::primitives::array::copy::assemble;
use voxmill_macros::operation;

/// How [`pad`] continues the row `a b c d`. These are NumPy's names, which are not the filters'.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PadMode {
    /// `k k k | a b c d | k k k`
    Constant,
    /// `a a a | a b c d | d d d`
    Edge,
    /// `d c b | a b c d | c b a`
    Reflect,
    /// `c b a | a b c d | d c b`
    Symmetric,
    /// `b c d | a b c d | a b c`
    Wrap,
}

choices!(PadMode {
    "constant" => Constant,
    "edge" => Edge,
    "reflect" => Reflect,
    "symmetric" => Symmetric,
    "wrap" => Wrap,
} periodic: Wrap);

/// A number for each end of each axis. One number for all, a pair `(before, after)` for all axes,
/// or an array of such pairs converts into it.
#[derive(Clone, Debug, PartialEq)]
pub struct Sides(Vec<Vec<Scalar>>);

macro_rules! sides_from {
    ($($number:ty),+) => {$(
        impl From<$number> for Sides {
            fn from(all: $number) -> Self {
                (all, all).into()
            }
        }
    )+};
}

sides_from!(i32, i64, usize, f64, Scalar);

impl<T: Into<Scalar>> From<(T, T)> for Sides {
    fn from(pair: (T, T)) -> Self {
        [pair].into()
    }
}

impl<T: Into<Scalar>, const N: usize> From<[(T, T); N]> for Sides {
    fn from(pairs: [(T, T); N]) -> Self {
        Self(pairs.map(|(before, after)| vec![before.into(), after.into()]).into())
    }
}

impl<T: Into<Scalar> + Copy> From<&[(T, T)]> for Sides {
    fn from(pairs: &[(T, T)]) -> Self {
        Self(pairs.iter().map(|&(before, after)| vec![before.into(), after.into()]).collect())
    }
}

impl Convert for Sides {
    const KIND: Kind = Kind::Either(
        &Kind::Number,
        &Kind::Either(&Kind::List(&Kind::Number), &<Vec<Vec<Scalar>>>::KIND),
    );

    fn into_value(self) -> Value {
        self.0.into_value()
    }

    fn from_value(value: Value) -> Option<Self> {
        let row = Scalar::from_value(value.clone()).map(|all| vec![all]);
        let row = row.or_else(|| Vec::from_value(value.clone()));
        row.map(|row| vec![row]).or_else(|| Vec::from_value(value)).map(Self)
    }
}

impl Sides {
    /// The widths before and after each axis.
    pub(crate) fn of_widths(widths: impl Iterator<Item = [usize; 2]>) -> Self {
        Self(widths.map(|pair| pair.map(Scalar::from).into()).collect())
    }

    fn expand(&self, ndim: usize, parameter: &str) -> Result<Vec<[Scalar; 2]>> {
        let rows = &self.0;
        if ![1, ndim].contains(&rows.len()) || rows.iter().any(|row| !(1..=2).contains(&row.len()))
        {
            let given = self.clone().into_value();
            bail!(
                Value,
                "{parameter} is {given}, and must be a number, a pair, or a pair for each of {ndim} axes"
            );
        }
        Ok(rows.iter().cycle().take(ndim).map(|row| [row[0], row[row.len() - 1]]).collect())
    }
}

/// The array with a border, which may be wider than the array itself.
///
/// Where constants meet in a corner, the later axis's is used.
///
/// Returns a larger array of the input's type.
///
/// ```pycon
/// >>> print(vm.pad([1, 2, 3], 2))
/// [0 0 1 2 3 0 0]
/// >>> print(vm.pad([1, 2, 3], 2, mode="reflect"))
/// [3 2 1 2 3 2 1]
/// ```
///
/// See also `concatenate` and `roll`.
#[operation(reach = Whole, voxel_size = Extended)]
pub fn pad(
    /// The array.
    #[param(complex)]
    array: &Array,
    /// The border's width: one number, a pair (before, after), or a pair for each axis.
    #[param(NonNegative)]
    pad_width: Sides,
    /// What the border holds. `reflect` does not repeat the edge, and `symmetric` does.
    #[param(default = "constant")]
    mode: PadMode,
    /// The border's values in the mode `constant`, in the same forms as `pad_width`.
    #[param(keyword, default = 0, complex)]
    constant_values: Sides,
    out: Out,
) -> Result<Array> {
    let constants = constant_values.expand(array.ndim(), "constant_values")?;
    let (mut shape, mut centre) = (Vec::new(), Vec::new());
    for (&length, widths) in array.shape().iter().zip(pad_width.expand(array.ndim(), "pad_width")?)
    {
        let [Some(before), Some(after)] = widths.map(Scalar::to_i128) else {
            bail!(
                Type,
                "pad_width holds ({}, {}), and must hold whole numbers",
                widths[0],
                widths[1]
            );
        };
        let [before, after] = [before, after].map(|width| width.min(1 << 60) as isize);
        if length == 0 && before + after > 0 && mode != PadMode::Constant {
            bail!(Value, "axis {} is empty, so only a constant can continue it", shape.len());
        }
        centre.push(before..before + length as isize);
        shape.push(length + (before + after) as usize);
    }
    if array.device().is_opencl() && is_narrow(array, &shape, &centre) {
        return folded(array, &shape, &centre, mode, &constants).eval_as(array.device(), &shape);
    }
    let mut done: Vec<Index> = centre.iter().cloned().map(Into::into).collect();
    let result = assemble(array.device(), &shape, array.dtype(), [(done.clone(), array.clone())])?;
    for (axis, Range { start, end }) in centre.into_iter().enumerate() {
        done[axis] = (..).into();
        let (forward, length) = (result.slice(&done)?, end - start);
        // Each side's border is the end of a view.
        let backward = super::flip(&forward).axis(axis as i64).run()?;
        let sides = [(backward, shape[axis] as isize - start), (forward, end)];
        for ((view, edge), constant) in sides.into_iter().zip(constants[axis]) {
            Border { view, axis, length }.fill(edge, mode, constant)?;
        }
    }
    Ok(result)
}

/// A view whose `axis` has `length` original elements and then the border.
struct Border {
    view: Array,
    axis: usize,
    length: isize,
}

impl Border {
    fn part(&self, index: impl Into<Index>) -> Result<Array> {
        self.view.slice(&index_along(self.view.ndim(), &[self.axis], index.into()))
    }

    /// The border starts at `edge`.
    fn fill(&self, edge: isize, mode: PadMode, constant: Scalar) -> Result<()> {
        let end = self.view.shape()[self.axis] as isize;
        let mirrored = match mode {
            _ if edge == end => return Ok(()),
            PadMode::Constant => return self.part(edge..)?.assign(constant),
            _ if mode == PadMode::Edge || self.length == 1 => {
                return self.part(edge..)?.assign(self.part(edge - 1..edge)?);
            }
            PadMode::Reflect => self.length - 1,
            PadMode::Symmetric => self.length,
            _ => 0,
        };
        let (first, count) = (edge - self.length, mirrored.min(end - edge));
        if count > 0 {
            let originals = self.part(first + mirrored - count..first + mirrored)?;
            self.part(edge..edge + count)?
                .assign(super::flip(&originals).axis(self.axis as i64).run()?)?;
        }
        // From here on it repeats, so each copy may be as long as all before it.
        let period = if mirrored > 0 { 2 * mirrored } else { self.length };
        let mut filled = edge + count;
        while filled < end {
            let back = (filled - first) / period * period;
            let count = back.min(end - filled);
            self.part(filled..filled + count)?
                .assign(self.part(filled - back..filled - back + count)?)?;
            filled += count;
        }
        Ok(())
    }
}

/// Whether every new element is one reflection or one period from a real array's own.
fn is_narrow(array: &Array, shape: &[usize], centre: &[Range<isize>]) -> bool {
    let is_near = |(&padded, own): (&usize, &Range<isize>)| {
        own.start.max(padded as isize - own.end) < own.end - own.start
    };
    let size = shape.iter().fold(1usize, |size, &length| size.saturating_mul(length));
    !array.dtype().is_complex() && size < 1 << 30 && shape.iter().zip(centre).all(is_near)
}

/// Such a padded array as a formula, which is one launch where the borders would take two a side.
fn folded(
    array: &Array,
    shape: &[usize],
    centre: &[Range<isize>],
    mode: PadMode,
    constants: &[[Scalar; 2]],
) -> Expr {
    let (mut place, mut outside) = (Expr::from(0), Vec::new());
    for (axis, own) in centre.iter().enumerate() {
        let (before, length) = (own.start as i64, array.shape()[axis] as i64);
        let (at, last) = (Expr::index(axis).astype(DType::I32) - before, length - 1);
        let sides = [(before > 0, at.lt(0)), (own.end < shape[axis] as isize, at.gt(last))];
        let sides = sides.into_iter().zip(constants[axis]);
        outside.extend(sides.filter(|it| it.0.0 && mode == PadMode::Constant));
        let inside = match mode {
            PadMode::Constant | PadMode::Edge => at.maximum(0).minimum(last),
            PadMode::Reflect => at.lt(0).select(0 - &at, at.minimum(2 * last - &at)),
            PadMode::Symmetric => at.maximum(-1 - &at).minimum(last + length - &at),
            PadMode::Wrap => at.lt(0).select(&at + length, at.gt(last).select(&at - length, &at)),
        };
        place = place * length + inside;
    }
    let with_side = |value: Expr, ((_, is_outside), constant): ((bool, Expr), Scalar)| {
        is_outside.select(Expr::from(constant).assigned_to(array.dtype()), value)
    };
    outside.into_iter().fold(place.gather(array), with_side)
}
