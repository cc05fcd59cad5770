//! What is written reads back, and what cannot be written leaves no trace.

use crate::{assert_fails, noise, read, written};
use rayon::prelude::*;
use std::fs;
use voxmill_base::boxes::{Strided, shape_of};
use voxmill_base::{DType, ErrorKind, threads};
use voxmill_io::{Canvas, Header, Image, write};

#[test]
fn tiff_keeps_every_type_and_layout() {
    for &dtype in DType::ALL {
        for axes in ["YX", "ZYX", "TYX", "CZYX", "YXS", "SYX", "ZSYX", "TZCYXS", "CTZYX"] {
            let image = noise(dtype, axes, &[2, 3, 2, 5, 9, 3][6 - axes.len()..]);
            for name in ["a.tif", "a.OME.TIFF"] {
                assert_eq!(read(&written(name, &image).unwrap()).unwrap(), image, "{name}");
            }
        }
    }
}

#[test]
fn tiff_keeps_spacing_of_any_magnitude() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..100 {
        let spacing: Vec<f64> = (0..3).map(|_| 10f64.powf(random.f64() * 24.0 - 12.0)).collect();
        let unit = random.choice([None, Some("um"), Some("inch"), Some("<\"\u{2113}\\u0041&=>")]);
        let (mut image, unit) = (noise(DType::U8, "ZYX", &[2, 2, 2]), unit.unwrap());
        (image.header.spacing, image.header.unit) = (Some(spacing.clone()), unit.map(String::from));
        for name in ["a.tif", "a.ome.tif"] {
            let back = read(&written(name, &image).unwrap()).unwrap();
            assert_eq!((back.unit.as_deref(), back.spacing.as_ref().unwrap().len()), (unit, 3));
            for (found, wanted) in back.header.spacing.unwrap().iter().zip(&spacing) {
                assert!((found / wanted - 1.0).abs() < 1e-9, "{name}: {found} for {wanted}");
            }
        }
    }
}

#[test]
fn png_keeps_what_it_can_hold_and_refuses_the_rest() {
    let mut images = vec![noise(DType::Bool, "YX", &[5, 11])];
    for dtype in [DType::U8, DType::U16] {
        images.push(noise(dtype, "YX", &[5, 11]));
        images.extend((2..=4).map(|samples| noise(dtype, "YXS", &[5, 11, samples])));
    }
    for image in images {
        assert_eq!(read(&written("a.PNG", &image).unwrap()).unwrap(), image);
    }
    let png = |dtype, axes, shape: &[usize]| written("a.png", &noise(dtype, axes, shape));
    assert_fails(png(DType::U32, "YX", &[2, 2]), ErrorKind::Type, "not uint32");
    assert_fails(png(DType::Bool, "YXS", &[2, 2, 3]), ErrorKind::Type, "bool");
    assert_fails(png(DType::U8, "ZYX", &[2, 2, 3]), ErrorKind::Value, "not ZYX");
    assert_fails(png(DType::U8, "YXS", &[2, 2, 5]), ErrorKind::Value, "1 to 4 samples");
}

#[test]
fn compressed_labels_are_the_same_from_any_boxes_on_any_threads() {
    let mut image = noise(DType::U32, "ZYX", &[2, 300, 500]);
    image.data.elements_mut::<u32>().chunks_mut(40).for_each(|run| run.fill(run[0]));
    let wanted = written("a.tif", &image).unwrap();
    let in_boxes = |[rows, columns]: [usize; 2]| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.tif");
        let canvas = Canvas::create(&path, &image, None).unwrap();
        // A box that is put again replaces the earlier one.
        canvas.put(&[0..1, 0..200, 0..500], &[7; 400_000]).unwrap();
        for (y, x) in
            (0..300).step_by(rows).flat_map(|y| (0..500).step_by(columns).map(move |x| (y, x)))
        {
            let region = [0..2, y..300.min(y + rows), x..500.min(x + columns)];
            let mut bytes = vec![0; Strided::dense(&shape_of(&region), 4).len_from(0)];
            Strided::dense(&image.shape, 4).cut(&region).gather(&image.data, &mut bytes);
            canvas.put(&region, &bytes).unwrap();
        }
        canvas.finish().unwrap().move_to(&path).unwrap();
        assert!(fs::read(&path).unwrap() == wanted);
        assert!(voxmill_io::read(&path).unwrap() == image);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    };
    threads::parallel(|| [[300, 500], [170, 500], [100, 130]].into_par_iter().for_each(in_boxes))
        .unwrap();
}

#[test]
fn fields_that_disagree_are_refused() {
    let image = noise(DType::U8, "YX", &[2, 3]);
    let good = &image.header;
    let with_axes = |axes: &str| Header { axes: axes.into(), ..good.clone() };
    let with_spacing = |spacing: &[f64]| Header { spacing: Some(spacing.to_vec()), ..good.clone() };
    for (header, words) in [
        (Header { shape: vec![usize::MAX, 2], ..good.clone() }, "do not fill"),
        (Header { dtype: DType::U16, ..good.clone() }, "do not fill"),
        (with_axes("XX"), "distinct letters"),
        (with_axes("yx"), "distinct letters"),
        (with_axes("ZYX"), "one letter for each"),
        (with_axes("ZX"), "needs the axes Y and X"),
        (with_spacing(&[1.0]), "2 spatial axes"),
        (with_spacing(&[1.0, 0.0]), "positive"),
        (with_spacing(&[f64::NAN, 1.0]), "positive"),
        (Header { unit: Some("um".into()), ..good.clone() }, "no spacing"),
        (Header { unit: Some("a\nb".into()), ..with_spacing(&[1.0, 1.0]) }, "one line"),
    ] {
        assert_fails(written("a.tif", &Image { header, ..image.clone() }), ErrorKind::Value, words);
    }
    assert_fails(written("a.tif", &noise(DType::U8, "YX", &[0, 3])), ErrorKind::Value, "no pixels");
    assert_fails(written("a.jpg", &image), ErrorKind::Value, "must end in");
    assert_fails(written("absent/a.tif", &image), ErrorKind::NotFound, "no such");
}

#[test]
fn a_failed_write_keeps_the_old_file_and_leaves_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.png");
    fs::write(&path, "old").unwrap();
    write(&path, &noise(DType::F32, "YX", &[2, 2])).unwrap_err();
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions_and_a_protected_one_stays() {
    use std::os::unix::fs::PermissionsExt;
    let (file, image) =
        (tempfile::NamedTempFile::with_suffix(".tif").unwrap(), noise(DType::U8, "YX", &[2, 2]));
    write(file.path(), &image).unwrap();
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
    assert_fails(write(file.path(), &noise(DType::U16, "YX", &[3, 3])), ErrorKind::Io, "protected");
    assert_eq!(voxmill_io::read(file.path()).unwrap(), image);
}

#[test]
fn a_new_file_has_the_usual_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a.tif", "usual"].map(|name| folder.path().join(name));
    write(&paths[0], &noise(DType::U8, "YX", &[2, 2])).unwrap();
    fs::write(&paths[1], "").unwrap();
    let [ours, usual] = paths.map(|path| fs::metadata(path).unwrap().permissions());
    assert_eq!(ours, usual);
}
