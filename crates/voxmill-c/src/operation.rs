//! The registry's operations, described for C and called from it.

use crate::argument::{Given, entries_from, vxm_arguments};
use crate::coercion::coerced;
use crate::constants::*;
use crate::error::{giving, vxm_error};
use crate::handle::Object;
use crate::options::unknown;
use crate::pointer::{Texts, text_at};
use crate::value::vxm_value;
use rustc_hash::FxHashMap;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::LazyLock;
use voxmill::internal::ErrorContext;
use voxmill::internal::registry::{self, Call, Kind, Operation, Value};
use voxmill::{Device, Error, Result};
use voxmill_base::{bail, error, warning};

static OPERATIONS: LazyLock<Vec<&Operation>> = LazyLock::new(registry::operations);
static BY_NAME: LazyLock<FxHashMap<&str, &Operation>> =
    LazyLock::new(|| OPERATIONS.iter().map(|&operation| (operation.name, operation)).collect());
static TEXTS: Texts = Texts::new();

fn find(name: &str) -> Result<&'static Operation> {
    BY_NAME.get(name).copied().ok_or_else(|| unknown("operation", name, BY_NAME.keys().copied()))
}

/// What `vxm_operation_describe` tells. Its text lasts as long as the process.
#[repr(C)]
pub struct vxm_operation_info {
    /// Such as "filters".
    family: *const c_char,
    /// What it does, in a line.
    summary: *const c_char,
    /// All of its documentation, in Markdown.
    doc: *const c_char,
    parameter_count: usize,
    /// The kinds that its result may have.
    gives: vxm_kind,
}

/// What `vxm_parameter_describe` tells. Its text lasts as long as the process.
#[repr(C)]
pub struct vxm_parameter_info {
    name: *const c_char,
    doc: *const c_char,
    /// What it takes, in words, with its range or its choices.
    allowed: *const c_char,
    /// Its default as Python writes it, or NULL if it must be given.
    default_value: *const c_char,
    /// The kinds that it is declared to take.
    takes: vxm_kind,
}

fn kinds(kind: Kind) -> vxm_kind {
    const NUMBER: vxm_kind = VXM_KIND_BOOL | VXM_KIND_INTEGER | VXM_KIND_REAL;
    match kind {
        Kind::Array => VXM_KIND_ARRAY,
        Kind::Out => VXM_KIND_ARRAY | VXM_KIND_NONE,
        Kind::Operand => VXM_KIND_ARRAY | NUMBER,
        Kind::Bool => VXM_KIND_BOOL,
        Kind::Integer => VXM_KIND_INTEGER,
        Kind::Real => VXM_KIND_REAL,
        Kind::Number => NUMBER,
        Kind::Choice(_) | Kind::DType | Kind::Text | Kind::File => VXM_KIND_TEXT,
        Kind::Table => VXM_KIND_TABLE,
        Kind::Optional(inner) => kinds(*inner) | VXM_KIND_NONE,
        Kind::List(_) | Kind::Pair(_) => VXM_KIND_LIST,
        Kind::Either(first, second) => kinds(*first) | kinds(*second),
    }
}

/// With complex numbers, if there are any numbers and those may be.
fn widened(kinds: vxm_kind, is_complex: bool) -> vxm_kind {
    if is_complex && kinds & VXM_KIND_REAL != 0 { kinds | VXM_KIND_COMPLEX } else { kinds }
}

/// How many operations there are.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_operation_count(result: Option<&mut MaybeUninit<usize>>) -> *mut vxm_error {
    giving(result, || Ok(OPERATIONS.len()))
}

/// The name of one of them. They are in order by family, and then by name.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_operation_name(
    index: usize,
    result: Option<&mut MaybeUninit<*const c_char>>,
) -> *mut vxm_error {
    giving(result, || match OPERATIONS.get(index) {
        Some(operation) => Ok(TEXTS.lend(operation.name)),
        None => bail!(Index, "index is {index}, and there are {} operations", OPERATIONS.len()),
    })
}

/// An operation's documentation, and how many parameters it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_operation_describe(
    operation: *const c_char,
    result: Option<&mut MaybeUninit<vxm_operation_info>>,
) -> *mut vxm_error {
    giving(result, || {
        // SAFETY: the caller passes a string.
        let operation = find(unsafe { text_at(operation, "operation") }?)?;
        let takes_complex = operation.parameters.iter().any(|it| it.takes_complex);
        Ok(vxm_operation_info {
            family: TEXTS.lend(operation.family().name),
            summary: TEXTS.lend(&operation.summary()),
            doc: TEXTS.lend(operation.doc),
            parameter_count: operation.parameters.len(),
            gives: match operation.returns {
                Kind::Operand => VXM_KIND_ARRAY,
                other => widened(kinds(other), takes_complex),
            },
        })
    })
}

/// One of an operation's parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_parameter_describe(
    operation: *const c_char,
    index: usize,
    result: Option<&mut MaybeUninit<vxm_parameter_info>>,
) -> *mut vxm_error {
    giving(result, || {
        // SAFETY: the caller passes a string.
        let Operation { name, parameters, .. } = find(unsafe { text_at(operation, "operation") }?)?;
        let Some(parameter) = parameters.get(index) else {
            bail!(Index, "index is {index}, and {name} has {} parameters", parameters.len());
        };
        Ok(vxm_parameter_info {
            name: TEXTS.lend(parameter.name),
            doc: TEXTS.lend(parameter.doc),
            allowed: TEXTS.lend(&parameter.allowed()),
            default_value: TEXTS.lend_any(parameter.default.map(|it| it().to_string())),
            takes: widened(kinds(parameter.kind), parameter.takes_complex),
        })
    })
}

/// What was given for each parameter.
fn placed<'a>(
    operation: &Operation,
    entries: &'a [(String, Given)],
) -> Result<Vec<Option<&'a Value>>> {
    let names = operation.parameters.iter().map(|parameter| parameter.name);
    let mut positions = (0..).zip(operation.parameters).filter(|it| !it.1.keyword_only);
    let mut values = vec![None; operation.parameters.len()];
    for (name, given) in entries {
        let index = if name.is_empty() {
            positions.next().ok_or_else(|| error!(Type, "too many arguments go by position"))?.0
        } else {
            let found = names.clone().position(|known| known == name);
            found.ok_or_else(|| unknown("parameter", name, names.clone()))?
        };
        let name = operation.parameters[index].name;
        if values[index].replace(given.value(name)?).is_some() {
            bail!(Type, "{name} is given both by position and by name");
        }
    }
    Ok(values)
}

fn device_of(value: &Value) -> Option<&Device> {
    match value {
        Value::Array(array) => Some(array.device()),
        Value::List(items) => items.iter().find_map(device_of),
        _ => None,
    }
}

fn bound(operation: &'static Operation, entries: &[(String, Given)]) -> Result<Call> {
    let values = placed(operation, entries)?;
    let given = operation.parameters.iter().zip(&values).enumerate();
    let given = given.filter_map(|(index, (parameter, value))| Some((index, parameter, (*value)?)));
    let mut call = Call::new(operation);
    for (index, parameter, value) in given.clone() {
        // Where numbers that stand for an array go.
        let device = || match parameter.on_host {
            true => Ok(Device::cpu()),
            false => {
                let found = given.clone().filter(|it| !it.1.on_host).find_map(|it| device_of(it.2));
                found.cloned().map_or_else(Device::best, Ok)
            }
        };
        let blame = |cause: Error| Error::new(cause.kind(), format!("{}: {cause}", parameter.name));
        call.set(index, coerced(parameter.kind, value.clone(), &device).map_err(blame)?);
    }
    Ok(call)
}

/// Runs an operation on the device of its arrays. Names and defaults are as in Python.
///
/// Several results come as a list. With the argument "out", the result shares that array's pixels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_call(
    operation: *const c_char,
    arguments: *const vxm_arguments,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        // SAFETY: the caller passes a string.
        let operation = find(unsafe { text_at(operation, "operation") }?)?;
        let call = bound(operation, &entries_from(arguments, "arguments")?);
        let call = call.map_err(|error| error.in_operation(operation.name))?;
        let (value, warnings) = warning::collected(|| call.run());
        Ok(vxm_value { warnings, ..vxm_value::new(value?) }.into_handle())
    })
}
