//! The parts of a pipeline's call that `voxmill.dask` makes tasks of.

use crate::array_like::call_on;
use crate::calling::unlocked;
use crate::device::PyDevice;
use crate::download::download;
use crate::pipeline::{Description, PyPipeline, described, warn};
use crate::table::table_object;
use pyo3::prelude::*;
use std::collections::HashMap;
use std::ops::Range;
use voxmill::internal::job::{Chunked, Known, Needs, claim_device};
use voxmill_core::tiling::Task;

type Spans = Vec<(usize, usize)>;
/// A box of the input, and blocks by pass and tile.
type PyNeeds = (Option<Spans>, Vec<(usize, usize)>);
/// The kind, whether it leaves blocks, and its tiles.
type PyPass = (&'static str, bool, Vec<PyNeeds>);
/// The axes, the type and the chunks.
type PyImage = (String, &'static str, Vec<(Spans, PyNeeds)>);
type PyLayout = (Vec<PyPass>, Vec<(Option<String>, Option<PyImage>)>);
type Bytes = Option<Vec<u8>>;
type PyKnown = (Vec<Bytes>, HashMap<(usize, usize), Vec<u8>>);

#[pyclass(name = "ChunkedCall", module = "voxmill._native", frozen)]
pub struct PyChunkedCall(Chunked);

fn spans(region: &[Range<usize>]) -> Spans {
    region.iter().map(|range| (range.start, range.end)).collect()
}

fn needs(needs: Needs) -> PyNeeds {
    (needs.input.as_deref().map(spans), needs.blocks)
}

fn known((records, blocks): PyKnown) -> Known {
    Known {
        records: records.into_iter().map(|record| record.map(Into::into)).collect(),
        blocks: blocks.into_iter().map(|(place, block)| (place, block.into())).collect(),
    }
}

#[pymethods]
impl PyChunkedCall {
    #[new]
    fn new(
        pipeline: &PyPipeline,
        image: &Bound<'_, PyAny>,
        device: &PyDevice,
        description: Description,
        overlap: Option<Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let call = described(call_on(&pipeline.0, image, Some(&device.0))?, description, overlap)?;
        Ok(Self(Chunked { call, chunks: image.getattr("chunks")?.extract()? }))
    }

    fn layout(&self, py: Python<'_>) -> PyResult<PyLayout> {
        let (passes, outputs) = unlocked(py, || self.0.layout())?;
        let passes = passes
            .into_iter()
            .map(|it| (it.kind, it.keeps, it.tiles.into_iter().map(needs).collect()));
        let outputs = outputs.into_iter().map(|output| {
            let image = output.image.map(|(header, chunks)| {
                let chunks = chunks.into_iter().map(|(region, own)| (spans(&region), needs(own)));
                (header.axes, header.dtype.name(), chunks.collect())
            });
            (output.name, image)
        });
        Ok((passes.collect(), outputs.collect()))
    }

    /// A tile's part and its block.
    fn map(
        &self,
        py: Python<'_>,
        given: PyKnown,
        kind: String,
        tile: usize,
    ) -> PyResult<(Bytes, Bytes)> {
        let done = unlocked(py, || self.0.task(known(given), kind, Task::Map(tile)))?;
        Ok((done.result.map(|it| it.to_vec()), done.block.map(|it| it.to_vec())))
    }

    fn merge(
        &self,
        py: Python<'_>,
        given: PyKnown,
        kind: String,
        parts: Vec<Vec<u8>>,
    ) -> PyResult<Bytes> {
        let done = unlocked(py, || self.0.task(known(given), kind, Task::Merge(parts)))?;
        Ok(done.result.map(|it| it.to_vec()))
    }

    fn chunk<'py>(
        &self,
        py: Python<'py>,
        given: PyKnown,
        output: usize,
        region: Spans,
    ) -> PyResult<Bound<'py, PyAny>> {
        let region: Vec<_> = region.into_iter().map(|(start, end)| start..end).collect();
        let (array, warnings) = unlocked(py, || self.0.chunk(known(given), output, &region))?;
        warn(py, &warnings).and_then(|()| download(py, &array))
    }

    fn table<'py>(
        &self,
        py: Python<'py>,
        given: PyKnown,
        output: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (table, warnings) = unlocked(py, || self.0.table(known(given), output))?;
        warn(py, &warnings).and_then(|()| table_object(py, table))
    }
}

/// Of the devices that fit a choice, the one that the fewest processes on this machine have claimed.
#[pyfunction]
pub fn claimed_device(py: Python<'_>, choice: &str) -> PyResult<PyDevice> {
    unlocked(py, || claim_device(choice)).map(PyDevice)
}
