//! Checks one argument against its parameter, and says how to pass it.

use super::argument::{Argument, Given};
use super::dialect::{image_functions, sampler_bits};
use super::survey::Usage;
use super::types::Type;
use crate::Array;
use crate::array::{Access, Binding};
use crate::backend::{Gpu, Number, encode_if_fits};
use crate::internal::RawBytes;
use voxmill_base::{DType, Error, ErrorKind, Result, Scalar, bail, with_type};
use voxmill_driver::{Address, Parameter, Passing, Sampler};

pub(super) enum Checked {
    /// An array, and the launch that would cover it.
    Array(Binding, Vec<usize>),
    Value(Vec<u8>),
    Local(usize),
    Sampler(Sampler),
}

pub(super) struct Slot<'a> {
    pub gpu: Gpu,
    pub parameter: &'a Parameter,
    pub kind: Type,
    pub usage: Usage,
}

impl Slot<'_> {
    pub fn check(&self, argument: &Argument) -> Result<Checked> {
        self.convert(argument).map_err(|cause| {
            let reason =
                Some(cause.to_string()).filter(|it| !it.is_empty()).map(|it| format!(": {it}"));
            let (name, takes) = (&self.parameter.name, self.describe());
            Error::new(
                cause.kind(),
                format!("{name} takes {takes}, and got {argument}{}", reason.unwrap_or_default()),
            )
        })
    }

    pub fn describe(&self) -> String {
        let (kind, written) =
            (self.kind.to_string(), self.parameter.type_name.trim_end_matches(['*', ' ']));
        let is_same = written == kind || self.kind == Type::SoftwareSampler;
        let named = if is_same { kind } else { format!("{written} ({kind})") };
        match self.parameter.passing {
            _ if self.usage.is_generic => "an array".into(),
            Passing::Value => named,
            Passing::Global | Passing::ReadOnly => format!("an array of {named}"),
            Passing::Local => format!("local memory of {named}"),
            Passing::ReadImage => format!("an array as a read-only {named}"),
            Passing::WriteImage => format!("an array as a write-only {named}"),
        }
    }

    fn convert(&self, argument: &Argument) -> Result<Checked> {
        match (self.parameter.passing, argument.array(), &argument.0) {
            (Passing::Global | Passing::ReadOnly, Some(array), _) => self.pointer(array),
            (Passing::ReadImage | Passing::WriteImage, Some(array), _)
                if array.dtype().is_complex() =>
            {
                bail!(Type, "an image holds real numbers; declare a pointer to float2 or double2")
            }
            (Passing::ReadImage | Passing::WriteImage, Some(array), _) => self.image(array),
            (Passing::Local, _, &Given::Local(bytes))
                if bytes > 0 && bytes.is_multiple_of(self.kind.size()) =>
            {
                Ok(Checked::Local(bytes))
            }
            (Passing::Local, _, Given::Local(_)) => {
                bail!(Value, "that is not a whole number of them, or none")
            }
            (Passing::Value, _, given) => self.value(given),
            _ => Err(mismatch()),
        }
    }

    fn value(&self, given: &Given) -> Result<Checked> {
        let mut bytes = match (self.kind, given) {
            (Type::Sampler, &Given::Sampler(sampler)) => {
                if matches!(sampler.address, Address::Repeat | Address::MirroredRepeat)
                    && !sampler.normalized
                {
                    bail!(Value, "a hardware sampler repeats only with normalized positions");
                }
                return Ok(Checked::Sampler(sampler));
            }
            (Type::SoftwareSampler, &Given::Sampler(sampler)) => {
                return Ok(Checked::Value(sampler_bits(sampler).to_ne_bytes().into()));
            }
            (Type::Number(dtype, lanes), Given::Typed(own, bytes))
                if (*own, bytes.len()) == (dtype, lanes * dtype.size()) =>
            {
                bytes.clone()
            }
            (Type::Number(dtype, 2), Given::Untyped(numbers))
                if dtype.is_float() && matches!(numbers[..], [Scalar::Complex(..)]) =>
            {
                fitted(numbers, dtype.complex_result())?
            }
            (Type::Number(dtype, lanes), Given::Untyped(numbers)) if numbers.len() == lanes => {
                fitted(numbers, dtype)?
            }
            (Type::Number(dtype, lanes), Given::HostArray(array))
                if array.size() == lanes && !array.dtype().is_complex() =>
            {
                let bytes = array.to_bytes()?;
                let numbers: Vec<_> = with_type!(array.dtype(), T => bytes.elements::<T>().iter().map(|it| it.to_scalar()).collect());
                fitted(&numbers, dtype)?
            }
            (Type::Opaque(size), Given::Bytes(bytes)) if bytes.len() == size => bytes.clone(),
            // One number is never taken for a struct, however well its size fits.
            (Type::Opaque(size), Given::Typed(own, bytes))
                if bytes.len() == size && size > own.size() =>
            {
                bytes.clone()
            }
            (Type::Opaque(size), Given::HostArray(array))
                if array.size() > 1 && array.size() * array.dtype().size() == size =>
            {
                array.to_bytes()?.to_vec()
            }
            _ => return Err(mismatch()),
        };
        bytes.resize(self.kind.size(), 0);
        Ok(Checked::Value(bytes))
    }

    fn pointer(&self, array: &Array) -> Result<Checked> {
        let stored = if array.dtype() == DType::Bool { DType::U8 } else { array.dtype() };
        match self.kind {
            Type::Number(dtype, _) if dtype == stored => {}
            Type::Number(dtype, 2) if stored.is_complex() && dtype == stored.float_result() => {}
            Type::Opaque(_) | Type::Void => {}
            _ => return Err(mismatch()),
        }
        if !(array.size() * stored.size()).is_multiple_of(self.kind.size()) {
            bail!(Value, "that is not a whole number of them, at {} bytes each", self.kind.size());
        }
        if matches!(self.kind, Type::Number(_, 3))
            && array.shape().last().is_none_or(|last| last % 4 != 0)
        {
            bail!(
                Value,
                "a 3-vector takes the room of 4, so the last axis must be a multiple of 4"
            );
        }
        let pixels = array.pixels()?;
        let (mut launch, per_item) = (pixels.shape, (self.kind.size() / stored.size()).max(1));
        if per_item > 1 && per_item != pixels.channels {
            launch = array.shape().to_vec();
            match launch.pop() {
                Some(last) if last == per_item => {}
                Some(last) if last.is_multiple_of(per_item) => launch.push(last / per_item),
                _ => launch = vec![array.size() / per_item],
            }
        }
        let access = match self.usage {
            _ if self.parameter.passing == Passing::ReadOnly => Access::Read,
            Usage { writes: true, .. } => Access::Write,
            Usage { is_direct: true, .. } => Access::MayWrite,
            _ => Access::Read,
        };
        Ok(Checked::Array(Binding { array: array.clone(), image: None, access }, launch))
    }

    fn image(&self, array: &Array) -> Result<Checked> {
        let (Type::Image(dimensions), mut pixels) = (self.kind, array.pixels()?) else {
            return Err(mismatch());
        };
        if pixels.channels == 1 && pixels.shape.len() == dimensions + 1 && pixels.shape[0] != 1 {
            pixels.channels = pixels.shape.pop_if(|last| (1..=4).contains(last)).unwrap_or(1);
        }
        let launch = pixels.shape.clone();
        while pixels.shape.len() > dimensions && pixels.shape[0] == 1 {
            pixels.shape.remove(0);
        }
        let Some(missing) = dimensions.checked_sub(pixels.shape.len()) else {
            bail!(Value, "that has too many axes");
        };
        let (suffix, _) = image_functions(pixels.channel);
        if let Some(used) = self.usage.image_call.filter(|used| *used != suffix) {
            bail!(
                Type,
                "the kernel calls read_image{used} or write_image{used} on it, and such pixels need the suffix {suffix}"
            );
        }
        let shape = [vec![1; missing], pixels.shape].concat();
        let format =
            self.gpu.image_format(&shape, pixels.channels, pixels.channel).map_err(|cause| {
                let remedy = format!("IMAGE_{}_TYPE", self.parameter.name);
                Error::new(
                    cause.kind(),
                    format!(
                        "{cause}; declare it as a pointer or as {remedy}, which works anywhere"
                    ),
                )
            })?;
        let access = if self.parameter.passing == Passing::WriteImage {
            Access::Write
        } else {
            Access::Read
        };
        Ok(Checked::Array(Binding { array: array.clone(), image: Some(format), access }, launch))
    }
}

/// The argument is of another kind, and there is no more to say.
fn mismatch() -> Error {
    Error::new(ErrorKind::Type, "")
}

fn fitted(numbers: &[Scalar], dtype: DType) -> Result<Vec<u8>> {
    let encoded = numbers.iter().map(|&number| encode_if_fits(number, dtype));
    Ok(encoded.collect::<Result<Vec<_>>>()?.concat())
}
