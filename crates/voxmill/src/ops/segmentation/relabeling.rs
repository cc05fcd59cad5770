//! Giving labels new values: other ids, or their measurements.

use crate::ops::array::unique;
use crate::ops::common::operands::row_of;
use crate::ops::measure::{Property, regionprops_table};
use crate::registry::{Convert, Out};
use crate::{Array, Column, DType, Device, PerAxis, Result, Table};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::lookup::replace;
use voxmill_macros::operation;

/// Replaces each of `input_vals` by the same entry of `output_vals`, and any other element by 0.
///
/// With two columns of a table, this paints a measurement onto the labels. Of a value that is
/// listed twice, the last entry counts.
///
/// Returns an array in the shape of `input_arr` and the type of `output_vals`.
///
/// ```pycon
/// >>> print(vm.map_array([0, 1, 1, 2], input_vals=[1, 2], output_vals=[0.5, 7.5]))
/// [0.  0.5 0.5 7.5]
/// ```
///
/// See also `property_map`, `relabel_sequential` and `take`.
#[operation(reach = Window(Ok(vec![0; input_arr.ndim()])))]
pub fn map_array(
    /// An array of integers, such as labels.
    input_arr: &Array,
    /// A row of the integers to replace.
    #[param(host, as_stored)]
    input_vals: &Array,
    /// A row of what replaces them.
    #[param(host, as_stored)]
    output_vals: &Array,
    out: Out,
) -> Result<Array> {
    ensure_integers(input_arr, "input_arr")?;
    if input_vals.size() > 0 {
        ensure_integers(input_vals, "input_vals")?;
    }
    if input_vals.ndim() != 1 || input_vals.shape() != output_vals.shape() {
        let (from, to) = (Shape(input_vals.shape()), Shape(output_vals.shape()));
        bail!(
            Value,
            "input_vals has shape {from} and output_vals {to}, and they must be rows of one length"
        );
    }
    replace(input_arr, input_vals, output_vals)
}

/// Numbers the labels from `offset` on without gaps, in their order. 0 stays 0.
///
/// Unlike scikit-image's, the result comes without the two maps: `unique` of the input and `unique`
/// of the result are the old and the new ids, entry for entry, and `map_array` applies them either
/// way.
///
/// Returns the new labels in the input's type. If that cannot hold them, they have the smallest
/// unsigned type that can.
///
/// ```pycon
/// >>> print(vm.relabel_sequential([0, 7, 7, 3, 40]))
/// [0 2 2 1 3]
/// ```
///
/// See also `map_array`, `unique` and `keep_labels`.
#[operation(reach = Passes)]
pub fn relabel_sequential(
    /// An array of integers of at least 0.
    label_field: &Array,
    /// The first new id.
    #[param(default = 1, Positive)]
    offset: usize,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    ensure_integers(label_field, "label_field")?;
    let ids = unique(label_field).run()?.to_device(&Device::cpu())?;
    let least = ids.slice(&[(..1).into()])?.astype(DType::F64).eval()?.to_vec::<f64>()?;
    if let [least @ ..0.0] = least[..] {
        bail!(Value, "label_field holds {least}, and labels must be at least 0");
    }
    let ids = ids.slice(&[(isize::from(least == [0.0])..).into()])?;
    let (first, end) = (offset as u64, offset as u64 + ids.size() as u64);
    let holds = |dtype: &DType| dtype.integer_range().is_some_and(|it| i128::from(end - 1) <= it.1);
    let types = [label_field.dtype(), DType::U8, DType::U16, DType::U32];
    let dtype = types.into_iter().find(holds).unwrap_or(DType::U64);
    replace(label_field, &ids, &row_of(&Vec::from_iter(first..end), dtype)?)
}

/// Keeps the labels whose measurement lies from `min` to `max`, and clears the others.
///
/// Both limits are included, and a measurement of NaN fails either.
///
/// Returns labels of the input's shape and type.
///
/// ```pycon
/// >>> print(vm.keep_labels([1, 2, 2, 3, 3, 3], "area", min=2, max=2))
/// [0 2 2 0 0 0]
/// ```
///
/// See also `regionprops_table`, `remove_small_objects` and `clear_border`.
#[operation(reach = Passes)]
pub fn keep_labels(
    /// Integer labels of 1 to 3 axes, with ids below 2 to the 32.
    labels: &Array,
    /// A property of `regionprops_table` that has one value.
    property: Property,
    /// The least measurement that is kept.
    #[param(keyword)]
    min: Option<f64>,
    /// The greatest measurement that is kept.
    max: Option<f64>,
    /// An image of the same shape, for an intensity property.
    intensity_image: Option<&Array>,
    /// The size of a pixel. With it, the limits of a size are in its unit.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
    /// Whether to number the kept labels from 1 without gaps, in their order.
    #[param(default = false)]
    relabel: bool,
    out: Out,
) -> Result<Array> {
    let (low, high) = (min.unwrap_or(f64::NEG_INFINITY), max.unwrap_or(f64::INFINITY));
    if low > high || low.is_nan() || high.is_nan() {
        bail!(Value, "min is {low} and max is {high}, and they must be numbers in that order");
    }
    let (table, name) = measured(labels, property, intensity_image, spacing)?;
    let passes = |value| min.is_none_or(|min| value >= min) && max.is_none_or(|max| value <= max);
    let rows = table.ids().iter().zip(table.reals(&name));
    let kept: Vec<_> = rows.filter(|row| passes(row.1)).map(|row| *row.0).collect();
    let new = if relabel { (1..=kept.len() as i64).collect() } else { kept.clone() };
    replace(labels, &row_of(&kept, DType::I64)?, &row_of(&new, labels.dtype())?)
}

/// Measures every label, and paints the measurement onto its pixels. The background is 0.
///
/// Returns an image in the labels' shape. It is int64 for an id or a count. Otherwise it is
/// float32, or float64 if the intensity image is.
///
/// ```pycon
/// >>> print(vm.property_map([1, 1, 0, 2, 2, 2], "area"))
/// [2. 2. 0. 3. 3. 3.]
/// ```
///
/// See also `regionprops_table`, `map_array` and `keep_labels`.
#[operation(reach = Passes)]
pub fn property_map(
    /// Integer labels of 1 to 3 axes, with ids below 2 to the 32.
    labels: &Array,
    /// A property of `regionprops_table` that has one value. `map_array` paints any other column.
    property: Property,
    /// An image of the same shape, for an intensity property.
    #[param(keyword)]
    intensity_image: Option<&Array>,
    /// The size of a pixel. With it, sizes are in its unit.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
    out: Out,
) -> Result<Array> {
    let (table, name) = measured(labels, property, intensity_image, spacing)?;
    let real = intensity_image.map_or(DType::F32, |image| image.dtype().float_result());
    let values = match table.column(&name) {
        Some(Column::Int(counts)) => row_of(counts, DType::I64),
        _ => row_of(&table.reals(&name), real),
    };
    replace(labels, &row_of(table.ids(), DType::I64)?, &values?)
}

/// A table of the labels and one measurement, and the name of its column.
fn measured(
    labels: &Array,
    property: Property,
    intensity: Option<&Array>,
    spacing: Option<PerAxis<f64>>,
) -> Result<(Table, String)> {
    let call = regionprops_table(labels).properties([property, Property::Label]);
    let call = intensity.into_iter().fold(call, |call, image| call.intensity_image(image));
    let table = call.spacing(spacing.unwrap_or(1.0.into())).run()?;
    let names: Vec<_> = table.columns().map(|column| column.0.to_owned()).collect();
    match &names[..] {
        [name] | [name, _] => Ok((table.clone(), name.clone())),
        _ => bail!(Value, "property is {}, and must have one value", property.into_value()),
    }
}

fn ensure_integers(array: &Array, parameter: &str) -> Result<()> {
    if array.dtype().is_float() || array.dtype() == DType::Bool {
        bail!(Type, "{parameter} holds {}, and must hold integers", array.dtype());
    }
    Ok(())
}
