//! The built-in model, and those in users' files.

use crate::{Error, Result};
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};
use voxmill_base::{bail, lock, readable_size};
use voxmill_core::primitives::network::Model;

/// The built-in model's file. `docs/model.md` says how it was made.
pub const BUILT_IN_MODEL: &[u8] = include_bytes!("../../../models/nuclei.safetensors");
/// Twice what the widest network takes.
const LARGEST_FILE: u64 = 8 << 20;

/// The model in a file, or else the built-in one.
pub fn load(path: Option<&Path>) -> Result<Arc<Model>> {
    static OWN: LazyLock<Result<Arc<Model>>> =
        LazyLock::new(|| Model::from_bytes(BUILT_IN_MODEL).map(Arc::new));
    match path {
        Some(path) => from_file(path).map_err(|error| error.in_file(path)),
        None => OWN.clone(),
    }
}

/// The last model stays ready on its devices, for as long as the file has the same contents.
fn from_file(path: &Path) -> Result<Arc<Model>> {
    static LAST: Mutex<Option<(Vec<u8>, Arc<Model>)>> = Mutex::new(None);
    let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    file.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map_err(Error::from)?;
    if bytes.len() as u64 > LARGEST_FILE {
        let largest = readable_size(LARGEST_FILE);
        bail!(Format, "is larger than {largest}, and so no model from `voxmill train`");
    }
    let last = &mut *lock(&LAST);
    match last {
        Some((known, model)) if *known == bytes => Ok(model.clone()),
        _ => {
            let model = Arc::new(Model::from_bytes(&bytes)?);
            Ok(last.insert((bytes, model)).1.clone())
        }
    }
}
