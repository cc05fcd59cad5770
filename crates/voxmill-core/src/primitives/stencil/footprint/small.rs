//! Writes a kernel for one small footprint.
//!
//! Each plane of the image is folded into the partial results of all the planes that its footprints
//! reach, which wait in registers. A maximum builds each distinct row of the footprint from smaller
//! ones, and likewise each distinct section, so a ball costs about its diameter squared.

use crate::backend::Gpu;
use crate::primitives::common::window::{Fold, Job, March, Sweep};
use std::fmt::Write;
use voxmill_base::Result;
use voxmill_driver::Buffer;

/// Weights are a kernel's argument, and OpenCL promises those only 1 KiB in all.
const MAX_WEIGHT_BYTES: usize = 800;
/// More would take long to compile, and overflow a GPU's cache of instructions.
const MAX_STATEMENTS: usize = 3500;
/// Bytes of partial results that a work-item's registers hold.
const MAX_PARTIAL_BYTES: usize = 4 * 96;

/// `None` if the footprint is too large, or the driver a CPU's, which compiles for longer than it saves.
pub(super) fn run(
    gpu: Gpu,
    (sweep, input, working): Job,
    fold: Fold,
    weights: &[f64],
) -> Result<Option<Buffer>> {
    let (sweep, bytes) = (sweep.upright(), working.dtype.size());
    if gpu.capabilities().is_cpu || fold == Fold::Variance || !March::fits(sweep, [4, 1], bytes) {
        return Ok(None);
    }
    let ([depth, height, width], pixels) = (sweep.extent, sweep.pixels().count());
    let statements = |rows: usize| match fold {
        Fold::Maximum => (rows + height) * 2 * width + rows * (depth.div_ceil(2) * height + depth),
        _ => rows * pixels + (rows + height) * width,
    };
    let suits = |&rows: &usize| {
        rows * depth * bytes.max(4) <= MAX_PARTIAL_BYTES
            && statements(rows) <= MAX_STATEMENTS
            && March::fits(sweep, [rows, 1], bytes)
    };
    let has_weights = fold != Fold::Maximum;
    let choices = if depth == 1 { &[16, 8, 4][..] } else { &[8, 4] };
    let rows = choices.iter().copied().find(suits);
    let Some(rows) = rows.filter(|_| !has_weights || pixels * bytes <= MAX_WEIGHT_BYTES) else {
        return Ok(None);
    };
    let used = sweep.pixels().filter_map(|pixel| weights.get(sweep.cell(pixel)).copied());
    let extra = &working.encoded(used);
    let text = &|| {
        let step = if has_weights { by_pixels(sweep, rows) } else { by_sections(sweep, rows) };
        let (count, step) = (extra.len() / bytes, step.replace('\n', " \\\n"));
        format!("#define WEIGHTS {count}\n#define FOLD_PLANE {step}\n{}", include_str!("small.cl"))
    };
    let march = March { name: [fold.flag(), ""], rows, ring: 1, text, extra };
    march.run(gpu, (sweep, input, working)).map(Some)
}

/// In row-major order for each result, wherever it lies in its column.
fn by_pixels(sweep: Sweep, rows: usize) -> String {
    let ([_, height, width], mut text) = (sweep.extent, String::new());
    for (row, column) in (0..rows + height - 1).flat_map(|y| (0..width).map(move |x| (y, x))) {
        let _ = writeln!(text, "const R p{row}_{column} = AT(0, {row}, {column});");
        for (weight, [z, y, x]) in sweep.pixels().enumerate() {
            if x == column && (y..y + rows).contains(&row) {
                let _ = writeln!(text, "TAKE({z}, {}, p{row}_{column}, {weight})", row - y);
            }
        }
    }
    text
}

/// Sets of pixels, as rows of bits.
type Shape<'a> = &'a [u32];

/// The distinct ones that are not empty, smallest first.
fn distinct<'a>(shapes: impl Iterator<Item = Shape<'a>>) -> Vec<Shape<'a>> {
    let mut shapes = Vec::from_iter(shapes.filter(|shape| shape.iter().any(|&row| row != 0)));
    shapes.sort_by_key(|&shape| (shape.iter().map(|row| row.count_ones()).sum::<u32>(), shape));
    shapes.dedup();
    shapes
}

/// The largest earlier shape that lies within the one at `index`.
fn largest_part(shapes: &[Shape], index: usize) -> Option<usize> {
    let is_within = |part: &Shape| part.iter().zip(shapes[index]).all(|(a, b)| a & !b == 0);
    shapes[..index].iter().rposition(is_within)
}

fn greatest(terms: impl Iterator<Item = String>) -> String {
    terms.reduce(|a, b| format!("GREATER({a}, {b})")).unwrap_or_default()
}

fn by_sections(sweep: Sweep, rows: usize) -> String {
    let ([_, height, width], mut text) = (sweep.extent, String::new());
    let bits = |row: &[bool]| row.iter().rev().fold(0, |bits, &it| bits << 1 | u32::from(it));
    let masks = Vec::from_iter(sweep.selected.chunks(width).map(bits));
    let (lines, sections) = (distinct(masks.chunks(1)), distinct(masks.chunks(height)));
    for row in 0..rows + height - 1 {
        for (index, line) in lines.iter().enumerate() {
            let part = largest_part(&lines, index).map(|part| lines[part][0]);
            let rest = (0..width).filter(|x| (line[0] & !part.unwrap_or(0)) >> x & 1 == 1);
            let terms = part.iter().map(|part| format!("line{part}_{row}"));
            let value = greatest(terms.chain(rest.map(|x| format!("AT(0, {row}, {x})"))));
            let _ = writeln!(text, "const R line{}_{row} = {value};", line[0]);
        }
        let Some(result) = (row + 1).checked_sub(height) else { continue };
        for (index, &section) in sections.iter().enumerate() {
            let part = largest_part(&sections, index);
            let rest = (0..height).filter(|&y| section[y] != part.map_or(0, |it| sections[it][y]));
            let terms = rest.map(|y| format!("line{}_{}", section[y], result + y));
            let value = greatest(terms.chain(part.map(|part| format!("section{part}_{result}"))));
            let _ = writeln!(text, "const R section{index}_{result} = {value};");
            for (z, _) in masks.chunks(height).enumerate().filter(|it| it.1 == section) {
                let _ = writeln!(text, "TAKE({z}, {result}, section{index}_{result}, 0)");
            }
        }
    }
    text
}
