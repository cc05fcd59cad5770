//! One call of a user's kernel: binding its arguments and putting the steps together.

use super::argument::{Argument, Given};
use super::build::{Built, Request};
use super::check::{Checked, Slot};
use super::dialect::Form;
use super::geometry;
use super::launch::Launch;
use super::tokens::is_name;
use super::{Kernel, Text};
use crate::array::{Access, Binding, bind};
use crate::backend::Gpu;
use crate::internal::{DeviceInternals, SameDevice};
use crate::{Array, Device, Shape, Storage};
use easy_ext::ext;
use std::time::Duration;
use voxmill_base::{Error, ErrorKind, Result, bail, error};

/// A launch of a [`Kernel`] that is being put together.
#[must_use = "a kernel does nothing until `run` is called"]
pub struct KernelCall<'a> {
    kernel: &'a Kernel,
    /// Each with its name, unless it goes by position.
    arguments: Vec<(Option<String>, Argument)>,
    global_size: Option<Vec<usize>>,
    local_size: Option<Vec<usize>>,
}

/// How a launch went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The kernel's time by the device's clock, without building or converting its arguments.
    pub time: Duration,
    /// Each array parameter's name, and whether the kernel got a buffer or an image.
    pub storages: Vec<(String, Storage)>,
    written: Vec<(usize, bool)>,
}

/// What front ends must copy back after a launch.
#[ext(WrittenArguments)]
pub impl Profile {
    /// The arguments that may have been written, by their order in the call, and whether they
    /// surely were.
    fn written(&self) -> &[(usize, bool)] {
        &self.written
    }
}

impl<'a> KernelCall<'a> {
    pub(super) fn new(kernel: &'a Kernel) -> Self {
        Self { kernel, arguments: Vec::new(), global_size: None, local_size: None }
    }

    /// Gives the parameter of this name its argument.
    pub fn arg(mut self, name: &str, value: impl Into<Argument>) -> Self {
        self.arguments.push((Some(name.to_owned()), value.into()));
        self
    }

    /// Gives the next parameter, counting from the first, its argument.
    pub fn push(mut self, value: impl Into<Argument>) -> Self {
        self.arguments.push((None, value.into()));
        self
    }

    /// The work-items as (z, y, x), so the last size is `get_global_id(0)`'s. By default there is one
    /// for each pixel of the first array that is written.
    pub fn global_size(self, size: impl AsRef<[usize]>) -> Self {
        Self { global_size: Some(size.as_ref().to_vec()), ..self }
    }

    /// The work-group's size, in the same order. It need not divide the global size.
    pub fn local_size(self, size: impl AsRef<[usize]>) -> Self {
        Self { local_size: Some(size.as_ref().to_vec()), ..self }
    }

    /// Checks the arguments and queues the kernel, building it first if need be.
    pub fn run(self) -> Result<()> {
        self.launch(false).map(drop)
    }

    /// The same, but waits for the kernel and says how it went.
    pub fn profile(self) -> Result<Profile> {
        self.launch(true)
    }

    fn text(&self) -> &Text {
        &self.kernel.text
    }

    fn launch_unnamed(&self, is_timed: bool) -> Result<Profile> {
        let (device, gpu) = self.device()?;
        let survey = &self.text().survey;
        let (request, sizes) = self.request(device, gpu)?;
        let built = self.kernel.builds.get(gpu, self.text(), &request, &sizes)?;

        let order = self.bind(gpu, &built)?;
        let check = |(index, &given): (usize, &usize)| {
            self.slot(gpu, &built, index).check(&self.arguments[given].1)
        };
        let (mut others, mut bindings, mut launches) = (Vec::new(), Vec::new(), Vec::new());
        let mut profile =
            Profile { time: Duration::ZERO, storages: Vec::new(), written: Vec::new() };
        for (index, checked) in order.iter().enumerate().map(check).enumerate() {
            others.push(match checked? {
                Checked::Array(binding, launch) => {
                    let storage =
                        if binding.image.is_some() { Storage::Image } else { Storage::Buffer };
                    profile.storages.push((built.parameters[index].0.name.clone(), storage));
                    profile.written.extend(
                        (binding.access > Access::Read)
                            .then_some((order[index], binding.access == Access::Write)),
                    );
                    bindings.push(binding);
                    launches.push(launch);
                    None
                }
                other => Some(other),
            });
        }
        ensure_local_memory(gpu, &built, &others)?;
        let global =
            self.global_size.as_deref().map_or_else(|| default_launch(&bindings, &launches), Ok)?;
        let geometry =
            geometry::plan(global, self.local_size.as_deref(), &built, survey, gpu.capabilities())?;
        if geometry.global.contains(&0) {
            return Ok(profile);
        }
        if let Some((form, _)) = request
            .forms
            .iter()
            .zip(&sizes)
            .find(|it| it.1.contains(&0) && survey.usage(&it.0.name).reads)
        {
            bail!(Value, "{} is empty, so it has no pixel to read", form.name);
        }
        let launch =
            Launch { gpu, name: &self.text().name, built: &built, geometry, sizes, is_timed };
        profile.time = bind(gpu, &bindings, |memories| launch.run(&others, memories))?;
        Ok(profile)
    }

    fn device(&self) -> Result<(Device, Gpu)> {
        let mut arrays = self.arguments.iter().filter_map(|argument| argument.1.array());
        let Some(device) = arrays.next().map(Array::device) else {
            bail!(
                Type,
                "it was given no array, so it has no device to run on and nothing to write"
            );
        };
        arrays.try_for_each(|array| array.ensure_on(device))?;
        if let Some(gpu) = device.gpu()? {
            return Ok((device.clone(), gpu));
        }
        match Device::all().into_iter().find(Device::is_opencl) {
            Some(other) => bail!(
                Device,
                "OpenCL C cannot run on the native CPU: select \"opencl\" ({other}) and put the arrays there"
            ),
            None => bail!(
                Device,
                "OpenCL C cannot run on the native CPU, and there is no OpenCL device: to run it on the CPU \
                 install PoCL (pocl-opencl-icd on Debian or Ubuntu). There is no GPU, because {}",
                Device::no_gpu_advice().unwrap_or_default()
            ),
        }
    }

    /// Each argument's name, or its position among those without one.
    fn places(&self) -> impl Iterator<Item = (std::result::Result<&str, usize>, &Argument)> {
        let mut positions = 0..;
        self.arguments.iter().map(move |(name, it)| {
            (name.as_deref().ok_or_else(|| positions.next().unwrap_or(0)), it)
        })
    }

    /// The dialect's macros need the arrays' names before there is a signature, so positions are
    /// looked up in the text here, and `bind` confirms them.
    fn request(&self, device: Device, gpu: Gpu) -> Result<(Request, Vec<[usize; 3]>)> {
        let survey = &self.text().survey;
        let (mut found, mut has_fractions, mut interpolates) = (Vec::new(), false, false);
        for (place, argument) in self.places().filter(|_| survey.is_dialect) {
            has_fractions |= matches!(argument.0, Given::Sampler(it) if it.linear || it.normalized);
            interpolates |= matches!(argument.0, Given::Sampler(it) if it.linear);
            let name =
                place.ok().or_else(|| survey.parameters.get(place.err()?).map(String::as_str));
            let Some((name, array)) = name.filter(|name| is_name(name)).zip(argument.array())
            else {
                continue;
            };
            let (pixels, usage) = (array.pixels()?, survey.usage(name));
            let is_indexed = usage.is_generic || usage.reads || usage.writes;
            match array.dtype() {
                dtype if dtype.is_complex() && usage.is_generic => {
                    bail!(
                        Type,
                        "{name} is {dtype}, and must be real, or a pointer to float2 or double2"
                    )
                }
                dtype if dtype.is_complex() => continue,
                _ => {}
            }
            if matches!(argument.0, Given::HostArray(_)) && array.size() <= 16 && !is_indexed {
                // Most likely a vector, whose type must not count among the arrays'.
                continue;
            }
            if pixels.shape.len() > 3 && usage.is_generic {
                bail!(
                    Value,
                    "{name} takes an array of up to 3 axes of pixels, and got shape {}",
                    Shape(array.shape())
                );
            }
            let size = geometry::xyz(&pixels.shape);
            let suits_image = |dimensions: &usize| {
                let is_writable = *dimensions < 3 || gpu.capabilities().image_writes_3d;
                usage.is_generic
                    && !usage.is_direct
                    && (!usage.writes || !usage.reads && is_writable)
            };
            let form = Form {
                name: name.to_owned(),
                channel: pixels.channel,
                channels: pixels.channels,
                dimensions: size.iter().rposition(|&length| length > 1).map_or(1, |axis| axis + 1),
                image_dimensions: array
                    .own_image()
                    .map(|format| format.dimensions)
                    .filter(suits_image),
            };
            found.push((form, size));
        }
        found.sort_by(|a, b| a.0.name.cmp(&b.0.name));
        found.dedup_by(|a, b| a.0.name == b.0.name);
        let is_huge = found.iter().flat_map(|it| it.1).any(|length| length > i32::MAX as usize);
        let (forms, sizes) = found.into_iter().unzip();
        Ok((Request { device, forms, has_fractions, interpolates, is_huge }, sizes))
    }

    fn slot<'b>(&self, gpu: Gpu, built: &'b Built, index: usize) -> Slot<'b> {
        let (parameter, kind) = &built.parameters[index];
        Slot { gpu, parameter, kind: *kind, usage: self.text().survey.usage(&parameter.name) }
    }

    /// Which argument each parameter gets.
    fn bind(&self, gpu: Gpu, built: &Built) -> Result<Vec<usize>> {
        let names: Vec<_> = built.parameters.iter().map(|it| it.0.name.as_str()).collect();
        let mut order = vec![None; names.len()];
        for (given, (place, argument)) in self.places().enumerate() {
            let index = match place {
                Ok(name) => names.iter().position(|known| *known == name).ok_or_else(|| {
                    error!(
                        Type,
                        "there is no parameter {name}; the parameters are {}",
                        names.join(", ")
                    )
                })?,
                Err(position) if position < names.len() => position,
                Err(_) => {
                    bail!(Type, "too many arguments: the parameters are {}", names.join(", "))
                }
            };
            if order[index].replace(given).is_some() {
                bail!(Type, "{} is given twice", names[index]);
            }
            let survey = &self.text().survey;
            let is_confirmed =
                place.is_ok() || survey.parameters.get(index).is_some_and(|it| it == names[index]);
            if survey.is_dialect && argument.array().is_some() && !is_confirmed {
                bail!(
                    Type,
                    "macros hide the place of {} among the parameters: pass it by name",
                    names[index]
                );
            }
        }
        let missing = |index| {
            error!(
                Type,
                "{} is missing, and takes {}",
                names[index],
                self.slot(gpu, built, index).describe()
            )
        };
        order
            .into_iter()
            .enumerate()
            .map(|(index, given)| given.ok_or_else(|| missing(index)))
            .collect()
    }
}

/// A launch whose timing is chosen at run time.
#[ext(DynamicLaunch)]
pub impl<'a> KernelCall<'a> {
    /// Runs the kernel, and waits for its time if asked.
    fn launch(self, is_timed: bool) -> Result<Profile> {
        self.launch_unnamed(is_timed).map_err(|error| match error.kind() {
            ErrorKind::Build => error,
            kind => Error::new(kind, format!("kernel {}: {error}", self.text().name)),
        })
    }
}

fn default_launch<'b>(bindings: &[Binding], launches: &'b [Vec<usize>]) -> Result<&'b [usize]> {
    let first_with = |access| bindings.iter().position(|binding| binding.access == access);
    let written = first_with(Access::Write).or(first_with(Access::MayWrite));
    written
        .map(|index| &launches[index][..])
        .ok_or_else(|| error!(Type, "it writes no array, so give global_size"))
}

fn ensure_local_memory(gpu: Gpu, built: &Built, arguments: &[Option<Checked>]) -> Result<()> {
    let bytes = |argument: &Option<Checked>| {
        if let Some(Checked::Local(bytes)) = argument { *bytes as u64 } else { 0 }
    };
    let needed = arguments.iter().map(bytes).fold(built.limits.local_bytes, u64::saturating_add);
    let limit = gpu.capabilities().local_memory;
    if needed > limit {
        bail!(Value, "it needs {needed} bytes of local memory, and the device has {limit}");
    }
    Ok(())
}
