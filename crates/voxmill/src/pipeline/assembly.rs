//! Putting the frames' results together into one image or one table.

use super::frames::{Frames, channel_count};
use super::grid::{Grid, letters};
use super::selection::channel_name;
use super::target::{ImageWriter, Target, Written};
use crate::internal::Deferral;
use crate::registry::Value;
use crate::{Array, DType, Device, Result, Scalar, Table, concatenate};
use voxmill_base::{bail, error};
use voxmill_core::Shape;
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_io::Header;

pub(crate) struct Outcome {
    pub value: Assembled,
    pub grid: Grid,
}

pub(crate) enum Assembled {
    Image(Written, Box<Header>),
    Table(Table),
}

/// Which of the input's channels a result comes from.
#[derive(Clone, Copy)]
pub(crate) enum ChannelSource {
    /// There is a result for each.
    EachChannel,
    /// There is one for each too, but it comes from a file that the steps load.
    EachOfFile,
    Channel(usize),
    /// It mixes several, or is no channel at all.
    Other,
}

pub(crate) struct Assembler<'a> {
    frames: &'a Frames,
    channel_source: ChannelSource,
    target: Target,
    grid: Option<Grid>,
    /// With the shape of each frame's part.
    image: Option<(ImageWriter, Header, Vec<usize>)>,
    tables: Vec<Table>,
    /// Those of the first time point, one for each channel.
    pictures: Vec<Array>,
}

impl<'a> Assembler<'a> {
    pub fn new(frames: &'a Frames, channel_source: ChannelSource, target: Target) -> Self {
        let is_dry_run = frames.runner.is_dry_run() && !frames.runner.is_planned_ahead();
        let target = if is_dry_run { Target::dry_run() } else { target };
        Self {
            frames,
            channel_source,
            target,
            grid: None,
            image: None,
            tables: Vec::new(),
            pictures: Vec::new(),
        }
    }

    fn is_per_channel(&self) -> bool {
        matches!(self.channel_source, ChannelSource::EachChannel | ChannelSource::EachOfFile)
    }

    /// Whether an earlier run has written all of a time point.
    pub fn has(&self, time: usize) -> bool {
        let Some((ImageWriter::File(canvas, _), header, _)) = &self.image else { return false };
        let range = |(axis, length)| if axis == 'T' { time..time + 1 } else { 0..length };
        canvas.has(&Vec::from_iter(header.lengths().map(range)))
    }

    pub fn add(
        &mut self,
        time: usize,
        channel: usize,
        value: &Value,
        grid: &Grid,
        is_image: bool,
    ) -> Result<()> {
        self.grid = Some(grid.clone());
        if let (Value::Array(image), true) = (value, is_image) {
            let first = (self.frames.times().start, self.frames.channels().start);
            return self.add_image(time - first.0, channel.saturating_sub(first.1), image, grid);
        }
        let (mut table, header) = (table_of(value)?, &self.frames.header);
        let rows = table.len();
        if header.extent('T') > 1 {
            table = table.with_column("frame", Cells::ints(rows, |_| time as i64)?);
            if let Some(interval) = header.interval {
                table = table.with_column("time", Cells::reals(rows, |_| time as f64 * interval)?);
            }
        }
        if self.is_per_channel() && channel_count(header) > 1 {
            table = table.with_column("channel", Cells::ints(rows, |_| channel as i64)?);
        }
        self.tables.push(table);
        Ok(())
    }

    pub fn add_picture(&mut self, time: usize, value: &Value, grid: &Grid) -> Result<()> {
        self.grid = Some(Grid { spacing: None, unit: None, ..grid.clone() });
        if let (Value::Array(picture), true) = (value, time == self.frames.times().start) {
            self.pictures.push(picture.clone());
        }
        Ok(())
    }

    fn add_image(&mut self, time: usize, channel: usize, image: &Array, grid: &Grid) -> Result<()> {
        let spatial = &image.shape()[image.ndim().saturating_sub(grid.shape.len())..];
        let components: usize = image.shape()[..image.ndim() - spatial.len()].iter().product();
        let (writer, header, shape) = match self.image.take() {
            Some(started) => started,
            None => {
                let (axes, shape): (String, Vec<_>) =
                    self.axes(spatial, components).into_iter().unzip();
                let is_all = axes == letters(image.ndim()) && shape == image.shape();
                let (spacing, unit) = (grid.spacing.clone(), grid.unit.clone());
                let channels = self.channel_names().filter(|_| components == 1);
                let interval = self.frames.header.interval.filter(|_| axes.contains('T'));
                let dtype = image.dtype();
                let header = Header { dtype, shape, axes, spacing, unit, channels, interval };
                if is_all && !image.is_deferred() && matches!(self.target, Target::Device(_)) {
                    self.image = Some((ImageWriter::Array(image.clone()), header, Vec::new()));
                    return Ok(());
                }
                (self.target.open(&header, &self.frames.runner)?, header, image.shape().to_vec())
            }
        };
        if (image.shape(), image.dtype()) != (&shape[..], header.dtype) {
            let [first, own] = [&shape, image.shape()].map(Shape);
            bail!(Value, "the frames give images of shape {first} and {own}, which do not stack");
        }
        // The frame gets every axis of the whole, in its order.
        let own = format!("{}{}", if components > 1 { "C" } else { "" }, letters(spatial.len()));
        let lacking: String = header.axes.chars().filter(|&axis| !own.contains(axis)).collect();
        let lengths =
            [&vec![1; lacking.len()], &[components][..own.len() - spatial.len()], spatial].concat();
        let order = header.axes.chars().filter_map(|axis| (lacking.clone() + &own).find(axis));
        let part = image.reshape(&lengths)?.transpose(&order.collect::<Vec<_>>())?;
        let samples = header.extent('S');
        let start = |axis| match axis {
            'T' => time,
            'C' => channel / samples * components,
            'S' => channel % samples,
            _ => 0,
        };
        writer.add(&header, &Vec::from_iter(header.axes.chars().map(start)), &part)?;
        self.image = Some((writer, header, shape));
        Ok(())
    }

    /// A result that comes from one channel keeps that channel's name.
    fn channel_names(&self) -> Option<Vec<String>> {
        let Frames { header, subset, .. } = self.frames;
        match (self.channel_source, subset.channel) {
            (ChannelSource::EachChannel, None) => header.channels.clone(),
            (ChannelSource::EachChannel, Some(channel)) | (ChannelSource::Channel(channel), _) => {
                Some(vec![channel_name(header, channel)?.to_owned()])
            }
            _ => None,
        }
    }

    /// The input's order where the same axes are left, and otherwise ImageJ's.
    fn axes(&self, spatial: &[usize], components: usize) -> Vec<(char, usize)> {
        let Frames { header, subset, .. } = self.frames;
        let mut axes: Vec<_> =
            letters(spatial.len()).chars().zip(spatial.iter().copied()).collect();
        let loops = |axis| match axis {
            'T' => subset.time.is_none(),
            'C' | 'S' => self.is_per_channel() && subset.channel.is_none() && components == 1,
            _ => false,
        };
        axes.extend(header.lengths().filter(|axis| loops(axis.0)));
        if components > 1 {
            axes.push((
                'C',
                components * if self.is_per_channel() { self.frames.channels().len() } else { 1 },
            ));
        }
        let is_as_input = axes.iter().all(|axis| header.axes.contains(axis.0));
        axes.sort_by_key(|axis| if is_as_input { &header.axes } else { "TZCYXS" }.find(axis.0));
        axes
    }

    pub fn finish(self) -> Result<Outcome> {
        let grid = self.grid.ok_or_else(|| error!(Value, "the image has no frames"))?;
        let value = match self.image {
            None if !self.pictures.is_empty() => {
                let picture = concatenate(self.pictures).axis(1).run()?;
                let header = Header::bare(DType::U8, picture.shape().to_vec(), "YXS".into());
                let writer = self.target.open(&header, &self.frames.runner)?;
                writer.add(&header, &[0; 3], &picture)?;
                Assembled::Image(writer.finish()?, header.into())
            }
            Some((writer, header, _)) => Assembled::Image(writer.finish()?, header.into()),
            None => Assembled::Table(Table::joined(&self.tables)?),
        };
        Ok(Outcome { value, grid })
    }
}

/// A real number as an array with no axes.
pub(super) fn on_host(number: Scalar) -> Result<Array> {
    let is_whole = number.to_i128().is_some_and(|whole| i64::try_from(whole).is_ok());
    Array::full(&Device::cpu(), &[], number, if is_whole { DType::I64 } else { DType::F64 })
}

/// A number is one row. An array has a row for each of its own, and a column for each of theirs.
pub(super) fn table_of(value: &Value) -> Result<Table> {
    let array = match value {
        Value::Table(table) => return Ok(table.clone()),
        Value::Array(array) if !array.dtype().is_complex() => array.to_device(&Device::cpu())?,
        Value::Number(number) if !number.is_complex() => on_host(*number)?,
        Value::List(items) => {
            let reals = items
                .iter()
                .map(|it| if let Value::Number(it) = it { it.to_f64() } else { f64::NAN });
            Array::from_slice(&Device::cpu(), &[1, items.len()], &reals.collect::<Vec<_>>())?
        }
        _ => bail!(Type, "a table holds only real numbers"),
    };
    let rows = array.shape().first().copied().unwrap_or(1);
    let width: usize = array.shape().iter().skip(1).product();
    let name = |column| if array.ndim() > 1 { format!("value-{column}") } else { "value".into() };
    let columns: Result<Vec<_>> = if array.dtype().is_float() {
        let values = array.astype(DType::F64).eval()?.to_vec::<f64>()?;
        (0..width).map(|column| Cells::reals(rows, |row| values[row * width + column])).collect()
    } else {
        let values = array.astype(DType::I64).eval()?.to_vec::<i64>()?;
        (0..width).map(|column| Cells::ints(rows, |row| values[row * width + column])).collect()
    };
    Ok(Table::new((0..width).map(name).zip(columns?)))
}
