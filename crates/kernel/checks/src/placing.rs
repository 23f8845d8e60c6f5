//! Shows each instruction to each rule, and finds a probe's rule again.

use ir::{Binary, BlockId, Builder, Function, Instruction, Kernel, LocationId, Phi, Probe, Value};
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::rule::{Placement, Question, Rule};
use crate::rules::BY_FILE;
use crate::uses::{Merge, Point, Use};

fn all_rules() -> impl Iterator<Item = &'static Rule> {
    BY_FILE.iter().copied().flatten()
}

/// The rule that a probe names. Only a kernel that was written by hand can name none.
pub fn rule_of(probe: &Probe) -> Option<&'static Rule> {
    all_rules().find(|rule| rule.name == probe.rule)
}

/// Adds the probes of all rules that look at instructions. Needs ordered blocks.
pub fn place(kernel: &mut Kernel) {
    place_rules(kernel, &Vec::from_iter(all_rules()));
}

/// As [`place`], for just those rules.
pub fn place_rules(kernel: &mut Kernel, rules: &[&Rule]) {
    for number in 0..kernel.functions.len() {
        let context = Context::of(kernel, &kernel.functions[number]);
        place_in(&mut kernel.functions[number], &context, rules);
    }
}

fn place_in(function: &mut Function, context: &Context, rules: &[&Rule]) {
    let mut placer = Placer { function, context, location: None, code: FxHashMap::default(), phis: Vec::new() };
    for block in placer.function.block_ids() {
        for number in 0..placer.function[block].instructions.len() {
            let instruction = placer.function[block].instructions[number].clone();
            placer.location = instruction.location;
            rules.iter().for_each(|rule| placer.ask(rule, &instruction, Point { block, instruction: number + 1 }));
        }
    }
    placer.finish();
}

/// New code is kept aside until the end, so that the context's points stay true.
struct Placer<'a> {
    function: &'a mut Function,
    context: &'a Context,
    /// Of the instruction that is being asked about.
    location: Option<LocationId>,
    code: FxHashMap<Point, Vec<Instruction>>,
    phis: Vec<(BlockId, Phi)>,
}

impl Placer<'_> {
    fn ask(&mut self, rule: &Rule, instruction: &Instruction, after: Point) {
        let (Placement::AtInstruction(ask) | Placement::WhereUsed(ask)) = rule.placement else { return };
        let Context { uses, flow, .. } = self.context;
        let context = self.context;
        let Some(question) = self.build(after, |builder| ask(builder, instruction, context)) else { return };
        if let Placement::AtInstruction(_) = rule.placement {
            return self.build(after, |builder| rule.probe(builder, question.condition, &question.operands));
        }
        let (direct, merges) = uses.apart_from_open_merges(self.function, flow, instruction.results[0]);
        self.probe(rule, &question, direct);
        for merge in merges {
            let carried = Question {
                condition: self.carry(question.condition, merge),
                operands: question.operands.iter().map(|operand| self.carry(*operand, merge)).collect(),
            };
            self.probe(rule, &carried, uses.all(self.function, flow, merge.phi));
        }
    }

    fn probe(&mut self, rule: &Rule, question: &Question, uses: Vec<Use>) {
        for Use { at, guards } in uses {
            self.build(at, |builder| {
                let condition = guards.into_iter().fold(question.condition, |condition, (guard, holds)| {
                    let guard = if holds { guard } else { builder.not(guard) };
                    builder.binary(Binary::And, condition, guard)
                });
                rule.probe(builder, condition, &question.operands);
            });
        }
    }

    /// A phi that is the value for those who came with the merge, and zero for others.
    fn carry(&mut self, value: Value, merge: Merge) -> Value {
        let ty = self.function.type_of(value);
        let zero = self.build(Point { block: BlockId(0), instruction: 0 }, |builder| builder.constant(ty, 0));
        let predecessors = self.context.flow.predecessors[merge.into.index()].iter();
        let incoming = predecessors.map(|&from| (from, if from == merge.from { value } else { zero })).collect();
        let result = self.function.new_value(ty);
        self.phis.push((merge.into, Phi { result, incoming }));
        result
    }

    fn build<T>(&mut self, at: Point, build: impl FnOnce(&mut Builder) -> T) -> T {
        let end = self.function[at.block].instructions.len();
        let made = build(&mut Builder { function: self.function, block: at.block, location: self.location });
        if self.function[at.block].instructions.len() > end {
            self.code.entry(at).or_default().extend(self.function[at.block].instructions.drain(end..));
        }
        made
    }

    fn finish(mut self) {
        for block in self.function.block_ids() {
            let mut old = std::mem::take(&mut self.function[block].instructions).into_iter();
            for instruction in 0..=old.len() {
                let new = self.code.remove(&Point { block, instruction }).unwrap_or_default();
                self.function[block].instructions.extend(new.into_iter().chain(old.next()));
            }
        }
        self.phis.into_iter().for_each(|(block, phi)| self.function[block].phis.push(phi));
    }
}

#[test]
fn no_two_rules_share_a_name() {
    let names: std::collections::BTreeSet<&str> = all_rules().map(|rule| rule.name).collect();
    assert_eq!(names.len(), all_rules().count());
}
