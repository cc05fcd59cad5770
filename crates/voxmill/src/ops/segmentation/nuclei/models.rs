//! The built-in model, and those in users' files.

use crate::internal::ErrorContext;
use crate::registry::{Convert, Kind, Value};
use crate::{Error, Result};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use voxmill_base::{bail, lock, readable_size};
use voxmill_core::primitives::network::Model;

/// The built-in model's file. `docs/model.md` says how it was made.
pub const BUILT_IN_MODEL: &[u8] = include_bytes!("../../../../models/nuclei.safetensors");
/// Twice what the widest network takes.
const LARGEST_FILE: u64 = 8 << 20;

/// A model from `voxmill train`. Its file's path converts into it.
#[derive(Clone, Debug)]
pub struct ModelFile {
    path: PathBuf,
    /// A pipeline has read them already.
    bytes: Option<Arc<[u8]>>,
}

impl<P: Into<PathBuf>> From<P> for ModelFile {
    fn from(path: P) -> Self {
        Self { path: path.into(), bytes: None }
    }
}

impl Convert for ModelFile {
    const KIND: Kind = Kind::File;

    fn into_value(self) -> Value {
        match self.bytes {
            Some(bytes) => Value::Loaded(self.path, bytes),
            None => Value::Path(self.path),
        }
    }

    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Path(path) => Some(path.into()),
            Value::Loaded(path, bytes) => Some(Self { path, bytes: Some(bytes) }),
            _ => None,
        }
    }
}

/// The model in a file, or else the built-in one.
pub fn load(file: Option<impl Into<ModelFile>>) -> Result<Arc<Model>> {
    static OWN: LazyLock<Result<Arc<Model>>> =
        LazyLock::new(|| Model::from_bytes(BUILT_IN_MODEL).map(Arc::new));
    let Some(ModelFile { path, bytes }) = file.map(Into::into) else { return OWN.clone() };
    parsed(bytes.map_or_else(|| read(&path), Ok)?).map_err(|error| error.in_file(&path))
}

/// A model's file, which is not yet checked.
pub fn read(path: &Path) -> Result<Arc<[u8]>> {
    let read = || {
        let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
        file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > LARGEST_FILE {
            let largest = readable_size(LARGEST_FILE);
            bail!(Format, "is larger than {largest}, and so no model from `voxmill train`");
        }
        Ok(bytes.into())
    };
    read().map_err(|error: Error| error.in_file(path))
}

/// The last model stays ready on its devices, for as long as files have the same contents.
fn parsed(bytes: Arc<[u8]>) -> Result<Arc<Model>> {
    type Known = (Arc<[u8]>, Arc<Model>);
    static LAST: Mutex<Option<Known>> = Mutex::new(None);
    let last = &mut *lock(&LAST);
    match last {
        Some((known, model)) if *known == bytes => Ok(model.clone()),
        _ => {
            let model = Arc::new(Model::from_bytes(&bytes)?);
            Ok(last.insert((bytes, model)).1.clone())
        }
    }
}
