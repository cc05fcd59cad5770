//! The main job: a microscope file in; labels, a table and a picture out.

mod frames;
mod length;
mod outputs;
mod overlay;
mod report;

pub use length::Length;
pub use outputs::Outputs;

use crate::io::{self, Scan};
use crate::{Array, DType, Device, Result, regionprops_table, segment_nuclei};
use frames::Frames;
use report::Report;
use std::path::Path;
use voxmill_base::{HostBytes, bail};

/// What the user chose.
pub struct Options {
    pub diameter: Option<Length>,
    pub channel: Option<usize>,
}

/// What to tell the user.
pub struct Summary {
    pub objects: usize,
    pub frames: usize,
    /// A choice that was made for the user.
    pub note: Option<String>,
}

/// Segments and measures one file, frame by frame. All of its outputs appear, or none.
pub fn segment_file(
    input: &Path,
    outputs: &Outputs,
    options: &Options,
    device: &Device,
) -> Result<Summary> {
    let scan = io::read(input)?;
    let (summary, labels, table, overlay) =
        analyse(&scan, options, device).map_err(|error| error.in_file(input))?;
    outputs.write(&labels, &table, &overlay)?;
    Ok(summary)
}

fn analyse(
    scan: &Scan,
    options: &Options,
    device: &Device,
) -> Result<(Summary, Scan, Vec<u8>, Scan)> {
    let frames = Frames::new(scan, options.channel)?;
    let spacing = scan.spacing().map_or(vec![1.0; frames.shape.len()], <[f64]>::to_vec);
    let diameter = options.diameter.as_ref().map(|length| length.in_units_of(scan)).transpose()?;
    let mut report = Report::new(&spacing, scan, frames.count > 1)?;
    let frame_bytes = frames.shape.iter().product::<usize>() * 4;
    if frame_bytes * frames.count == 0 {
        bail!(Format, "the image has no pixels");
    }
    let mut labels = HostBytes::zeroed(frame_bytes * frames.count)?;
    let (mut objects, mut most_in_a_frame, mut overlay) = (0, 0, None);
    for (time, target) in labels.chunks_mut(frame_bytes).enumerate() {
        let image = frames.load(time, device)?;
        let call = segment_nuclei(&image).spacing(&spacing[..]);
        let found =
            diameter.into_iter().fold(call, |call, diameter| call.diameter(diameter)).run()?;
        let table = regionprops_table(&found)
            .intensity_image(&image)
            .properties(report::PROPERTIES)
            .run()?;
        report.add(time, &table)?;
        (objects, most_in_a_frame) = (objects + table.len(), most_in_a_frame.max(table.len()));
        found.read_bytes(target)?;
        if time == 0 {
            let brightness = image.astype(DType::F32).eval()?.to_vec()?;
            let (labels, means) = (bytemuck::cast_slice(target), table.reals("intensity_mean"));
            overlay = Some(overlay::draw(&brightness, labels, &means, &frames.shape)?);
        }
    }
    let Some(overlay) = overlay else { bail!(Format, "the image has no frames") };
    let summary = Summary { objects, frames: frames.count, note: frames.note.clone() };
    Ok((summary, label_scan(labels, most_in_a_frame, &frames, scan)?, report.finish()?, overlay))
}

/// The labels with the input's calibration, as uint16 if they fit, which ImageJ opens natively.
fn label_scan(labels: HostBytes, greatest: usize, frames: &Frames, input: &Scan) -> Result<Scan> {
    let (mut shape, mut axes) = (frames.shape.clone(), "ZYX"[3 - frames.shape.len()..].to_owned());
    if frames.count > 1 {
        shape.insert(0, frames.count);
        axes.insert(0, 'T');
    }
    let scan = match u16::try_from(greatest) {
        Ok(_) => {
            let wide = Array::from_bytes(&Device::cpu(), &shape, DType::U32, &labels)?;
            Scan::from_array(&wide.astype(DType::U16).eval()?, &axes)?
        }
        Err(_) => Scan::from_bytes(labels, &shape, DType::U32, &axes)?,
    };
    scan.calibrated(input.spacing(), input.unit())
}
