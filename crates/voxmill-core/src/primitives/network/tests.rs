//! Every layer on every device against its definition in float64, and tiles against the whole.

use super::model::{BLOCK, Layer, channels};
use super::simd::Instructions;
use super::unet::{Input, LAYERS, Layers};
use super::*;
use crate::Device;
use crate::internal::Deferral;
use canvas::Canvas;
use half::f16;
use voxmill_base::boxes::{Region, shape_of};

fn random_model(widths: [usize; 4]) -> Arc<Model> {
    let mut random = fastrand::Rng::with_seed(1);
    let layer = |pair: &[usize]| {
        let (inputs, outputs, scale) = (pair[0], pair[1], (1.6 / pair[0] as f32).sqrt());
        let mut draw = || (random.f32() - 0.5) * scale;
        let weights = (0..inputs * outputs * 9).map(|_| f16::from_f32(draw())).collect();
        Layer { inputs, outputs, weights, biases: (0..outputs).map(|_| draw()).collect() }
    };
    Arc::new(Model::of(channels(widths).windows(2).map(layer).collect()))
}

fn noise(device: &Device, shape: [usize; 3]) -> Array {
    let mut random = fastrand::Rng::with_seed(2);
    let values: Vec<_> = (0..shape.iter().product()).map(|_| random.f32() * 20.0 - 5.0).collect();
    Array::from_slice(device, &shape, &values).unwrap()
}

fn opencl() -> Option<Device> {
    let names = std::env::var("VOXMILL_TEST_DEVICES").unwrap_or("opencl".into());
    names.split(',').find(|it| *it != "cpu").map(|it| Device::select(it).unwrap())
}

/// Values by plane, row, column and channel.
struct Plain {
    shape: [usize; 4],
    values: Vec<f64>,
}

impl Plain {
    fn new(shape: [usize; 4], value: impl Fn([usize; 4]) -> f64) -> Self {
        let [_, height, width, channels] = shape;
        let place = |at: usize| {
            let position = at / channels;
            [position / width / height, position / width % height, position % width, at % channels]
        };
        Self { shape, values: (0..shape.iter().product()).map(|at| value(place(at))).collect() }
    }

    fn at(&self, [plane, y, x, channel]: [usize; 4]) -> f64 {
        let [_, height, width, channels] = self.shape;
        match y < height && x < width {
            true => self.values[((plane * height + y) * width + x) * channels + channel],
            false => 0.0,
        }
    }
}

/// Runs a device's layers, and compares each with what its own inputs should give.
struct Checked<'a, L, F> {
    layers: L,
    model: &'a Model,
    read: F,
}

impl<L: Layers, F: Fn(&L::Tensor, [usize; 4]) -> Plain> Layers for Checked<'_, L, F> {
    type Tensor = (L::Tensor, Plain);

    fn convolve(
        &self,
        index: usize,
        input: Input<&Self::Tensor>,
        extent: [usize; 3],
    ) -> Result<Self::Tensor> {
        let ([planes, height, width], layer) = (extent, &self.model.layers[index]);
        let inputs = Plain::new([planes, height, width, layer.inputs], |[plane, y, x, channel]| {
            let at = |tensor: &Self::Tensor, y, x| tensor.1.at([plane, y, x, channel]);
            match input {
                Input::Same(values) => at(values, y, x),
                Input::Pooled(finer) => {
                    (0..4).map(|it| at(finer, 2 * y + it / 2, 2 * x + it % 2)).fold(0.0, f64::max)
                }
                Input::Joined(coarser, skip) => at(coarser, y / 2, x / 2) + at(skip, y, x),
            }
        });
        let weights: Vec<_> = layer.weights.iter().map(|it| it.to_f64()).collect();
        let expected =
            Plain::new([planes, height, width, layer.outputs], |[plane, y, x, output]| {
                let own =
                    weights[output * layer.inputs * 9..][..layer.inputs * 9].iter().enumerate();
                let terms = own.map(|(at, weight)| {
                    let [y, x] = [y + at / 3 % 3, x + at % 3].map(|it| it.wrapping_sub(1));
                    weight * inputs.at([plane, y, x, at / 9])
                });
                let sum = terms.sum::<f64>() + f64::from(layer.biases[output]);
                if index + 1 < LAYERS { sum.max(0.0) } else { sum }
            });
        let result = self.layers.convolve(index, input.map(|it| &it.0), extent)?;
        let actual = (self.read)(&result, expected.shape);
        let largest = expected.values.iter().fold(0.0, |most: f64, it| most.max(it.abs()));
        assert!(largest > 0.05, "layer {index} has died out");
        // A result is rounded to a half float, and on a GPU the sum of two levels is too.
        let rest = if matches!(input, Input::Joined(..)) { 5e-4 } else { 1e-5 } * largest;
        for (actual, expected) in actual.values.iter().zip(&expected.values) {
            let allowed = expected.abs() / 2048.0 + rest;
            assert!((actual - expected).abs() <= allowed, "layer {index}: {actual} for {expected}");
        }
        Ok((result, actual))
    }
}

/// Widths and shapes that leave tiles partly empty, and one with enough tiles for the widest groups.
fn cases(is_gpu: bool) -> Vec<(Arc<Model>, [usize; 3])> {
    let mut cases = vec![([16, 48, 32, 128], [2, 5, 37]), ([32, 16, 80, 16], [1, 41, 17])];
    cases.push(([16, 32, 16, 16], if is_gpu { [2, 370, 400] } else { [2, 33, 70] }));
    cases.into_iter().map(|(widths, shape)| (random_model(widths), shape)).collect()
}

#[test]
fn native_layers_agree_with_float64() {
    let read = |tensor: &cpu::Tensor, shape| {
        Plain::new(shape, |[plane, y, x, channel]| {
            f16::from_bits(tensor.rows().row(plane, y, channel / BLOCK)[x][channel % BLOCK])
                .to_f64()
        })
    };
    for (model, shape) in cases(false) {
        let (image, canvas) =
            (noise(&Device::cpu(), shape).dense().unwrap(), Canvas::new(1, shape, [1, 1], false));
        for instructions in Instructions::all() {
            println!("{instructions:?}");
            let first = features::of(&[image.host().unwrap()], (&canvas, 0), instructions).unwrap();
            let [planes, height, width] = canvas.extent_at(1);
            let plain = read(&first, [planes, height, width, BLOCK]);
            let layers = cpu::Native::new(&model, instructions, 0).unwrap();
            Checked { layers, model: &model, read }.forward((first, plain), &canvas).unwrap();
        }
    }
}

#[test]
fn opencl_layers_agree_with_float64() {
    let Some(device) = opencl() else { return };
    let gpu = device.gpu().unwrap().unwrap();
    println!("{device}");
    let read = |buffer: &voxmill_driver::Buffer,
                shape @ [_, height, width, channels]: [usize; 4]| {
        let values: Vec<f16> = gpu.read(buffer, shape.iter().product()).unwrap();
        Plain::new(shape, |[plane, y, x, channel]| {
            let eight = (plane * channels + channel) / 8;
            values[((eight * height + y) * width + x) * 8 + channel % 8].to_f64()
        })
    };
    for (model, shape) in cases(device.is_gpu()) {
        let (layers, canvas) =
            (gpu::OpenCl::new(gpu, &model, 0).unwrap(), Canvas::new(1, shape, [1, 1], false));
        let first = layers.features(&[noise(&device, shape).dense().unwrap()], &canvas).unwrap();
        let [planes, height, width] = canvas.extent_at(1);
        let plain = read(&first, [planes, height, width, BLOCK]);
        Checked { layers, model: &model, read }.forward((first, plain), &canvas).unwrap();
    }
}

#[test]
fn a_box_with_its_context_gives_the_bits_of_the_whole() {
    let (model, mut random) = (random_model([16; 4]), fastrand::Rng::with_seed(3));
    for (device, boxes) in [(Device::cpu(), 6)].into_iter().chain(opencl().map(|it| (it, 1))) {
        let thick = View { thickness: 2, slab: 1, ..View::of_planes([1; 3]) };
        for (extent, view) in [([5, 9, 600], thick), ([1, 220, 5], View::of_planes([1, 3, 2]))] {
            let image = noise(&device, extent);
            let prediction = Prediction { model: model.clone(), extent, view };
            let compute = |wanted: &Region| {
                let held = prediction.behind(wanted);
                prediction.compute(&[image.cut(&held).unwrap()], &held, wanted).unwrap()
            };
            let (all, longest) =
                (compute(&whole(&extent)), if extent[1] > extent[2] { 1 } else { 2 });
            for _ in 0..boxes {
                let mut wanted = whole(&extent);
                wanted[0].start = random.usize(..extent[0]);
                wanted[0].end = random.usize(wanted[0].start..extent[0]) + 1;
                let start = extent[longest] * 2 / 5 + random.usize(..extent[longest] / 8);
                wanted[longest] = start..start + random.usize(1..extent[longest] / 12);
                let held = &prediction.behind(&wanted)[longest];
                assert!(held.start > 0 && held.end < extent[longest]);
                let expected = all.cut(&wanted).unwrap().to_vec::<u64>().unwrap();
                assert_eq!(compute(&wanted).to_vec::<u64>().unwrap(), expected, "{wanted:?}");
            }
        }
    }
}

#[test]
fn batches_cover_a_box_once_within_their_size() {
    let (extent, view, most) = ([3, 900, 5000], View::of_planes([1, 2, 1]), 1 << 20);
    let prediction = Prediction { model: random_model([16; 4]), extent, view };
    let (batches, _) = prediction.batches(&Device::cpu(), &whole(&extent), most).unwrap();
    let size = |region: &Region| shape_of(region).iter().product::<usize>();
    assert_eq!(batches.iter().map(|it| size(it)).sum::<usize>(), size(&whole(&extent)));
    assert!(batches.iter().all(|it| 2 * size(&prediction.behind(it)) <= most));
}
