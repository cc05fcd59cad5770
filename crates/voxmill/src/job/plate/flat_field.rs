//! Evening out the illumination of each image as it is read.

use crate::internal::{Deferral, ErrorContext, RawBytes};
use crate::io::ReadOptions;
use crate::job::inputs::Input;
use crate::job::{Event, Resources, Source, counted};
use crate::ops::exposure::illumination;
use crate::ops::exposure::light_surface::{Surface, blocks_of};
use crate::pipeline::frames::{channel_count, view_of};
use crate::{Array, DType, Device, Error, Expr, Result, concatenate, stack};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use voxmill_base::boxes::{Region, shape_of, whole};
use voxmill_base::ordered::in_order;
use voxmill_base::{bail, error, interrupt, lock, threads};
use voxmill_io::{Header, Image, Stored};

/// The name under which an estimate is saved.
pub(crate) const ESTIMATED: &str = "flat_field.tif";
/// So many images, spread over the plate, go into an estimate. Fewer than the first get a warning.
const SAMPLES: (usize, usize) = (8, 96);

pub enum FlatField {
    Estimated,
    /// Their channels, one after another, are the images'.
    Files(Vec<PathBuf>),
}

/// What the camera reads without light.
#[derive(Clone)]
pub enum Dark {
    Level(f64),
    File(PathBuf),
}

impl FromStr for Dark {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse::<f64>() {
            Ok(level) if level.is_finite() => Ok(Self::Level(level)),
            Ok(_) => bail!(Value, "give a finite number, or a file"),
            Err(_) => Ok(Self::File(text.into())),
        }
    }
}

/// The channels, the height and the width.
type Size = [usize; 3];

/// Each list has a plane for each channel, or one for all.
#[derive(Default)]
pub(crate) struct Correction {
    darks: Vec<Array>,
    flats: Vec<Array>,
    /// For each size of image in the batch.
    estimates: Option<BTreeMap<Size, Vec<Surface>>>,
    /// The darks and the gains of the size that was last met, with the channels first.
    prepared: Mutex<Option<(Size, Arc<[Array; 2]>)>>,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    /// For the record.
    pub settings: Value,
}

fn size_of(header: &Header) -> Size {
    [channel_count(header), header.extent('Y'), header.extent('X')]
}

/// The plane in the middle of a stack's first time point, for one channel.
fn plane_of(image: &Stored, channel: usize) -> Result<Array> {
    let (header, samples) = (image.header(), image.header().extent('S'));
    let range = |(axis, length): (char, usize)| match axis {
        'Y' | 'X' => 0..length,
        'Z' => length / 2..length / 2 + 1,
        'C' => channel / samples..channel / samples + 1,
        'S' => channel % samples..channel % samples + 1,
        _ => 0..1,
    };
    let plane = image.cropped(header.lengths().map(range).collect(), "TZCS")?.read()?;
    let pixels = Array::from_bytes(&Device::cpu(), &plane.shape, plane.dtype, &plane.data)?;
    view_of(&pixels, &plane.axes, 0, 0)?.astype(DType::F32).eval()?.reshape(&size_of(header)[1..])
}

fn planes_in(path: &Path, resources: &Resources) -> Result<Vec<Array>> {
    let image = crate::internal::LazyReading::open(&ReadOptions::new(), path)?;
    let read = || {
        let header = image.header();
        if header.extent('Z') * header.extent('T') > 1 {
            bail!(
                Value,
                "is a stack ({header}), and must have one plane for each channel: save it as a TIFF that names its axes, or give a file for each channel"
            );
        }
        check_held(size_of(header), resources)?;
        (0..channel_count(header)).map(|channel| plane_of(&image, channel)).collect::<Result<_>>()
    };
    read().map_err(|it: Error| it.in_file(path))
}

/// The planes stay in memory for the whole batch, with as many gains and darks.
fn check_held([channels, height, width]: Size, resources: &Resources) -> Result<()> {
    let planes = Header::bare(DType::F32, vec![3 * channels, height, width], "CYX".into());
    if !resources.holds(&planes) {
        bail!(Value, "a flat field of {height}x{width} pixels needs more than --memory allows");
    }
    Ok(())
}

fn for_channel(planes: &[Array], channel: usize) -> Option<&Array> {
    planes.get(if planes.len() == 1 { 0 } else { channel })
}

impl Correction {
    /// Nothing if none is asked for.
    pub fn new(
        plate: &super::Plate,
        (inputs, reading): (&[Input], &ReadOptions),
        resources: &Resources,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Option<Self>> {
        let mut made = Self { settings: json!({}), ..Self::default() };
        if let Some(FlatField::Files(paths)) = &plate.flat_field {
            for path in paths {
                made.flats.extend(planes_in(path, resources)?);
            }
            made.files.clone_from(paths);
            made.settings["flat_field"] = json!("given");
        }
        match &plate.dark {
            Some(Dark::Level(level)) => {
                made.darks.push(Array::full(&Device::cpu(), &[], *level, DType::F32)?);
                made.settings["dark"] = json!(level);
            }
            Some(Dark::File(path)) => {
                made.darks = planes_in(path, resources)?;
                made.files.push(path.clone());
                made.settings["dark"] = json!("given");
            }
            None => {}
        }
        if let Some(FlatField::Estimated) = plate.flat_field {
            made.estimate(inputs, reading, resources, on_event)?;
        }
        Ok((plate.flat_field.is_some() || plate.dark.is_some()).then_some(made))
    }

    fn estimate(
        &mut self,
        inputs: &[Input],
        reading: &ReadOptions,
        resources: &Resources,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<()> {
        let count = inputs.len().min(SAMPLES.1);
        let chosen = (0..count).map(|it| &inputs[it * inputs.len() / count]);
        // An image that cannot be read is reported when its turn comes.
        let sample = |_, input: &Input| -> Result<(Size, Vec<Array>)> {
            interrupt::check()?;
            let image =
                reading.clone().series(input.key().series).part_of(&input.file.peek()?.contents)?;
            let size = size_of(image.header());
            check_held(size, resources).and_then(|()| self.check(size))?;
            let blocks = |channel| {
                let lit = illumination::less_dark(
                    &plane_of(&image, channel)?,
                    for_channel(&self.darks, channel),
                    DType::F32,
                );
                blocks_of(&lit.eval()?.reshape(&[1, size[1], size[2]])?)
            };
            Ok((size, (0..size[0]).map(blocks).collect::<Result<_>>()?))
        };
        // With a limit, only one plane is known to fit.
        let threads = if resources.memory.is_some() { 1 } else { threads::count()?.min(count) };
        let mut samples = BTreeMap::<_, Vec<_>>::new();
        in_order(chosen, [threads, 2 * threads], sample, |all| {
            all.flatten().for_each(|(size, blocks)| samples.entry(size).or_default().push(blocks));
            interrupt::check()
        })?;
        let (mut estimates, mut hasher) = (BTreeMap::new(), blake3::Hasher::new());
        for (&size @ [channels, height, width], images) in &samples {
            if images.len() < SAMPLES.0 {
                let images = counted(images.len(), "image");
                on_event(Event::Warning(format!(
                    "the flat field is estimated from only {images}, so it may follow the sample and not the light"
                )));
            }
            let mut surfaces = Vec::new();
            for channel in 0..channels {
                let blocks =
                    concatenate(Vec::from_iter(images.iter().map(|it| it[channel].clone())))
                        .run()?;
                let (surface, doubt) = Surface::estimated(&blocks, [height, width])?;
                if let Some(doubt) = doubt {
                    on_event(Event::Warning(format!("channel {channel}: {doubt}")));
                }
                hasher.update(format!("{surface:?}").as_bytes());
                surfaces.push(surface);
            }
            estimates.insert(size, surfaces);
        }
        self.settings["flat_field"] = json!("estimated");
        self.settings["estimate"] = json!(hasher.finalize().to_hex()[..16]);
        self.estimates = Some(estimates);
        Ok(())
    }

    fn check(&self, [channels, height, width]: Size) -> Result<()> {
        for (name, planes) in [("flat field", &self.flats), ("dark image", &self.darks)] {
            if planes.len() > 1 && planes.len() != channels {
                bail!(
                    Value,
                    "the {name} has {} channels and the image has {channels}: it must have one, or as many as the image",
                    planes.len()
                );
            }
            if let Some([high, wide]) =
                planes.iter().map(Array::shape).find(|it| !it.is_empty() && **it != [height, width])
            {
                bail!(
                    Value,
                    "the {name} has {high}x{wide} pixels, and the image has {height}x{width}"
                );
            }
        }
        Ok(())
    }

    fn prepared(&self, size: Size) -> Result<Arc<[Array; 2]>> {
        if let Some((_, prepared)) = lock(&self.prepared).as_ref().filter(|it| it.0 == size) {
            return Ok(prepared.clone());
        }
        self.check(size)?;
        let (cpu, [channels, height, width]) = (Device::cpu(), size);
        let gain = |channel: usize| match (&self.estimates, for_channel(&self.flats, channel)) {
            (Some(estimates), _) => {
                let unknown = || {
                    error!(
                        Value,
                        "no image of its size and channels went into the flat field, or that would need more than --memory allows"
                    )
                };
                estimates.get(&size).ok_or_else(unknown)?[channel].image(
                    &cpu,
                    [height, width],
                    DType::F32,
                )
            }
            (None, Some(flat)) => {
                illumination::gain(flat, for_channel(&self.darks, channel), DType::F32)
            }
            (None, None) => Array::ones(&cpu, &[], DType::F32),
        };
        let dark = |channel| {
            for_channel(&self.darks, channel)
                .cloned()
                .map_or_else(|| Array::zeros(&cpu, &[], DType::F32), Ok)
        };
        let stacked = |planes: Result<Vec<Array>>| {
            let all = stack(planes?).run()?;
            let all = if all.ndim() == 1 { all.reshape(&[channels, 1, 1])? } else { all };
            all.broadcast_to(&size)
        };
        let prepared = Arc::new([
            stacked((0..channels).map(dark).collect())?,
            stacked((0..channels).map(gain).collect())?,
        ]);
        *lock(&self.prepared) = Some((size, prepared.clone()));
        Ok(prepared)
    }

    /// The corrected image, as float32.
    pub fn apply(&self, source: Source) -> Result<Source> {
        let header = source.header.clone();
        let prepared = self.prepared(size_of(&header))?;
        // The planes' axes are put in the image's order, and repeated along its others.
        let own = header.axes.replace(['T', 'Z'], "");
        let sorted = "CSYX".replace(|axis| !own.contains(axis), "");
        let laid_out = |planes: &Array| {
            let split =
                planes.reshape(&Vec::from_iter(sorted.chars().map(|it| header.extent(it))))?;
            let turned =
                split.transpose(&Vec::from_iter(own.chars().filter_map(|it| sorted.find(it))))?;
            turned.reshape(&Vec::from_iter(
                header.lengths().map(|it| if own.contains(it.0) { it.1 } else { 1 }),
            ))
        };
        let [dark, gain] = [laid_out(&prepared[0])?, laid_out(&prepared[1])?];
        Ok(source.mapped(DType::F32, move |pixels, region: &Region| {
            let part = |planes: &Array| {
                let own = whole(planes.shape()).into_iter().zip(region);
                let own = Vec::from_iter(
                    own.map(|(all, it)| if all.len() == 1 { all } else { it.clone() }),
                );
                planes.cut(&own)?.to_device(pixels.device())?.broadcast_to(&shape_of(region))
            };
            ((pixels.astype(DType::F32) - Expr::from(part(&dark)?)) / Expr::from(part(&gain)?))
                .eval()
        }))
    }

    /// The estimate, if all images share one.
    pub fn estimated_image(&self) -> Result<Option<Image>> {
        let sizes = Vec::from_iter(self.estimates.iter().flat_map(|it| it.keys()));
        let [&size] = sizes[..] else { return Ok(None) };
        let header = Header::bare(DType::F32, size.to_vec(), "CYX".into());
        Ok(Some(Image { header, data: self.prepared(size)?[1].to_bytes()? }))
    }
}
