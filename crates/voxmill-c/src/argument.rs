//! The arguments of a call, collected one by one.

use crate::constants::{address_from, vxm_address};
use crate::error::{giving, guarded, vxm_error};
use crate::handle::{Object, object};
use crate::pointer::{items_at, text_at};
use crate::value::vxm_value;
use serde_json::Value as Json;
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};
use voxmill::internal::registry::Value;
use voxmill::{Argument, Result, Sampler, Scalar};
use voxmill_base::{bail, error, lock};

/// The most items in a list or bytes in a struct. More belong in an array.
pub const MAX_ITEMS: usize = 1 << 20;

#[derive(Clone)]
pub enum Given {
    Value(Value),
    /// One that only a kernel takes.
    Kernel(Argument),
}

impl Given {
    pub fn value(&self, name: &str) -> Result<&Value> {
        match self {
            Self::Value(value) => Ok(value),
            Self::Kernel(other) => bail!(Type, "{name} is {other}, which only a kernel takes"),
        }
    }
}

/// Each with its name, which is empty if it goes by position.
pub type Entries = Arc<Vec<(String, Given)>>;

/// The arguments of an operation or a kernel, or the options of a pipeline or a file.
///
/// Each `vxm_set_` function gives one by name, in place of any earlier one of that name. The name ""
/// gives the next one by position. A call leaves them as they are, so they can be used again.
#[derive(Default)]
pub struct vxm_arguments(Mutex<Entries>);

impl Object for vxm_arguments {
    const NAME: &'static str = "vxm_arguments";
}

/// The arguments as they are now, whatever another thread sets during the call.
pub fn entries_from(handle: *const vxm_arguments, name: &str) -> Result<Entries> {
    let arguments = object(handle, name)?;
    Ok(lock(&arguments.0).clone())
}

/// The body of a `vxm_set_` function.
///
/// # Safety
/// As for [`text_at`].
unsafe fn set(
    arguments: *const vxm_arguments,
    name: *const c_char,
    given: impl FnOnce() -> Result<Given>,
) -> *mut vxm_error {
    guarded(|| {
        // SAFETY: the caller promises it.
        let (name, arguments) =
            (unsafe { text_at(name, "name") }?, object(arguments, "arguments")?);
        let (given, mut shared) = (given()?, lock(&arguments.0));
        let entries = Arc::make_mut(&mut shared);
        match entries.iter_mut().find(|entry| entry.0 == name && !name.is_empty()) {
            Some(entry) => entry.1 = given,
            None => entries.push((name.to_owned(), given)),
        }
        Ok(())
    })
}

fn number(number: impl Into<Scalar>) -> Result<Given> {
    Ok(Given::Value(Value::Number(number.into())))
}

/// The caller's items as a list.
///
/// # Safety
/// As for [`items_at`].
unsafe fn list<T: Copy>(
    values: *const T,
    count: usize,
    convert: impl Fn(T) -> Result<Value>,
) -> Result<Given> {
    if count > MAX_ITEMS {
        bail!(Value, "count is {count}, and a list has at most {MAX_ITEMS} items");
    }
    // SAFETY: the caller promises it.
    let items = unsafe { items_at(values, count, "values") }?.iter().copied();
    Ok(Given::Value(Value::List(items.map(convert).collect::<Result<_>>()?)))
}

fn value_of_json(json: Json) -> Result<Value> {
    Ok(match json {
        Json::Null => Value::None,
        Json::Bool(truth) => truth.into(),
        Json::Number(number) => match number.as_i128() {
            Some(whole) => Value::Number(Scalar::Int(whole)),
            None => number.as_f64().unwrap_or(f64::NAN).into(),
        },
        Json::String(text) => Value::Text(text),
        Json::Array(items) => {
            Value::List(items.into_iter().map(value_of_json).collect::<Result<_>>()?)
        }
        Json::Object(_) => bail!(Type, "json holds an object, which no parameter takes"),
    })
}

/// No arguments yet.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_arguments_new(
    result: Option<&mut MaybeUninit<*mut vxm_arguments>>,
) -> *mut vxm_error {
    giving(result, || Ok(vxm_arguments::default().into_handle()))
}

/// An array, a table, or any other result. The arguments keep it alive, even if its handle is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_value(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    value: *const vxm_value,
) -> *mut vxm_error {
    let given = || Ok(Given::Value(object(value, "value")?.value.clone()));
    // SAFETY: the caller passes a string.
    unsafe { set(arguments, name, given) }
}

/// A list of those, such as the arrays for "stack".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_values(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    count: usize,
    values: *const *mut vxm_value,
) -> *mut vxm_error {
    let item = |value: *mut vxm_value| Ok(object(value, "one of values")?.value.clone());
    // SAFETY: the caller passes a string, and `count` values.
    unsafe { set(arguments, name, || list(values, count, item)) }
}

/// False for 0, and otherwise true.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_bool(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    value: i32,
) -> *mut vxm_error {
    // SAFETY: the caller passes a string.
    unsafe { set(arguments, name, || number(value != 0)) }
}

/// A whole number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_integer(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    value: i64,
) -> *mut vxm_error {
    // SAFETY: the caller passes a string.
    unsafe { set(arguments, name, || number(value)) }
}

/// A list of whole numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_integers(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    count: usize,
    values: *const i64,
) -> *mut vxm_error {
    // SAFETY: the caller passes a string, and `count` values.
    unsafe { set(arguments, name, || list(values, count, |it| Ok(Value::Number(it.into())))) }
}

/// A real number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_real(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    value: f64,
) -> *mut vxm_error {
    // SAFETY: the caller passes a string.
    unsafe { set(arguments, name, || number(value)) }
}

/// A list of real numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_reals(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    count: usize,
    values: *const f64,
) -> *mut vxm_error {
    // SAFETY: the caller passes a string, and `count` values.
    unsafe { set(arguments, name, || list(values, count, |it| Ok(it.into()))) }
}

/// A complex number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_complex(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    real: f64,
    imag: f64,
) -> *mut vxm_error {
    // SAFETY: the caller passes a string.
    unsafe { set(arguments, name, || number(Scalar::Complex(real, imag))) }
}

/// Text, a choice such as "nearest", an element type such as "uint16", or a file's path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_text(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    text: *const c_char,
) -> *mut vxm_error {
    // SAFETY: the caller passes two strings.
    unsafe { set(arguments, name, || Ok(Given::Value(text_at(text, "text")?.into()))) }
}

/// Anything else, as JSON: null for Python's None, a list of text, or a list of lists.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_json(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    json: *const c_char,
) -> *mut vxm_error {
    let parsed = |text| {
        let json = serde_json::from_str(text).map_err(|cause| error!(Value, "json: {cause}"))?;
        value_of_json(json).map(Given::Value)
    };
    // SAFETY: the caller passes two strings.
    unsafe { set(arguments, name, || parsed(text_at(json, "json")?)) }
}

/// For a kernel, a struct as its bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_bytes(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    data: *const c_void,
    size: usize,
) -> *mut vxm_error {
    let given = || {
        if size > MAX_ITEMS {
            bail!(Value, "size is {size}, and a struct has at most {MAX_ITEMS} bytes");
        }
        // SAFETY: the caller passes `size` bytes.
        Ok(Given::Kernel(Argument::from_bytes(unsafe { items_at(data.cast(), size, "data") }?)))
    };
    // SAFETY: the caller passes a string.
    unsafe { set(arguments, name, given) }
}

/// For a kernel's `__local` pointer, so many bytes for each work-group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_local_memory(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    size: usize,
) -> *mut vxm_error {
    // SAFETY: the caller passes a string.
    unsafe { set(arguments, name, || Ok(Given::Kernel(Argument::local_memory(size)))) }
}

/// For a kernel's `sampler_t`. With `linear` it interpolates, and with `normalized` positions run
/// from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_set_sampler(
    arguments: *mut vxm_arguments,
    name: *const c_char,
    address: vxm_address,
    linear: i32,
    normalized: i32,
) -> *mut vxm_error {
    let sampler = Sampler::default().linear(linear != 0).normalized(normalized != 0);
    let given = || Ok(Given::Kernel(sampler.address(address_from(address)?).into()));
    // SAFETY: the caller passes a string.
    unsafe { set(arguments, name, given) }
}
