//! When each of a plan's steps runs, and how long its result is kept.

use super::arguments::Argument;
use super::plan::{Action, Plan};
use crate::registry::Kind;

pub(super) struct Schedule {
    /// What does not depend on the channel runs first, and once.
    pub shared: Vec<usize>,
    pub varying: Vec<usize>,
    /// For each step, the one after which its result can go.
    pub last_users: Vec<Option<usize>>,
    /// For each step, whether a formula that it gives can run within its only user's pass.
    pub is_fused: Vec<bool>,
}

impl Schedule {
    pub fn of(plan: &Plan) -> Self {
        let steps = &plan.steps;
        let (varying, shared): (Vec<_>, Vec<_>) =
            (0..steps.len()).partition(|&it| steps[it].varies());
        let mut last_users: Vec<_> = (0..steps.len()).map(Some).collect();
        let mut is_fused = vec![true; steps.len()];
        for &step in shared.iter().chain(&varying) {
            for input in steps[step].action.inputs().iter().map(|it| it.step) {
                let is_needed_again = steps[step].varies() != steps[input].varies();
                let is_only_user = [Some(input), Some(step)].contains(&last_users[input]);
                is_fused[input] &=
                    is_only_user && !is_needed_again && takes_formula(&steps[step].action, input);
                last_users[input] = (!is_needed_again).then_some(step);
            }
        }
        for output in &plan.outputs {
            (last_users[output.slot.step], is_fused[output.slot.step]) = (None, false);
        }
        Self { shared, varying, last_users, is_fused }
    }
}

/// Whether an action is pointwise in another step's result.
fn takes_formula(action: &Action, input: usize) -> bool {
    let Action::Run(operation, arguments) = action else { return false };
    let given = operation.parameters.iter().zip(arguments);
    let mut uses =
        given.filter(|it| it.1.iter().flat_map(Argument::slots).any(|it| it.step == input));
    operation.returns == Kind::Operand
        && uses.all(|(parameter, it)| {
            parameter.kind.is_operand() && matches!(it, Some(Argument::Result(_)))
        })
}
