//! The Rust interface on every device. The numerical comparisons with SciPy are in Python.

use rayon::prelude::*;
use voxmill::internal::registry::{self, Call, Value};
use voxmill::*;

fn on_each_device(test: impl Fn(&Device) -> Result<()>) -> Result<()> {
    let names = std::env::var("VOXMILL_TEST_DEVICES").unwrap_or("cpu,opencl".into());
    names.split(',').try_for_each(|name| test(&Device::select(name)?))
}

fn scrambled(device: &Device, shape: &[usize]) -> Result<Array> {
    let values = (0..shape.iter().product::<usize>()).map(|index| (index * 7919 % 251) as f32);
    Array::from_slice(device, shape, &values.collect::<Vec<_>>())
}

#[test]
fn operators_build_one_expression() -> Result<()> {
    on_each_device(|device| {
        let a = Array::from_slice(device, &[2, 2], &[1u8, 2, 3, 200])?;
        let b = Array::from_slice(device, &[2], &[0.5f32, -1.0])?;
        assert_eq!((&a + &a).eval()?.to_vec::<u8>()?, [2, 4, 6, 144]);
        assert_eq!((1.0 - &a * &b / 2).eval()?.to_vec::<f32>()?, [0.75, 2.0, 0.25, 101.0]);
        assert_eq!((a.gt(1) & !b.lt(0)).eval()?.to_vec::<bool>()?, [false, false, true, false]);
        assert_eq!(add(&a, 1).run()?.to_vec::<u8>()?, [2, 3, 4, 201]);
        Ok(())
    })
}

#[test]
fn builders_take_options_and_a_destination() -> Result<()> {
    on_each_device(|device| {
        let row =
            Array::from_slice(device, &[1, 5], &[0u16, 9, 0, 0, 4])?.to_storage(Storage::Image)?;
        let stack = Array::empty(device, &[2, 1, 5], DType::U16)?;
        stack.assign(1)?;
        let plane = stack.slice(&[1.into()])?;
        maximum_filter(&row).size([1, 2]).mode(Mode::Wrap).out(&plane).run()?;
        assert_eq!(stack.to_vec::<u16>()?, [1, 1, 1, 1, 1, 4, 9, 9, 0, 4]);

        let properties = [Property::Label, Property::Centroid, Property::IntensityMax];
        let labels = label(&row).connectivity(1).run()?;
        let table = regionprops_table(&labels)
            .intensity_image(&row)
            .properties(properties)
            .spacing(2.0)
            .run()?;
        assert_eq!(table.column("label"), Some(Column::Int(&[1, 2])));
        assert_eq!(table.column("centroid-1"), Some(Column::Float(&[2.0, 8.0])));
        assert_eq!(table.column("intensity_max"), Some(Column::Float(&[9.0, 4.0])));
        assert_eq!(sum(&row).run()?, Scalar::Int(13));
        assert_eq!(histogram(&row).bins(3).run()?.0.to_vec::<i64>()?, [3, 1, 1]);
        Ok(())
    })
}

#[test]
fn clone_shares_and_copy_duplicates() -> Result<()> {
    on_each_device(|device| {
        let array = Array::from_slice(device, &[3], &[1i32, 2, 3])?;
        let (shared, separate) = (array.clone(), array.copy()?);
        array.slice(&[(1..).into()])?.assign(0)?;
        assert_eq!(shared.to_vec::<i32>()?, [1, 0, 0]);
        assert_eq!(separate.to_vec::<i32>()?, [1, 2, 3]);
        Ok(())
    })
}

#[test]
fn views_and_keys_read_and_write() -> Result<()> {
    on_each_device(|device| {
        let array = Array::arange(device, 0, 6, 1, DType::I16)?.reshape(&[2, 3])?;
        assert_eq!(array.transpose(&[1, 0])?.to_vec::<i16>()?, [0, 3, 1, 4, 2, 5]);
        let columns = Array::from_slice(device, &[2], &[-1i64, 0])?;
        assert_eq!(array.get(&[1.into(), (&columns).into()])?.to_vec::<i16>()?, [5, 3]);
        array.set(&[(&array.gt(3).eval()?).into()], -1)?;
        flip(&array).run()?.set(&[(..).into(), (&columns).into()], &columns * 7)?;
        assert_eq!(array.to_vec::<i16>()?, [-7, 1, 0, -7, -1, 0]);
        assert_eq!(nonzero(&array).run()?[1].to_vec::<i64>()?, [0, 1, 0, 1]);
        assert_eq!(clip(&array).a_min(0).run()?.to_vec::<i16>()?, [0, 1, 0, 0, 0, 0]);
        Ok(())
    })
}

#[test]
fn filled_arrays_are_joined_and_padded() -> Result<()> {
    on_each_device(|device| {
        let parts =
            [Array::ones(device, &[1], DType::I16)?, Array::full(device, &[1], 5, DType::I16)?];
        let row = concatenate(parts).run()?;
        assert_eq!(pad(&row, (1, 0)).constant_values(9).run()?.to_vec::<i16>()?, [9, 1, 5]);
        assert_eq!(pad(&row, 1).mode(PadMode::Wrap).run()?.to_vec::<i16>()?, [5, 1, 5, 1]);
        assert_eq!(Array::zeros(device, &[2], DType::I16)?.to_vec::<i16>()?, [0, 0]);
        assert_eq!(
            Array::full(device, &[1], 300, DType::U8).unwrap_err().kind(),
            ErrorKind::Overflow
        );
        Ok(())
    })
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_arrays_of_any_layout_convert() -> Result<()> {
    on_each_device(|device| {
        let host =
            ndarray::Array3::from_shape_fn((2, 3, 4), |(z, y, x)| (z * 99 + y * 9 + x) as i16);
        for view in [host.view(), host.t(), host.slice(ndarray::s![..;-1, 1.., ..0])] {
            let array = Array::from_ndarray(device, &view)?;
            assert_eq!(array.to_vec::<i16>()?, view.iter().copied().collect::<Vec<_>>());
            assert_eq!(array.to_ndarray::<i16>()?, view.into_dyn());
            assert_eq!(array.to_ndarray::<f32>().unwrap_err().kind(), ErrorKind::Type);
        }
        Ok(())
    })
}

#[test]
fn mistakes_are_errors_with_a_kind() -> Result<()> {
    on_each_device(|device| {
        let array = scrambled(device, &[4, 5])?;
        let error = gaussian_filter(&array, -2.0).run().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Value);
        assert!(error.to_string().starts_with("gaussian_filter: sigma is -2.0, and must be"));
        assert_eq!(array.to_vec::<u8>().unwrap_err().kind(), ErrorKind::Type);
        assert_eq!(array.slice(&[4.into()]).unwrap_err().kind(), ErrorKind::Index);
        assert_eq!(Array::from_slice(device, &[3], &[1u8]).unwrap_err().kind(), ErrorKind::Value);
        let huge = Array::empty(device, &[usize::MAX, 2], DType::U8);
        assert_eq!(huge.unwrap_err().kind(), ErrorKind::OutOfMemory);
        Ok(())
    })
}

#[test]
fn a_callers_own_rayon_jobs_write_planes_of_one_array() -> Result<()> {
    on_each_device(|device| {
        let stack = scrambled(device, &[24, 200, 300])?;
        let expected = maximum_filter(&stack).size([1, 3, 3]).run()?;
        (0..24).into_par_iter().try_for_each(|z: isize| {
            let plane = stack.slice(&[z.into()])?;
            maximum_filter(&plane).size(3).out(&plane).run().map(drop)
        })?;
        assert_eq!(stack.to_vec::<f32>()?, expected.to_vec::<f32>()?);
        Ok(())
    })
}

/// A crop with the declared reach as its margin gives the whole image's result, and one pixel less
/// does not.
#[test]
fn a_declared_reach_is_the_margin_that_a_crop_needs() -> Result<()> {
    let image = scrambled(&Device::cpu(), &[60, 70])?;
    for (name, size) in
        [("gaussian_filter", Value::from([0.7, 1.0])), ("maximum_filter", [4, 7].into())]
    {
        let call_on = |input: &Array| {
            let mut call = Call::new(registry::find(name).unwrap());
            call.set(0, Value::Array(input.clone()));
            call.set(1, size.clone());
            call
        };
        let reach = call_on(&image).reach()?.unwrap();
        let middle_with = |[y, x]: [isize; 2]| {
            let crop = image.slice(&[(20 - y..40 + y).into(), (20 - x..50 + x).into()])?;
            let Value::Array(result) = call_on(&crop).run()? else { panic!("not an array") };
            result.slice(&[(y..y + 20).into(), (x..x + 30).into()])?.to_vec::<f32>()
        };
        let (y, x, whole) = (reach[0] as isize, reach[1] as isize, middle_with([20, 20])?);
        assert_eq!(middle_with([y, x])?, whole, "{name}");
        assert_ne!(middle_with([y - 1, x - 1])?, whole, "{name}");
    }
    Ok(())
}

#[test]
fn an_array_is_written_with_its_calibration() -> Result<()> {
    on_each_device(|device| {
        let (image, folder) = (scrambled(device, &[3, 4, 5])?, tempfile::tempdir()?);
        let (path, spacing) = (folder.path().join("image.ome.tif"), [2.0, 0.5, 0.5]);
        io::write(
            &path,
            &io::Scan::from_array(&image, "ZYX")?.with_spacing(&spacing, Some("um"))?,
        )?;
        let scan = io::read(&path)?;
        assert_eq!(
            (scan.axes(), scan.spacing(), scan.unit()),
            ("ZYX", Some(&spacing[..]), Some("um"))
        );
        assert_eq!(scan.to_array(device)?.to_vec::<f32>()?, image.to_vec::<f32>()?);
        Ok(())
    })
}
