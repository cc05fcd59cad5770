//! The network's outputs as a field, natively. `readout.cl` describes them.

use super::canvas::{Canvas, Readout};
use super::cpu::{Rows, Tensor};
use super::field::{CONFIDENCE, MOST, UNIT, VOTE};
use super::simd::{Instructions, Simd, Work};
use crate::backend::native::{self, HostBlock};
use rayon::prelude::*;
use voxmill_base::Result;

/// Voxels that are worked on at once.
const STRIP: usize = 64;

struct Row<'a> {
    outputs: Rows<'a>,
    canvas: &'a Canvas,
    readout: &'a Readout,
    plane: usize,
    y: usize,
    voxels: &'a mut [u64],
}

/// Within 2e-4, in a form that vectorises.
#[inline(always)]
fn exp2(power: f32) -> f32 {
    let power = power.clamp(-20.0, 20.0);
    let part = power - power.floor();
    // Beside 2 to the 23rd, a float's last bits are a whole number.
    let whole = f32::from_bits((power.floor() + (127.0 + 8_388_608.0)).to_bits() << 23);
    whole * (1.0 + part * (0.695_976 + part * (0.224_94 + part * 0.079_083)))
}

/// Rounded, and in its place.
#[inline(always)]
fn byte(value: f32, shift: u32) -> u64 {
    const ROUNDER: f32 = 12_582_912.0;
    let whole = (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
    (i64::from(whole as i8) << shift) as u64
}

impl Work for Row<'_> {
    #[inline(always)]
    fn run<S: Simd, const ROWS: usize>(self, simd: S) {
        let Readout { start, shifts, arrow_weights, weights, floor, .. } = *self.readout;
        let [zoom_y, zoom_x] = self.canvas.zoom.map(|it| it as usize);
        let y = (start[0] as usize + self.y) * zoom_y;
        let rows = [y + (zoom_y - 1) / 2, y + zoom_y / 2];
        let rows = &rows[..2 - zoom_y % 2];
        let share = 1.0 / (rows.len() * (2 - zoom_x % 2)) as f32;
        let [to_y, to_x] = [zoom_y, zoom_x].map(|zoom| 3.5 * UNIT as f32 / zoom as f32);
        for (first, voxels) in
            (start[1] as usize..).step_by(STRIP).zip(self.voxels.chunks_mut(STRIP))
        {
            let mut sums = [[0.0f32; STRIP]; 5];
            for &y in rows {
                let row = self.outputs.row(self.plane, y / 2, 0);
                for within in (zoom_x - 1) / 2..=zoom_x / 2 {
                    for at in 0..voxels.len() {
                        let x = (first + at) * zoom_x + within;
                        let (values, own) =
                            (simd.floats(simd.widen(&row[x / 2])).0, y % 2 * 2 + x % 2);
                        for (sums, channel) in sums.iter_mut().zip([own, own + 4, own + 8, 12, 13])
                        {
                            sums[at] += values[channel];
                        }
                    }
                }
            }
            for (at, voxel) in (0..STRIP).zip(voxels) {
                let logit = sums[0][at] * share;
                let (size, sure) = (sums[3][at] * share, sums[4][at] * share);
                let step = if logit > -3.0 { exp2(size) * share } else { 0.0 };
                let sure = if logit > -3.0 {
                    1.0 / (1.0 + exp2(-std::f32::consts::LOG2_E * sure))
                } else {
                    0.0
                };
                let vote = 4.0 * (6.0 * size + 12.0).floor().clamp(0.0, 29.0)
                    + f32::from(sure > 0.6)
                    + f32::from(sure > 0.8)
                    + f32::from(sure > 0.92);
                let parts = [
                    byte((logit.max(floor) * UNIT as f32).clamp(-MOST, MOST) * weights[0], 0),
                    byte(
                        (sums[1][at] * step * to_y).clamp(-MOST, MOST) * arrow_weights[0],
                        shifts[0],
                    ),
                    byte(
                        (sums[2][at] * step * to_x).clamp(-MOST, MOST) * arrow_weights[1],
                        shifts[1],
                    ),
                    byte(sure * MOST * weights[1], 8 * CONFIDENCE as u32),
                    byte(if logit > 0.0 { vote } else { 0.0 }, 8 * VOTE as u32),
                ];
                *voxel = parts.into_iter().fold(0, u64::wrapping_add);
            }
        }
    }
}

pub(super) fn of(
    outputs: &Tensor,
    canvas: &Canvas,
    readout: &Readout,
    simd: Instructions,
) -> Result<HostBlock> {
    let (outputs, [height, width]) = (outputs.rows(), readout.sides.map(|it| it as usize));
    native::produce(canvas.planes as usize * height * width, |field: &mut [u64]| {
        field.par_chunks_mut(width).enumerate().for_each(|(row, voxels)| {
            simd.run(Row {
                outputs,
                canvas,
                readout,
                plane: row / height,
                y: row % height,
                voxels,
            });
        });
    })
}
