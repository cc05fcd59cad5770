//! The columns of a nucleus's row.

use crate::{Array, Property, Result, Table, regionprops_table};
use voxmill_core::primitives::regions::measure::Cells;

const PLACE: [Property; 4] = [Property::Label, Property::Area, Property::Centroid, Property::Bbox];
const INTENSITY: [Property; 4] = [
    Property::IntensityMean,
    Property::IntensityMin,
    Property::IntensityMax,
    Property::IntensityStd,
];

pub(super) fn measure(
    labels: &Array,
    image: &Array,
    spacing: &[f64],
    channels: usize,
    load: impl Fn(usize) -> Result<Array>,
) -> Result<Table> {
    let call = || regionprops_table(labels).spacing(spacing);
    let mut table = call().intensity_image(image).properties([PLACE, INTENSITY].concat()).run()?;
    for channel in (0..channels).filter(|_| channels > 1) {
        let own = call().intensity_image(&load(channel)?).properties(INTENSITY).run()?;
        for (name, _) in own.columns() {
            let values = own.reals(name);
            table = table.with_column(
                &format!("{name}_c{channel}"),
                Cells::reals(own.len(), |row| values[row])?,
            );
        }
    }
    // A single slice has no top or bottom to be cut by.
    let sides =
        labels.shape().iter().enumerate().filter(|side| *side.1 > 1).map(|(axis, &length)| {
            let [starts, ends] =
                [axis, labels.ndim() + axis].map(|at| table.reals(&format!("bbox-{at}")));
            (starts, ends, length as f64)
        });
    let sides: Vec<_> = sides.collect();
    let touches = |row: usize| {
        sides.iter().any(|(starts, ends, length)| starts[row] == 0.0 || ends[row] == *length)
    };
    Ok(table.with_column("touches_border", Cells::ints(table.len(), |row| touches(row).into())?))
}
