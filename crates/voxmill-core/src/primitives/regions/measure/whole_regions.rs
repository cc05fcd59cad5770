//! What cannot be added up from tiles: medians, hulls and boundaries of deferred labels.
//!
//! A region within one tile is measured there. The pixels of one that is cut go to the host, where
//! it is put together and measured as soon as the last has come.

use super::tiled::Part;
use super::{Cells, Count, Job, Quantity, measure};
use crate::internal::RawBytes;
use crate::primitives::array::compact::Chosen;
use crate::primitives::array::lookup::replace;
use crate::tiling::{Pass, Tile};
use crate::{Array, Device};
use rustc_hash::FxHashMap;
use voxmill_base::boxes::{index_of, position_in, whole};
use voxmill_base::{DType, Result};

/// A region's row, a column, and the bits of its value there. Or the row, the number of columns
/// plus a pixel's place in the image, and the bits of its intensity.
type Finding = [u64; 3];

pub(super) fn measure_all(
    pass: Pass,
    shape: &[usize],
    regions: &[Part],
    job: &Job,
    quantities: &[Quantity],
) -> Result<Vec<Cells>> {
    if quantities.is_empty() {
        return Ok(Vec::new());
    }
    let (width, spacing) = (quantities.len(), &job.spacing[job.axes()]);
    let row_of = |label: u64| regions.partition_point(|it| u64::from(it.totals.label) < label);
    let map = |tile: &Tile| {
        let (arrays, host) = (tile.arrays()?, Device::cpu());
        let wanted = [quantities, &[Count::Label, Count::Pixels].map(Quantity::Count)].concat();
        let columns = measure(&arrays[0], arrays.get(1), spacing, &wanted)?;
        let (mut findings, mut cut) = (Vec::<Finding>::new(), Vec::new());
        for (own, &label) in columns[width].values::<u64>().iter().enumerate() {
            let (row, bits) = (row_of(label), |column: usize| columns[column].values::<u64>()[own]);
            match regions.get(row).is_some_and(|it| it.totals.area == bits(width + 1)) {
                true => findings
                    .extend((0..width).map(|column| [row as u64, column as u64, bits(column)])),
                false => cut.push(label),
            }
        }
        if cut.is_empty() {
            return Ok(findings);
        }
        let (ids, yes) = (
            Array::from_slice(&host, &[cut.len()], &cut)?,
            Array::ones(&host, &[cut.len()], DType::Bool)?,
        );
        let chosen = Chosen::by(&replace(&arrays[0], &ids, &yes)?)?;
        let on_host =
            |array: &Array, dtype| chosen.elements(array)?.to_device(&host)?.astype(dtype).eval();
        let labels = on_host(&arrays[0], DType::U64)?.to_vec::<u64>()?;
        let values = on_host(&arrays[arrays.len() - 1], DType::F64)?.to_vec::<f64>()?;
        let places = chosen.coordinates(&[arrays[0].size()])?[0].to_vec::<i64>()?;
        findings.extend(labels.into_iter().zip(places).zip(values).map(|((label, at), value)| {
            let place = index_of(&position_in(&tile.region, at as usize), shape);
            [row_of(label) as u64, (width + place) as u64, value.to_bits()]
        }));
        Ok(findings)
    };
    let values = pass.with_temporaries(4).survey(map, |tiles| {
        let (mut values, mut open) =
            (vec![0u64; regions.len() * width], FxHashMap::<_, Vec<_>>::default());
        for findings in tiles {
            for [row, place, bits] in
                findings?.into_iter().filter(|it| it[0] < regions.len() as u64)
            {
                let (region, cells) =
                    (&regions[row as usize], &mut values[row as usize * width..][..width]);
                let Some(place) = (place as usize).checked_sub(width) else {
                    cells[place as usize] = bits;
                    continue;
                };
                let pixels = open.entry(row).or_default();
                pixels.push((place, f64::from_bits(bits)));
                if pixels.len() as u64 == region.totals.area {
                    let [mask, intensity] = put_together(
                        region,
                        &std::mem::take(pixels),
                        shape,
                        job.intensity.is_some(),
                    )?;
                    let columns = measure(&mask, Some(&intensity), spacing, quantities)?;
                    cells
                        .iter_mut()
                        .zip(columns)
                        .for_each(|(cell, column)| *cell = column.values()[0]);
                }
            }
        }
        Ok(values)
    })?;
    let values = values.unwrap_or_default();
    (0..width)
        .map(|column| {
            Cells::reals(regions.len(), |row| f64::from_bits(values[row * width + column]))
        })
        .collect()
}

/// A region's bounding box as labels, and as intensities if they count.
fn put_together(
    region: &Part,
    pixels: &[(usize, f64)],
    shape: &[usize],
    has_intensity: bool,
) -> Result<[Array; 2]> {
    let [start, end] = [region.totals.start, region.totals.end].map(|it| it.map(|at| at as usize));
    let (start, end, image) = (&start[3 - shape.len()..], &end[3 - shape.len()..], whole(shape));
    let sides: Vec<_> = start.iter().zip(end).map(|(start, end)| end - start).collect();
    let painted = |dtype: DType, bytes_of: fn(f64) -> [u8; 8]| {
        Array::filled_by(&Device::cpu(), &sides, dtype, |bytes| {
            bytes.fill(0);
            for &(place, value) in pixels {
                let position =
                    position_in(&image, place).into_iter().zip(start).map(|(at, start)| at - start);
                let at = index_of(&position.collect::<Vec<_>>(), &sides) * dtype.size();
                bytes[at..][..dtype.size()].copy_from_slice(&bytes_of(value)[..dtype.size()]);
            }
            Ok(())
        })
    };
    let mask = painted(DType::U8, |_| [1; 8])?;
    Ok([mask.clone(), if has_intensity { painted(DType::F64, f64::to_ne_bytes)? } else { mask }])
}
