//! Handles. Each is a number in a table and not an address, so one that has been freed, is of the
//! wrong kind or was never a handle is found out without being followed.

use crate::error::{guarded, vxm_error};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::Any;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};
use voxmill::Result;
use voxmill_base::{bail, error, lock};

/// What a handle can stand for.
pub trait Object: Any + Send + Sync + Sized {
    /// Its type's name in C.
    const NAME: &'static str;

    fn into_handle(self) -> *mut Self {
        handle_for(Arc::new(self))
    }
}

struct Handles {
    live: FxHashMap<usize, (&'static str, Arc<dyn Any + Send + Sync>)>,
    /// Odd, so that no real object's address is taken for a handle.
    last: usize,
}

static HANDLES: Mutex<Handles> =
    Mutex::new(Handles { live: FxHashMap::with_hasher(FxBuildHasher), last: 0x10_0001 });

/// A new handle, which keeps the object alive.
pub fn handle_for<T: Object>(object: Arc<T>) -> *mut T {
    let mut handles = lock(&HANDLES);
    // The numbers can come round again only where a pointer has 32 bits.
    let number = loop {
        handles.last = handles.last.wrapping_add(2);
        if !handles.live.contains_key(&handles.last) {
            break handles.last;
        }
    };
    handles.live.insert(number, (T::NAME, object));
    std::ptr::without_provenance_mut(number)
}

/// The object behind the argument `name`. It outlives a `vxm_free` on another thread.
pub fn object<T: Object>(handle: *const T, name: &str) -> Result<Arc<T>> {
    let found = lock(&HANDLES).live.get(&handle.addr()).cloned();
    match found {
        Some((kind, object)) => {
            object.downcast().map_err(|_| error!(Type, "{name} is a {kind}, not a {}", T::NAME))
        }
        None if handle.is_null() => bail!(Value, "{name} is NULL, and must be a {}", T::NAME),
        None => bail!(Value, "{name} has been freed, or was never a {}", T::NAME),
    }
}

/// Frees a handle of any type. NULL is allowed, and freeing a handle twice is an error.
///
/// Whatever else uses the object, such as an array's device or a call on another thread, keeps it
/// alive, so handles can be freed in any order.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_free(handle: *const c_void) -> *mut vxm_error {
    guarded(|| {
        // The object is dropped after the lock, since that may wait for a device.
        let removed = lock(&HANDLES).live.remove(&handle.addr());
        if removed.is_none() && !handle.is_null() {
            bail!(Value, "handle has been freed already, or was never a handle");
        }
        Ok(())
    })
}

/// How many handles have not been freed. A leak checker cannot see those, so a test should ask.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_handle_count() -> usize {
    lock(&HANDLES).live.len()
}
