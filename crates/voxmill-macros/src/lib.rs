//! The attribute that declares a voxmill operation.
//!
//! Internal: programs depend on the `voxmill` crate.

mod declaration;
mod expand;
mod rustdoc;

use proc_macro::TokenStream;

/// Turns one documented function into a builder for Rust and an entry in the registry, from which
/// the other front ends are made.
///
/// - The doc comment ends with a paragraph that starts with "Returns", a Python doctest in a `pycon`
///   block, and "See also" with related operations. `tests/test_reference.py` checks all three.
/// - `reach =` a variant of `Reach` says how far a pixel's result looks, and so how it is tiled.
///   In `Window(expression)`, the expression sees the parameters and gives pixels for each axis.
/// - `defaults =` an expression that sees the parameters, and gives those whose default depends on
///   the whole image their values. A tiled run finds them once, for all tiles to share.
/// - `gives =` a variant of `Gives`, if the result's arrays are no images.
/// - `voxel_size =` a variant of `VoxelSize`. An image from a reach of `Whole`, `View` or `Lines`
///   must have it. In `Changed(|voxels| ...)` the closure sees the parameters.
/// - `least_sigma =` a variant of `LeastSigma`, if it takes a Gaussian's derivative.
/// - `overflow =` a variant of `Overflow`, if it is not pointwise and multiplies integers or refuses
///   an integer `dtype`.
/// - `temporaries =` how many float32 images it holds beside its inputs and result, if more than 2.
///   A test compares it with the measured peak.
/// - Every parameter has a doc comment. `#[param(...)]` adds `default = literal`, a variant of
///   `Bounds`, and `keyword` on the first one that Python takes by name only.
/// - `#[param(host)]` marks a small array, such as a footprint, that the function gets on the native device.
///   With `as_stored` too, it stays on whichever device it is.
/// - `#[param(as_stored)]` marks an array that is not copied to a buffer first, so that the result can be a view of it.
/// - `#[param(complex)]` marks an array, a number or a type that may be complex. Any other is refused.
/// - `#[param(length)]` and `#[param(length_per_axis)]` mark what pipelines take as a length.
/// - Where a parameter decides the result's form, the function returns an `Either` and marks it
///   `#[param(changes_result)]`. The builder then has no method for it, and `run = Type` says what
///   its `run` returns. The family's file adds a method that runs the other form.
/// - A pointwise operation returns an `Expr`, which the registry evaluates or fuses with others.
/// - An `Option` defaults to `None`. A parameter `out: Out` is the destination, which the registry
///   fills and the function never sees.
#[proc_macro_attribute]
pub fn operation(attribute: TokenStream, item: TokenStream) -> TokenStream {
    declaration::Declaration::parse(attribute.into(), item.into())
        .map_or_else(syn::Error::into_compile_error, |declaration| expand::expand(&declaration))
        .into()
}

/// Enters a function that only a front end calls into the registry, as it is. It gets no builder,
/// and is left out of every list and manual.
#[proc_macro_attribute]
pub fn internal_operation(_: TokenStream, item: TokenStream) -> TokenStream {
    syn::parse(item)
        .and_then(|function| expand::internal(&function))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
