//! Steps that need other frames. Each goes through the film once before the pipeline runs, with only
//! the steps that lead to it.

use super::frames::Frames;
use super::plan::{Action, Plan};
use super::schedule::Schedule;
use crate::Result;
use crate::internal::ErrorContext;
use crate::registry::{Arguments, Operation, Reach, StartSurvey, Survey, Value};
use std::collections::HashMap;
use voxmill_base::error;

/// The finished ones by their steps: one for each channel, or one for all.
#[derive(Default)]
pub(crate) struct Surveys(HashMap<usize, Vec<Box<dyn Survey>>>);

impl Surveys {
    pub(super) fn of(plan: &Plan, schedule: &Schedule, frames: &Frames) -> Result<Self> {
        let mut surveys = Self::default();
        for (index, step) in plan.steps.iter().enumerate() {
            let Action::Run(operation, _) = step.action else { continue };
            let Reach::Film { start } = operation.reach else { continue };
            let blame = |error: crate::Error| step.at.blame(error.in_operation(operation.name));
            if frames.runner.is_planned_ahead() {
                let cause = "needs other frames, so it cannot run on Dask's chunks";
                return Err(blame(error!(Tiling, "{cause}")));
            }
            let (is_needed, mut own) = (plan.leading_to(index), Vec::new());
            let is_unused = schedule.last_users[index] == Some(index);
            let times =
                if frames.runner.is_dry_run() || is_unused { 0 } else { frames.header.extent('T') };
            frames.map_in_order(
                0..times,
                |time| plan.arguments_of(index, &is_needed, (frames, schedule, &surveys), time),
                |_, channels| add(&mut own, (operation, start), channels).map_err(blame),
            )?;
            own.iter_mut().try_for_each(|it| it.finish(frames.header.interval)).map_err(blame)?;
            surveys.0.insert(index, own);
        }
        Ok(surveys)
    }

    /// A step's result for a time point and one of the channels that are worked on. Until its survey
    /// has ended, that is the list of its arguments.
    pub(super) fn result(
        &self,
        (operation, start): (&'static Operation, StartSurvey),
        [step, time, channel]: [usize; 3],
        values: Vec<Value>,
    ) -> Result<Value> {
        let Some(own) = self.0.get(&step) else { return Ok(Value::List(values)) };
        let arguments = Arguments::checked(operation, values)?;
        match own.get(channel).or(own.first()) {
            Some(survey) => survey.result(time, &arguments),
            None => start(&arguments)?.result(time, &arguments),
        }
    }
}

fn add(
    surveys: &mut Vec<Box<dyn Survey>>,
    (operation, start): (&'static Operation, StartSurvey),
    channels: Vec<Vec<Value>>,
) -> Result<()> {
    let channels = channels.into_iter().map(|it| Arguments::checked(operation, it));
    let channels: Vec<_> = channels.collect::<Result<_>>()?;
    for (index, arguments) in channels.iter().enumerate() {
        if index == surveys.len() {
            surveys.push(start(arguments)?);
        }
        if surveys[index].joins_channels() {
            return surveys[index].add(&channels);
        }
        surveys[index].add(&channels[index..=index])?;
    }
    Ok(())
}

impl Plan {
    /// For each step, whether it is `last` or leads to it.
    fn leading_to(&self, last: usize) -> Vec<bool> {
        let mut is_needed = Vec::from_iter((0..self.steps.len()).map(|it| it == last));
        for step in (0..=last).rev() {
            if is_needed[step] {
                self.steps[step].action.inputs().iter().for_each(|it| is_needed[it.step] = true);
            }
        }
        is_needed
    }
}
