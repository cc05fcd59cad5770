//! A pool of memory blocks. Allocating costs several times a pass over the same bytes, on a GPU
//! (the driver) and on the host (page faults) alike.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};
use voxmill_base::internal::ErrorContext;
use voxmill_base::{Error, ErrorKind, Result, fork, lock, readable_size};

/// Bytes that may be held beyond twice the most ever in use.
const SLACK: u64 = 64 << 20;
/// Bounds the search for a block.
const MAX_IDLE_BLOCKS: usize = 512;

/// Rounds a request up, by at most a sixteenth, so that nearly equal sizes share blocks.
///
/// The result is a multiple of 512, so a kernel may read or write a buffer's last elements as part
/// of a whole vector.
pub fn size_class(bytes: u64) -> u64 {
    let step = (1 << bytes.max(1).ilog2().saturating_sub(4)).max(512);
    bytes.max(1).checked_next_multiple_of(step).unwrap_or(u64::MAX)
}

/// A pool's state, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Held by live arrays.
    pub in_use: u64,
    /// Held for reuse.
    pub cached: u64,
    /// The greatest sum of the two since the pool was made or released.
    pub peak: u64,
    /// The most that live arrays have held since then.
    pub most_in_use: u64,
}

/// What makes two blocks interchangeable.
pub trait Kind: PartialEq {
    /// Whether a longer block would serve as well.
    fn is_linear(&self) -> bool {
        true
    }
}

impl Kind for u64 {}

struct Entry<K, B> {
    key: K,
    bytes: u64,
    block: B,
}

struct State<K, B> {
    /// Least recently used first.
    idle: VecDeque<Entry<K, B>>,
    usage: Usage,
    /// Those of the living confinements. Idle blocks make way beyond the greatest.
    ceilings: Vec<u64>,
    /// What was in use before the first of them.
    base: u64,
}

impl<K, B> State<K, B> {
    fn ceiling(&self) -> u64 {
        self.ceilings.iter().max().map_or(u64::MAX, |most| most.saturating_add(self.base))
    }

    fn evict_down_to(&mut self, cached: u64) {
        while (self.usage.cached > cached || self.idle.len() > MAX_IDLE_BLOCKS)
            && let Some(entry) = self.idle.pop_front()
        {
            self.usage.cached -= entry.bytes;
        }
    }
}

/// Keeps freed blocks of type `B` for the next request with an equal key.
pub struct Pool<K, B> {
    state: Mutex<State<K, B>>,
    capacity: u64,
    max_cached: u64,
}

impl<K: Kind, B> Pool<K, B> {
    /// A pool that holds at most `capacity` bytes, of which at most `max_cached` are idle.
    pub fn new(capacity: u64, max_cached: u64) -> Arc<Self> {
        let state =
            State { idle: VecDeque::new(), usage: Usage::default(), ceilings: Vec::new(), base: 0 };
        Arc::new(Self { state: Mutex::new(state), capacity, max_cached })
    }

    /// An idle block with this key, or else a new one. Its contents are unspecified.
    ///
    /// Idle blocks are given back, oldest first, to stay within the capacity and near what the
    /// program has needed at once, and all of them if `allocate` runs out of memory.
    pub fn take(
        self: &Arc<Self>,
        key: K,
        bytes: u64,
        allocate: impl Fn() -> Result<B>,
    ) -> Result<Pooled<K, B>> {
        let mut state = lock(&self.state);
        let held = state.usage.in_use;
        let exhausted = || {
            let (asked, held) = (readable_size(bytes), readable_size(held));
            Error::shortage(format_args!("cannot allocate {asked} beside the {held} in use"))
        };
        let in_use = held.checked_add(bytes).filter(|&sum| sum <= self.capacity);
        let in_use = in_use.ok_or_else(exhausted)?;
        let most_in_use = state.usage.most_in_use.max(in_use);

        // Tiles differ a little in size, and there is no room for blocks of every one.
        let is_confined = !state.ceilings.is_empty() && key.is_linear();
        let serves = |it: &Entry<K, B>| {
            is_confined && it.key.is_linear() && (bytes..bytes + bytes / 4).contains(&it.bytes)
        };
        let found = state
            .idle
            .iter()
            .rposition(|entry| entry.key == key)
            .or_else(|| state.idle.iter().rposition(serves));
        let entry = match found.and_then(|index| state.idle.remove(index)) {
            Some(entry) => {
                state.usage.cached -= entry.bytes;
                entry
            }
            None => {
                let ceiling = most_in_use.saturating_mul(2).saturating_add(SLACK);
                let ceiling = ceiling.min(self.capacity).min(state.ceiling());
                state.evict_down_to(ceiling.saturating_sub(in_use));
                // Allocating may wait for the device, so the bytes are booked and the lock let go.
                state.usage.in_use = in_use;
                drop(state);
                let is_shortage = |cause: &Error| cause.kind() == ErrorKind::OutOfMemory;
                let mut block = allocate();
                if block.as_ref().is_err_and(is_shortage) {
                    lock(&self.state).evict_down_to(0);
                    block =
                        allocate().map_err(|it| if is_shortage(&it) { exhausted() } else { it });
                }
                state = lock(&self.state);
                state.usage.in_use -= bytes;
                Entry { key, bytes, block: block? }
            }
        };
        state.usage.most_in_use = state.usage.most_in_use.max(most_in_use);
        state.usage.in_use += entry.bytes;
        state.usage.peak = state.usage.peak.max(state.usage.in_use + state.usage.cached);
        Ok(Pooled { entry: std::mem::ManuallyDrop::new(entry), pool: Some(self.clone()) })
    }

    /// How many idle blocks have such a key.
    pub(crate) fn count_idle(&self, test: impl Fn(&K) -> bool) -> usize {
        lock(&self.state).idle.iter().filter(|entry| test(&entry.key)).count()
    }

    /// Frees every idle block.
    pub fn trim(&self) {
        lock(&self.state).evict_down_to(0);
    }

    /// Frees every idle block, and measures the peak afresh from here.
    pub fn release(&self) {
        let mut state = lock(&self.state);
        state.evict_down_to(0);
        state.usage.most_in_use = state.usage.in_use;
        state.usage.peak = state.usage.in_use;
    }

    /// While the result lives, no block is kept idle that would make the pool hold over `bytes`
    /// more than is in use now. Confinements that overlap in time share the greatest such headroom.
    pub fn confine(self: &Arc<Self>, bytes: u64) -> Confinement
    where
        K: Send + 'static,
        B: Send + 'static,
    {
        let (mut state, pool) = (lock(&self.state), self.clone());
        if state.ceilings.is_empty() {
            state.base = state.usage.in_use;
        }
        state.ceilings.push(bytes);
        let headroom = state.ceiling().saturating_sub(state.usage.in_use);
        state.evict_down_to(headroom);
        Confinement(Box::new(move || {
            let ceilings = &mut lock(&pool.state).ceilings;
            if let Some(own) = ceilings.iter().position(|&it| it == bytes) {
                ceilings.swap_remove(own);
            }
        }))
    }

    /// The present state.
    pub fn usage(&self) -> Usage {
        lock(&self.state).usage
    }
}

/// See [`Pool::confine`].
#[must_use]
pub struct Confinement(Box<dyn Fn() + Send + Sync>);

impl Drop for Confinement {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// A block that returns to its pool when dropped.
pub struct Pooled<K, B> {
    entry: std::mem::ManuallyDrop<Entry<K, B>>,
    pool: Option<Arc<Pool<K, B>>>,
}

impl<K, B> Pooled<K, B> {
    /// A block that belongs to no pool, and is freed when dropped.
    pub(crate) fn detached(key: K, bytes: u64, block: B) -> Self {
        Self { entry: std::mem::ManuallyDrop::new(Entry { key, bytes, block }), pool: None }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.entry.bytes
    }
}

impl<K, B> Deref for Pooled<K, B> {
    type Target = B;
    fn deref(&self) -> &B {
        &self.entry.block
    }
}

impl<K, B> DerefMut for Pooled<K, B> {
    fn deref_mut(&mut self) -> &mut B {
        &mut self.entry.block
    }
}

impl<K, B> Drop for Pooled<K, B> {
    fn drop(&mut self) {
        // SAFETY: the entry is taken once, here, and `self` is not used again.
        let entry = unsafe { std::mem::ManuallyDrop::take(&mut self.entry) };
        if let Some(pool) = self.pool.as_ref().filter(|_| !fork::is_torn()) {
            let mut state = lock(&pool.state);
            state.usage.in_use -= entry.bytes;
            if entry.bytes <= pool.max_cached {
                state.usage.cached += entry.bytes;
                state.idle.push_back(entry);
                let headroom = state.ceiling().saturating_sub(state.usage.in_use);
                state.evict_down_to(pool.max_cached.min(headroom));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;
    use std::rc::Rc;
    use voxmill_base::error;

    const MIB: u64 = 1 << 20;

    /// A device whose free memory another program can take.
    struct FakeDevice {
        free: Cell<u64>,
        allocations: Cell<u32>,
    }

    struct FakeBlock(Rc<FakeDevice>, u64);

    impl Drop for FakeBlock {
        fn drop(&mut self) {
            self.0.free.set(self.0.free.get() + self.1);
        }
    }

    type Taken = Result<Pooled<u64, FakeBlock>>;

    fn setup(free: u64, capacity: u64) -> (Rc<FakeDevice>, impl Fn(u64) -> Taken) {
        let device = Rc::new(FakeDevice { free: Cell::new(free), allocations: Cell::new(0) });
        let (pool, own) = (Pool::new(capacity, capacity), device.clone());
        let take = move |bytes| {
            pool.take(bytes, bytes, || {
                let left = own.free.get().checked_sub(bytes).ok_or(error!(OutOfMemory, "full"))?;
                own.free.set(left);
                own.allocations.set(own.allocations.get() + 1);
                Ok(FakeBlock(own.clone(), bytes))
            })
        };
        (device, take)
    }

    #[test]
    fn a_freed_block_is_reused() {
        let (device, take) = setup(100, 100);
        for _ in 0..5 {
            take(10).unwrap();
        }
        assert_eq!(device.allocations.get(), 1);
    }

    #[test]
    fn idle_blocks_are_given_back_when_the_device_is_short() {
        let (device, take) = setup(100, 1000);
        take(60).unwrap();
        let _held = take(70).unwrap();
        assert_eq!(device.free.get(), 30);
    }

    #[test]
    fn running_out_names_the_size_and_leaves_the_pool_usable() {
        for capacity in [100 * MIB, 1000 * MIB] {
            let (_, take) = setup(100 * MIB, capacity);
            let held = take(60 * MIB).unwrap();
            let error = take(50 * MIB).err().unwrap();
            assert_eq!(error.kind(), ErrorKind::OutOfMemory);
            assert!(error.to_string().contains("50 MiB beside the 60 MiB"), "{error}");
            drop(held);
            take(100 * MIB).unwrap();
        }
    }

    #[test]
    fn changing_sizes_do_not_pile_up() {
        let total = 1 << 40;
        let (device, take) = setup(total, total);
        for size in 1..=300 {
            take(size * MIB).unwrap();
        }
        assert!(total - device.free.get() <= 600 * MIB + SLACK);
    }

    #[test]
    fn a_confinement_lasts_until_the_last_of_several_ends() {
        let pool = Pool::new(1000, 1000);
        let cached_after = |sizes: [u64; 2]| {
            drop(sizes.map(|bytes| pool.take(bytes, bytes, || Ok(())).unwrap()));
            pool.usage().cached
        };
        let (first, second) = (pool.confine(100), pool.confine(100));
        assert!(cached_after([40, 70]) <= 100);
        drop(first);
        assert!(cached_after([40, 70]) <= 100);
        drop(second);
        assert_eq!(cached_after([40, 70]), 110);
    }

    #[test]
    fn size_classes_are_padded_and_close() {
        for bytes in [0, 1, 511, 512, 513, 100_000, 256 * MIB, 256 * MIB + 1, (1 << 40) + 7] {
            let class = size_class(bytes);
            assert!(class >= bytes && class.is_multiple_of(512));
            assert!(class <= bytes + (bytes / 16).max(512));
        }
    }
}
