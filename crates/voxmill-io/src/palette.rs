//! Pictures whose stored values are places in a table of colours.

use crate::Stored;
use std::collections::HashSet;
use voxmill_base::boxes::{index_of, position_in, shape_of};
use voxmill_base::{DType, HostBytes, Result};

/// The red, green and blue of each index.
#[derive(Clone, PartialEq)]
pub(crate) struct Palette(pub Vec<[u8; 3]>);

impl Palette {
    /// Whether it runs smoothly through many colours, as ImageJ's lookup tables do. It then only
    /// displays values that are intensities themselves.
    pub fn is_lookup_table(&self) -> bool {
        let step =
            |pair: &[[u8; 3]]| (0..3).map(|it| u32::from(pair[0][it].abs_diff(pair[1][it]))).sum();
        let jumps = self.0.windows(2).map(step).filter(|&step: &u32| step > 24).count();
        // A few jumps mark the ends of the range in colours of their own.
        jumps <= 4 && self.0.iter().collect::<HashSet<_>>().len() >= 128
    }
}

/// The picture in grey or RGB, with one palette for all its planes or one for each.
pub(crate) fn painted(indices: Stored, palettes: Vec<Palette>) -> Result<Stored> {
    let own = indices.header().clone();
    if own.dtype != DType::U8 || !own.axes.ends_with("YX") || own.axes.contains('S') {
        return Ok(indices);
    }
    let is_grey = palettes.iter().flat_map(|it| &it.0).all(|&[r, g, b]| r == g && g == b);
    let header = own.with_axes(own.lengths().chain((!is_grey).then_some(('S', 3))));
    header.byte_count()?;
    Ok(Stored::new(header, move |region, target| {
        let (region, samples) = region.split_at(own.shape.len());
        let (samples, outer) = (samples.first().cloned().unwrap_or(0..1), own.shape.len() - 2);
        let mut stored = HostBytes::zeroed(target.len() / samples.len())?;
        indices.read_region(region, &mut stored)?;
        let area: usize = shape_of(&region[outer..]).iter().product();
        let planes = stored.chunks(area).zip(target.chunks_mut(area * samples.len()));
        for (number, (indices, pixels)) in planes.enumerate() {
            let plane = index_of(&position_in(&region[..outer], number), &own.shape[..outer]);
            let Palette(colours) = palettes.get(plane).unwrap_or(&palettes[0]);
            for (&index, pixel) in indices.iter().zip(pixels.chunks_mut(samples.len())) {
                let colour = colours.get(usize::from(index)).unwrap_or(&[0; 3]);
                pixel.copy_from_slice(&colour[samples.clone()]);
            }
        }
        Ok(())
    }))
}
