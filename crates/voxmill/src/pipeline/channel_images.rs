//! The channels of one time point, each after any steps that prepare it.

use super::frames::Frames;
use super::grid::Grid;
use super::plan::Plan;
use super::schedule::Schedule;
use super::surveys::Surveys;
use crate::internal::ErrorContext;
use crate::{Array, Result};
use voxmill_base::bail;
use voxmill_io::Header;

/// What errors in the steps start with.
const STEPS: &str = "before";

/// Some steps, with what they need to know of the whole film.
pub(crate) struct Preparation<'a> {
    frames: &'a Frames,
    steps: Option<(&'a Plan, Schedule, Surveys)>,
}

pub(crate) struct ChannelImages<'a> {
    preparation: &'a Preparation<'a>,
    time: usize,
    /// That of every channel.
    pub grid: Grid,
    held: Vec<(usize, Array)>,
}

impl<'a> Preparation<'a> {
    /// Refuses steps that do not give just an image.
    pub fn check(plan: &Plan) -> Result<()> {
        if plan.outputs.len() > 1 {
            bail!(Value, "{STEPS}: these steps cannot save results: name them with as");
        }
        if !plan.outputs[0].is_image || plan.gives_picture(0) {
            bail!(Value, "{STEPS}: the last step must give an image");
        }
        Ok(())
    }

    pub fn new(frames: &'a Frames, plan: Option<&'a Plan>) -> Result<Self> {
        let ready = |plan| {
            let schedule = Schedule::of(plan);
            Surveys::of(plan, &schedule, frames).map(|surveys| (plan, schedule, surveys))
        };
        let steps = plan.map(ready).transpose().map_err(|it| it.in_operation(STEPS))?;
        Ok(Self { frames, steps })
    }

    /// Whether the steps work on each channel, and do not make one image from chosen ones.
    fn is_per_channel(&self) -> bool {
        self.steps.as_ref().is_some_and(|(plan, ..)| plan.steps[plan.outputs[0].slot.step].varies())
    }

    fn result(&self, time: usize, channel: usize) -> Result<Option<(Array, Grid)>> {
        let Some((plan, schedule, surveys)) = &self.steps else { return Ok(None) };
        let made = plan.image_of((self.frames, schedule, surveys), time, channel);
        let (image, grid) = made.map_err(|it| it.in_operation(STEPS))?;
        if image.shape() != grid.shape || image.ndim() < 2 || image.dtype().is_complex() {
            bail!(Value, "{STEPS}: the steps must give a real image of 2 or 3 axes");
        }
        Ok(Some((image, grid)))
    }

    fn channel(&self, time: usize, channel: usize) -> Result<(Array, Grid)> {
        match self.is_per_channel().then(|| self.result(time, channel)).transpose()?.flatten() {
            Some(prepared) => Ok(prepared),
            None => Ok((self.frames.load(time, channel)?, Grid::of(&self.frames.header))),
        }
    }

    /// The channels of a time point, of which `first` is read at once and held.
    pub fn at(&self, time: usize, first: usize) -> Result<ChannelImages<'_>> {
        let (image, grid) = self.channel(time, first)?;
        Ok(ChannelImages { preparation: self, time, grid, held: vec![(first, image)] })
    }
}

impl<'a> ChannelImages<'a> {
    /// That of the file.
    pub fn header(&self) -> &'a Header {
        &self.preparation.frames.header
    }

    pub fn get(&self, channel: usize) -> Result<Array> {
        match self.held.iter().find(|it| it.0 == channel) {
            Some((_, image)) => Ok(image.clone()),
            None => Ok(self.preparation.channel(self.time, channel)?.0),
        }
    }

    /// The same for a channel that will be needed again.
    pub fn held(&mut self, channel: usize) -> Result<Array> {
        let image = self.get(channel)?;
        self.held.push((channel, image.clone()));
        Ok(image)
    }

    /// What steps that start from chosen channels make of them, and otherwise these channels.
    pub fn searched(&mut self, channels: &[usize]) -> Result<Vec<Array>> {
        if !self.preparation.is_per_channel()
            && let Some((image, grid)) = self.preparation.result(self.time, 0)?
        {
            if grid.shape != self.grid.shape {
                bail!(
                    Value,
                    "{STEPS}: steps that change the shape must work on every channel: start them from input"
                );
            }
            return Ok(vec![image]);
        }
        channels.iter().map(|&it| self.held(it)).collect()
    }
}
