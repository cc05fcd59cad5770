//! Building programs, through a cache in memory and one on disk.

use crate::Context;
use crate::disk_cache::DiskCache;
use crate::handle::Handle;
use crate::status::Status;
use cl3::program::*;
use std::collections::HashMap;
use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use voxmill_base::{Result, error, lock};

/// A built program.
pub struct Program {
    pub(crate) handle: Handle,
    /// Its kernels by name. The lock is held from setting arguments to queuing the launch.
    pub(crate) kernels: Mutex<HashMap<String, Handle>>,
}

/// Each program has a lock of its own, so that one build holds up only those who need it.
#[derive(Default)]
pub(crate) struct Programs(Mutex<HashMap<String, Slot>>);

type Slot = Arc<Mutex<Option<Arc<Program>>>>;

impl Context {
    /// The program called `key`. `source` is asked only if this process has not built it yet.
    pub fn program(&self, key: &str, source: impl FnOnce() -> String) -> Result<Arc<Program>> {
        self.queue()?;
        let slot = lock(&self.programs.0).entry(key.to_owned()).or_default().clone();
        let mut slot = lock(&slot);
        if let Some(program) = &*slot {
            return Ok(program.clone());
        }
        let handle = self.load_or_compile(&source())?;
        Ok(slot.insert(Arc::new(Program { handle, kernels: Mutex::default() })).clone())
    }

    fn load_or_compile(&self, source: &str) -> Result<Handle> {
        let options = match self.capabilities().exact_division {
            true => "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt",
            false => "-cl-std=CL1.2 -w",
        };
        let adapter = self.adapter;
        let key = [&adapter.platform, &adapter.name, &adapter.driver, options, source];
        let cache = DiskCache::locate();
        if let Some(binary) = cache.as_ref().and_then(|cache| cache.load(&key))
            && let Ok(program) = self.load(&binary, options)
        {
            self.counters.programs_loaded.fetch_add(1, Relaxed);
            return Ok(program);
        }

        let program = create_program_with_source(self.context.raw(), &[source]);
        let program = self.build(program.when("reading a program")?, options)?;
        self.counters.programs_compiled.fetch_add(1, Relaxed);
        if let Some(cache) = cache
            && let Ok(binaries) = get_program_info(program.raw(), CL_PROGRAM_BINARIES)
            && let [binary] = Vec::<Vec<u8>>::from(binaries).as_slice()
            && !binary.is_empty()
        {
            // A read-only or full cache costs time, and nothing else.
            let _ = cache.store(&key, binary);
        }
        Ok(program)
    }

    fn load(&self, binary: &[u8], options: &str) -> Result<Handle> {
        // SAFETY: the device belongs to the context, and the checksum has shown that the binary is
        // the one this driver made.
        let program = unsafe {
            create_program_with_binary(self.context.raw(), &[self.adapter.id()], &[binary])
        };
        self.build(program.when("loading a program")?, options)
    }

    fn build(&self, raw: crate::handle::Raw, options: &str) -> Result<Handle> {
        let (program, device) = (Handle::new(raw, release_program), self.adapter.id());
        let options = CString::new(options).unwrap_or_default();
        let built = build_program(raw, &[device], &options, None, null_mut());
        built.when("building a program").map_err(|cause| {
            let log = get_program_build_info(raw, device, CL_PROGRAM_BUILD_LOG);
            error!(Device, "{cause}: {}", log.map(String::from).unwrap_or_default().trim())
        })?;
        Ok(program)
    }
}
