//! Text and lists that the caller owns, and text that is lent to it.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::sync::Mutex;
use voxmill::Result;
use voxmill_base::{bail, error, lock};

/// The argument `name` as text.
///
/// # Safety
/// The pointer is NULL, or leads to bytes that end with a zero and stay as they are for `'a`.
pub unsafe fn text_at<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    if pointer.is_null() {
        bail!(Value, "{name} is NULL, and must be text");
    }
    // SAFETY: it is not NULL, and the caller promises the rest.
    let text = unsafe { CStr::from_ptr(pointer) };
    text.to_str().map_err(|cause| {
        error!(Value, "{name} is not UTF-8, from its byte {} on", cause.valid_up_to())
    })
}

/// The argument `name` as a list. An empty one may be NULL.
///
/// # Safety
/// The pointer is NULL, or leads to `count` items that stay as they are for `'a`.
pub unsafe fn items_at<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    ensure_list(pointer, count, name)?;
    // SAFETY: it is aligned, not NULL and not too long, and the caller promises the rest.
    Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
}

/// Refuses a pointer that cannot lead to `count` items.
pub fn ensure_list<T>(pointer: *const T, count: usize, name: &str) -> Result<()> {
    if count > 0 && pointer.is_null() {
        bail!(Value, "{name} is NULL, and must be an address");
    }
    if count > 0 && !pointer.is_aligned() {
        bail!(Value, "{name} is at an address that is no multiple of {}", align_of::<T>());
    }
    if count > isize::MAX as usize / size_of::<T>() {
        bail!(Value, "{name} cannot be {count} items long");
    }
    Ok(())
}

/// A zero within the text would end it early, and is replaced.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// The text that an object has lent to C, which lasts as long as the object.
#[derive(Default)]
pub struct Texts(Mutex<BTreeSet<CString>>);

impl Texts {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeSet::new()))
    }

    pub fn lend(&self, text: &str) -> *const c_char {
        let (text, mut kept) = (c_string(text), lock(&self.0));
        if !kept.contains(&text) {
            kept.insert(text.clone());
        }
        kept.get(&text).map_or(std::ptr::null(), |text| text.as_ptr())
    }

    /// NULL for no text.
    pub fn lend_any(&self, text: Option<impl AsRef<str>>) -> *const c_char {
        text.map_or(std::ptr::null(), |text| self.lend(text.as_ref()))
    }
}
