//! Reading and writing through the crate's interface. `tests/test_io.py` compares with other readers.
#![allow(clippy::unwrap_used)]

mod damage;
mod layouts;
mod raw_tiff;
mod writing;

use voxmill_base::{DType, ErrorKind, HostBytes, Result};
use voxmill_io::{Header, Image};

/// An uncalibrated image of seeded noise.
fn noise(dtype: DType, axes: &str, shape: &[usize]) -> Image {
    let mut data = HostBytes::zeroed(shape.iter().product::<usize>() * dtype.size()).unwrap();
    fastrand::Rng::with_seed(7).fill(&mut data);
    if dtype == DType::Bool {
        data.iter_mut().for_each(|byte| *byte &= 1);
    }
    Image { data, header: Header::bare(dtype, shape.to_vec(), axes.into()) }
}

/// The bytes of `image` as a file called `name`.
fn written(name: &str, image: &Image) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(name);
    voxmill_io::write(&path, image)?;
    Ok(std::fs::read(path)?)
}

/// Reads `bytes` as a file, and checks that any error is one line that starts with its path.
fn read(bytes: &[u8]) -> Result<Image> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, bytes)?;
    voxmill_io::read(file.path()).inspect_err(|error| {
        let message = error.to_string();
        assert!(message.starts_with(&format!("{}: ", file.path().display())), "{message}");
        assert!(!message.contains('\n'), "{message}");
    })
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}
