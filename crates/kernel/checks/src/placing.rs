//! Shows each instruction to each rule, finds a probe's rule again, and removes the probes that a launch does not need.

use ir::{BlockId, Holds, Kernel, Op, Probe, SiteKind, Space, Variable, edit};
use protocol::Checks;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::ranges::{Assumptions, Range};
use crate::rule::{Placement, Rule, Spread};
use crate::rules::BY_FILE;

/// Every one that there is.
pub fn all_rules() -> impl Iterator<Item = &'static Rule> {
    BY_FILE.iter().copied().flatten()
}

/// The rule that a probe names. Only a kernel that was written by hand can name none.
pub fn rule_of(probe: &Probe) -> Option<&'static Rule> {
    all_rules().find(|rule| rule.name == probe.rule)
}

/// Adds the probes of those rules that are placed at instructions. Needs ordered blocks.
pub fn place(kernel: &mut Kernel, rules: &[&Rule]) {
    for number in 0..kernel.functions.len() {
        let context = Context::of(kernel, &kernel.functions[number], Assumptions::default());
        edit::rewrite(&mut kernel.functions[number], |builder, instruction| {
            edit::keep(builder, instruction.clone());
            for rule in rules {
                if let Placement::AtInstruction(ask) = rule.placement
                    && let Some(question) = ask(builder, &instruction, &context)
                {
                    rule.probe(builder, question.condition, &question.operands);
                }
            }
        });
    }
    declare_absent_lanes(kernel);
}

/// In memory, what came from a lane that does not exist is unwritten, and a variable at its place is its origin.
fn declare_absent_lanes(Kernel { functions, variables, .. }: &mut Kernel) {
    let is_of_lanes = |probe| rule_of(probe).is_some_and(|rule| rule.spread() == Some(Spread::Lane));
    let mut seen = FxHashSet::default();
    for instruction in functions.iter().flat_map(|function| function.instructions()) {
        if matches!(&instruction.op, Op::Probe(probe, _) if is_of_lanes(probe)) && seen.insert(instruction.location) {
            let (space, declared, holds) = (Space::Private, instruction.location, Holds::AbsentLane);
            variables.push(Variable { name: None, space, size: 0, align: 1, declared, written_by_all: false, holds });
        }
    }
}

/// Removes the probes of checks that are off, those that no work-item can hit, and those that only repeat one before
/// them, as in an unrolled loop. Needs sites.
pub fn drop_probes(kernel: &mut Kernel, checks: Checks, assumptions: Assumptions) {
    for number in 0..kernel.functions.len() {
        let context = Context::of(kernel, &kernel.functions[number], assumptions);
        let Kernel { functions, sites, .. } = kernel;
        let mut asked = FxHashMap::<_, BlockId>::default();
        edit::rewrite(&mut functions[number], |builder, instruction| {
            if let Op::Site(site, operands) = &instruction.op
                && let SiteKind::Probe { probe, .. } = &sites[*site as usize].kind
                && let Some(rule) = rule_of(probe)
            {
                if !(rule.is_on)(checks) || context.range(operands[0], builder.block) == Range::only(0) {
                    return;
                }
                if let Some(test @ Op::Compare(..)) =
                    context.definitions.op(operands[0]).filter(|_| rule.spread().is_none())
                {
                    let question = (rule.name, instruction.location, test);
                    if asked.get(&question).is_some_and(|earlier| context.flow.dominates(*earlier, builder.block)) {
                        return;
                    }
                    asked.insert(question, builder.block);
                }
            }
            edit::keep(builder, instruction);
        });
    }
}

#[test]
fn no_two_rules_share_a_name() {
    let names: std::collections::BTreeSet<&str> = all_rules().map(|rule| rule.name).collect();
    assert_eq!(names.len(), all_rules().count());
}
