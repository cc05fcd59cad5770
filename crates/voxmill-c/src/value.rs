//! Arrays, tables, numbers and lists, behind one type of handle.

use crate::constants::*;
use crate::error::{giving, vxm_error};
use crate::handle::{Object, handle_for, object};
use crate::pointer::{Texts, text_at};
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;
use voxmill::internal::registry::Value;
use voxmill::{Array, Result, Scalar};
use voxmill_base::{bail, error};
use voxmill_io::Header;

/// An array, a table, a number, or a list of those. Only an array's pixels ever change.
#[derive(Default)]
pub struct vxm_value {
    pub value: Value,
    /// What is known about an array's axes, if anything is.
    pub header: Option<Header>,
    /// What the steps saved, for a pipeline's last result.
    pub saved: Vec<(String, Arc<vxm_value>)>,
    pub warnings: Vec<String>,
    pub texts: Texts,
}

impl Object for vxm_value {
    const NAME: &'static str = "vxm_value";
}

impl vxm_value {
    pub fn new(value: Value) -> Self {
        Self { value, ..Self::default() }
    }

    pub fn image(array: Array, header: Option<Header>) -> Self {
        Self { header, ..Self::new(Value::Array(array)) }
    }

    /// The array that the argument `name` must be.
    pub fn array(&self, name: &str) -> Result<&Array> {
        match &self.value {
            Value::Array(array) => Ok(array),
            other => bail!(Type, "{name} is {other}, and must be an array"),
        }
    }
}

/// What `vxm_value_describe` tells.
#[repr(C)]
pub struct vxm_value_info {
    kind: vxm_kind,
    /// A list's items or a table's rows, and otherwise 0.
    length: usize,
    /// A table's columns, and otherwise 0.
    column_count: usize,
    /// Text itself, or any other value in a few words.
    text: *const c_char,
    /// For a pipeline's result, the names that its steps saved, one a line, or NULL.
    saved: *const c_char,
    /// What the call that gave this value was unsure of, one warning a line, or NULL.
    warnings: *const c_char,
}

fn kind_of(value: &Value) -> vxm_kind {
    match value {
        Value::None => VXM_KIND_NONE,
        Value::Number(Scalar::Bool(_)) => VXM_KIND_BOOL,
        Value::Number(Scalar::Int(_)) => VXM_KIND_INTEGER,
        Value::Number(Scalar::Complex(..)) => VXM_KIND_COMPLEX,
        Value::Number(_) => VXM_KIND_REAL,
        Value::Text(_) | Value::Path(_) | Value::Loaded(..) => VXM_KIND_TEXT,
        Value::List(_) => VXM_KIND_LIST,
        Value::Array(_) | Value::Operand(_) => VXM_KIND_ARRAY,
        Value::Table(_) => VXM_KIND_TABLE,
    }
}

/// What kind of value it is, and what came with it.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_value_describe(
    value: *const vxm_value,
    result: Option<&mut MaybeUninit<vxm_value_info>>,
) -> *mut vxm_error {
    giving(result, || {
        let vxm_value { value, saved, warnings, texts, .. } = &*object(value, "value")?;
        let (length, column_count) = match value {
            Value::List(items) => (items.len(), 0),
            Value::Table(table) => (table.len(), table.columns().count()),
            _ => (0, 0),
        };
        let text = match value {
            Value::Text(text) => texts.lend(text),
            other => texts.lend(&other.to_string()),
        };
        let lines = |all: Vec<&str>| texts.lend_any((!all.is_empty()).then(|| all.join("\n")));
        Ok(vxm_value_info {
            kind: kind_of(value),
            length,
            column_count,
            text,
            saved: lines(saved.iter().map(|it| it.0.as_str()).collect()),
            warnings: lines(warnings.iter().map(String::as_str).collect()),
        })
    })
}

fn number_from(value: *const vxm_value) -> Result<Scalar> {
    match &object(value, "value")?.value {
        Value::Number(number) => Ok(*number),
        other => bail!(Type, "value is {other}, and must be a number"),
    }
}

fn integer_from<T: TryFrom<i128>>(value: *const vxm_value, name: &str) -> Result<T> {
    let number = number_from(value)?;
    let whole =
        number.to_i128().ok_or_else(|| error!(Type, "value is {number}, not an integer"))?;
    whole.try_into().map_err(|_| error!(Overflow, "value is {number}, which does not fit {name}"))
}

/// An integer, or a truth value as 0 or 1.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_value_integer(
    value: *const vxm_value,
    result: Option<&mut MaybeUninit<i64>>,
) -> *mut vxm_error {
    giving(result, || integer_from(value, "int64_t"))
}

/// The same for one that may be too large for that, such as the greatest in an array of uint64.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_value_unsigned(
    value: *const vxm_value,
    result: Option<&mut MaybeUninit<u64>>,
) -> *mut vxm_error {
    giving(result, || integer_from(value, "uint64_t"))
}

/// Any number but a complex one.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_value_real(
    value: *const vxm_value,
    result: Option<&mut MaybeUninit<f64>>,
) -> *mut vxm_error {
    giving(result, || match number_from(value)? {
        number if number.is_complex() => bail!(Type, "value is {number}, not a real number"),
        number => Ok(number.to_f64()),
    })
}

/// A complex number.
#[repr(C)]
pub struct vxm_complex {
    real: f64,
    imag: f64,
}

/// Any number.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_value_complex(
    value: *const vxm_value,
    result: Option<&mut MaybeUninit<vxm_complex>>,
) -> *mut vxm_error {
    giving(result, || {
        let [real, imag] = number_from(value)?.to_complex();
        Ok(vxm_complex { real, imag })
    })
}

/// One item of a list, such as one of an operation's several results.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_value_item(
    value: *const vxm_value,
    index: usize,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || match &object(value, "value")?.value {
        Value::List(items) => match items.get(index) {
            Some(item) => Ok(vxm_value::new(item.clone()).into_handle()),
            None => bail!(Index, "index is {index}, and the list has {} items", items.len()),
        },
        other => bail!(Type, "value is {other}, and must be a list"),
    })
}

/// What a step saved under a name, from the result of its pipeline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_value_saved(
    value: *const vxm_value,
    name: *const c_char,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        // SAFETY: the caller passes a string.
        let (name, value) = (unsafe { text_at(name, "name") }?, object(value, "value")?);
        match value.saved.iter().find(|saved| saved.0.eq_ignore_ascii_case(name)) {
            Some(saved) => Ok(handle_for(saved.1.clone())),
            None => {
                let names = Vec::from_iter(value.saved.iter().map(|saved| &saved.0));
                bail!(Value, "name is {name:?}, and the steps saved {names:?}")
            }
        }
    })
}
