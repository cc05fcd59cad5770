//! Compiles many formulas as one program, since most of a small program's cost is fixed.

use super::gpu::{self, Formula};
use super::{Input, Program};
use crate::Device;
use std::cell::RefCell;
use std::collections::BTreeMap;
use voxmill_base::Result;

thread_local! {
    /// The formulas of the rehearsal that this thread is in, by their keys.
    static REHEARSED: RefCell<Option<BTreeMap<String, Formula>>> = const { RefCell::new(None) };
}

/// Builds for `device` every formula that `rehearsal` evaluates, which it should do natively.
pub fn compile_formulas(device: &Device, rehearsal: impl FnOnce() -> Result<()>) -> Result<()> {
    let Some(gpu) = device.gpu()? else { return Ok(()) };
    REHEARSED.set(Some(BTreeMap::new()));
    let (outcome, formulas) = (rehearsal(), REHEARSED.take());
    outcome.and_then(|()| gpu::build_together(gpu, &formulas.unwrap_or_default()))
}

pub(super) fn note(program: &Program, inputs: &[Input]) {
    REHEARSED.with_borrow_mut(|formulas| {
        if let Some(formulas) = formulas {
            let forms = gpu::forms_of(inputs);
            formulas.insert(gpu::key_of(program, &forms), (program.clone(), forms));
        }
    });
}
