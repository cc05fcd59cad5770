//! The channel and the time point that the user asks for, whatever the image.

use super::frames::{FrameSubset, channel_count, check_within};
use crate::{Error, Result};
use serde::Serialize;
use std::str::FromStr;
use voxmill_base::bail;
use voxmill_io::Header;

/// A channel as the user names it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Channel {
    /// Counted from 0, with samples as channels.
    Number(usize),
    /// As the file has it, in any letter case.
    Name(String),
}

/// The only time point or channel to work on, in each image of a batch.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Counted from 0.
    pub time: Option<usize>,
    /// Its number may differ from one image to the next.
    pub channel: Option<Channel>,
}

impl FromStr for Channel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(number) => Ok(Self::Number(number)),
            Err(_) if text.trim().is_empty() || text.parse::<i64>().is_ok() => {
                bail!(Value, "a channel is a name, or a number counted from 0")
            }
            Err(_) => Ok(Self::Name(text.to_owned())),
        }
    }
}

impl Channel {
    /// Its number in an image.
    pub(crate) fn index_in(&self, header: &Header) -> Result<usize> {
        match self {
            // Many channels are named after a wavelength, such as 488.
            Self::Number(number)
                if *number >= channel_count(header) && header.channels.is_some() =>
            {
                index_of(&number.to_string(), header)
            }
            Self::Number(number) => {
                check_within("channel", Some(*number), channel_count(header)).map(|()| *number)
            }
            Self::Name(name) => index_of(name, header),
        }
    }
}

fn index_of(name: &str, header: &Header) -> Result<usize> {
    let last = channel_count(header).max(1) - 1;
    let Some(names) = &header.channels else {
        bail!(Value, "the channel is {name:?}, and the image's have no names: choose 0 to {last}");
    };
    let matching = |is_match: &dyn Fn(&str) -> bool| {
        Vec::from_iter((0..names.len()).filter(|&index| is_match(&names[index])))
    };
    let mut found = matching(&|own| own == name);
    if found.is_empty() {
        found = matching(&|own| own.trim().to_lowercase() == name.trim().to_lowercase());
    }
    let samples = header.extent('S');
    let entry = |(index, name): (usize, &String)| match samples {
        1 => format!("{index} {name:?}"),
        _ => format!("{} to {} {name:?}", index * samples, (index + 1) * samples - 1),
    };
    let listing = || Vec::from_iter(names.iter().enumerate().map(entry)).join(", ");
    match found[..] {
        [index] if samples == 1 => Ok(index),
        [] => bail!(Value, "the channel is {name:?}, and the image's are {}", listing()),
        _ => bail!(Value, "several channels are called {name:?}, so give a number: {}", listing()),
    }
}

/// The name of a channel by its number. One sample of several, such as the red of RGB, has none.
pub(crate) fn channel_name(header: &Header, channel: usize) -> Option<&str> {
    let names = header.channels.as_ref().filter(|_| header.extent('S') == 1)?;
    names.get(channel).map(String::as_str).filter(|name| !name.is_empty())
}

impl Selection {
    /// What it means in one image, or an error if that has no such part.
    pub(crate) fn in_image(&self, header: &Header) -> Result<FrameSubset> {
        let channel = self.channel.as_ref().map(|it| it.index_in(header)).transpose()?;
        let subset = FrameSubset { time: self.time, channel };
        subset.check(header).map(|()| subset)
    }
}
