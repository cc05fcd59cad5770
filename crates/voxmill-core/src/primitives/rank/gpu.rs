//! Writes a small window's network as a kernel, and launches the search for a large one.

use super::Statistic;
use super::network::{Network, Wire};
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments, opencl_type};
use crate::primitives::Mode;
use crate::primitives::window::{Job, Sweep, Working, chord_launch, sweep_launch};
use std::fmt::Write;
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SEARCH: Source = Source {
    name: "rank search",
    text: concat!(
        include_str!("../window/slide.cl"),
        include_str!("../grid/grid.cl"),
        include_str!("../window/sweep.cl"),
        include_str!("../window/chords.cl"),
        include_str!("search.cl")
    ),
};
const NETWORK: &str = concat!(
    include_str!("../grid/grid.cl"),
    include_str!("../window/sweep.cl"),
    include_str!("network.cl")
);

/// Bytes in the largest window whose values about fit a work-item's registers.
const MAX_NETWORK_BYTES: usize = 4 * 128;
const MAX_NETWORK_SIDE: usize = 32;

pub(super) fn run(
    gpu: Gpu,
    sweep: Sweep,
    input: &Dense,
    working: Working,
    statistic: Statistic,
) -> Result<Buffer> {
    let (sweep, pixels) = (sweep.upright(), sweep.pixels().count());
    let is_small = pixels * input.dtype.size().max(4) <= MAX_NETWORK_BYTES
        && sweep.extent.iter().all(|&side| side <= MAX_NETWORK_SIDE);
    let (name, rank, visits) = match statistic {
        Statistic::Rank(rank) if is_small => {
            // A CPU driver takes long over the code for many rows.
            let rows = match pixels {
                _ if gpu.capabilities().is_cpu => 2,
                ..64 => 8,
                _ => 4,
            };
            return by_network(gpu, (sweep, input, &working), rank, rows);
        }
        Statistic::Rank(rank) => ("search_rank", rank as u32, 16 * input.dtype.size()),
        Statistic::Commonest => ("search_commonest", 0, 4 * pixels),
    };
    let (is_float, working) = (u32::from(input.dtype.is_float()), working.into_bits());
    let kernels = working.kernels(gpu, &SEARCH, "SEARCH")?;
    chord_launch(
        (gpu, &kernels, name),
        (sweep, input, &working),
        (&[], visits),
        arguments![&is_float, &rank],
    )
}

fn by_network(gpu: Gpu, job: Job, rank: usize, rows: usize) -> Result<Buffer> {
    let (Sweep { extent, selected, mode, first: [z, y, x], .. }, _, working) = job;
    let (dtype, is_constant) = (working.dtype, u8::from(mode == Mode::Constant));
    let cells: String = selected.iter().map(|&it| if it { '1' } else { '0' }).collect();
    let kernels =
        gpu.generated(&format!("rank{dtype}{is_constant}{extent:?}{cells} {rank} {rows}"), || {
            let ([depth, height, width], name) = (extent, opencl_type(dtype));
            format!(
                "#define T {name}\n#define SOURCE T\n#define T_IS_FLOAT {}\n#define T_BITS {}\n\
             #define IS_CONSTANT {is_constant}\n#define ROWS {rows}\n#define DEPTH {depth}\n\
             #define HEIGHT {height}\n#define WIDTH {width}\n#define NETWORK {}\n{NETWORK}",
                u8::from(dtype.is_float()),
                8 * dtype.size(),
                statements(&Network::new(job.0, rank, rows)),
            )
        })?;
    sweep_launch(
        (gpu, &kernels, "select_rank"),
        job,
        (rows, 8 * selected.len()),
        arguments![&[x, y, z, 0]],
    )
}

/// Each pixel is loaded where it is first needed, which keeps few values alive.
fn statements(network: &Network) -> String {
    let (mut text, mut loaded) = (String::new(), rustc_hash::FxHashSet::default());
    let mut name = |wire, text: &mut String| match wire {
        Wire::Gate(number, side) => format!("g{number}_{side}"),
        Wire::Pixel([z, y, x]) => {
            if loaded.insert(wire) {
                let _ = writeln!(text, "const Value p{z}_{y}_{x} = LOAD({z}, {y}, {x}); \\");
            }
            format!("p{z}_{y}_{x}")
        }
    };
    for gate in &network.gates {
        let [a, b] = gate.inputs.map(|wire| name(wire, &mut text));
        for (side, pick) in ["LESSER", "GREATER"].iter().enumerate().filter(|it| gate.is_used[it.0])
        {
            let _ = writeln!(text, "const Value g{}_{side} = {pick}({a}, {b}); \\", gate.number);
        }
    }
    let results: Vec<_> = network.results.iter().map(|&wire| name(wire, &mut text)).collect();
    text + &format!("const Value results[] = {{{}}};", results.join(", "))
}
