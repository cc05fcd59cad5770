//! Writes a kernel for a small window's network or a large box's lists, or else launches the search.

use super::Statistic;
use super::network::Network;
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments, opencl_type};
use crate::primitives::Mode;
use crate::primitives::common::window::{Job, Sweep, Working, chord_launch, sweep_launch};
use voxmill_base::{DType, Result};
use voxmill_driver::Buffer;

const SEARCH: Source = Source {
    name: "rank search",
    text: concat!(
        include_str!("../../common/window/slide.cl"),
        include_str!("../../common/grid/grid.cl"),
        include_str!("../../common/window/sweep.cl"),
        include_str!("../../common/window/chords.cl"),
        include_str!("order.cl"),
        include_str!("search.cl")
    ),
};
const SHARED: &str = concat!(
    include_str!("../../common/grid/grid.cl"),
    include_str!("../../common/window/sweep.cl"),
    include_str!("offsets.cl")
);

/// Each work-item's lists take much local memory, so groups are small.
const LISTS_GROUP: usize = 32;
/// Results a work-item, which must far outnumber the lists that start it off.
const LISTS_ROWS: usize = 64;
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
    // Lists beat a network from about 9 by 9 on, where enough results share each.
    let suits_lists = !is_small || (pixels > 64 && sweep.extent[1] >= 5);
    let (name, rank, visits) = match statistic {
        Statistic::Rank(rank) if suits_lists && lists_fit(gpu, sweep, input.dtype.size()) => {
            return by_lists(gpu.with_group(LISTS_GROUP), (sweep, input, working), rank);
        }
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

/// What a generated kernel knows of its window, its type and its network.
fn definitions(
    sweep: Sweep,
    dtype: DType,
    rows: usize,
    code: (Vec<String>, Vec<String>),
) -> String {
    let ([depth, height, width], name, bits) = (sweep.extent, opencl_type(dtype), 8 * dtype.size());
    let (is_constant, network, results) =
        (u8::from(sweep.mode == Mode::Constant), code.0.join(" \\\n"), code.1.join(", "));
    format!(
        "#define T {name}\n#define SOURCE T\n#define T_BITS {bits}\n#define IS_CONSTANT {is_constant}\n\
         #define ROWS {rows}\n#define DEPTH {depth}\n#define HEIGHT {height}\n#define WIDTH {width}\n\
         #define NETWORK {network}\n#define RESULTS {results}\n{SHARED}"
    )
}

fn by_network(gpu: Gpu, job: Job, rank: usize, rows: usize) -> Result<Buffer> {
    let (sweep @ Sweep { extent, selected, mode, first: [z, y, x], .. }, _, working) = job;
    let (dtype, is_constant) = (working.dtype, mode == Mode::Constant);
    let cells: String = selected.iter().map(|&it| if it { '1' } else { '0' }).collect();
    let key = format!("rank{dtype}{is_constant}{extent:?}{cells} {rank} {rows}");
    let kernels = gpu.generated(&key, || {
        let network = Network::new(&sweep.pixels().collect::<Vec<_>>(), rank, rows);
        let code = network.statements("const Value", |[z, y, x]| format!("LOAD({z}, {y}, {x})"));
        let (shared, is_float) =
            (definitions(sweep, dtype, rows, code), u8::from(dtype.is_float()));
        format!("#define T_IS_FLOAT {is_float}\n{shared}{}", include_str!("network.cl"))
    })?;
    let cost = (rows, 8 * selected.len());
    sweep_launch((gpu, &kernels, "select_rank"), job, cost, arguments![&[x, y, z, 0]])
}

/// Whether the window is a box whose slabs sort in registers, and whose ring fits local memory.
fn lists_fit(gpu: Gpu, sweep: Sweep, bytes: usize) -> bool {
    let ([depth, height, width], local_bytes) =
        (sweep.extent, gpu.capabilities().local_memory.min(48 << 10));
    let ring = (height * (depth * width + 1) + 1) * LISTS_GROUP * bytes;
    sweep.selected.iter().all(|&it| it)
        && bytes <= 4
        && depth * width * 4 <= MAX_NETWORK_BYTES
        && sweep.extent.iter().all(|&side| side <= MAX_NETWORK_SIDE)
        && ring + 512 <= local_bytes as usize
}

fn by_lists(gpu: Gpu, job: (Sweep, &Dense, Working), rank: usize) -> Result<Buffer> {
    let (sweep @ Sweep { extent, mode, first: [z, y, x], .. }, input, working) = job;
    let (is_float, working) = (u8::from(input.dtype.is_float()), working.into_bits());
    let (dtype, slab) = (working.dtype, extent[0] * extent[2]);
    let key = format!("rank lists{dtype}{is_float}{}{extent:?}", mode == Mode::Constant);
    let kernels = gpu.generated(&key, || {
        let pixels: Vec<_> = sweep.pixels().filter(|pixel| pixel[1] == 0).collect();
        let code = Network::sorting(&pixels)
            .statements("const uint", |[z, _, x]| format!("LOAD({z}, {x})"));
        let shared = definitions(sweep, dtype, LISTS_ROWS, code);
        format!(
            "#define IS_FLOAT {is_float}\n#define SLAB {slab}\n{shared}{}",
            concat!(include_str!("order.cl"), include_str!("lists.cl"))
        )
    })?;
    let (job, cost) = ((sweep, input, &working), (LISTS_ROWS, 64 * slab));
    sweep_launch(
        (gpu, &kernels, "slide_rank"),
        job,
        cost,
        arguments![&[x, y, z, 0], &(rank as u32)],
    )
}
