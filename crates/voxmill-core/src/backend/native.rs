//! The native device: pooled host memory, and SIMD chosen at run time.

use std::sync::{Arc, LazyLock};
use voxmill_base::{HostBytes, Result, host_memory, interrupt, threads};
use voxmill_driver::{Pool, Pooled, size_class};

/// Elements in one job of a parallel loop: enough to hide the scheduling, and few enough for the cache.
pub(crate) const JOB: usize = 1 << 15;

/// What one thread reads or writes in about the time that others take to wake.
pub(crate) const FEW_BYTES: usize = 2 << 20;

/// Host memory that returns to the pool.
pub type HostBlock = Pooled<u64, HostBytes>;

pub(crate) fn pool() -> &'static Arc<Pool<u64, HostBytes>> {
    static POOL: LazyLock<Arc<Pool<u64, HostBytes>>> = LazyLock::new(|| pool_for(host_memory()));
    &POOL
}

/// The operating system cannot ask for idle blocks back, so only a small share of `memory` is kept.
fn pool_for(memory: Option<u64>) -> Arc<Pool<u64, HostBytes>> {
    let max_cached = memory.map_or(0, |all| all / 8).max(2 << 30);
    Pool::new(memory.unwrap_or(isize::MAX as u64), max_cached)
}

/// At least `bytes` bytes, with unspecified contents.
pub fn allocate(bytes: usize) -> Result<HostBlock> {
    let class = size_class(bytes as u64);
    pool().take(class, class, || HostBytes::returnable(class as usize))
}

/// A block for `count` elements, which `fill` writes on the worker threads.
pub(crate) fn produce<T: bytemuck::Pod + Send>(
    count: usize,
    fill: impl FnOnce(&mut [T]) + Send,
) -> Result<HostBlock> {
    let mut block = allocate(count.saturating_mul(size_of::<T>()))?;
    let elements = &mut block.elements_mut()[..count];
    threads::parallel(|| fill(elements))?;
    Ok(block)
}

/// Copies on all threads, since one cannot fill the memory bus or take page faults fast enough.
pub(crate) fn copy(source: &[u8], target: &mut [u8]) -> Result<()> {
    use rayon::prelude::*;
    const PIECE: usize = 2 << 20;
    if source.len() <= PIECE {
        target.copy_from_slice(source);
        return Ok(());
    }
    let pieces = target.par_chunks_mut(PIECE).zip(source.par_chunks(PIECE));
    threads::parallel(|| pieces.for_each(|(to, from)| to.copy_from_slice(from)))
}

/// Compiles a function for each kind of SIMD, so that a call gets the widest that this CPU has.
/// On 64-bit ARM the one form is enough, since NEON is part of the baseline.
macro_rules! for_every_simd {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+fma+bmi1+bmi2+popcnt",
            "x86_64+avx2+fma+bmi1+bmi2+popcnt",
        ))]
        $function
    };
}
pub(crate) use for_every_simd;

for_every_simd! {
    /// Runs `work` compiled for the widest SIMD that this CPU has, unless the call is to stop.
    ///
    /// Mark the closure `#[inline(always)]`, or it is compiled once, for the baseline.
    pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
        interrupt::checkpoint();
        work()
    }
}

/// Joins a power of two of accumulators in a tree, since a chain would wait on each step.
#[inline(always)]
pub(crate) fn folded_lanes<T: Copy, const N: usize>(
    mut lanes: [T; N],
    join: impl Fn(T, T) -> T,
) -> T {
    for bit in (0..N.ilog2()).rev() {
        for lane in 0..1 << bit {
            lanes[lane] = join(lanes[lane], lanes[lane + (1 << bit)]);
        }
    }
    lanes[0]
}

/// Makes the caller's frame start on a cache line. Otherwise LLVM spills vectors across two.
#[inline(always)]
pub(crate) fn align_stack() {
    #[repr(align(64))]
    struct Line(#[allow(dead_code)] u8);
    std::hint::black_box(&Line(std::hint::black_box(0)));
}

/// Asks for the cache line of element `at`, which may lie beyond `values`, and does not wait.
#[inline(always)]
pub(crate) fn prefetch_at<T>(values: &[T], at: usize) {
    let _address = values.as_ptr().wrapping_add(at);
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 CPU has SSE, and a prefetch cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(_address.cast()) };
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch cannot fault, and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags));
    }
}

/// The same for all of `values`.
pub(crate) fn prefetch<T>(values: &[T]) {
    (0..values.len()).step_by(64 / size_of::<T>()).for_each(|at| prefetch_at(values, at));
}

pub(crate) fn description() -> String {
    #[cfg(target_arch = "x86_64")]
    let simd = match (is_x86_feature_detected!("avx512bw"), is_x86_feature_detected!("avx2")) {
        (true, _) => "AVX-512",
        (_, true) => "AVX2",
        _ => "SSE2",
    };
    #[cfg(not(target_arch = "x86_64"))]
    let simd = if cfg!(target_feature = "neon") { "NEON" } else { std::env::consts::ARCH };
    match threads::count().unwrap_or(1) {
        1 => format!("1 thread, {simd}"),
        count => format!("{count} threads, {simd}"),
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// Untouched blocks cost nothing, so the system would go on granting them.
    #[test]
    fn the_pool_lends_no_more_than_the_machine_has() {
        let share = host_memory().unwrap() as usize / 16;
        let held: Vec<_> = (0..17).map(|_| allocate(share)).collect();
        assert!(held[0].is_ok());
        assert!(held[16].as_ref().is_err_and(|error| error.to_string().contains("tiles")));
    }

    #[test]
    fn a_larger_machine_keeps_larger_blocks() {
        for (memory, largest) in
            [(None, 2 << 30), (Some(8 << 30), 2 << 30), (Some(1 << 37), 1 << 34)]
        {
            let pool = pool_for(memory);
            for bytes in [largest + 1, largest] {
                pool.take(bytes, bytes, || HostBytes::zeroed(1)).unwrap();
                assert_eq!(pool.usage().cached, if bytes == largest { bytes } else { 0 });
            }
        }
    }
}
