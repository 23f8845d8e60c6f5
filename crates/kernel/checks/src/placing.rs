//! Shows each instruction to each rule, and finds a probe's rule again.

use ir::edit::{self, Definitions};
use ir::{Function, Probe};

use crate::rules::BY_FILE;
use crate::{Context, Placement, Question, Rule};

fn all_rules() -> impl Iterator<Item = &'static Rule> {
    BY_FILE.iter().copied().flatten()
}

/// The rule that a probe names. Only a kernel that was written by hand can name none.
pub fn rule_of(probe: &Probe) -> Option<&'static Rule> {
    all_rules().find(|rule| rule.name == probe.rule)
}

/// Adds the probes of all rules that look at instructions. Needs ordered blocks.
pub fn place(function: &mut Function) {
    let context = Context { definitions: Definitions::of(function) };
    edit::rewrite(function, |builder, instruction| {
        edit::keep(builder, instruction.clone());
        for rule in all_rules() {
            if let Placement::AtInstruction(ask) = rule.placement
                && let Some(Question { condition, operands }) = ask(builder, &instruction, &context)
            {
                rule.probe(builder, condition, &operands);
            }
        }
    });
}

#[test]
fn no_two_rules_share_a_name() {
    let names: std::collections::BTreeSet<&str> = all_rules().map(|rule| rule.name).collect();
    assert_eq!(names.len(), all_rules().count());
}
