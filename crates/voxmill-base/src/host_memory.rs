//! How much memory the host has.
//!
//! Linux lends more than it has and kills the process that then uses it, so there a successful
//! allocation proves nothing. Other systems refuse or page out what they cannot hold.

use std::sync::LazyLock;

const MACHINE: &str = "/proc/meminfo";

/// The bytes that this process could fill, where the system says.
pub fn host_memory() -> Option<u64> {
    static MEMORY: LazyLock<Option<u64>> = LazyLock::new(|| {
        let physical = entry(&text_of(MACHINE), "MemTotal:")?;
        Some(physical.min(container_limit().unwrap_or(u64::MAX)))
    });
    *MEMORY
}

/// Those of them that no program holds, and the free swap. Caches count as free, since they yield.
pub(crate) fn host_memory_left() -> Option<u64> {
    let machine = text_of(MACHINE);
    let left = entry(&machine, "MemTotal:")?.saturating_sub(entry(&machine, "AnonPages:")?);
    let in_container = container_limit().and_then(|limit| {
        Some(limit.saturating_sub(entry(&text_of("/sys/fs/cgroup/memory.stat"), "anon")?))
    });
    Some(left.min(in_container.unwrap_or(u64::MAX)) + entry(&machine, "SwapFree:").unwrap_or(0))
}

fn container_limit() -> Option<u64> {
    text_of("/sys/fs/cgroup/memory.max").trim().parse().ok()
}

fn text_of(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

/// The bytes on a line such as `MemTotal: 1024 kB` or `anon 4096`.
fn entry(text: &str, name: &str) -> Option<u64> {
    let line = text.lines().find(|line| line.split_whitespace().next() == Some(name))?;
    let unit = if line.ends_with("kB") { 1024 } else { 1 };
    line.split_whitespace().nth(1)?.parse::<u64>().ok()?.checked_mul(unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_read_by_their_whole_name_and_in_bytes() {
        let text = "MemTotal:     3 kB\nanon_thp 7\nanon 4096\n";
        assert_eq!(entry(text, "MemTotal:"), Some(3072));
        assert_eq!(entry(text, "anon"), Some(4096));
        assert_eq!(entry(text, "SwapFree:"), None);
    }
}
