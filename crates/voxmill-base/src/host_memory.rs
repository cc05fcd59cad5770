//! How much memory the host has.

/// The bytes that this process could fill, where the system says. Linux lends more than it has and
/// kills the process that then uses it, so a successful allocation proves nothing.
#[cfg(target_os = "linux")]
pub fn host_memory() -> Option<u64> {
    static MEMORY: std::sync::OnceLock<Option<u64>> = std::sync::OnceLock::new();
    *MEMORY.get_or_init(|| {
        // SAFETY: `sysconf` only reports a number, for any name.
        let report = |name| u64::try_from(unsafe { libc::sysconf(name) }).ok();
        let physical = report(libc::_SC_PHYS_PAGES)?.checked_mul(report(libc::_SC_PAGESIZE)?)?;
        let limit = std::fs::read_to_string("/sys/fs/cgroup/memory.max").unwrap_or_default();
        Some(limit.trim().parse().map_or(physical, |limit| physical.min(limit)))
    })
}

/// Other systems refuse or page out what they cannot hold.
#[cfg(not(target_os = "linux"))]
pub fn host_memory() -> Option<u64> {
    None
}
