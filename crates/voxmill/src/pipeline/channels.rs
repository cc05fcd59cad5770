//! Which of the input's channels a result comes from, so that it meets the same channel of a file
//! and keeps the right name.

use super::assembly::ChannelSource;
use super::plan::{Action, Content, Plan, Slot};
use super::selection::Channel;
use super::syntax::{Form, Term};
use super::tokens::Position;
use crate::Result;
use voxmill_base::bail;
use voxmill_io::Header;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Channels {
    /// It is the same for all.
    None,
    /// It follows from a file with channels alone, and takes the channel of whatever it meets.
    OfFile,
    /// By its place among the plan's channels.
    One(usize),
    Several,
    /// It depends on `input`.
    Each,
}

impl Channels {
    fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Each, _) | (_, Self::Each) => Self::Each,
            (Self::None, only) | (only, Self::None) => only,
            (Self::OfFile, only) | (only, Self::OfFile) => only,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

impl Plan {
    /// The step that loads a channel, or each in turn. There is one for each that the text names.
    pub(super) fn load(&mut self, channel: Option<Channel>, at: Position) -> Result<Slot> {
        let place = channel.map(|channel| {
            self.channels.iter().position(|it| *it == channel).unwrap_or_else(|| {
                self.channels.push(channel);
                self.channels.len() - 1
            })
        });
        let loads = |action: &Action| matches!(action, Action::Load(own) if *own == place);
        match self.steps.iter().position(|step| loads(&step.action)) {
            Some(step) => Ok(Slot { step, result: 0 }),
            None => self.push(Action::Load(place), at, Content::Image),
        }
    }

    /// The step `channel DAPI`.
    pub(super) fn load_named(
        &mut self,
        arguments: &[(Option<(String, Position)>, Term)],
        at: Position,
    ) -> Result<Slot> {
        let channel = match arguments {
            [(None, Term { form: Form::Word(word), .. })] => word.parse().ok(),
            [(None, Term { form: Form::Quoted(name), .. })] => Some(Channel::Name(name.clone())),
            _ => None,
        };
        let advice = "channel takes one name or number, as in channel DAPI or channel(\"FITC BP\")";
        self.load(Some(channel.ok_or_else(|| at.error(advice))?), at)
    }

    /// The number in an image of the channel that has this place among the plan's.
    pub(super) fn channel_in(
        &self,
        place: Option<usize>,
        header: &Header,
    ) -> Result<Option<usize>> {
        place.map(|place| self.channels[place].index_in(header)).transpose()
    }

    /// Which channels of an image a step's result comes from.
    pub(super) fn channel_source(&self, step: usize, header: &Header) -> Result<ChannelSource> {
        Ok(match self.steps[step].channels {
            Channels::Each => ChannelSource::EachChannel,
            Channels::OfFile => ChannelSource::EachOfFile,
            Channels::One(place) => ChannelSource::Channel(self.channels[place].index_in(header)?),
            Channels::None | Channels::Several => ChannelSource::Other,
        })
    }

    /// A new step's channels. If it works on one, its files are cut down to that.
    pub(super) fn match_channels(&mut self, action: &mut Action) -> Result<Channels> {
        let inputs = action.inputs().into_iter().map(|it| self.steps[it.step].channels);
        let channels = match action {
            Action::Load(channel) => channel.map_or(Channels::Each, Channels::One),
            Action::File(file, None) if file.has_channels() => Channels::OfFile,
            _ => inputs.fold(Channels::None, Channels::with),
        };
        match channels {
            Channels::One(channel) => self.fix_channel(action, channel)?,
            Channels::Several => {
                if let Some(path) = self.file_with_channels(action) {
                    bail!(
                        Value,
                        "{path} has several channels, and meets a mixture of the image's: use it before they are combined"
                    );
                }
            }
            _ => {}
        }
        Ok(channels)
    }

    fn file_with_channels(&self, action: &Action) -> Option<String> {
        let first = |action: &Action| {
            let mut inputs = action.inputs().into_iter().map(|it| &self.steps[it.step]);
            inputs.find(|it| it.channels == Channels::OfFile)
        };
        std::iter::successors(first(action), |step| first(&step.action)).find_map(|step| {
            let Action::File(file, _) = &step.action else { return None };
            Some(file.path().display().to_string())
        })
    }

    /// Gives the action copies of the steps that follow from files alone, for one channel.
    fn fix_channel(&mut self, action: &mut Action, channel: usize) -> Result<()> {
        // A loop, since a chain of steps can be too long for recursion.
        let (mut open, mut needed) = (action.inputs(), std::collections::BTreeSet::new());
        while let Some(Slot { step, .. }) = open.pop() {
            let is_copied = self.copies.contains_key(&(step, channel));
            if self.steps[step].channels == Channels::OfFile && !is_copied && needed.insert(step) {
                open.extend(self.steps[step].action.inputs());
            }
        }
        for step in needed {
            let (mut copy, at) = (self.steps[step].action.clone(), self.steps[step].at);
            self.redirect(&mut copy, channel);
            let slot = self.push(copy, at, self.steps[step].content)?;
            self.steps[slot.step].channels = Channels::One(channel);
            self.copies.insert((step, channel), slot.step);
        }
        self.redirect(action, channel);
        Ok(())
    }

    fn redirect(&self, action: &mut Action, channel: usize) {
        match action {
            Action::Load(_) => {}
            Action::File(_, fixed) => *fixed = Some(channel),
            Action::Run(_, arguments) => arguments.iter_mut().flatten().for_each(|argument| {
                argument.for_each_slot(&|slot| {
                    slot.step = *self.copies.get(&(slot.step, channel)).unwrap_or(&slot.step);
                })
            }),
        }
    }
}
