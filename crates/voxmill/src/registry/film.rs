//! How a pipeline, which has one frame at a time, runs an operation on a whole time series.

use super::{Convert, Operation, Value};
use crate::Result;
use voxmill_base::error;

/// Starts a survey from the arguments of the first frame.
pub type StartSurvey = fn(&Arguments) -> Result<Box<dyn Survey>>;

/// What an operation learns from every frame, before it gives the result for any. It keeps only a
/// few numbers for each frame or object, so a film need not fit in memory.
pub trait Survey: Send + Sync {
    /// Whether all channels share one survey.
    fn joins_channels(&self) -> bool {
        false
    }

    /// Takes the next time point, with the arguments for each of its channels.
    fn add(&mut self, channels: &[Arguments]) -> Result<()>;

    /// Ends the survey. `interval` is the seconds between frames, if they are known.
    fn finish(&mut self, _interval: Option<f64>) -> Result<()> {
        Ok(())
    }

    /// One frame's result. A dry run asks for it without having added any frame.
    fn result(&self, time: usize, arguments: &Arguments) -> Result<Value>;
}

/// A value for each parameter, with one frame in place of each film.
#[derive(Clone)]
pub struct Arguments {
    operation: &'static Operation,
    values: Vec<Value>,
}

impl Arguments {
    pub(crate) fn checked(operation: &'static Operation, values: Vec<Value>) -> Result<Self> {
        operation.parameters.iter().zip(&values).try_for_each(|(it, value)| it.check(value))?;
        Ok(Self { operation, values })
    }

    /// A parameter that the operation lacks is `None`.
    pub(crate) fn get<T: Convert>(&self, name: &str) -> Result<T> {
        let place = self.operation.parameters.iter().position(|it| it.name == name);
        let value = place.map_or(Value::None, |it| self.values[it].clone());
        T::from_value(value).ok_or_else(|| error!(Type, "{name} is missing"))
    }
}
