//! The process's worker threads.

use crate::{Error, Result, error, fork, interrupt, lock};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

/// So long a caller stays awake for its work. Waking it costs as much as filtering a small image.
const EAGER: Duration = Duration::from_micros(200);

/// Runs `work` with rayon's parallel iterators bound to voxmill's own threads.
///
/// Rayon's global pool would hang in a forked child, which inherits the pool but not its threads.
/// Never hold a lock across this call: a caller that is itself a rayon worker runs its other jobs
/// while it waits, and one of them may want that lock.
pub fn parallel<R: Send>(work: impl FnOnce() -> R + Send) -> Result<R> {
    let (mut work, mut result) = (Some(work), None);
    run(&mut || result = work.take().map(|work| work()))?;
    result.ok_or_else(interrupt::stopped)
}

/// Apart from [`parallel`], so that it is compiled once.
fn run(work: &mut (dyn FnMut() + Send)) -> Result<()> {
    interrupt::check()?;
    let pool = pool()?;
    let waits_idly = interrupt::is_watched() || rayon::current_thread_index().is_none();
    let outcome = catch_unwind(AssertUnwindSafe(|| match waits_idly {
        true => pool.in_place_scope(|scope| {
            let (sender, ended) = mpsc::sync_channel::<()>(0);
            scope.spawn(move |_| {
                work();
                drop(sender);
            });
            let start = Instant::now();
            while ended.try_recv() == Err(mpsc::TryRecvError::Empty) {
                if start.elapsed() > EAGER {
                    interrupt::receive(&ended);
                }
                std::thread::yield_now();
            }
        }),
        false => pool.install(work),
    }));
    outcome.map_err(|cause| *cause.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}

/// Leaves the enclosing [`parallel`], which returns `error`. This is no panic, and prints nothing.
pub(crate) fn abandon(error: Error) -> ! {
    resume_unwind(Box::new(error))
}

/// How many threads [`parallel`] uses: every core, or `RAYON_NUM_THREADS`.
pub fn count() -> Result<usize> {
    Ok(pool()?.current_num_threads())
}

/// A call that can be interrupted has a pool of its own, whose jobs all stop together.
fn pool() -> Result<&'static ThreadPool> {
    const COUNT: usize = interrupt::LANES + 1;
    static POOLS: Mutex<[Option<(usize, &'static ThreadPool)>; COUNT]> = Mutex::new([None; COUNT]);
    let lane = interrupt::lane_for_jobs();
    let (process, current) = (fork::generation(), &mut lock(&POOLS)[lane.unwrap_or(COUNT - 1)]);
    if let Some((owner, pool)) = *current
        && owner == process
    {
        return Ok(pool);
    }
    let mut builder = ThreadPoolBuilder::new().thread_name(|index| format!("voxmill-{index}"));
    if let Some(lane) = lane {
        builder = builder.start_handler(move |_| interrupt::become_worker(lane));
    }
    let pool =
        builder.build().map_err(|cause| error!(Device, "cannot start worker threads: {cause}"))?;
    let pool = Box::leak(Box::new(pool));
    *current = Some((process, pool));
    Ok(pool)
}
