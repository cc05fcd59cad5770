//! Writes a kernel for a small window's network, or else sorts tiles, or else launches the search.

use super::network::Network;
use super::{Statistic, tiles};
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::window::{Job, March, Sweep, Working, chord_launch};
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SEARCH: Source = Source {
    name: "rank search",
    text: concat!(
        include_str!("../../common/window/fold.cl"),
        include_str!("../../common/window/borders.cl"),
        include_str!("../../common/window/slide.cl"),
        include_str!("../../common/grid/grid.cl"),
        include_str!("../../common/window/sweep.cl"),
        include_str!("../../common/window/chords.cl"),
        include_str!("order.cl"),
        include_str!("search.cl")
    ),
};

/// Bytes in the largest window whose values about fit a work-item's registers.
const MAX_NETWORK_BYTES: usize = 4 * 128;

/// Also returns whether windows that hold NaN have it as their result.
pub(super) fn run(
    gpu: Gpu,
    sweep: Sweep,
    input: &Dense,
    working: Working,
    statistic: Statistic,
) -> Result<(Buffer, bool)> {
    if let Some(result) = by_network(gpu, (sweep.upright(), input, &working), statistic)? {
        return Ok((result, true));
    }
    let (is_float, working) = (u32::from(input.dtype.is_float()), working.into_bits());
    let job = (sweep, input, &working);
    let (name, rank, visits) = match statistic {
        Statistic::Rank(rank) => match tiles::run(gpu, job, rank)? {
            Some(result) => return Ok((result, true)),
            None => ("search_rank", rank as u32, 16 * input.dtype.size()),
        },
        Statistic::Commonest => ("search_commonest", 0, 4 * sweep.pixels().count()),
    };
    let kernels = working.kernels(gpu, &SEARCH, "SEARCH")?;
    let own = arguments![&is_float, &rank];
    Ok((chord_launch((gpu, &kernels, name), job, (&[], visits), own)?, false))
}

/// `None` if the window is too large.
fn by_network(gpu: Gpu, job: Job, statistic: Statistic) -> Result<Option<Buffer>> {
    let (sweep, bytes, pixels) = (job.0, job.2.dtype.size(), job.0.pixels().count());
    // A CPU driver takes long over the code for many rows.
    let most = match pixels {
        _ if gpu.capabilities().is_cpu => 2,
        ..16 if sweep.extent[0] == 1 && matches!(statistic, Statistic::Rank(_)) => 16,
        ..64 => 8,
        _ => 4,
    };
    let ring = sweep.extent[0];
    let suits = |&rows: &usize| rows <= most && March::fits(sweep, [rows, ring], bytes);
    let rows = [16, 8, 4, 2].into_iter().find(suits);
    let Some(rows) = rows.filter(|_| pixels * bytes.max(4) <= MAX_NETWORK_BYTES) else {
        return Ok(None);
    };
    let text = &|| {
        let window = Vec::from_iter(sweep.pixels());
        let (network, last) = match statistic {
            Statistic::Rank(rank) => (Network::new(&window, rank, rows), ""),
            Statistic::Commonest => (Network::sorting(&window), include_str!("commonest.cl")),
        };
        let load = |[z, y, x]: [u16; 3]| format!("AT({z}, {y}, {x})");
        let (lines, results) = network.statements("const R", load, Some("other"));
        let selected = Vec::from_iter(sweep.selected.iter().map(|&it| if it { "1" } else { "0" }));
        format!(
            "#define NETWORK {}\n#define RESULTS {}\n#define SELECTED {}\n#define SORTED {pixels}\n{}{last}",
            lines.join(" \\\n"),
            results.join(", "),
            selected.join(", "),
            include_str!("network.cl")
        )
    };
    let (name, extra) = (["RANK", &format!("{statistic:?}")], bytemuck::bytes_of(&[1i32, -1]));
    March { name, rows, ring, text, extra }.run(gpu, job).map(Some)
}
