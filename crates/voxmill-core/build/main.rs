//! Writes the selection networks of the usual medians as Rust, so that they run in registers.

#[allow(dead_code)]
#[path = "../src/primitives/rank/network.rs"]
mod network;
mod sliding;

use network::Network;
use sliding::KEPT;
use std::path::Path;

/// Each with the rows that it slides down before it moves along them. Sliding saves sorting, but
/// reads and writes memory in a worse order.
const BOXES: [([usize; 3], usize); 4] =
    [([1, 3, 3], STEP), ([1, 5, 5], 32), ([1, 7, 7], 64), ([3, 3, 3], 32)];
/// The rows of results that one network gives. More would spill more registers.
const STEP: usize = 4;
/// The inner loop's fixed length makes it whole vectors. A row's end skips the quarters beyond it.
const LANES: &str = "for quarter in 0..width.min(BLOCK).div_ceil(BLOCK / 4).min(4) {
    for lane in 0..BLOCK / 4 {
    let lane = quarter * (BLOCK / 4) + lane;";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut arms, mut most_kept) = (String::new(), 0);
    for (extent @ [depth, height, width], rows) in BOXES {
        let cells = 0..depth * height * width;
        let window: Vec<_> =
            cells.map(|at| [at / width / height, at / width % height, at % width]).collect();
        let network = Network::new(&window, window.len() / 2, STEP);
        let mut body = String::new();
        for (z, y) in (0..depth).flat_map(|z| (0..height + STEP - 1).map(move |y| (z, y))) {
            body += &format!("let row_{z}_{y} = &row({z}, {y})[..BLOCK + {width} - 1];\n");
        }
        body += &if rows == STEP {
            lane_loop(&network, STEP)
        } else {
            let [start, step] = sliding::start_and_step(&network);
            most_kept = most_kept.max(start.results.len());
            format!("if is_first {{\n{}}}\n{}", lane_loop(&start, 0), lane_loop(&step, STEP))
        };
        arms += &format!("{extent:?} => {{\n{body}}}\n");
    }
    // A function of its own: where it is inlined, LLVM gives up on SIMD for want of alias checks.
    let text = format!(
        "const BOXES: &[([usize; 3], usize)] = &{BOXES:?};
        const STEP: usize = {STEP};
        pub(super) const MOST_KEPT: usize = {most_kept};
        for_every_simd! {{
        #[allow(clippy::identity_op, clippy::needless_range_loop)]
        #[inline(never)]
        fn medians<T: Lane, const BLOCK: usize>(
            padded: &Padded, pixels: &[T], width: usize, is_first: bool,
            kept: &mut [T], results: &mut [[T; BLOCK]; STEP],
        ) {{
            let kept = &mut kept.as_chunks_mut::<BLOCK>().0[..MOST_KEPT];
            let row = |z, y| &pixels[padded.offset([z, y, 0])..];
            match padded.sweep.extent {{\n{arms}_ => {{}}\n}}
        }}
        }}"
    );
    println!("cargo::rerun-if-changed=src/primitives/rank/network.rs");
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("medians.rs"), text)?)
}

/// Runs a network whose first `rows` values go to `results`, and the others to `kept`.
fn lane_loop(network: &Network, rows: usize) -> String {
    let (mut lines, names) = network.statements("let", |at| match at {
        [KEPT, index, _] => format!("kept[{index}][lane]"),
        [z, y, x] => format!("row_{z}_{y}[lane + {x}]"),
    });
    for (index, name) in names.iter().enumerate() {
        let place = match index.checked_sub(rows) {
            Some(index) => format!("kept[{index}][lane]"),
            None => format!("results[{index}][lane]"),
        };
        // Stored as soon as it is made and its place has been read, which frees its register.
        let made = format!("let {name} =");
        let last = lines.iter().rposition(|line| line.starts_with(&made) || line.contains(&place));
        lines.insert(last.map_or(0, |at| at + 1), format!("{place} = {name};"));
    }
    format!("{LANES}\n{}\n}}\n}}\n", lines.join("\n"))
}
