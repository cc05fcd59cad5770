//! The shared graph behind an expression. Nothing here recurses, so no formula overflows the stack.

use super::{Expr, Node};
use crate::Array;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

pub(super) struct Entry {
    pub node: Node,
    pub operands: Vec<Expr>,
    /// Whether an integer result stops at the ends of its type. It wraps unless that is decided.
    pub saturates: Option<bool>,
}

impl Entry {
    pub fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn array(&self) -> Option<&Array> {
        if let Node::Array(array) = &self.node { Some(array) } else { None }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.operands);
        while let Some(operand) = orphans.pop() {
            if let Some(mut entry) = Arc::into_inner(operand.0) {
                orphans.append(&mut entry.operands);
            }
        }
    }
}

/// The formulas' parts from left to right, each once and after its operands.
pub(super) fn parts_of(formulas: &[Expr]) -> Vec<&Expr> {
    let (mut parts, mut seen) = (Vec::with_capacity(32), FxHashSet::default());
    let mut open = Vec::with_capacity(32);
    open.extend(formulas.iter().rev().map(|it| (it, false)));
    while let Some((part, has_operands)) = open.pop() {
        if has_operands {
            parts.push(part);
        } else if Arc::strong_count(&part.0) == 1 || seen.insert(part.0.id()) {
            open.push((part, true));
            open.extend(part.0.operands.iter().rev().map(|it| (it, false)));
        }
    }
    parts
}

impl Expr {
    pub(super) fn apply<const N: usize>(node: Node, operands: [Self; N]) -> Self {
        Self(Arc::new(Entry { node, operands: operands.into(), saturates: None }))
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        parts_of(std::slice::from_ref(self)).into_iter().map(|part| &*part.0)
    }

    /// The formula with another node and `saturates` wherever `change` gives them.
    pub(super) fn changed(
        &self,
        mut change: impl FnMut(&Entry) -> Option<(Node, Option<bool>)>,
    ) -> Self {
        let mut new = FxHashMap::<_, Self>::default();
        for entry in self.entries() {
            let is_touched = entry.operands.iter().any(|it| new.contains_key(&it.0.id()));
            let kept = || is_touched.then(|| (entry.node.clone(), entry.saturates));
            if let Some((node, saturates)) = change(entry).or_else(kept) {
                let operands = entry.operands.iter().map(|it| new.get(&it.0.id()).unwrap_or(it));
                let changed = Entry { node, operands: operands.cloned().collect(), saturates };
                new.insert(entry.id(), Self(Arc::new(changed)));
            }
        }
        new.remove(&self.0.id()).unwrap_or_else(|| self.clone())
    }
}

impl std::fmt::Debug for Expr {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.entries().map(|entry| &entry.node)).finish()
    }
}
