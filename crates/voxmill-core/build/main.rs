//! Writes the selection networks of the usual medians as Rust, so that they run in registers.

#[allow(dead_code)]
#[path = "../src/primitives/stencil/rank/network.rs"]
mod network;
mod sliding;

use network::Network;
use sliding::KEPT;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

/// Each with the rows that it slides down before it moves along them. Sliding saves sorting, but
/// reads and writes memory in a worse order.
const BOXES: [([usize; 3], usize); 4] =
    [([1, 3, 3], STEP), ([1, 5, 5], 32), ([1, 7, 7], 32), ([3, 3, 3], 32)];
/// The rows of results that one network gives. More would spill more registers.
const STEP: usize = 4;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut arms, mut most_kept) = (String::new(), 0);
    for (extent @ [depth, height, width], rows) in BOXES {
        let cells = 0..depth * height * width;
        let window: Vec<_> =
            cells.map(|at| [at / width / height, at / width % height, at % width]).collect();
        let network = Network::new(&window, window.len() / 2, STEP);
        let body = if rows == STEP {
            line_loop(&network, STEP, extent)
        } else {
            let [start, step] = sliding::start_and_step(&network);
            most_kept = most_kept.max(start.results.len());
            let [start, step] = [line_loop(&start, 0, extent), line_loop(&step, STEP, extent)];
            format!("if step.is_first {{\n{start}}}\n{step}")
        };
        arms += &format!("{extent:?} => {{\n{body}}}\n");
    }
    let results: String = (0..STEP).map(|row| format!("results_{row}: &mut [T], ")).collect();
    // A function of its own: where it is inlined, LLVM gives up on SIMD for want of alias checks.
    let text = format!(
        "const BOXES: &[([usize; 3], usize)] = &{BOXES:?};
        const STEP: usize = {STEP};
        const MOST_KEPT: usize = {most_kept};
        for_every_simd! {{
        #[allow(clippy::erasing_op, clippy::identity_op, clippy::needless_range_loop)]
        #[inline(never)]
        fn medians<T: Lane, const LANES: usize>(
            step: &Step<T>, pixels: &[T], kept: &mut [T], {results}
        ) {{
            align_stack();
            let kept = kept.as_chunks_mut::<LANES>().0.as_chunks_mut::<MOST_KEPT>().0;
            let lines = results_0.len() / LANES;
            match step.extent {{\n{arms}_ => {{}}\n}}
        }}
        }}"
    );
    println!("cargo::rerun-if-changed=src/primitives/stencil/rank/network.rs");
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("medians.rs"), text)?)
}

/// Runs a network over windows of some extent. Its first `rows` values are results, and it keeps
/// the others. The inner loop's fixed length makes it whole vectors.
fn line_loop(network: &Network, rows: usize, [depth, _, width]: [usize; 3]) -> String {
    let read = RefCell::new(BTreeSet::new());
    let (mut lines, names) = network.statements(
        "let",
        |at| match at {
            [KEPT, index, _] => format!("kept[{index}][lane]"),
            [z, y, x] => {
                read.borrow_mut().insert([z, y]);
                format!("row_{z}_{y}[lane + {x}]")
            }
        },
        None,
    );
    for (index, name) in names.iter().enumerate() {
        let place = match index.checked_sub(rows) {
            Some(index) => format!("kept[{index}][lane]"),
            None => format!("results_{index}[lane]"),
        };
        // Stored as soon as it is made and its place has been read, which frees its register.
        let made = format!("let {name} =");
        let last = lines.iter().rposition(|line| line.starts_with(&made) || line.contains(&place));
        lines.insert(last.map_or(0, |at| at + 1), format!("{place} = {name};"));
    }
    let (mut before, mut each_line) = (String::new(), String::new());
    for [z, y] in read.take() {
        let (row, margin) = (format!("row_{z}_{y}"), width - 1);
        before += &format!(
            "let {row} = &pixels[offset([{z}, {y}, 0], step.pitch)..][..lines * LANES + {margin}];\n"
        );
        each_line += &format!("let {row} = &{row}[x..][..LANES + {margin}];\n");
    }
    for row in 0..rows {
        before += &format!("let results_{row} = &mut results_{row}[..lines * LANES];\n");
        each_line += &format!(
            "let results_{row} = &mut results_{row}[x..][..LANES];
            prefetch_at(results_{row}, step.lead);\n"
        );
        for z in 0..depth {
            each_line +=
                &format!("prefetch_at(step.below, offset([{z}, {row}, x], step.image_pitch));\n");
        }
    }
    if names.len() > rows {
        each_line += "let kept = &mut kept[line];\n";
    }
    format!(
        "{{\n{before}for line in 0..lines {{
        let x = line * LANES;
        {each_line}for lane in 0..LANES {{\n{}\n}}\n}}\n}}\n",
        lines.join("\n")
    )
}
