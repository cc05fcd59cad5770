//! A call whose tiles are the chunks of another program, which also schedules the work.

use super::PipelineCall;
use super::assembly::{Assembled, Outcome};
use super::frames::{FrameSubset, Frames, Strategy};
use super::target::Target;
use crate::internal::Deferral;
use crate::{Array, Result, Table};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use voxmill_base::boxes::{Region, moved, overlap, whole, within};
use voxmill_base::{bail, lock, warning};
use voxmill_core::tiling::{Done, Grid, Limits, Needs, Pass, Record, Runner, Task, realised};
use voxmill_io::Header;

pub struct Chunked {
    pub call: PipelineCall,
    /// The chunks' lengths along each axis.
    pub chunks: Vec<Vec<usize>>,
}

/// What a task starts from.
pub struct Known {
    /// Of all earlier passes.
    pub records: Vec<Record>,
    /// Those that it needs, by pass and tile.
    pub blocks: HashMap<(usize, usize), Arc<[u8]>>,
}

pub struct PassLayout {
    pub kind: &'static str,
    pub keeps: bool,
    pub tiles: Vec<Needs>,
}

pub struct OutputLayout {
    pub name: Option<String>,
    /// Nothing for a table.
    pub image: Option<(Header, Chunks)>,
}

/// Each one's box, with what it needs.
type Chunks = Vec<(Vec<Range<usize>>, Needs)>;

/// The frames of one output, each with the place of its first pixel.
type Parts = Vec<(Vec<usize>, Array)>;

impl Chunked {
    fn limits(&self) -> Limits {
        let header =
            self.call.checked().map(|source| source.header.axes.clone()).unwrap_or_default();
        let spatial = "ZYX".chars().filter_map(|axis| self.chunks.get(header.find(axis)?)).cloned();
        Limits {
            chunks: Some(Grid::of_lengths(&spatial.collect::<Vec<_>>())),
            ..self.call.parts().1.limits()
        }
    }

    fn run(&self, runner: &Arc<Runner>) -> Result<Vec<(Outcome, Parts)>> {
        let (source, (pipeline, resources)) = (self.call.checked()?, self.call.parts());
        resources.check()?;
        let parts: Vec<_> =
            pipeline.plan.outputs.iter().map(|_| Arc::new(Mutex::new(Vec::new()))).collect();
        let target = |index: usize| {
            let parts = Arc::clone(&parts[index]);
            Target::Receiver(Arc::new(move |_, origin, part| {
                lock(&parts).push((origin.to_vec(), part.clone()));
                Ok(())
            }))
        };
        let frames = Frames::new(
            source,
            FrameSubset::default(),
            Strategy::Tiled,
            runner,
            &resources.devices,
        )?;
        let outcomes = pipeline.plan.run(&frames, &target)?;
        Ok(outcomes
            .into_iter()
            .zip(parts.iter().map(|it| std::mem::take(&mut *lock(it))))
            .collect())
    }

    /// The passes in order, and the outputs. It reads no pixel.
    pub fn layout(&self) -> Result<(Vec<PassLayout>, Vec<OutputLayout>)> {
        let runner = Runner::dry_run(self.limits());
        let (results, planned) = (self.run(&runner), runner.planned());
        let passes = planned.into_iter().map(|it| {
            let tiles = (0..it.grid.count()).map(|tile| it.pass.needs(&it.grid.tile(tile)));
            Ok(PassLayout { kind: it.kind, keeps: it.keeps, tiles: tiles.collect::<Result<_>>()? })
        });
        let outputs = self.call.parts().0.plan.outputs.iter().zip(results?).map(
            |(output, (outcome, parts))| {
                let image = match outcome.value {
                    Assembled::Table(_) => None,
                    Assembled::Image(_, header) => Some((*header, chunks_of(&parts)?)),
                };
                Ok(OutputLayout { name: output.name.clone(), image })
            },
        );
        Ok((passes.collect::<Result<_>>()?, outputs.collect::<Result<_>>()?))
    }

    /// Does a task of the pass that follows the known ones.
    pub fn task(&self, known: Known, kind: String, task: Task) -> Result<Done> {
        let runner = Runner::replay(self.limits(), known.records, known.blocks, Some((kind, task)));
        let outcome = self.run(&runner);
        runner.done().map_or_else(|| outcome.map(|_| Done::default()), Ok)
    }

    fn output(&self, known: Known, index: usize) -> Result<(Outcome, Parts, Vec<String>)> {
        let runner = Runner::replay(self.limits(), known.records, known.blocks, None);
        let (outputs, warnings) = warning::collected(|| self.run(&runner));
        let Some((outcome, parts)) = outputs?.into_iter().nth(index) else {
            bail!(Index, "there is no output {index}")
        };
        Ok((outcome, parts, warnings))
    }

    /// A chunk of an image once all passes are known, and any warnings.
    pub fn chunk(
        &self,
        known: Known,
        output: usize,
        region: &Region,
    ) -> Result<(Array, Vec<String>)> {
        let (_, parts, warnings) = self.output(known, output)?;
        for (origin, part) in parts {
            let own = moved(&whole(part.shape()), &origin);
            if overlap(&own, region) == region {
                return Ok((
                    realised(&part, &within(region, &own), &self.call.parts().1.devices[0])?,
                    warnings,
                ));
            }
        }
        bail!(Index, "the result has no chunk {region:?}")
    }

    /// A table likewise.
    pub fn table(&self, known: Known, output: usize) -> Result<(Table, Vec<String>)> {
        match self.output(known, output)? {
            (Outcome { value: Assembled::Table(table), .. }, _, warnings) => Ok((table, warnings)),
            _ => bail!(Type, "the result is no table"),
        }
    }
}

fn chunks_of(parts: &Parts) -> Result<Chunks> {
    let mut chunks = Vec::new();
    for (origin, part) in parts {
        if !part.is_deferred() {
            chunks.push((moved(&whole(part.shape()), origin), Needs::default()));
            continue;
        }
        let pass = Pass::new("output", &[part]);
        let grid = pass.grid()?;
        for region in (0..grid.count()).map(|tile| grid.tile(tile)) {
            chunks.push((moved(&region, origin), pass.needs(&region)?));
        }
    }
    Ok(chunks)
}
