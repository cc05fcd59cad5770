//! Erosion and dilation of masks.

use super::binary_steps::{Step, run};
use super::generate_binary_structure;
use crate::ops::common::axes::chosen_axes;
use crate::ops::common::neighbourhood::{Neighbourhood, Placement};
use crate::registry::Out;
use crate::{Array, Mode, PerAxis, Result};
use voxmill_macros::operation;

/// SciPy puts `mask`, `border_value` and `origin` in one order for single steps and another for pairs.
macro_rules! binary {
    ($(#[doc = $doc:tt])+ $name:ident: $steps:expr, [$($order:tt)+]) => {
        binary!(@ [$(#[doc = $doc])+] $name: $steps, mask border_value origin, [] $($order)+);
    };
    (@ $docs:tt $name:ident: $steps:expr, $mask:ident $border:ident $origin:ident, [$($done:tt)*] mask $($rest:tt)*) => {
        binary!(@ $docs $name: $steps, $mask $border $origin, [$($done)*
            /// Where pixels may change, by default everywhere.
            $mask: Option<&Array>,
        ] $($rest)*);
    };
    (@ $docs:tt $name:ident: $steps:expr, $mask:ident $border:ident $origin:ident, [$($done:tt)*] border_value $($rest:tt)*) => {
        binary!(@ $docs $name: $steps, $mask $border $origin, [$($done)*
            /// The value past the edges: 0, or anything else for true.
            #[param(default = 0)]
            $border: i64,
        ] $($rest)*);
    };
    (@ $docs:tt $name:ident: $steps:expr, $mask:ident $border:ident $origin:ident, [$($done:tt)*] origin $($rest:tt)*) => {
        binary!(@ $docs $name: $steps, $mask $border $origin, [$($done)*
            /// How far the element is moved toward lower indices.
            #[param(default = 0)]
            $origin: PerAxis<i64>,
        ] $($rest)*);
    };
    (@ $docs:tt $name:ident: $steps:expr, $mask:ident $border:ident $origin:ident, [$($done:tt)*] out $($rest:tt)*) => {
        binary!(@ $docs $name: $steps, $mask $border $origin, [$($done)* out: Out,] $($rest)*);
    };
    (@ [$($doc:tt)+] $name:ident: $steps:expr, $mask:ident $border:ident $origin:ident, [$($done:tt)*]) => {
        $($doc)+
        #[operation(reach = Window(
            element(input, structure, &axes, &$origin, $border).map(|it| it.reach(most_steps(iterations, $steps)))
        ))]
        pub fn $name(
            /// A mask, or any image of which the non-zero pixels count.
            input: &Array,
            /// An array that is non-zero on the element's pixels. By default they are a pixel and those
            /// that share a face with it.
            #[param(host)]
            structure: Option<&Array>,
            /// How often each step is taken. Below 1, it is taken until nothing changes.
            #[param(default = 1)]
            iterations: i64,
            $($done)*
            /// Has no effect on the result or the speed.
            #[param(default = false)]
            brute_force: bool,
            /// The axes to filter, by default all. Lists of values follow this order.
            #[param(keyword)]
            axes: Option<PerAxis<i64>>,
        ) -> Result<Array> {
            let _ = brute_force;
            let element = element(input, structure, &axes, &$origin, $border)?;
            run(input, (&element, $border != 0), $steps, iterations, $mask)
        }
    };
}

binary! {
    /// Keeps the pixels at which a structuring element fits into the mask.
    ///
    /// Returns a bool mask of the input's shape.
    ///
    /// ```pycon
    /// >>> print(vm.binary_erosion([0, 1, 1, 1, 0, 1, 0]).astype("uint8"))
    /// [0 0 1 0 0 0 0]
    /// ```
    ///
    /// See also `binary_dilation`, `binary_opening` and `erode_labels`.
    binary_erosion: &[Step::Erode], [mask out border_value origin]
}
binary! {
    /// Puts a structuring element on each pixel of the mask.
    ///
    /// Returns a bool mask of the input's shape.
    ///
    /// ```pycon
    /// >>> print(vm.binary_dilation([[0, 0, 0], [0, 1, 0], [0, 0, 0]]).astype("uint8"))
    /// [[0 1 0]
    ///  [1 1 1]
    ///  [0 1 0]]
    /// ```
    ///
    /// See also `binary_erosion`, `binary_closing` and `expand_labels`.
    binary_dilation: &[Step::Dilate], [mask out border_value origin]
}
binary! {
    /// Removes what the element does not fit into: `binary_erosion`, then `binary_dilation`.
    ///
    /// Returns a bool mask of the input's shape.
    ///
    /// ```pycon
    /// >>> print(vm.binary_opening([0, 1, 1, 1, 0, 1, 0]).astype("uint8"))
    /// [0 1 1 1 0 0 0]
    /// ```
    ///
    /// See also `binary_closing`, `remove_small_objects` and `grey_opening`.
    binary_opening: &[Step::Erode, Step::Dilate], [out origin mask border_value]
}
binary! {
    /// Closes gaps that the element does not fit into: `binary_dilation`, then `binary_erosion`.
    ///
    /// Returns a bool mask of the input's shape.
    ///
    /// ```pycon
    /// >>> print(vm.binary_closing([0, 0, 1, 0, 1, 0, 0]).astype("uint8"))
    /// [0 0 1 1 1 0 0]
    /// ```
    ///
    /// See also `binary_opening`, `binary_fill_holes` and `grey_closing`.
    binary_closing: &[Step::Dilate, Step::Erode], [out origin mask border_value]
}

fn element(
    input: &Array,
    structure: Option<&Array>,
    axes: &Option<PerAxis<i64>>,
    origin: &PerAxis<i64>,
    border_value: i64,
) -> Result<Neighbourhood> {
    let structure = match structure {
        Some(structure) => structure,
        None => &generate_binary_structure(chosen_axes(input, axes)?.len(), 1).run()?,
    };
    let (mode, cval) = (&Mode::Constant.into(), (border_value != 0).into());
    Placement { input, axes, origin, mode, cval }.pixels_of(structure, "structure")
}

fn most_steps(iterations: i64, steps: &[Step]) -> usize {
    if iterations < 1 { usize::MAX } else { steps.len().saturating_mul(iterations as usize) }
}
