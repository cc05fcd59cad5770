//! A small picture of an array, for notebooks. Only its own pixels leave the device.

use crate::internal::ExprInternals;
use crate::{Array, DType, Expr, Index, Result, max, min, stack};
use voxmill_base::error;

/// The most pixels along a side.
const SIDE: usize = 256;

/// A PNG file with its width and height, or `None` if the array is no image.
///
/// A last axis of 3 or 4 uint8 values is taken for colour, and uint32 for labels. A stack shows its
/// maximum along z, and any axes before z their first position. Complex numbers show their magnitude.
pub fn draw(array: &Array) -> Result<Option<(Vec<u8>, usize, usize)>> {
    let is_colour = array.dtype() == DType::U8 && matches!(array.shape(), [_, _, .., 3 | 4]);
    let (leading, height, width) = match array.shape()[..array.ndim() - usize::from(is_colour)] {
        [ref leading @ .., height, width] if array.size() > 0 => (leading.len(), height, width),
        _ => return Ok(None),
    };
    let step = height.max(width).div_ceil(SIDE) as isize;
    let mut indices = vec![Index::At(0); leading.saturating_sub(1)];
    indices.extend((leading > 0).then_some(Index::from(..)));
    indices.extend([Index::Range { start: None, stop: None, step }; 2]);
    indices.extend(is_colour.then_some(Index::from(..3)));

    let mut shown = array.slice(&indices)?;
    if shown.dtype().is_complex() {
        shown = shown.abs().eval()?;
    }
    if shown.dtype().is_float() {
        shown = finite(&shown)?;
    }
    if leading > 0 {
        shown = max(&shown).run_along(0)?;
    }
    let rgb = match shown.dtype() {
        _ if is_colour => shown,
        DType::U32 => coloured(&shown)?,
        _ => grey(&shown)?,
    };
    let (height, width) = (rgb.shape()[0], rgb.shape()[1]);
    let file = encoded(&rgb.to_vec()?, width as u32, height as u32);
    Ok(Some((file.map_err(|cause| error!(Value, "{cause}"))?, width, height)))
}

/// NaN and the infinities take the least finite value, so that they do not decide the contrast.
fn finite(values: &Array) -> Result<Array> {
    let least = min(&values.isfinite().select(values, f32::MAX).eval()?).run()?;
    values.isfinite().select(values, least).eval()
}

/// From black at the least value to white at the greatest.
fn grey(values: &Array) -> Result<Array> {
    let (black, white) = (min(values).run()?.to_f64(), max(values).run()?.to_f64());
    let (middle, reach) = (black / 2.0 + white / 2.0, white / 2.0 - black / 2.0);
    // A flat image is black if it is zero, and white otherwise.
    let level: Expr = match reach > 0.0 {
        true => ((values - middle) / reach + 1) * 127.5,
        false => values.ne(0) * 255,
    };
    let level = level.rounded_to(DType::U8).eval()?;
    stack(vec![level; 3]).axis(-1).run()
}

/// A bright colour for each label from the bits of its hash, and black for 0.
fn coloured(labels: &Array) -> Result<Array> {
    let labels = labels.slice(&[Index::Ellipsis, Index::NewAxis])?;
    let shifts = Array::from_slice(labels.device(), &[3], &[24u32, 16, 8])?;
    let channels = (&labels * 0x9E37_79B1u32) >> shifts | 0x30;
    labels.ne(0).select(channels, 0).astype(DType::U8).eval()
}

fn encoded(
    rgb: &[u8],
    width: u32,
    height: u32,
) -> std::result::Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgb)?;
    writer.finish().map(|()| file)
}
