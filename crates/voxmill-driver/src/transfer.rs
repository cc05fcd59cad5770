//! Copies between ordinary host memory and a device.
//!
//! The bus is only fast from pinned memory, pinning is too slow to do for each array, and one
//! thread copies at a fraction of the bus's speed. So several threads each copy pieces through a
//! lane of two small pinned slots, filling one while the other is on the bus.

use crate::backlog::is_pending;
use crate::handle::Handle;
use crate::status::Status;
use crate::{Buffer, Context};
use cl3::command_queue::*;
use cl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, create_buffer};
use rayon::prelude::*;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use voxmill_base::{HostBytes, Result, interrupt, lock, threads};

const SLOT_BYTES: usize = 1 << 20;
/// More than this fill the bus no better, and crowd out the driver's own threads.
const MAX_LANES: usize = 12;
/// Up to this size the calling thread copies by itself.
const DIRECT_BYTES: usize = 256 << 10;

/// Pinned host memory, and the transfer that may still be using it.
struct Slot {
    /// The mapping's address, as a number so that the slot can move between threads.
    address: usize,
    transfer: Option<Handle>,
    _memory: Handle,
}

pub(crate) struct Lane([Slot; 2]);

impl Slot {
    fn new(context: &Context) -> Result<Self> {
        const ACTION: &str = "pinning host memory";
        let queue = context.queue()?;
        // SAFETY: no host memory is passed.
        let memory = unsafe {
            create_buffer(context.context.raw(), CL_MEM_ALLOC_HOST_PTR, SLOT_BYTES, null_mut())
        };
        let memory = Handle::memory(memory.when(ACTION)?);
        let (mut address, access) = (null_mut(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the range is the whole buffer, which no kernel ever uses.
        let event = unsafe {
            let raw = memory.raw();
            enqueue_map_buffer(
                queue,
                raw,
                CL_BLOCKING,
                access,
                0,
                SLOT_BYTES,
                &mut address,
                0,
                null(),
            )
        };
        Handle::event(event.when(ACTION)?);
        Ok(Self { address: address as usize, transfer: None, _memory: memory })
    }

    /// The slot's bytes, once its last transfer is over.
    fn settled(&mut self) -> Result<&mut [u8]> {
        if let Some(event) = self.transfer.take() {
            let waited = cl3::event::wait_for_events(&[event.raw()]);
            // If it is the wait that failed, the transfer may still be running.
            if waited.is_err() && is_pending(&event).unwrap_or(true) {
                self.transfer = Some(event);
            }
            waited.when("waiting for a transfer")?;
        }
        // SAFETY: the mapping has this size and lives as long as the slot, no transfer is using
        // it, and `&mut self` keeps other threads out.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.address as *mut u8, SLOT_BYTES) })
    }
}

impl Context {
    /// A new buffer with these bytes. The last transfers may still be running on return.
    pub fn upload(&self, source: &[u8]) -> Result<Buffer> {
        self.upload_from(source.len(), |offset, piece| {
            piece.copy_from_slice(&source[offset..][..piece.len()])
        })
    }

    /// The same for `len` bytes, of which `fill` gives each piece from its offset, on several threads.
    pub fn upload_from(
        &self,
        len: usize,
        fill: impl Fn(usize, &mut [u8]) + Sync,
    ) -> Result<Buffer> {
        let (buffer, queue) = (self.buffer(len)?, || self.queue());
        self.counters.bytes_uploaded.fetch_add(len as u64, Relaxed);
        let write = |blocking, offset, bytes: &[u8]| {
            let (to, from, len) = (buffer.raw(), bytes.as_ptr().cast(), bytes.len());
            // SAFETY: the range lies in the buffer. The call either blocks or reads from a slot,
            // which is not touched again before the returned event is over.
            unsafe { enqueue_write_buffer(queue()?, to, blocking, offset, len, from, 0, null()) }
                .when("copying to the device")
                .map(Handle::event)
        };
        if len > DIRECT_BYTES {
            let piece = piece_bytes(len);
            self.in_lanes((0..len).step_by(piece), |lane, next| {
                while let Some((_, offset)) = next() {
                    interrupt::check()?;
                    lane.0.swap(0, 1);
                    let staged = &mut lane.0[0].settled()?[..piece.min(len - offset)];
                    fill(offset, staged);
                    lane.0[0].transfer = Some(write(CL_NON_BLOCKING, offset, staged)?);
                    flush(queue()?).when("copying to the device")?;
                }
                Ok(())
            })?;
        } else if len > 0 {
            self.in_lane(|lane| {
                lane.0.swap(0, 1);
                let staged = &mut lane.0[0].settled()?[..len];
                fill(0, staged);
                lane.0[0].transfer = Some(write(CL_NON_BLOCKING, 0, staged)?);
                Ok(())
            })?;
        }
        Ok(buffer)
    }

    /// Fills `target` from the buffer, starting `offset` bytes in. Waits for the work before it.
    pub fn download(&self, buffer: &Buffer, offset: usize, target: &mut [u8]) -> Result<()> {
        let (range, piece) = (offset..offset + target.len(), piece_bytes(target.len()));
        if target.len() > DIRECT_BYTES {
            return self.download_pieces(
                buffer,
                range,
                piece,
                target.chunks_mut(piece),
                <[u8]>::copy_from_slice,
            );
        }
        if target.is_empty() {
            return Ok(());
        }
        // A blocking read, or one into ordinary memory, takes nearly twice as long, and holds up
        // every other thread's calls meanwhile.
        self.in_lane(|Lane([_, slot])| {
            slot.transfer.iter().try_for_each(|earlier| self.poll(earlier))?;
            self.draining(|| {
                let read = self.read(buffer, offset, &mut slot.settled()?[..target.len()])?;
                self.poll(slot.transfer.insert(read))?;
                target.copy_from_slice(&slot.settled()?[..target.len()]);
                Ok(())
            })
        })
    }

    /// Hands a range of the buffer to `consume` in pieces of `piece` bytes, at most 1 MiB, each
    /// with the next of `receivers`. Pieces arrive on several threads, straight from the bus.
    pub fn download_pieces<R>(
        &self,
        buffer: &Buffer,
        range: Range<usize>,
        piece: usize,
        mut receivers: impl ExactSizeIterator<Item = R> + Send,
        consume: impl Fn(R, &[u8]) + Sync,
    ) -> Result<()> {
        if range.len() <= piece.min(DIRECT_BYTES) {
            let mut bytes = HostBytes::zeroed(range.len())?;
            self.download(buffer, range.start, &mut bytes)?;
            receivers.next().into_iter().for_each(|receiver| consume(receiver, &bytes));
            return Ok(());
        }
        self.catch_up()?;
        self.in_lanes(receivers, |lane, next| {
            let mut arriving = None;
            loop {
                interrupt::check()?;
                lane.0.swap(0, 1);
                let mut requested = None;
                if let Some((index, receiver)) = next() {
                    let start = range.start + index * piece;
                    let staged = &mut lane.0[0].settled()?[..piece.min(range.end - start)];
                    requested = Some((receiver, staged.len()));
                    lane.0[0].transfer = Some(self.read(buffer, start, staged)?);
                    flush(self.queue()?).when("copying from the device")?;
                }
                if let Some((receiver, len)) = std::mem::replace(&mut arriving, requested) {
                    consume(receiver, &lane.0[1].settled()?[..len]);
                }
                if arriving.is_none() {
                    return Ok(());
                }
            }
        })
    }

    fn read(&self, buffer: &Buffer, offset: usize, target: &mut [u8]) -> Result<Handle> {
        let (queue, to, len) = (self.queue()?, target.as_mut_ptr().cast(), target.len());
        buffer.check_range(offset, len)?;
        self.counters.bytes_downloaded.fetch_add(len as u64, Relaxed);
        // SAFETY: the range was checked. The call writes to a slot, which is not touched again
        // before the returned event is over.
        unsafe {
            enqueue_read_buffer(queue, buffer.raw(), CL_NON_BLOCKING, offset, len, to, 0, null())
        }
        .when("copying from the device")
        .map(Handle::event)
    }

    /// Runs `work` on several threads, each with a lane and a function that deals the next piece.
    fn in_lanes<P>(
        &self,
        pieces: impl ExactSizeIterator<Item = P> + Send,
        work: impl Fn(&mut Lane, &dyn Fn() -> Option<(usize, P)>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.queue()?;
        let most = if self.capabilities().thread_safe { MAX_LANES } else { 1 };
        let lanes = pieces.len().min(most).min(threads::count()?);
        let pieces = Mutex::new(pieces.enumerate());
        threads::parallel(|| {
            let serve = |_| self.in_lane(|lane| work(lane, &|| lock(&pieces).next()));
            (0..lanes).into_par_iter().try_for_each(serve)
        })?
    }

    fn in_lane(&self, work: impl FnOnce(&mut Lane) -> Result<()>) -> Result<()> {
        self.queue()?;
        let idle = lock(&self.idle_lanes).pop();
        let mut lane = match idle {
            Some(lane) => lane,
            None => Lane([Slot::new(self)?, Slot::new(self)?]),
        };
        let outcome = work(&mut lane);
        lock(&self.idle_lanes).push(lane);
        outcome
    }
}

/// Smaller transfers are cut finer, so that every lane still has work.
fn piece_bytes(total: usize) -> usize {
    (total / MAX_LANES).next_multiple_of(4096).clamp(DIRECT_BYTES, SLOT_BYTES)
}
