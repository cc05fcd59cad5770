//! Writes the selection networks of the usual medians as Rust, so that they run in registers.

#[allow(dead_code)]
#[path = "src/primitives/rank/network.rs"]
mod network;

use network::Network;
use std::fmt::Write;
use std::path::Path;

/// Each with the rows of results that share their sorting. More are worth their code for a large box.
const BOXES: [([usize; 3], usize); 4] =
    [([1, 3, 3], 4), ([1, 5, 5], 4), ([1, 7, 7], 8), ([3, 3, 3], 4)];
const MOST_ROWS: usize = 8;
/// The inner loop's fixed length makes it whole vectors. A row's end skips the quarters beyond it.
const LANES: &str = "for quarter in 0..width.min(BLOCK).div_ceil(BLOCK / 4).min(4) {
    for lane in 0..BLOCK / 4 {
    let lane = quarter * (BLOCK / 4) + lane;";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arms = String::new();
    for ([depth, height, width], rows) in BOXES {
        let cells = 0..depth * height * width;
        let window: Vec<_> =
            cells.map(|at| [at / width / height, at / width % height, at % width]).collect();
        let network = Network::new(&window, window.len() / 2, rows);
        let (statements, results) =
            network.statements("let", |[z, y, x]| format!("row_{z}_{y}[lane + {x}]"));
        writeln!(arms, "[{depth}, {height}, {width}] => {{")?;
        for (z, y) in (0..depth).flat_map(|z| (0..height + rows - 1).map(move |y| (z, y))) {
            writeln!(arms, "let row_{z}_{y} = &row({z}, {y})[..BLOCK + {width} - 1];")?;
        }
        writeln!(arms, "{LANES}\n{}", statements.join("\n"))?;
        for (row, result) in results.iter().enumerate() {
            writeln!(arms, "results[{row}][lane] = {result};")?;
        }
        writeln!(arms, "}}\n}}\n}}")?;
    }
    let text = format!(
        "const BOXES: &[([usize; 3], usize)] = &{BOXES:?};\nconst MOST_ROWS: usize = {MOST_ROWS};\n\
         #[allow(clippy::identity_op, clippy::needless_range_loop)]\n#[inline(always)]\n\
         fn medians<'a, T: Lane, const BLOCK: usize>(extent: [usize; 3], width: usize, \
         row: impl Fn(usize, usize) -> &'a [T], results: &mut [[T; BLOCK]; MOST_ROWS]) {{\n\
         match extent {{\n{arms}_ => {{}}\n}}\n}}\n"
    );
    println!("cargo::rerun-if-changed=src/primitives/rank/network.rs");
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("medians.rs"), text)?)
}
