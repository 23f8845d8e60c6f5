//! Functions, blocks, masks and phis, as the [`passes::flow::Schedule`] arranges them.

use std::mem::offset_of;

use ir::{BlockId, Callee, Op, Terminator, Type, Value};
use llvm::Variable;

use super::emitter::{Emitter, Pointers};
use super::shape::Shape;
use crate::abi::{self, Gang, Plan};

/// Where lanes wait for a block of `ir`.
struct Entrance<'a> {
    block: llvm::Block<'a>,
    mask: Variable<'a>,
    /// Their values for each of its phis.
    phis: Vec<Variable<'a>>,
}

impl<'a> Emitter<'a> {
    /// Runs the gangs of the plans, suspends, and starts again.
    pub(super) fn kernel(&mut self) {
        let (b, gang, next_gang) = (self.b, self.to.gang, self.b.new_block());
        b.jump(next_gang);
        b.begin(next_gang);
        self.read_plan();
        if !self.unit.layout.whole {
            let mask = b.field(b.number(Type::I32), self.to.plan, offset_of!(Plan, mask));
            self.mask = b.resize(mask, Type::Int(self.lanes as u16));
        }
        self.blocks(&|emitter, _| {
            let next = b.at(emitter.to.plan, size_of::<Plan>());
            b.set_field(next, gang, offset_of!(Gang, plan));
            b.require(b.eq(next, b.field(b.pointer(), gang, offset_of!(Gang, plan_end))), next_gang);
            emitter.suspend(abi::FINISHED);
            b.jump(next_gang);
        });
    }

    pub(super) fn callee(&mut self) {
        let (b, passed) = (self.b, self.b.function().parameters().skip(4).collect::<Vec<_>>());
        self.mask = passed[0];
        self.function.parameters.iter().zip(&passed[1..]).for_each(|(parameter, code)| self.hold(*parameter, *code));
        self.read_plan();
        self.blocks(&|emitter, values| {
            // A function that never returns has no values to give.
            let add = |all, (index, value): (u32, &Value)| b.with_member(all, &[index], emitter.spread(*value));
            b.ret(Some((0..).zip(values).fold(b.function().return_type().zero(), add)));
        });
    }

    fn read_plan(&mut self) {
        self.to.plan = self.b.load(self.b.pointer(), self.b.at(self.to.gang, offset_of!(Gang, plan)));
    }

    /// Builds all blocks, for the lanes of the current mask.
    fn blocks(&mut self, leave: &dyn Fn(&Self, &[Value])) {
        let (b, function, schedule, all_lanes) = (self.b, self.function, &self.shapes.schedule, self.mask);
        let entrance = |block: &ir::Block| Entrance {
            block: b.new_block(),
            mask: b.variable(all_lanes.ty()),
            phis: block.phis.iter().map(|phi| b.variable(self.held_type(phi.result))).collect(),
        };
        let entrances: &[Entrance] = &function.blocks.iter().map(entrance).collect::<Vec<_>>();
        b.jump(entrances[0].block);
        let mut masks = Vec::new();
        for (id, entrance) in function.block_ids().zip(entrances) {
            b.begin(entrance.block);
            self.mark_block(id);
            self.mask = match schedule.same_lanes_as[id.index()] {
                _ if schedule.runs_all_lanes(id) => all_lanes,
                Some(earlier) => masks[earlier.index()],
                None => b.get(entrance.mask),
            };
            masks.push(self.mask);
            if schedule.may_be_empty[id.index()] {
                let run = b.new_block();
                b.require(b.eq(self.mask, 0), run);
                self.hop(entrances, id, &[]);
                b.begin(run);
            }
            function[id].phis.iter().zip(&entrance.phis).for_each(|(phi, held)| self.hold(phi.result, b.get(*held)));
            self.instructions(id);
            self.mark_terminator(id);
            match &function[id].terminator {
                &Terminator::Jump(target) => self.go(entrances, id, target),
                &Terminator::Branch { condition, then, otherwise } => {
                    self.branch(entrances, id, condition, [then, otherwise]);
                }
                Terminator::Return(values) => leave(self, values),
                Terminator::Unreachable => unreachable!("ordered blocks have one exit"),
            }
        }
    }

    fn instructions(&mut self, id: BlockId) {
        for instruction in &self.function[id].instructions {
            self.mark_instruction(instruction);
            match &instruction.op {
                Op::Site(site, operands) => self.site(*site, operands, &instruction.results),
                Op::Call(Callee::Direct(callee), arguments) => {
                    self.call(callee.index(), arguments, &instruction.results)
                }
                op => self.pure(op, instruction.results[0]),
            }
            self.observe_after(instruction);
        }
    }

    fn call(&mut self, callee: usize, operands: &[Value], results: &[Value]) {
        let Pointers { gang, group, windows, arguments, .. } = self.to;
        let mut passed = vec![gang, group, windows, arguments, self.mask];
        passed.extend(operands.iter().map(|operand| self.spread(*operand)));
        let all = self.b.call(self.declared[callee], &passed);
        (0..).zip(results).for_each(|(index, result)| self.hold(*result, self.b.member(all, index)));
    }

    fn branch(&self, entrances: &[Entrance<'a>], from: BlockId, condition: Value, [then, otherwise]: [BlockId; 2]) {
        let b = self.b;
        if self.shapes[condition].is_uniform() {
            let other = b.new_block();
            b.require(self.first(condition), other);
            self.go(entrances, from, then);
            b.begin(other);
            return self.go(entrances, from, otherwise);
        }
        let taken = b.and(self.mask, self.bits(condition));
        let rest = b.xor(self.mask, taken);
        self.send(entrances, from, then, taken);
        self.send(entrances, from, otherwise, rest);
        self.hop(entrances, from, &[then, otherwise]);
    }

    fn go(&self, entrances: &[Entrance<'a>], from: BlockId, to: BlockId) {
        self.send(entrances, from, to, self.mask);
        self.hop(entrances, from, &[to]);
    }

    /// Makes `mask` wait at `to`, with its values for the phis there.
    fn send(&self, entrances: &[Entrance<'a>], from: BlockId, to: BlockId, mask: llvm::Value<'a>) {
        let (b, entrance, merges) = (self.b, &entrances[to.index()], self.shapes.schedule.merges(from, to));
        b.set(entrance.mask, if merges { b.or(b.get(entrance.mask), mask) } else { mask });
        for (phi, &held) in self.function[to].phis.iter().zip(&entrance.phis) {
            let Some(&(_, input)) = phi.incoming.iter().find(|(block, _)| *block == from) else { continue };
            let is_linear = matches!(self.shapes[phi.result], Shape::Linear(_));
            let mut new = if is_linear { self.first(input) } else { self.spread(input) };
            if merges {
                let old = b.get(held);
                new = match self.ty(input) {
                    Type::BOOL => self.blend_bits(mask, new, old),
                    _ => b.select(self.expand(mask), new, old),
                };
            }
            b.set(held, new);
        }
    }

    /// Jumps to the next block. Where that expects waiting lanes and there are none, it is told so.
    fn hop(&self, entrances: &[Entrance<'a>], from: BlockId, targets: &[BlockId]) {
        let (b, schedule) = (self.b, &self.shapes.schedule);
        let Some(hop) = schedule.hop(from, targets) else { return b.unreachable() };
        for idle in schedule.waiting[hop.next.index()].difference(&hop.waiting) {
            let Entrance { mask, phis, .. } = &entrances[idle.index()];
            [mask].into_iter().chain(phis).for_each(|variable| b.set(*variable, 0));
        }
        b.jump(entrances[hop.next.index()].block);
    }
}
