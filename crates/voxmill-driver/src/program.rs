//! Building programs, through a cache in memory and one on disk.

use crate::Context;
use crate::disk_cache::DiskCache;
use crate::handle::{Handle, Raw};
use crate::signature::{self, Signature};
use crate::status::Status;
use cl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use cl3::kernel::{create_kernel, release_kernel};
use cl3::program::*;
use std::collections::HashMap;
use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use voxmill_base::internal::ErrorContext;
use voxmill_base::{Result, error, lock};

/// A built program.
pub struct Program {
    pub(crate) handle: Handle,
    /// Its kernels by name. The lock is held from setting arguments to queuing the launch.
    pub(crate) kernels: Mutex<HashMap<String, Handle>>,
    /// Its kernels' parameters, if they were asked for.
    pub signatures: Vec<Signature>,
    /// For a built-in one, the work-items in the largest group that all its kernels allow.
    pub max_group: usize,
}

impl Program {
    fn new(handle: Handle, signatures: Vec<Signature>) -> Self {
        Self { handle, kernels: Mutex::default(), signatures, max_group: usize::MAX }
    }

    pub(crate) fn new_kernel(&self, name: &str) -> Result<Handle> {
        let symbol = CString::new(name).unwrap_or_default();
        let kernel = create_kernel(self.handle.raw(), &symbol).when(&format!("making {name}"))?;
        Ok(Handle::new(kernel, release_kernel))
    }
}

/// How to build a program.
#[derive(Clone, Copy, Debug, Default)]
pub struct BuildOptions {
    /// Whether to record the kernels' parameters.
    pub signatures: bool,
    /// Whether `0.5` is a float.
    pub float_literals: bool,
    /// Whether the source reads other files, whose changes a cache would miss.
    pub has_includes: bool,
}

/// Each program has a lock of its own, so that one build holds up only those who need it.
#[derive(Default)]
pub(crate) struct Programs(Mutex<HashMap<String, Slot>>);

type Slot = Arc<Mutex<Option<Arc<Program>>>>;

impl Programs {
    fn slot(&self, key: &str) -> Slot {
        let mut slots = lock(&self.0);
        slots.get(key).cloned().unwrap_or_else(|| slots.entry(key.to_owned()).or_default().clone())
    }
}

impl Context {
    /// The program called `key`. `source` is asked only if this process has not built it yet.
    pub fn program(&self, key: &str, source: impl FnOnce() -> String) -> Result<Arc<Program>> {
        self.queue()?;
        let slot = self.programs.slot(key);
        let mut slot = lock(&slot);
        if let Some(program) = &*slot {
            return Ok(program.clone());
        }
        let mut program = self.build(&source(), BuildOptions::default())?;
        if !self.capabilities().fits_kernels_to_groups {
            program.max_group = self.max_group_of(&program)?;
        }
        Ok(slot.insert(Arc::new(program)).clone())
    }

    /// A kernel that needs many registers may allow fewer work-items than its device does.
    fn max_group_of(&self, program: &Program) -> Result<usize> {
        let names = get_program_info(program.handle.raw(), CL_PROGRAM_KERNEL_NAMES);
        let names = String::from(names.when("listing a program's kernels")?);
        let mut names = names.split(';').map(str::trim).filter(|name| !name.is_empty());
        names.try_fold(usize::MAX, |most, name| Ok(most.min(self.limits(program, name)?.max_group)))
    }

    /// A program from the disk cache, or else compiled. Wrong source gives an error with the log.
    pub fn build(&self, source: &str, options: BuildOptions) -> Result<Program> {
        self.queue()?;
        let can = self.capabilities();
        // OpenCL C cannot ask for fewer registers, and so for more groups at once.
        let registers =
            source.lines().find_map(|line| line.strip_prefix("#define VOXMILL_REGISTERS "));
        let registers = registers.and_then(|count| count.parse::<u8>().ok());
        let limit = format!("-cl-nv-maxrregcount={}", registers.unwrap_or_default());
        let flags = [
            // Compilers count their warnings on the process's standard error.
            (true, "-cl-std=CL1.2 -w"),
            (options.signatures, "-cl-kernel-arg-info"),
            (options.float_literals, "-cl-single-precision-constant"),
            (can.images && !can.declares_images, "-D__opencl_c_images=1"),
            (can.exact_division, "-cl-fp32-correctly-rounded-divide-sqrt"),
            (can.nvidia_generation > 0 && registers.is_some(), &limit),
        ];
        let flags =
            flags.iter().filter(|flag| flag.0).map(|flag| flag.1).collect::<Vec<_>>().join(" ");
        let adapter = self.adapter;
        let key = [&adapter.platform, &adapter.name, &adapter.driver, &flags, source];
        let cache = DiskCache::locate().filter(|_| !options.has_includes);
        if let Some(program) =
            cache.as_ref().and_then(|cache| self.load(&cache.load(&key)?, &flags))
        {
            self.counters.programs_loaded.fetch_add(1, Relaxed);
            return Ok(program);
        }

        let program = create_program_with_source(self.context.raw(), &[source]);
        let handle = self.link(program.when("reading a program")?, &flags)?;
        self.counters.programs_compiled.fetch_add(1, Relaxed);
        let signatures = match options.signatures {
            true => signature::query(handle.raw()).when("reading a kernel's parameters")?,
            false => Vec::new(),
        };
        if let Some(cache) = cache
            && let Ok(binaries) = get_program_info(handle.raw(), CL_PROGRAM_BINARIES)
            && let [binary] = Vec::<Vec<u8>>::from(binaries).as_slice()
            && !binary.is_empty()
        {
            // A read-only or full cache costs time, and nothing else.
            let _ = cache
                .store(&key, &[signature::encode(&signatures).as_bytes(), &[0], binary].concat());
        }
        Ok(Program::new(handle, signatures))
    }

    /// A cache entry is the signatures as text, a zero byte, and the binary.
    fn load(&self, entry: &[u8], flags: &str) -> Option<Program> {
        let (text, binary) = entry.split_at(entry.iter().position(|&byte| byte == 0)?);
        let signatures = signature::decode(str::from_utf8(text).ok()?)?;
        // SAFETY: the device belongs to the context, and the checksum has shown that the binary is
        // the one this driver made.
        let program = unsafe {
            create_program_with_binary(self.context.raw(), &[self.adapter.id()], &[&binary[1..]])
        };
        let handle = self.link(program.ok()?, flags).ok()?;
        Some(Program::new(handle, signatures))
    }

    fn link(&self, raw: Raw, flags: &str) -> Result<Handle> {
        let (program, device) = (Handle::new(raw, release_program), self.adapter.id());
        let flags = CString::new(flags).unwrap_or_default();
        match build_program(raw, &[device], &flags, None, null_mut()) {
            // NVIDIA's assembler reports its faults as an invalid binary.
            Err(CL_BUILD_PROGRAM_FAILURE | cl3::error_codes::CL_INVALID_BINARY) => {
                let log = get_program_build_info(raw, device, CL_PROGRAM_BUILD_LOG);
                let log = log.map(String::from).unwrap_or_default();
                let first = log.lines().find(|line| line.contains("error")).unwrap_or(log.trim());
                Err(error!(Build, "a program does not build: {first}").with_log(log))
            }
            other => other.when("building a program").map(|()| program),
        }
    }
}
