//! How much memory the host has.

use std::sync::LazyLock;
use sysinfo::{CGroupLimits, MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

struct Host {
    /// Its bytes, or 0 on a system that does not say.
    physical: u64,
    /// The least limit of this process's control group and those above it, if that is lower.
    granted: Option<u64>,
}

static HOST: LazyLock<Host> = LazyLock::new(|| {
    let physical = System::new().map_or(0, |mut system| {
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        system.total_memory()
    });
    Host { physical, granted: own_group().map(|it| it.total_memory).filter(|&it| it < physical) }
});

fn own_group() -> Option<CGroupLimits> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, nothing);
    // A group that lacks the memory controller is still bound by its container's.
    system.process(own)?.cgroup_limits().or_else(|| system.cgroup_limits())
}

/// The bytes that this process could fill, where the system says.
pub fn host_memory() -> Option<u64> {
    HOST.granted.or(Some(HOST.physical)).filter(|&bytes| bytes > 0)
}

/// Those of them that no program holds, and the free swap.
///
/// Linux lends more than it has and kills the process that then uses it, so there a successful
/// allocation proves nothing. Other systems refuse or page out what they cannot hold, and give `None`.
pub(crate) fn host_memory_left() -> Option<u64> {
    // What Linux calls available leaves out caches that do yield, such as that of ZFS.
    let machine = std::fs::read_to_string("/proc/meminfo").ok()?;
    let left = HOST.physical.saturating_sub(entry(&machine, "AnonPages:")?);
    match HOST.granted.and_then(|limit| Some(limit.saturating_sub(own_group()?.rss))) {
        Some(in_group) if in_group < left => Some(in_group),
        _ => Some(left + entry(&machine, "SwapFree:").unwrap_or(0)),
    }
}

/// The bytes on a line such as `MemTotal: 1024 kB`.
fn entry(text: &str, name: &str) -> Option<u64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(name))?;
    rest.split_whitespace().next()?.parse::<u64>().ok()?.checked_mul(1024)
}

/// Gives the system what the allocator has kept of freed lists. That of GNU's C library keeps tens of
/// megabytes for each thread that has ever run.
pub fn trim_heap() {
    // SAFETY: it touches only memory that is free, under the allocator's own locks.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
