//! Running a plan on every frame of an image.

use super::Length;
use super::arguments::Argument;
use super::assembly::{Assembler, Outcome, on_host};
use super::frames::Frames;
use super::grid::{CallArguments, Grid};
use super::plan::{Action, Output, Plan, Slot};
use super::points::Points;
use super::saturation;
use super::schedule::Schedule;
use super::surveys::Surveys;
use super::target::Target;
use crate::internal::{ErrorContext, ExprInternals};
use crate::registry::{Convert, Kind, Measure, Operation, Parameter, Reach, Value};
use crate::{Array, DType, Device, Result};
use voxmill_base::error;

/// A step's results, with the grid of the first.
struct Results {
    values: Vec<Value>,
    grid: Grid,
    /// If they are points, with the grid of the image that those lie in.
    points: Option<(Points, Grid)>,
}

/// What one channel of one time point adds to an output.
struct Part {
    output: usize,
    channel: usize,
    value: Value,
    grid: Grid,
}

struct Execution<'a> {
    plan: &'a Plan,
    schedule: &'a Schedule,
    surveys: &'a Surveys,
    frames: &'a Frames,
    device: &'a Device,
    results: Vec<Option<Results>>,
}

impl Plan {
    /// Runs on the frames' device. `target` says where each output's image goes.
    pub(crate) fn run(
        &self,
        frames: &Frames,
        target: &dyn Fn(usize) -> Target,
    ) -> Result<Vec<Outcome>> {
        let schedule = Schedule::of(self);
        let surveys = Surveys::of(self, &schedule, frames)?;
        let assembler = |(index, output): (usize, &Output)| {
            let channel_source = self.channel_source(output.slot.step, &frames.header)?;
            Ok(Assembler::new(frames, channel_source, target(index)))
        };
        let mut assemblers: Vec<_> =
            self.outputs.iter().enumerate().map(assembler).collect::<Result<_>>()?;
        let add = |assemblers: &mut [Assembler], time, Part { output, channel, value, grid }| {
            let Output { slot, is_image, .. } = self.outputs[output];
            let added = match self.gives_picture(output) {
                true => assemblers[output].add_picture(time, &value, &grid),
                false => assemblers[output].add(time, channel, &value, &grid, is_image),
            };
            added.map_err(|error| self.steps[slot.step].at.blame(error))
        };
        let is_due = |assemblers: &[Assembler], time| !assemblers.iter().all(|it| it.has(time));
        // The first frame opens the outputs, which then know what an earlier run has left in them.
        let mut times = frames.times();
        for time in times.by_ref().take(if frames.at_once > 1 { 1 } else { usize::MAX }) {
            if is_due(&assemblers, time) {
                self.run_frame(frames, &schedule, &surveys, time, &mut |it| {
                    add(&mut assemblers, time, it)
                })?;
            }
            frames.report_done(time);
        }
        let parts_of = |time| {
            let mut parts = Vec::new();
            self.run_frame(frames, &schedule, &surveys, time, &mut |part| {
                parts.push(part);
                Ok(())
            })?;
            Ok(parts)
        };
        let due = Vec::from_iter(times.filter(|&time| is_due(&assemblers, time)));
        frames.map_in_order(due.into_iter(), parts_of, |time, parts| {
            parts.into_iter().try_for_each(|part| add(&mut assemblers, time, part))
        })?;
        assemblers.into_iter().map(Assembler::finish).collect()
    }

    fn run_frame(
        &self,
        frames: &Frames,
        schedule: &Schedule,
        surveys: &Surveys,
        time: usize,
        give: &mut dyn FnMut(Part) -> Result<()>,
    ) -> Result<()> {
        let results = self.steps.iter().map(|_| None).collect();
        let mut execution =
            Execution { plan: self, schedule, surveys, frames, device: frames.device(), results };
        let channels = frames.channels().filter(|_| !schedule.varying.is_empty());
        for channel in [None].into_iter().chain(channels.map(Some)) {
            let (varies, channel) = (channel.is_some(), channel.unwrap_or(0));
            for &step in if varies { &schedule.varying } else { &schedule.shared } {
                execution.run_step(step, time, channel)?;
            }
            for (index, output) in self.outputs.iter().enumerate() {
                let step = &self.steps[output.slot.step];
                if step.varies() == varies {
                    let (value, grid) = execution.output(output).map_err(|it| step.at.blame(it))?;
                    give(Part { output: index, channel, value, grid: grid.clone() })?;
                }
            }
        }
        Ok(())
    }

    /// The last step's image for one channel of a time point.
    pub(super) fn image_of(
        &self,
        (frames, schedule, surveys): (&Frames, &Schedule, &Surveys),
        time: usize,
        channel: usize,
    ) -> Result<(Array, Grid)> {
        let results = self.steps.iter().map(|_| None).collect();
        let mut execution =
            Execution { plan: self, schedule, surveys, frames, device: frames.device(), results };
        let mut steps = schedule.shared.iter().chain(&schedule.varying);
        steps.try_for_each(|&step| execution.run_step(step, time, channel))?;
        match execution.result(self.outputs[0].slot)? {
            (Value::Array(image), grid) => Ok((image.to_device(frames.device())?, grid.clone())),
            _ => Err(error!(Value, "the last step must give an image")),
        }
    }

    /// The arguments of a step that has no survey yet, for each channel of a time point.
    pub(super) fn arguments_of(
        &self,
        last: usize,
        is_needed: &[bool],
        (frames, schedule, surveys): (&Frames, &Schedule, &Surveys),
        time: usize,
    ) -> Result<Vec<Vec<Value>>> {
        let results = self.steps.iter().map(|_| None).collect();
        let mut execution =
            Execution { plan: self, schedule, surveys, frames, device: frames.device(), results };
        let mut run = |steps: &[usize], channel| {
            let mut needed = steps.iter().filter(|&&it| is_needed[it]);
            needed.try_for_each(|&step| execution.run_step(step, time, channel))?;
            Result::Ok(execution.results[last].take().map(|it| it.values))
        };
        let mut all = Vec::from_iter(run(&schedule.shared, 0)?);
        for channel in frames.channels().filter(|_| self.steps[last].varies()) {
            all.extend(run(&schedule.varying, channel)?);
        }
        Ok(all)
    }
}

impl Execution<'_> {
    fn run_step(&mut self, index: usize, time: usize, channel: usize) -> Result<()> {
        let step = &self.plan.steps[index];
        let image = |frame| {
            let grid = Grid::of(&self.frames.header);
            Results { values: vec![Value::Array(frame)], grid, points: None }
        };
        let header = &self.frames.header;
        let channel = |fixed| self.plan.channel_in(fixed, header).map(|it| it.unwrap_or(channel));
        let results = match &step.action {
            Action::Load(fixed) => self.frames.load(time, channel(*fixed)?).map(image),
            Action::File(file, fixed) => file.frame(header, time, channel(*fixed)?).map(image),
            Action::Run(operation, arguments) => self
                .call(operation, arguments, [index, time, channel(None)?])
                .map_err(|error| error.in_operation(operation.name)),
        };
        self.results[index] = Some(results.map_err(|error| step.at.blame(error))?);
        // An image's memory is free for the next step as soon as nothing needs it.
        for used in step.action.inputs().iter().map(|slot| slot.step).chain([index]) {
            self.results[used].take_if(|_| self.schedule.last_users[used] == Some(index));
        }
        Ok(())
    }

    fn result(&self, slot: Slot) -> Result<(&Value, &Grid)> {
        let results = self.results[slot.step].as_ref();
        let found =
            results.and_then(|results| Some((results.values.get(slot.result)?, &results.grid)));
        found.ok_or_else(|| error!(Value, "a step has fewer results than were named"))
    }

    /// A result as it is given out.
    fn output(&self, Output { slot, name, .. }: &Output) -> Result<(Value, &Grid)> {
        let (value, grid) = self.result(*slot)?;
        if let Some(Results { values, points: Some((points, grid)), .. }) = &self.results[slot.step]
            && let named = (name.is_some() || slot.result > 0).then_some(slot.result)
            && let Some(table) = points.table(values, named, grid)?
        {
            return Ok((Value::Table(table), grid));
        }
        Ok((value.clone(), grid))
    }

    fn call(
        &self,
        operation: &'static Operation,
        arguments: &[Option<Argument>],
        [step, time, channel]: [usize; 3],
    ) -> Result<Results> {
        let is_fused = self.schedule.is_fused[step];
        let images = self.plan.results_in(arguments).into_iter().filter_map(|slot| {
            match self.result(slot) {
                Ok((Value::Array(array), grid)) if array.ndim() > 0 => {
                    Some((array.ndim(), grid.clone()))
                }
                Ok((Value::Operand(formula), grid)) => {
                    Some((formula.shape().ok()?.len(), grid.clone()))
                }
                _ => None,
            }
        });
        let whole = Grid::of(&self.frames.header);
        // A plane that is combined with a volume gives a volume.
        let fullest = images.min_by_key(|image| std::cmp::Reverse(image.1.shape.len()));
        let (ndim, grid) = fullest.unwrap_or((whole.shape.len(), whole));
        let parameters = || operation.parameters.iter().zip(arguments);

        let value = |(parameter, argument): (&Parameter, &Option<Argument>)| match argument {
            Some(argument) => self.value_of(argument, parameter),
            None if parameter.name == "spacing" && ndim == grid.shape.len() => {
                let measures = operation.returns == Kind::Table
                    || parameters().any(|it| it.0.name.starts_with("propert"));
                Ok(if measures { grid.measuring_spacing() } else { grid.spacing.clone() }
                    .into_value())
            }
            None => Ok(parameter.default.map(|default| default()).unwrap_or_default()),
        };
        let mut values: Vec<_> = parameters().map(value).collect::<Result<_>>()?;
        for (index, (parameter, argument)) in
            parameters().enumerate().filter(|it| it.1.0.measure != Measure::Other)
        {
            let given = CallArguments { operation, values: &values };
            let resolve = |length: &Length, place| {
                grid.resolve(length, self.frames.header.unit.as_deref(), parameter, place, &given)
            };
            values[index] = match (argument, &values[index]) {
                (Some(Argument::Length(length)), _) => resolve(length, None)?,
                (Some(Argument::List(items)), Value::List(written)) => {
                    let item = |(place, (item, written)): (usize, (&Argument, &Value))| match item {
                        Argument::Length(length) => resolve(length, Some(place)),
                        _ => Ok(written.clone()),
                    };
                    Value::List(
                        items.iter().zip(written).enumerate().map(item).collect::<Result<_>>()?,
                    )
                }
                (_, Value::Number(pixels)) => resolve(&Length::in_pixels(pixels.to_f64()), None)?,
                _ => continue,
            };
        }

        // A formula needs an array, even if it only scales a threshold.
        if operation.returns == Kind::Operand
            && !values.iter().any(|value| matches!(value, Value::Array(_) | Value::Operand(_)))
            && let Some(Value::Number(number)) = values.first()
        {
            values[0] = Value::Array(on_host(*number)?);
        }
        let given = CallArguments { operation, values: &values };
        given.check_widths()?;
        let result = match operation.reach {
            Reach::Film { start } => {
                let turn = channel.saturating_sub(self.frames.channels().start);
                self.surveys.result((operation, start), [step, time, turn], values.clone())
            }
            _ => saturation::run(operation, values.clone()),
        };
        let result = match result? {
            Value::Operand(it) if !is_fused || !it.can_grow() || it.shape()?.is_empty() => {
                Value::Array(it.eval()?)
            }
            result => result,
        };
        // Positions along an axis of components have no unit, and no letter.
        let is_plain = matches!(values.first(), Some(Value::Array(it)) if it.shape() == grid.shape);
        let points =
            Points::of(operation, &result).filter(|_| is_plain).map(|it| (it, grid.clone()));
        let results = match result {
            Value::List(several) => several,
            single => vec![single],
        };
        let grid = match results.first() {
            Some(Value::Array(first)) => grid.after(&given, first.shape()),
            Some(Value::Operand(first)) => grid.after(&given, &first.shape()?),
            Some(Value::Table(_)) => {
                self.grid_of_tables(arguments).unwrap_or(grid.of_table(&given))
            }
            _ => grid,
        };
        Ok(Results { values: results, grid, points })
    }

    /// A table that is made from others has their grid, and their unit if they agree on it.
    fn grid_of_tables(&self, arguments: &[Option<Argument>]) -> Option<Grid> {
        let slots = self.plan.results_in(arguments).into_iter();
        let results = slots.filter_map(|slot| self.result(slot).ok());
        let mut grids = results.filter(|it| matches!(it.0, Value::Table(_))).map(|it| it.1);
        let first = grids.next()?.clone();
        if grids.all(|it| it.unit == first.unit && it.spacing.is_some() == first.spacing.is_some())
        {
            return Some(first);
        }
        let spacing = first.spacing.or(Some(vec![1.0; first.shape.len()]));
        Some(Grid { spacing, unit: None, ..first })
    }

    /// A length is left for later, since it depends on the other values.
    fn value_of(&self, argument: &Argument, parameter: &Parameter) -> Result<Value> {
        let value = match argument {
            Argument::Plain(value) => value,
            Argument::Length(_) => &Value::None,
            Argument::Result(slot) => self.result(*slot)?.0,
            Argument::List(items) => {
                return items
                    .iter()
                    .map(|it| self.value_of(it, parameter))
                    .collect::<Result<_>>()
                    .map(Value::List);
            }
        };
        let kind = parameter.kind;
        match value {
            // A number that a step computed must not widen the image that it meets.
            Value::Array(array)
                if array.ndim() == 0 || !kind.takes_array() && kind != Kind::List(&Kind::Array) =>
            {
                numbers_in(array)
            }
            Value::Array(array) if !parameter.on_host => {
                array.to_device(self.device).map(Value::Array)
            }
            other => Ok(other.clone()),
        }
    }
}

/// A number, or a list of all the elements.
fn numbers_in(array: &Array) -> Result<Value> {
    let on_host = array.to_device(&Device::cpu())?;
    let numbers = match array.dtype().is_float() {
        true => on_host.astype(DType::F64).eval()?.to_vec::<f64>()?.into_value(),
        false => on_host.astype(DType::I64).eval()?.to_vec::<i64>()?.into_value(),
    };
    Ok(match numbers {
        Value::List(mut items) if array.ndim() == 0 => items.remove(0),
        list => list,
    })
}
