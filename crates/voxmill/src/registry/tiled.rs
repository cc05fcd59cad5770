//! A call on deferred arrays, by what the operation declares about its reach.

use super::call::run_checked;
use super::{Convert, Kind, Operation, Parameter, Reach, Value};
use crate::internal::ErrorContext;
use crate::{Array, ErrorKind, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::tiling::{Margins, kept, locally, margin_for_unbounded};

/// A reach that no image has.
const ENDLESS: usize = 1 << 32;

pub(super) fn run(
    operation: &'static Operation,
    arguments: Vec<Value>,
    image: &Array,
) -> Result<Value> {
    let mut call = Deferred { operation, arguments, image };
    if let Some(defaults) = operation.defaults {
        for (name, value) in defaults(call.arguments.clone())? {
            let place = call.place_of(name);
            place.into_iter().for_each(|place| call.arguments[place] = value.into());
        }
    }
    match operation.reach {
        Reach::Pointwise | Reach::View | Reach::Passes => (operation.body)(call.arguments),
        Reach::Window(reach) => call.by_window(reach(call.arguments.clone())?),
        Reach::Lines => call.by_lines(),
        Reach::Unbounded => call.by_overlap(),
        Reach::Whole | Reach::Film { .. } => {
            bail!(Tiling, "cannot be run tile by tile, since it needs the whole image at once")
        }
    }
}

struct Deferred<'a> {
    operation: &'static Operation,
    arguments: Vec<Value>,
    image: &'a Array,
}

impl Deferred<'_> {
    fn place_of(&self, name: &str) -> Option<usize> {
        self.operation.parameters.iter().position(|it| it.name == name)
    }

    fn given(&self, name: &str) -> Option<&Value> {
        self.arguments.get(self.place_of(name)?).filter(|it| !matches!(it, Value::None))
    }

    fn by_window(&self, mut pixels: Vec<usize>) -> Result<Value> {
        let shape = self.image.shape();
        // An operation says so if it first takes a default from the whole image.
        if pixels == shape {
            return match (self.operation.body)(self.arguments.clone()) {
                Err(error) if error.kind() == ErrorKind::Tiling => self.by_overlap(),
                result => result,
            };
        }
        let mut given = self.operation.parameters.iter().zip(&self.arguments);
        if given.any(|(parameter, value)| (parameter.is_periodic)(value)) {
            pixels.iter_mut().filter(|reach| **reach > 0).for_each(|reach| *reach = ENDLESS);
        }
        if pixels.iter().zip(shape).all(|(&reach, &length)| reach >= ENDLESS || length == 1) {
            return self.by_overlap();
        }
        self.on_tiles(Margins::new(pixels, self.operation.temporaries)).map(Value::Array)
    }

    /// Tiles hold whole lines, so nothing is merged. A projection is stored, since it is small.
    fn by_lines(mut self) -> Result<Value> {
        let axes = self.given("axis").cloned().and_then(PerAxis::<i64>::from_value);
        let Some(axes) = axes else { return (self.operation.body)(self.arguments) };
        let axes = crate::ops::common::axes::axes_among(self.image.ndim(), &axes, "axis")?;
        let pixels =
            (0..self.image.ndim()).map(|axis| if axes.contains(&axis) { ENDLESS } else { 0 });
        let margins = Margins::new(pixels.collect(), self.operation.temporaries);
        let Some(place) = self.place_of("keepdims") else {
            return self.on_tiles(margins).map(Value::Array);
        };
        if axes.len() == self.image.ndim() {
            bail!(Tiling, "cannot be run tile by tile along every axis: leave out axis");
        }
        let keeps = bool::from_value(std::mem::replace(&mut self.arguments[place], true.into()))
            == Some(true);
        let result = kept(self.on_tiles(margins)?)?;
        let leading = result.ndim() - self.image.ndim();
        let is_left = |axis: usize| keeps || !axes.iter().any(|it| it + leading == axis);
        let left = result.shape().iter().enumerate().filter(|it| is_left(it.0)).map(|it| *it.1);
        result.reshape(&left.collect::<Vec<_>>()).map(Value::Array)
    }

    fn by_overlap(&self) -> Result<Value> {
        let mut margins = margin_for_unbounded(self.image, self.operation.temporaries)?;
        let others = self.arguments.iter().filter_map(|it| match it {
            Value::Array(array) if array.shape() != self.image.shape() => {
                array.shape().iter().max()
            }
            _ => None,
        });
        margins.least_side = others.copied().max().unwrap_or(0);
        kept(self.on_tiles(margins)?).map(Value::Array)
    }

    /// Arrays of the image's shape are cut with it, and any others are given whole.
    fn on_tiles(&self, margins: Margins) -> Result<Array> {
        let (operation, arguments) = (self.operation, self.arguments.clone());
        let (mut places, mut images) = (Vec::new(), Vec::new());
        for (place, (parameter, argument)) in
            operation.parameters.iter().zip(&self.arguments).enumerate()
        {
            match argument {
                Value::Array(array)
                    if array.shape() == self.image.shape() && !parameter.on_host =>
                {
                    places.push(place);
                    images.push(array);
                }
                other if other.deferred_array().is_some() => {
                    bail!(
                        Tiling,
                        "cannot be run tile by tile with a result as its {}",
                        parameter.name
                    )
                }
                _ => {}
            }
        }
        locally(&images, margins, move |tiles| {
            let for_tile = |(place, (parameter, argument)): (usize, (&Parameter, &Value))| {
                Ok(match (places.iter().position(|&it| it == place), argument) {
                    (Some(tile), _) => Value::Array(tiles[tile].clone()),
                    _ if parameter.kind == Kind::Out => Value::None,
                    (_, Value::Array(whole)) if !parameter.on_host => {
                        Value::Array(whole.to_device(tiles[0].device())?)
                    }
                    (_, plain) => plain.clone(),
                })
            };
            let given = operation.parameters.iter().zip(&arguments).enumerate();
            let result = run_checked(operation, given.map(for_tile).collect::<Result<_>>()?);
            match result.map_err(|error| error.in_operation(operation.name))? {
                Value::Array(result) => Ok(result),
                _ => {
                    bail!(Tiling, "cannot be run tile by tile, since it gives more than one image")
                }
            }
        })
    }
}
