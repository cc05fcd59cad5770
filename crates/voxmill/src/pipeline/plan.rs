//! A pipeline's steps, bound to operations and checked without an image.

use super::arguments::Argument;
use super::channels::Channels;
use super::files::{Files, ImageFile};
use super::selection::Channel;
use super::syntax::{Invocation, Statement};
use super::tokens::Position;
use crate::Result;
use crate::registry::{self, Gives, Kind, Operation, Parameter, Value, suggestion};
use std::collections::HashMap;
use voxmill_base::bail;
use voxmill_io::Header;

#[derive(Default)]
pub(crate) struct Plan {
    pub(super) steps: Vec<Step>,
    /// The last step's result, and then those that are saved.
    pub outputs: Vec<Output>,
    pub files: Files,
    /// Those that the text names. Steps refer to them by their places here.
    pub(super) channels: Vec<Channel>,
    /// Copies of steps that follow from files alone, by the original and the copy's channel.
    pub(super) copies: HashMap<(usize, usize), usize>,
    names: HashMap<String, Slot>,
    current: Option<Slot>,
}

/// One of a step's results.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Slot {
    pub step: usize,
    pub result: usize,
}

pub(crate) struct Output {
    pub name: Option<String>,
    pub is_image: bool,
    pub(super) slot: Slot,
}

pub(super) struct Step {
    pub action: Action,
    pub at: Position,
    pub content: Content,
    pub channels: Channels,
}

impl Step {
    /// Whether it runs for each channel.
    pub fn varies(&self) -> bool {
        matches!(self.channels, Channels::Each | Channels::OfFile)
    }
}

#[derive(Clone)]
pub(super) enum Action {
    /// One channel, or the one whose turn it is.
    Load(Option<usize>),
    /// The same of a file.
    File(Box<ImageFile>, Option<usize>),
    /// With an entry for each parameter.
    Run(&'static Operation, Vec<Option<Argument>>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Image,
    /// Numbers, or an array that is no image.
    Values,
    Table,
    /// An image that is only to be looked at.
    Picture,
}

impl Action {
    pub fn inputs(&self) -> Vec<Slot> {
        match self {
            Self::Load(_) | Self::File(..) => Vec::new(),
            Self::Run(_, arguments) => {
                arguments.iter().flatten().flat_map(Argument::slots).collect()
            }
        }
    }
}

impl Plan {
    pub(super) fn new(statements: Vec<Statement>, files: Files) -> Result<Self> {
        let mut plan = Self { files, ..Self::default() };
        for Statement { call, names, is_saved, .. } in statements {
            let slot = match call {
                Some(call) => plan.invoke(call)?,
                None => plan.current(names[0].1)?,
            };
            plan.current = Some(slot);
            for (offset, (name, at)) in names.into_iter().enumerate() {
                let slot = Slot { result: slot.result + offset, ..slot };
                plan.define(&name, slot, at)?;
                plan.outputs.extend(is_saved.then(|| plan.output(Some(name), slot)));
            }
        }
        let Some(last) = plan.current else { bail!(Value, "the pipeline has no steps") };
        plan.outputs.insert(0, plan.output(None, last));
        Ok(plan)
    }

    /// Checks what depends on a file's header, and not on its pixels.
    pub(crate) fn check(&self, header: &Header) -> Result<()> {
        let check = |step: &Step| match &step.action {
            Action::Load(channel) => self.channel_in(*channel, header).map(drop),
            Action::File(file, _) => file.check(header),
            Action::Run(_, arguments) => {
                let mut lengths = arguments.iter().flatten().flat_map(Argument::lengths);
                lengths.try_for_each(|length| length.physical(header.unit.as_deref()).map(drop))
            }
        };
        self.steps.iter().try_for_each(|step| check(step).map_err(|error| step.at.blame(error)))
    }

    pub(super) fn output(&self, name: Option<String>, slot: Slot) -> Output {
        let is_image = matches!(self.steps[slot.step].content, Content::Image | Content::Picture);
        Output { name, is_image, slot }
    }

    pub(crate) fn gives_picture(&self, output: usize) -> bool {
        self.steps[self.outputs[output].slot.step].content == Content::Picture
    }

    fn define(&mut self, name: &str, slot: Slot, at: Position) -> Result<()> {
        let is_reserved =
            ["as", "save", "true", "false", "none"].contains(&name) || name.parse::<f64>().is_ok();
        if is_reserved
            || self.names.contains_key(name)
            || channel_named(name).is_some()
            || registry::find(name).is_some()
        {
            return Err(at.error(format!("the name {name:?} is taken: choose another")));
        }
        let may_have_several = matches!(&self.steps[slot.step].action,
            Action::Run(operation, _) if matches!(operation.returns, Kind::Pair(_) | Kind::List(_) | Kind::Either(..)));
        if slot.result > 0 && !may_have_several {
            return Err(at.error("the step has only one result to name"));
        }
        self.names.insert(name.to_owned(), slot);
        Ok(())
    }

    pub(super) fn push(
        &mut self,
        mut action: Action,
        at: Position,
        content: Content,
    ) -> Result<Slot> {
        let channels = self.match_channels(&mut action).map_err(|error| at.blame(error))?;
        self.steps.push(Step { action, at, content, channels });
        Ok(Slot { step: self.steps.len() - 1, result: 0 })
    }

    /// The results among some arguments, which decide what kind of thing a step gives. Files do not.
    pub(super) fn results_in(&self, arguments: &[Option<Argument>]) -> Vec<Slot> {
        let slots = arguments.iter().flatten().flat_map(Argument::slots);
        slots.filter(|slot| !matches!(self.steps[slot.step].action, Action::File(..))).collect()
    }

    fn current(&mut self, at: Position) -> Result<Slot> {
        self.current
            .or_else(|| self.lookup("input", at))
            .ok_or_else(|| at.error("there is no input"))
    }

    /// The result with this name. A channel is loaded where it is first named.
    pub(super) fn lookup(&mut self, name: &str, at: Position) -> Option<Slot> {
        if !self.names.contains_key(name) {
            let slot = self.load(channel_named(name)?.map(Channel::Number), at).ok()?;
            self.names.insert(name.to_owned(), slot);
        }
        self.names.get(name).copied()
    }

    pub(super) fn known_names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str).chain(["input", "channel0", "channel1"])
    }

    pub(super) fn invoke(
        &mut self,
        Invocation { name, at, arguments: given, .. }: Invocation,
    ) -> Result<Slot> {
        if let Some(slot) = self.lookup(&name, at) {
            return match given.first() {
                Some(_) => Err(at.error(format!("{name} is a result, and takes no parameters"))),
                None => Ok(slot),
            };
        }
        if name == "channel" {
            return self.load_named(&given, at);
        }
        let Some(operation) = registry::find(&name) else {
            let mut known: Vec<_> = registry::operations().iter().map(|it| it.name).collect();
            known.extend(self.known_names());
            let advice = suggestion(&name, known).unwrap_or("`voxmill ops` lists them".into());
            return Err(at.error(format!("there is no operation {name:?}: {advice}")));
        };
        let parameters = operation.parameters;
        let mut arguments: Vec<Option<Argument>> = parameters.iter().map(|_| None).collect();
        let (named, unnamed): (Vec<_>, Vec<_>) = given.into_iter().partition(|it| it.0.is_some());
        for (key, term) in named.into_iter().filter_map(|(key, term)| Some((key?, term))) {
            let index = parameter_named(operation, &key.0).map_err(|error| key.1.blame(error))?;
            if arguments[index].is_some() {
                return Err(key.1.error(format!("{name} has {} twice", key.0)));
            }
            arguments[index] = Some(self.argument(operation, &parameters[index], term)?);
        }

        let is_missing = |arguments: &[Option<Argument>], index: usize| {
            arguments[index].is_none() && parameters[index].default.is_none()
        };
        if let Some(index) = taking_previous(parameters, |index| arguments[index].is_some()) {
            let current = self.current(at)?;
            self.check_content(operation, &parameters[index], current, at)?;
            arguments[index] = Some(Argument::Result(current));
        }
        for (_, term) in unnamed {
            let index = next_free(parameters, |index| arguments[index].is_some());
            let index =
                index.ok_or_else(|| term.at.error(format!("{name} takes no more values")))?;
            arguments[index] = Some(self.argument(operation, &parameters[index], term)?);
        }
        if let Some(index) = (0..parameters.len()).find(|&index| is_missing(&arguments, index)) {
            let missing = &parameters[index];
            return Err(at.error(format!("{name} needs {}: {}", missing.name, missing.allowed())));
        }
        let windows = || {
            parameters
                .iter()
                .zip(&arguments)
                .filter(|it| ["size", "footprint", "structure"].contains(&it.0.name))
        };
        if windows().count() > 1 && windows().all(|window| window.1.is_none()) {
            return Err(
                at.error(format!("{name} needs size: a window's side, or else a footprint"))
            );
        }
        let content = self.content_of(operation, &arguments);
        self.push(Action::Run(operation, arguments), at, content)
    }

    fn content_of(&self, operation: &Operation, arguments: &[Option<Argument>]) -> Content {
        let is_set = |name| {
            let mut given =
                operation.parameters.iter().zip(arguments).filter(|it| it.0.name == name);
            given.any(|(_, argument)| match argument {
                None | Some(Argument::Plain(Value::None)) => false,
                Some(Argument::Plain(Value::Number(number))) => {
                    name == "axis" || number.to_f64() != 0.0
                }
                Some(_) => true,
            })
        };
        let slots = self.results_in(arguments);
        let takes_image = slots.is_empty()
            || slots.iter().any(|it| self.steps[it.step].content == Content::Image);
        let gives_image = match operation.gives {
            Gives::CoordinatesWhere(name) => !is_set(name),
            other => other == Gives::Image,
        };
        match operation.returns {
            Kind::Table => Content::Table,
            _ if operation.gives == Gives::Picture => Content::Picture,
            _ if !takes_image || !gives_image => Content::Values,
            Kind::Either(Kind::Number, _) if !is_set("axis") && !is_set("keepdims") => {
                Content::Values
            }
            Kind::Real | Kind::Number | Kind::Integer | Kind::Pair(Kind::Real) => Content::Values,
            _ => Content::Image,
        }
    }
}

/// `None` within for `input`, which is each channel in turn.
fn channel_named(name: &str) -> Option<Option<usize>> {
    if name == "input" { Some(None) } else { name.strip_prefix("channel")?.parse().ok().map(Some) }
}

/// The parameter that gets the previous result: the first image or table that is still needed.
pub(super) fn taking_previous(
    parameters: &[Parameter],
    is_given: impl Fn(usize) -> bool,
) -> Option<usize> {
    parameters.iter().enumerate().position(|(index, it)| {
        !is_given(index) && it.default.is_none() && (it.kind.takes_array() || it.kind.takes_table())
    })
}

/// The parameter that gets the next value without a name.
pub(super) fn next_free(
    parameters: &[Parameter],
    is_given: impl Fn(usize) -> bool,
) -> Option<usize> {
    let mut all = parameters.iter().enumerate();
    all.position(|(index, it)| !is_given(index) && !it.keyword_only && it.kind != Kind::Out)
}

pub(super) fn parameter_named(operation: &Operation, name: &str) -> Result<usize> {
    let usable = operation.parameters.iter().enumerate().filter(|it| it.1.kind != Kind::Out);
    if let Some((index, _)) = usable.clone().find(|it| it.1.name.eq_ignore_ascii_case(name)) {
        return Ok(index);
    }
    let names: Vec<_> = usable.map(|it| it.1.name).collect();
    let advice = suggestion(name, names.clone()).unwrap_or(format!("it has {}", names.join(", ")));
    bail!(Value, "{} has no parameter {name:?}: {advice}", operation.name)
}
