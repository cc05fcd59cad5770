//! The process's worker threads.

use crate::{Result, error, lock};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::Mutex;

/// Runs `work` with rayon's parallel iterators bound to voxmill's own threads.
///
/// Rayon's global pool would hang in a forked child, which inherits the pool but not its threads.
/// Never hold a lock across this call: a caller that is itself a rayon worker runs its other jobs
/// while it waits, and one of them may want that lock.
pub fn parallel<R: Send>(work: impl FnOnce() -> R + Send) -> Result<R> {
    Ok(pool()?.install(work))
}

/// How many threads [`parallel`] uses: every core, or `RAYON_NUM_THREADS`.
pub fn count() -> Result<usize> {
    Ok(pool()?.current_num_threads())
}

fn pool() -> Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let process = std::process::id();
    let mut current = lock(&POOL);
    if let Some((owner, pool)) = *current
        && owner == process
    {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new()
        .thread_name(|index| format!("voxmill-{index}"))
        .build()
        .map_err(|cause| error!(Device, "cannot start worker threads: {cause}"))?;
    let pool = Box::leak(Box::new(pool));
    *current = Some((process, pool));
    Ok(pool)
}
