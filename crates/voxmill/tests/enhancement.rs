//! What Python cannot check of the filters for edges, ridges and contrast.

use voxmill::internal::registry::{self, Call, Value};
use voxmill::*;

#[test]
fn a_crop_with_the_declared_reach_gives_the_whole_images_result() -> Result<()> {
    let values: Vec<_> = (0..70 * 70).map(|index| (index * index * 7919u64 % 251) as f32).collect();
    let image = Array::from_slice(&Device::cpu(), &[70, 70], &values)?;
    let calls: [(&str, &[(&str, Value)]); 14] = [
        ("sobel", &[]),
        ("prewitt", &[]),
        ("laplace", &[("axes", 0.into())]),
        ("gaussian_laplace", &[("sigma", [0.7, 1.0].into())]),
        ("gaussian_gradient_magnitude", &[("sigma", 2.into()), ("radius", 3.into())]),
        ("difference_of_gaussians", &[("low_sigma", 1.into())]),
        ("unsharp_mask", &[("channel_axis", 1.into())]),
        ("hessian_matrix", &[]),
        ("hessian_matrix", &[("use_gaussian_derivatives", true.into())]),
        ("structure_tensor", &[("sigma", [0.7, 1.0].into())]),
        ("frangi", &[("sigmas", [2, 1].into()), ("gamma", 9.into())]),
        ("sato", &[("sigmas", [1, 2].into())]),
        ("denoise_bilateral", &[("sigma_color", 90.into())]),
        ("rescale_intensity", &[("in_range", [9, 99].into())]),
    ];
    for (name, options) in calls {
        let operation = registry::find(name).unwrap();
        let call_on = |input: &Array| {
            let mut call = Call::new(operation);
            call.set(0, Value::Array(input.clone()));
            for (option, value) in options {
                let place = operation.parameters.iter().position(|it| it.name == *option);
                call.set(place.unwrap(), value.clone());
            }
            call
        };
        let middle_with = |y: isize, x: isize| {
            let crop = image.slice(&[(20 - y..50 + y).into(), (20 - x..50 + x).into()])?;
            let Value::Array(result) = call_on(&crop).run()? else { panic!("not an array") };
            result
                .slice(&[Index::Ellipsis, (y..y + 30).into(), (x..x + 30).into()])?
                .to_vec::<f32>()
        };
        let reach = call_on(&image).reach()?.unwrap();
        assert_eq!(
            middle_with(reach[0] as isize, reach[1] as isize)?,
            middle_with(20, 20)?,
            "{name}"
        );
    }
    Ok(())
}

#[test]
fn a_range_is_a_pair_a_type_or_a_number_of_bits() -> Result<()> {
    let image = Array::from_slice(&Device::cpu(), &[3], &[10u8, 20, 30])?;
    let to = |range: IntensityRange| rescale_intensity(&image).out_range(range).run();
    assert_eq!(to((-1.0, 3.0).into())?.to_vec::<f32>()?, [-1.0, 1.0, 3.0]);
    assert_eq!(to(DType::I8.into())?.to_vec::<i8>()?, [0, 63, 127]);
    assert_eq!(to(IntensityRange::Bits(12))?.to_vec::<u16>()?, [0, 2047, 4095]);
    assert_eq!(to(IntensityRange::Bits(200)).unwrap_err().kind(), ErrorKind::Value);
    Ok(())
}
