//! Writes a small window's network as a kernel, and launches the search for a large one.

use super::Statistic;
use super::network::Network;
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments, opencl_type};
use crate::primitives::Mode;
use crate::primitives::window::{Job, Sweep, Working, chord_launch, sweep_launch};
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
let network = Network::new(&job.0.pixels().collect::<Vec<_>>(), rank, rows);
let (statements, results) = network.statements("const Value", |[z, y, x]| format!("LOAD({z}, {y}, {x})"));
            format!(
                "#define T {name}\n#define SOURCE T\n#define T_IS_FLOAT {}\n#define T_BITS {}\n\
             #define IS_CONSTANT {is_constant}\n#define ROWS {rows}\n#define DEPTH {depth}\n\
             #define HEIGHT {height}\n#define WIDTH {width}\n#define NETWORK {}\n#define RESULTS {}\n{NETWORK}",
                u8::from(dtype.is_float()),
                8 * dtype.size(),
                statements.join(" \\\n"),
results.join(", "),
            )
        })?;
    sweep_launch(
        (gpu, &kernels, "select_rank"),
        job,
        (rows, 8 * selected.len()),
        arguments![&[x, y, z, 0]],
    )
}
