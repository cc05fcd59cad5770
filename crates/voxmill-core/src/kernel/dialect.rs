//! The CLIJ dialect's macros for each array.

use super::survey::Usage;
use crate::backend::opencl_type;
use std::fmt::Write;
use voxmill_base::DType;
use voxmill_driver::{Address, Channel, Sampler};

pub(super) const PRELUDE: &str = include_str!("dialect.cl");

/// All of an array that its macros depend on, and so all that makes another build.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub name: String,
    pub channel: Channel,
    pub channels: usize,
    /// 3 if it is deeper than one pixel, else 2 if it is higher, else 1.
    pub dimensions: usize,
    /// Those of its image, if it is passed as one.
    pub image_dimensions: Option<usize>,
}

/// What all arrays of one build share.
#[derive(Clone, Copy)]
pub(super) struct Style {
    /// Whether a read at a fraction may interpolate, and so gives floats.
    pub interpolates: bool,
    /// Whether `POS_K_TYPE` is a float for arrays that are read, as it is for CLIJ's images.
    pub float_positions: bool,
    pub has_float64: bool,
}

/// The integer that stands for a sampler in `dialect.cl`.
pub(super) fn sampler_bits(sampler: Sampler) -> u32 {
    let address = match sampler.address {
        Address::Clamp => 4,
        Address::Repeat => 6,
        Address::MirroredRepeat => 8,
        _ => 2,
    };
    u32::from(sampler.normalized) | address | if sampler.linear { 32 } else { 16 }
}

/// The suffix of OpenCL's functions for such an image, and the type of their values.
pub(super) fn image_functions(channel: Channel) -> (&'static str, &'static str) {
    match channel {
        Channel::Exact(dtype) if dtype.is_signed_integer() => ("i", "int"),
        Channel::Exact(dtype) if !dtype.is_float() => ("ui", "uint"),
        _ => ("f", "float"),
    }
}

impl Form {
    /// For a name that only unused helpers mention, or an argument that is missing.
    pub fn placeholder(name: &str) -> Self {
        let (name, channel) = (name.to_owned(), Channel::Exact(DType::F32));
        Self { name, channel, channels: 1, dimensions: 3, image_dimensions: None }
    }

    /// The type in a buffer.
    pub fn stored(&self) -> DType {
        match self.channel {
            Channel::Exact(dtype) | Channel::Normalized(dtype) => dtype,
            Channel::Half => DType::F32,
        }
    }

    /// The type that the kernel sees.
    fn pixel(&self) -> DType {
        if let Channel::Exact(dtype) = self.channel { dtype } else { DType::F32 }
    }

    /// The least normalised value, and the stored value of 1.
    fn normalization(&self) -> Option<(i32, i128)> {
        let Channel::Normalized(dtype) = self.channel else { return None };
        dtype.integer_range().map(|(low, high)| (-i32::from(low < 0), high))
    }

    /// `sizes` is the text of the width, height and depth.
    pub fn macros(&self, usage: Usage, sizes: [String; 3], style: Style) -> String {
        let Self { name, dimensions, .. } = self;
        let (stored, pixel) = (opencl_type(self.stored()), opencl_type(self.pixel()));
        let array = match self.image_dimensions {
            Some(count) if usage.writes => format!("__write_only image{count}d_t"),
            Some(count) => format!("__read_only image{count}d_t"),
            None => format!("__global {stored}*"),
        };
        let lanes = ["", "2", "4"][dimensions - 1];
        let (position, coordinate) = match style.float_positions && usage.reads {
            true => (format!("float{lanes}"), "float"),
            // C would truncate a float scalar without a word. `%` refuses it, as an int vector
            // does, so that the build with float positions is tried.
            false if *dimensions == 1 && usage.reads => ("vm_index".into(), "VM_KEPT((x) % 1)"),
            false if *dimensions == 1 => ("vm_index".into(), "VM_KEPT(x)"),
            false if *dimensions == 2 => ("VM_PASTE(vm_index, 2)".into(), "VM_KEPT((x) + (y))"),
            false => ("vm_index4".into(), "VM_KEPT((x) + (y) + (z))"),
        };
        let [width, height, depth] = sizes;
        let mut text = format!(
            "#define USE_{}\n#define USE_{dimensions}D\n\
             #define IMAGE_{name}_TYPE {array}\n\
             #define IMAGE_{name}_PIXEL_TYPE {pixel}\n\
             #define CONVERT_{name}_PIXEL_TYPE(value) clij_convert_{pixel}_sat(value)\n\
             #define POS_{name}_TYPE {position}\n\
             #define POS_{name}_INSTANCE(x, y, z, w) VM_INSTANCE_{dimensions}({coordinate}, x, y, z)\n\
             #define IMAGE_SIZE_{name}_WIDTH {width}\n\
             #define IMAGE_SIZE_{name}_HEIGHT {height}\n\
             #define IMAGE_SIZE_{name}_DEPTH {depth}\n\
             #define VM_SIZE_{name} (vm_index4)({width}, {height}, {depth}, 0)\n",
            pixel.to_uppercase()
        );
        // An image gets only the macro that its access allows, so the compiler checks the survey.
        if self.image_dimensions.is_none() || !usage.writes {
            text += &self.read(&array, style);
        }
        if self.image_dimensions.is_none() || usage.writes {
            text += &self.write(&array);
        }
        text
    }

    /// The array's channels of `lane`, with zeros and an opaque alpha for the rest.
    fn padded(&self, scalar: &str, lane: impl Fn(usize) -> String) -> String {
        let channel = |index| {
            if index < self.channels { lane(index) } else { u8::from(index == 3).to_string() }
        };
        format!("({scalar}4)({})", [0, 1, 2, 3].map(channel).join(", "))
    }

    fn read(&self, array: &str, style: Style) -> String {
        let Self { name, dimensions, channels, .. } = self;
        let (pixel, suffix) = (opencl_type(self.pixel()), image_functions(self.channel).0);
        let (first, lane): (_, fn(usize) -> String) = match self.image_dimensions {
            Some(count) => (
                format!(
                    "const {pixel}4 found = convert_{pixel}4(read_image{suffix}(array, VM_COORDINATES_{count}(at)));"
                ),
                |index| format!("found.s{index}"),
            ),
            None => (format!("array += VM_OFFSET(at, size) * {channels};"), |index| {
                format!("array[{index}]")
            }),
        };
        let value =
            self.padded(pixel, |index| match (self.normalization(), self.image_dimensions) {
                (Some((_, scale)), Some(_)) => {
                    format!("rint({} * {scale}.0f) / {scale}.0f", lane(index))
                }
                (Some((_, scale)), None) => format!("fmax({} / {scale}.0f, -1.0f)", lane(index)),
                (None, _) => lane(index),
            });
        let blend = match self.pixel() {
            dtype if dtype.is_float() || !style.interpolates => pixel,
            // Ids above 2^24 must survive a nearest read beside a linear one.
            dtype if dtype.size() >= 4 && style.has_float64 => "double",
            _ => "float",
        };
        // A helper may have declared its pointer `const`.
        let array = if self.image_dimensions.is_none() {
            format!("const {array}")
        } else {
            array.to_owned()
        };
        format!(
            "VM_FUNCTION {pixel}4 vm_fetch_{name}({array} array, vm_index4 at, vm_index4 size) {{ {first} return {value}; }}\n\
             VM_DEFINE_READ(vm_read_{name}, vm_fetch_{name}, {array}, {pixel}, {blend}, {dimensions}, {})\n\
             #define READ_{name}_IMAGE(array, sampler, position) \
             vm_read_{name}(array, sampler, vm_position(position), VM_SIZE_{name})\n",
            u8::from(*channels < 4)
        )
    }

    fn write(&self, array: &str) -> String {
        let Self { name, dimensions, channels, .. } = self;
        let (pixel, (suffix, wide)) = (opencl_type(self.pixel()), image_functions(self.channel));
        let mut body = match (self.normalization(), self.channel) {
            (Some((low, scale)), _) => format!("pixel = vm_quantise(pixel, {low}, {scale});"),
            (_, Channel::Half) => "pixel = vm_round_to_half(pixel);".into(),
            _ => String::new(),
        };
        if let Some(count) = self.image_dimensions {
            let scale =
                self.normalization().map_or(String::new(), |(_, scale)| format!(" / {scale}.0f"));
            let value = self.padded(wide, |index| format!("pixel.s{index}{scale}"));
            let _ =
                write!(body, " write_image{suffix}(array, VM_COORDINATES_{count}(at), {value});");
        } else {
            for index in 0..*channels {
                let _ = write!(
                    body,
                    " array[VM_OFFSET(at, size) * {channels} + {index}] = pixel.s{index};"
                );
            }
        }
        let (taken_as, value) = match self.pixel() {
            DType::Bool => ("float", format!("convert_uchar4(-(vm_pixel_{name}(value) != 0))")),
            _ => (pixel, format!("vm_pixel_{name}(value)")),
        };
        format!(
            "VM_FUNCTION void vm_store_{name}({array} array, vm_index4 at, vm_index4 size, {pixel}4 pixel) {{ {body} }}\n\
             VM_DEFINE_WRITE(vm_write_{name}, vm_store_{name}, {array}, {pixel}, {dimensions})\n\
             VM_DEFINE_PIXEL(vm_pixel_{name}, {taken_as})\n\
             #define WRITE_{name}_IMAGE(array, position, value) \
             vm_write_{name}(array, vm_whole(vm_position(position)), VM_SIZE_{name}, {value})\n"
        )
    }
}
