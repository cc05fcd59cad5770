//! The cases' inputs, which are the same on every machine, and calling operations by name.

use crate::registry::{self, Call, Value};
use crate::{Array, DType, Device, Result};
use std::cell::Cell;
use voxmill_base::error;

/// Makes arrays on the host, and puts them on one device.
pub(super) struct Inputs<'a> {
    pub device: &'a Device,
    /// Without it, float32 stands in.
    has_float64: bool,
    state: Cell<u64>,
}

impl<'a> Inputs<'a> {
    pub fn new(device: &'a Device, has_float64: bool) -> Self {
        Self { device, has_float64, state: Cell::new(0) }
    }

    /// SplitMix64 (Steele, Lea and Flood 2014).
    fn bits(&self) -> u64 {
        self.state.set(self.state.get().wrapping_add(0x9E37_79B9_7F4A_7C15));
        let mix = |bits: u64, shift: u32| bits ^ bits >> shift;
        let bits = mix(self.state.get(), 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        mix(mix(bits, 27).wrapping_mul(0x94D0_49BB_1331_11EB), 31)
    }

    /// From 0 to below 1.
    fn random(&self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn placed(&self, array: Array, dtype: DType) -> Result<Array> {
        let dtype = if dtype == DType::F64 && !self.has_float64 { DType::F32 } else { dtype };
        array.astype(dtype).eval()?.to_device(self.device)
    }

    /// With the value for each z, y and x.
    pub fn drawn(
        &self,
        shape: &[usize],
        dtype: DType,
        value: impl Fn([usize; 3]) -> f64,
    ) -> Result<Array> {
        let side = |back: usize| shape.len().checked_sub(back).map_or(1, |axis| shape[axis]);
        let place = |at: usize| [at / side(1) / side(2), at / side(1) % side(2), at % side(1)];
        let values = Vec::from_iter((0..shape.iter().product()).map(|at| value(place(at))));
        self.placed(Array::from_slice(&Device::cpu(), shape, &values)?, dtype)
    }

    /// Over the whole of an integer type, or within 100 of 0.
    pub fn noise(&self, shape: &[usize], dtype: DType) -> Result<Array> {
        if dtype.is_float() {
            return self.drawn(shape, dtype, |_| 200.0 * self.random() - 100.0);
        }
        let values = Vec::from_iter((0..shape.iter().product()).map(|_| self.bits()));
        self.placed(Array::from_slice(&Device::cpu(), shape, &values)?, dtype)
    }

    /// Whole numbers from 0 to below `count`.
    pub fn levels(&self, shape: &[usize], dtype: DType, count: u32) -> Result<Array> {
        self.drawn(shape, dtype, |_| (self.random() * f64::from(count)).floor())
    }

    /// With this fraction of the pixels set.
    pub fn mask(&self, shape: &[usize], share: f64) -> Result<Array> {
        self.drawn(shape, DType::Bool, |_| f64::from(self.random() < share))
    }

    /// Bright balls 16 pixels wide, on a noisy ground.
    pub fn nuclei(&self, shape: &[usize], dtype: DType) -> Result<Array> {
        self.drawn(shape, dtype, |place| {
            let edge = (8.5 - ball_at(place, shape).1).clamp(0.0, 1.0);
            (100.0 + 900.0 * edge + 60.0 * self.random()).floor()
        })
    }

    /// The same balls with ragged rims, as uint32 labels that lie `step` apart.
    pub fn labels(&self, shape: &[usize], step: u32) -> Result<Array> {
        self.drawn(shape, DType::U32, |place| match ball_at(place, shape) {
            (number, distance) if distance < 9.0 + 4.0 * self.random() => number * f64::from(step),
            _ => 0.0,
        })
    }
}

/// The nearest ball's number, and the distance to its centre.
fn ball_at([z, y, x]: [usize; 3], shape: &[usize]) -> (f64, f64) {
    const PITCH: usize = 24;
    let middle = if shape.len() == 3 { shape[0] / 2 } else { 0 };
    let steps =
        [z.abs_diff(middle), (y % PITCH).abs_diff(PITCH / 2), (x % PITCH).abs_diff(PITCH / 2)];
    let number = 1 + y / PITCH * shape[shape.len() - 1].div_ceil(PITCH) + x / PITCH;
    (number as f64, (steps.map(|it| it * it).iter().sum::<usize>() as f64).sqrt())
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

/// Calls an operation, which may be an internal one, with its first arguments and some by name.
pub(super) fn call_named(
    name: &str,
    first: Vec<Value>,
    named: Vec<(&str, Value)>,
) -> Result<Value> {
    let internal = || registry::internal_operations().find(|it| it.name == name);
    let operation = registry::find(name).or_else(internal);
    let operation = operation.ok_or_else(|| error!(Value, "there is no operation {name}"))?;
    let mut call = Call::new(operation);
    first.into_iter().enumerate().for_each(|(index, value)| call.set(index, value));
    for (key, value) in named {
        let index = operation.parameters.iter().position(|it| it.name == key);
        call.set(index.ok_or_else(|| error!(Value, "{name} has no parameter {key}"))?, value);
    }
    call.run()
}

/// `call!(median_filter(image, 3; mode = "wrap"))`.
macro_rules! call {
    ($name:ident($($first:expr),+ $(; $($key:ident = $value:expr),+)?)) => {
        $crate::check::inputs::call_named(
            stringify!($name),
            vec![$(Value::from($first)),+],
            vec![$($((stringify!($key), Value::from($value))),+)?],
        )
    };
}
pub(super) use call;
