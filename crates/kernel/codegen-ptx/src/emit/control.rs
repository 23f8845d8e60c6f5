//! Functions, blocks and calls.
//!
//! In lockstep, every lane of a sub-group passes every block in order and runs those that it is bound for. So all are
//! at hand where some come to a barrier, a group algorithm or a call, and can vote on who takes part.

use ir::{BlockId, Callee, Instruction, Op, SiteKind, Terminator, Type};
use llvm::{Attribute, Value};

use super::emitter::{Emitter, call};
use super::groups::Participants;
use crate::abi;

/// That every supported GPU can keep on one multiprocessor.
const MOST_BLOCKS: u32 = 16;
const FEW_VALUES: u64 = 24;
const FEW_INSTRUCTIONS: usize = 100;

impl<'a> Emitter<'a> {
    pub(super) fn define(mut self) {
        let parameters: Vec<_> = self.b.function().parameters().collect();
        let present = match parameters[..] {
            [_, _, present, ref own @ ..] => {
                self.function.parameters.iter().zip(own).for_each(|(parameter, own)| self.set(*parameter, *own));
                present
            }
            _ => {
                self.begin_kernel();
                self.b.bool(true)
            }
        };
        self.push_frame();
        self.keep_faults_of_loops();
        if self.unit.lockstep {
            self.walk_together(present);
        } else {
            self.walk_alone();
        }
        self.finish();
    }

    fn begin_kernel(&self) {
        let variant = self.unit.variant;
        call!(self, begin(self.thread, self.b.reserve(abi::TRAIL_BYTES.into(), 8)));
        self.forget_visits();
        if self.unit.prepared.needs.idles {
            call!(self, enter_group());
        }
        if !variant.uniform {
            call!(self, drop_surplus());
        }
        if variant.local_shadows || variant.local_cells || variant.synchronises {
            call!(self, clear());
        }
        let items = variant.most_threads();
        let blocks = (self.threads_to_fit() / items).clamp(1, MOST_BLOCKS);
        self.b.function().add_attributes(&[
            Attribute::Target("nvvm.maxntid", &items.to_string()),
            Attribute::Target("nvvm.minctasm", &blocks.to_string()),
        ]);
    }

    /// Left alone, the assembler gives the routines of the checks all the registers that they can use, and few threads
    /// fit on a multiprocessor. A kernel that carries many values needs them for itself, and a short one without
    /// loops has only other threads to hide its waits behind.
    fn threads_to_fit(&self) -> u32 {
        let carried = self.function.blocks.iter().map(|block| block.phis.len()).max().unwrap_or(0) as u64;
        let is_short = self.function.instructions().count() <= FEW_INSTRUCTIONS
            && self
                .function
                .block_ids()
                .all(|id| self.function[id].terminator.successors().iter().all(|next| *next > id))
            && self.unit.variant.accesses.iter().all(|treatment| !treatment.races);
        match carried + self.unit.prepared.frames[0].bytes / 4 {
            ..=FEW_VALUES if is_short => 2048,
            ..=FEW_VALUES => 1024,
            _ => 0,
        }
    }

    fn finish(&mut self) {
        let b = self.b;
        self.report_kept(false);
        if self.number == 0 {
            if self.unit.barriers_may_diverge {
                call!(self, end());
            }
            self.count_visited();
            return b.ret(None);
        }
        call!(self, pop_frame(self.thread));
        let mut all = b.function().return_type().zero();
        if let Some(Terminator::Return(values)) = self.function.blocks.last().map(|block| &block.terminator) {
            all = (0..).zip(values).fold(all, |all, (index, value)| b.with_member(all, &[index], self.get(*value)));
        }
        b.ret(Some(all));
    }

    fn walk_alone(&mut self) {
        let (b, function) = (self.b, self.function);
        let (blocks, exit) = (function.blocks.iter().map(|_| b.new_block()).collect::<Vec<_>>(), b.new_block());
        b.jump(blocks[0]);
        for id in function.block_ids() {
            b.begin(blocks[id.index()]);
            self.enter(id);
            for instruction in &function[id].instructions {
                if self.is_collective(instruction) {
                    self.report_deferred();
                    self.together(instruction, Participants { present: b.bool(true), lanes: self.sub_group() });
                } else {
                    self.alone(instruction);
                }
            }
            self.leave(id);
            match function[id].terminator {
                Terminator::Jump(target) => b.jump(blocks[target.index()]),
                Terminator::Branch { condition, then, otherwise } => {
                    b.branch(self.get(condition), blocks[then.index()], blocks[otherwise.index()]);
                }
                Terminator::Return(_) | Terminator::Unreachable => b.jump(exit),
            }
        }
        b.begin(exit);
    }

    /// A lane is bound for the block whose number it holds, or for none if that is -1.
    fn walk_together(&mut self, is_called: Value<'a>) {
        let (b, function, next) = (self.b, self.function, self.b.variable(self.b.number(Type::I32)));
        b.set(next, b.select(is_called, b.i32(0), -1));
        let blocks: Vec<_> = function.blocks.iter().map(|_| b.new_block()).collect();
        for id in function.block_ids() {
            b.jump(blocks[id.index()]);
            b.begin(blocks[id.index()]);
            let (present, mut rest) = (b.eq(b.get(next), id.0), &function[id].instructions[..]);
            self.when(present, |emitter| emitter.enter(id));
            while let Some(position) = rest.iter().position(|instruction| self.is_collective(instruction)) {
                self.when(present, |emitter| {
                    rest[..position].iter().for_each(|instruction| emitter.alone(instruction));
                    emitter.report_deferred();
                });
                let lanes = self.vote(present);
                self.when(b.ne(lanes, 0), |emitter| emitter.together(&rest[position], Participants { present, lanes }));
                rest = &rest[position + 1..];
            }
            self.when(present, |emitter| {
                rest.iter().for_each(|instruction| emitter.alone(instruction));
                emitter.leave(id);
                let target = match function[id].terminator {
                    Terminator::Jump(target) => b.i32(target.0),
                    Terminator::Branch { condition, then, otherwise } => {
                        b.select(emitter.get(condition), b.i32(then.0), otherwise.0)
                    }
                    Terminator::Return(_) | Terminator::Unreachable => b.i32(-1),
                };
                b.set(next, target);
            });
            if let Terminator::Jump(header) = function[id].terminator
                && header <= id
            {
                let mut repeats = b.eq(b.get(next), header.0);
                let mut body =
                    function.blocks[header.index()..=id.index()].iter().flat_map(|block| &block.instructions);
                if body.any(|instruction| self.is_collective(instruction)) {
                    repeats = b.ne(self.vote(repeats), 0);
                }
                let done = b.new_block();
                b.branch(repeats, blocks[header.index()], done);
                b.begin(done);
            }
        }
    }

    /// The lanes of the sub-group in which a condition holds.
    fn vote(&self, condition: Value<'a>) -> Value<'a> {
        call!(self, ballot(self.sub_group(), self.widen(condition)) -> i64)
    }

    fn incoming(&self, phi: &ir::Phi) -> llvm::Variable<'a> {
        self.incoming[phi.result.index()].expect("each phi has a variable")
    }

    fn enter(&self, block: BlockId) {
        self.function[block].phis.iter().for_each(|phi| self.set(phi.result, self.b.get(self.incoming(phi))));
        self.stop_idling_if_out(block);
    }

    fn leave(&mut self, block: BlockId) {
        self.report_deferred();
        self.step_if_repeating(block);
        for successor in self.function[block].terminator.successors() {
            for phi in &self.function[successor].phis {
                let Some((_, value)) = phi.incoming.iter().find(|(from, _)| *from == block) else { continue };
                self.b.set(self.incoming(phi), self.get(*value));
            }
        }
    }

    /// Whether work-items do an instruction together. A call may lead to one that they do.
    fn is_collective(&self, instruction: &Instruction) -> bool {
        match instruction.op {
            Op::Site(site, _) => match &self.unit.sites[site as usize].kind {
                SiteKind::Sample { .. } => true,
                kind => kind.gathers().is_some(),
            },
            ref op => matches!(op, Op::Call(..)),
        }
    }

    fn alone(&mut self, Instruction { op, results, .. }: &Instruction) {
        match op {
            Op::Site(site, operands) => self.site(*site, operands, results),
            _ => self.pure(op, results[0]),
        }
    }

    fn together(&mut self, instruction: &Instruction, participants: Participants<'a>) {
        let (b, results) = (self.b, &instruction.results[..]);
        match instruction.op {
            Op::Site(site, ref operands) => match self.unit.sites[site as usize].kind {
                // A kernel with a root barrier is only launched with one work-group.
                SiteKind::Barrier { group, fence } => {
                    self.barrier(site, group.min(ir::Scope::WorkGroup), fence, participants);
                }
                SiteKind::Sample { gauge, .. } => self.sample(gauge, operands.first().copied(), participants),
                _ => self.collective(site, operands, results, participants),
            },
            Op::Call(Callee::Direct(callee), ref operands) => {
                let arguments =
                    [vec![self.thread, self.visited, participants.present], self.get_all(operands)].concat();
                let all = b.call(self.declared[callee.index()], &arguments);
                self.when(participants.present, |emitter| {
                    (0..).zip(results).for_each(|(index, result)| emitter.set(*result, b.member(all, index)));
                });
            }
            ref op => unreachable!("{op:?} is not in a prepared kernel"),
        }
    }
}
