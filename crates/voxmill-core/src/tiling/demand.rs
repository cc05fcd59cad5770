//! What some boxes of deferred arrays need of every array before them, and computing that once.

use super::limits::Needs;
use super::node::{Node, Recipe};
use crate::internal::Deferral;
use crate::{Array, Device};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;
use voxmill_base::boxes::{Region, shape_of, within};
use voxmill_base::{Error, Result, bail};

/// An array, and a box of it.
type Request = (Array, Vec<Range<usize>>);

pub(super) struct Demand {
    /// Each after its inputs.
    steps: Vec<Step>,
    wanted: Vec<Request>,
}

struct Step {
    node: Arc<Node>,
    region: Vec<Range<usize>>,
    inputs: Vec<Request>,
    /// The id of the last step that reads it.
    last_user: u64,
}

/// The bytes that a demand holds at its peak, and the pixels that it reads and computes.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub bytes: f64,
    pub pixels: f64,
}

fn size_of_box(region: &Region) -> f64 {
    region.iter().map(|range| range.len() as f64).product()
}

impl Step {
    /// Those that it makes, with its margins.
    fn pixels(&self) -> f64 {
        match &self.node.recipe {
            Recipe::Read(..) | Recipe::Map(..) => size_of_box(&self.region),
            Recipe::Compute { margins, .. } => {
                size_of_box(&margins.around(&self.region, &self.node.shape))
            }
        }
    }
}

impl Demand {
    pub fn new(wanted: Vec<Request>) -> Result<Self> {
        let (mut waiting, mut steps) = (BTreeMap::new(), Vec::new());
        Self::ask(&mut waiting, &wanted, u64::MAX)?;
        while let Some((id, mut step)) = waiting.pop_last() {
            step.inputs = match &step.node.recipe {
                Recipe::Read(..) => Vec::new(),
                Recipe::Compute { inputs, margins, .. } => {
                    let needed = |it: &Array| margins.around(&step.region, it.shape());
                    inputs.iter().map(|it| (it.clone(), needed(it))).collect()
                }
                Recipe::Map(inputs, mapping) => {
                    inputs.iter().map(|it| (it.clone(), mapping.behind(&step.region))).collect()
                }
            };
            Self::ask(&mut waiting, &step.inputs, id)?;
            steps.push(step);
        }
        steps.reverse();
        Ok(Self { steps, wanted })
    }

    fn ask(waiting: &mut BTreeMap<u64, Step>, requests: &[Request], user: u64) -> Result<()> {
        for (array, region) in requests.iter().filter(|request| request.0.is_deferred()) {
            let view = array.deferred_view()?;
            let region = view.box_behind(region);
            let new = || Step {
                node: view.node.clone(),
                region: region.clone(),
                inputs: Vec::new(),
                last_user: user,
            };
            for (hull, range) in
                waiting.entry(view.node.id).or_insert_with(new).region.iter_mut().zip(&region)
            {
                *hull = hull.start.min(range.start)..hull.end.max(range.end);
            }
        }
        Ok(())
    }

    /// The wanted boxes, which may be views.
    pub fn fulfil(&self, device: &Device) -> Result<Vec<Array>> {
        let mut held = HashMap::<u64, (Array, &Step)>::new();
        let fetch =
            |held: &HashMap<u64, (Array, &Step)>, requests: &[Request]| -> Result<Vec<Array>> {
                let one = |(array, region): &Request| {
                    if !array.is_deferred() {
                        return array.cut(region)?.to_device(device);
                    }
                    let view = array.deferred_view()?;
                    let Some((pixels, step)) = held.get(&view.node.id) else {
                        bail!(Device, "a tile is missing")
                    };
                    view.view(pixels, &step.region, region)
                };
                requests.iter().map(one).collect()
            };
        for step in &self.steps {
            let pixels = match &step.node.recipe {
                Recipe::Read(read, _) => read(&step.region, device)?,
                Recipe::Map(_, mapping) => {
                    let inputs = fetch(&held, &step.inputs)?;
                    mapping.compute(&inputs, &step.inputs[0].1, &step.region)?
                }
                Recipe::Compute { margins, compute, .. } => {
                    // The step keeps its own name in an error, whichever later one made it run.
                    let result = compute(&fetch(&held, &step.inputs)?)
                        .map_err(|error| Error::new(error.kind(), error.to_string()))?;
                    let covered = margins.around(&step.region, &step.node.shape);
                    if (result.shape(), result.dtype())
                        != (&shape_of(&covered)[..], step.node.dtype)
                    {
                        bail!(
                            Tiling,
                            "a step gives each tile another shape or type, and so cannot be tiled"
                        );
                    }
                    result.cut(&within(&step.region, &covered))?
                }
            };
            held.retain(|_, earlier| earlier.1.last_user > step.node.id);
            held.insert(step.node.id, (pixels, step));
        }
        fetch(&held, &self.wanted)
    }

    /// For a pass that then holds `temporaries` float32 images of the first wanted box.
    pub fn cost(&self, temporaries: usize) -> Cost {
        let (mut cost, mut held) = (Cost::default(), Vec::<(f64, u64)>::new());
        // A box that is cut from a larger one is gathered before it is read, and a host array is copied.
        let copies = |requests: &[Request]| -> f64 {
            let is_as_held = |(array, region): &&Request| {
                let step = array
                    .deferred_view()
                    .ok()
                    .and_then(|it| self.steps.iter().find(|step| step.node.id == it.node.id));
                step.is_some_and(|step| step.pixels() == size_of_box(region))
            };
            let copied = requests.iter().filter(|request| !is_as_held(request));
            copied.map(|(array, region)| size_of_box(region) * array.dtype().size() as f64).sum()
        };
        for step @ Step { node, inputs, last_user, .. } in &self.steps {
            let (pixels, temporaries) = match &node.recipe {
                // On its way to a device it is also on the host.
                Recipe::Read(..) => (step.pixels(), 1),
                Recipe::Compute { margins, .. } => (step.pixels(), margins.temporaries),
                Recipe::Map(..) => (step.pixels(), 0),
            };
            let read = inputs.iter().map(|input| size_of_box(&input.1)).fold(pixels, f64::max);
            let word = inputs.iter().map(|input| input.0.dtype().size()).fold(4, usize::max);
            let own = pixels * node.dtype.size() as f64;
            let working = match &node.recipe {
                Recipe::Map(_, mapping) => mapping.scratch(&inputs[0].1),
                _ => read * (temporaries * word) as f64,
            } + copies(inputs);
            cost.bytes = cost.bytes.max(held.iter().map(|it| it.0).sum::<f64>() + own + working);
            cost.pixels += read;
            held.retain(|earlier| earlier.1 > node.id);
            held.push((own, *last_user));
        }
        let pixels = self.wanted.first().map_or(0.0, |first| size_of_box(&first.1));
        let working = copies(&self.wanted) + pixels * (4 * temporaries) as f64;
        let bytes = cost.bytes.max(held.iter().map(|it| it.0).sum::<f64>() + working);
        Cost { bytes, pixels: cost.pixels + pixels }
    }

    pub fn only_reads(&self) -> bool {
        self.steps.iter().all(|step| step.inputs.is_empty())
    }

    pub fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        for Step { node, region, .. } in &self.steps {
            match &node.recipe {
                Recipe::Read(_, None) => needs.input = Some(region.clone()),
                Recipe::Read(_, Some(store)) => {
                    needs.blocks.extend(
                        store.grid.touched_by(region).into_iter().map(|it| (store.pass, it)),
                    );
                }
                Recipe::Compute { .. } | Recipe::Map(..) => {}
            }
        }
        needs
    }
}
