//! Compiled programs on disk.
//!
//! A file is named by the hash of everything that decides its contents, and holds a checksum of its
//! name and binary, and the binary. The cache is only ever an aid: any fault in it means compiling again.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

const MAX_BYTES: u64 = 256 << 20;
const EXTENSION: &str = "program";

pub(crate) struct DiskCache {
    folder: PathBuf,
    max_bytes: u64,
}

impl DiskCache {
    /// The cache in `VOXMILL_CACHE_DIR`, or else in the user's cache folder. There is none where
    /// that cannot be made, which spares asking for binaries: PoCL then compiles unused kernels too.
    pub fn locate() -> Option<Self> {
        let chosen = env::var_os("VOXMILL_CACHE_DIR").filter(|path| !path.is_empty());
        let folder = chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("voxmill")));
        let folder = folder.filter(|folder| std::fs::create_dir_all(folder).is_ok());
        Some(Self { folder: folder?, max_bytes: MAX_BYTES })
    }

    pub fn path(&self, key: &[&str]) -> PathBuf {
        self.folder.join(&digest(key, &[]).to_hex()[..32]).with_extension(EXTENSION)
    }

    pub fn load(&self, key: &[&str]) -> Option<Vec<u8>> {
        let contents = fs::read(self.path(key)).ok()?;
        // Drivers crash on a damaged or foreign binary instead of refusing it.
        let (checksum, binary) = contents.split_at_checked(blake3::OUT_LEN)?;
        (digest(key, binary) == *checksum).then(|| binary.to_vec())
    }

    pub fn store(&self, key: &[&str], binary: &[u8]) -> std::io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        // With the extension, what a killed process leaves is pruned in its turn.
        let mut file =
            tempfile::NamedTempFile::with_suffix_in(format!(".{EXTENSION}"), &self.folder)?;
        file.write_all(digest(key, binary).as_bytes())?;
        file.write_all(binary)?;
        file.persist(self.path(key))?;
        self.prune()
    }

    /// Deletes the oldest programs until the rest fit.
    fn prune(&self) -> std::io::Result<()> {
        let is_program = |path: &Path| path.extension().is_some_and(|found| found == EXTENSION);
        let mut programs: Vec<_> = fs::read_dir(&self.folder)?
            .filter_map(|entry| {
                let path = entry.ok()?.path();
                let metadata = path.metadata().ok().filter(|_| is_program(&path))?;
                Some((metadata.modified().ok()?, metadata.len(), path))
            })
            .collect();
        programs.sort();
        let mut kept = 0;
        for (_, bytes, path) in programs.iter().rev() {
            kept += bytes;
            if kept > self.max_bytes {
                // Another process may have been first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn digest(key: &[&str], binary: &[u8]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for part in [env!("CARGO_PKG_VERSION")].iter().chain(key) {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
    }
    hasher.update(binary).finalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_intact_entry_with_the_same_key_loads() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache { folder: folder.path().join("new"), max_bytes: MAX_BYTES };
        cache.store(&["ab", "c"], b"binary").unwrap();
        assert_eq!(cache.load(&["ab", "c"]).unwrap(), b"binary");
        assert_eq!(cache.load(&["a", "bc"]), None);

        let path = cache.path(&["ab", "c"]);
        let contents = fs::read(&path).unwrap();
        fs::write(cache.path(&["another driver"]), &contents).unwrap();
        assert_eq!(cache.load(&["another driver"]), None);
        for length in [0, 10, contents.len() - 1] {
            fs::write(&path, &contents[..length]).unwrap();
            assert_eq!(cache.load(&["ab", "c"]), None);
        }
    }

    #[test]
    fn pruning_bounds_the_programs_and_spares_other_files() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("notes.txt"), [0; 5000]).unwrap();
        let cache = DiskCache { folder: folder.path().into(), max_bytes: 3500 };
        for name in ["a", "b", "c", "d", "e"] {
            cache.store(&[name], &[0; 1000]).unwrap();
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
        assert!(folder.path().join("notes.txt").exists());
    }
}
