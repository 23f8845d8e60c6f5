//! Functions, blocks and calls.
//!
//! In lockstep, every lane of a sub-group passes every block in order and runs those that it is bound for. So all are
//! at hand where some come to a barrier, a group algorithm or a call, and can vote on who takes part.

use std::fmt::Write;

use ir::{BlockId, Callee, Instruction, Op, SiteKind, Terminator, Type};
use llvm::{Form, effect, value};

use super::{Emitter, THREAD, call};
use crate::abi;

/// That every supported GPU can keep on one multiprocessor.
const MOST_BLOCKS: u32 = 16;
const FEW_VALUES: u64 = 24;
const FEW_INSTRUCTIONS: usize = 100;

/// The work-items that do an operation together.
pub struct Company {
    /// Whether this one is among them.
    pub present: String,
    /// The lanes of its sub-group that are.
    pub lanes: String,
}

fn structure(types: &[Type]) -> String {
    format!("{{{}}}", types.iter().map(|ty| Form::scalar(*ty).to_string()).collect::<Vec<_>>().join(", "))
}

impl Emitter<'_> {
    pub(super) fn define(mut self) -> String {
        let (function, variant) = (self.function, self.module.variant);
        let phis = || function.blocks.iter().flat_map(|block| &block.phis).map(|phi| ('p', phi.result));
        let results = function.instructions().flat_map(|instruction| &instruction.results).chain(&function.parameters);
        for (prefix, value) in
            phis().chain(phis().map(|(_, value)| value).chain(results.copied()).map(|value| ('v', value)))
        {
            let _ =
                writeln!(self.text.entry, "  %{prefix}{} = alloca {}", value.0, Form::scalar(function.type_of(value)));
        }
        let signature = if self.number == 0 {
            let _ = writeln!(self.text.entry, "  {THREAD} = alloca [{} x i8], align 8", abi::THREAD_BYTES);
            let trail = self.text.variable(format!("[{} x i8], align 8", abi::TRAIL_BYTES));
            call!(self, "begin"(ptr THREAD, ptr trail));
            if !variant.uniform {
                call!(self, "drop_surplus"());
            }
            if variant.local_shadows || variant.local_cells || variant.synchronises {
                call!(self, "clear"());
            }
            let items = variant.most_threads();
            let blocks = (self.threads_to_fit() / items).clamp(1, MOST_BLOCKS);
            format!(
                r#"ptx_kernel void @{}() "nvvm.maxntid"="{items}" "nvvm.minctasm"="{blocks}""#,
                crate::KERNEL_SYMBOL
            )
        } else {
            let mut parameters = format!("ptr {THREAD}, i1 %present");
            for parameter in &function.parameters {
                let _ = write!(parameters, ", {} %a{}", self.form(*parameter), parameter.0);
                self.set(*parameter, &format!("%a{}", parameter.0));
            }
            format!("internal {} @function{}({parameters}) noinline", structure(&function.returns), self.number)
        };
        self.push_frame();
        self.keep_faults_of_loops();
        if self.module.lockstep {
            self.walk_together();
        } else {
            self.walk_alone();
        }
        self.finish();
        format!("define {signature} convergent nounwind {{\nentry:\n{}{}}}\n", self.text.entry, self.text.body)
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
            && self.module.variant.accesses.iter().all(|treatment| !treatment.races);
        match carried + self.module.prepared.frames[0].bytes / 4 {
            ..=FEW_VALUES if is_short => 2048,
            ..=FEW_VALUES => 1024,
            _ => 0,
        }
    }

    fn finish(&mut self) {
        self.report_kept(false);
        if self.number == 0 {
            if self.module.barriers_may_diverge {
                call!(self, "end"());
            }
            return effect!(self.text, "ret void");
        }
        call!(self, "pop_frame"(ptr THREAD));
        let (ty, mut all) = (structure(&self.function.returns), "zeroinitializer".to_owned());
        let exit = self.function.blocks.last().map(|block| &block.terminator);
        if let Some(Terminator::Return(values)) = exit {
            for (position, returned) in values.iter().enumerate() {
                let own = self.get(*returned);
                all = value!(self.text, "insertvalue {ty} {all}, {} {own}, {position}", self.form(*returned));
            }
        }
        effect!(self.text, "ret {ty} {all}");
    }

    fn walk_alone(&mut self) {
        self.text.jump("b0");
        for id in self.function.block_ids() {
            self.text.label(&format!("b{}", id.0));
            self.enter(id);
            for instruction in &self.function[id].instructions {
                if self.needs_company(instruction) {
                    self.report_doubts();
                    let lanes = self.sub_group();
                    self.together(instruction, &Company { present: "true".into(), lanes });
                } else {
                    self.instruction(instruction);
                }
            }
            self.leave(id);
            match self.function[id].terminator {
                Terminator::Jump(target) => self.text.jump(&format!("b{}", target.0)),
                Terminator::Branch { condition, then, otherwise } => {
                    let condition = self.get(condition);
                    effect!(self.text, "br i1 {condition}, label %b{}, label %b{}", then.0, otherwise.0);
                }
                Terminator::Return(_) | Terminator::Unreachable => self.text.jump("exit"),
            }
        }
        self.text.label("exit");
    }

    fn walk_together(&mut self) {
        let (function, next) = (self.function, self.text.variable("i32"));
        let first =
            value!(self.text, "select i1 {}, i32 0, i32 -1", if self.number == 0 { "true" } else { "%present" });
        effect!(self.text, "store i32 {first}, ptr {next}");
        let is_bound_for = |emitter: &mut Self, block: BlockId| {
            let bound = value!(emitter.text, "load i32, ptr {next}");
            value!(emitter.text, "icmp eq i32 {bound}, {}", block.0)
        };
        for id in function.block_ids() {
            self.text.jump(&format!("b{}", id.0));
            self.text.label(&format!("b{}", id.0));
            let (present, mut rest) = (is_bound_for(self, id), &function[id].instructions[..]);
            self.when(&present, |emitter| emitter.enter(id));
            while let Some(position) = rest.iter().position(|instruction| self.needs_company(instruction)) {
                self.when(&present, |emitter| {
                    rest[..position].iter().for_each(|instruction| emitter.instruction(instruction));
                    emitter.report_doubts();
                });
                let company = Company { lanes: self.vote(&present), present: present.clone() };
                let anybody = self.is_set(&company.lanes);
                self.when(&anybody, |emitter| emitter.together(&rest[position], &company));
                rest = &rest[position + 1..];
            }
            self.when(&present, |emitter| {
                rest.iter().for_each(|instruction| emitter.instruction(instruction));
                emitter.leave(id);
                let target = match function[id].terminator {
                    Terminator::Jump(target) => target.0.to_string(),
                    Terminator::Branch { condition, then, otherwise } => {
                        let condition = emitter.get(condition);
                        value!(emitter.text, "select i1 {condition}, i32 {}, i32 {}", then.0, otherwise.0)
                    }
                    Terminator::Return(_) | Terminator::Unreachable => "-1".into(),
                };
                effect!(emitter.text, "store i32 {target}, ptr {next}");
            });
            if let Terminator::Jump(header) = function[id].terminator
                && header <= id
            {
                let mut repeats = is_bound_for(self, header);
                let mut body =
                    function.blocks[header.index()..=id.index()].iter().flat_map(|block| &block.instructions);
                if body.any(|instruction| self.needs_company(instruction)) {
                    let lanes = self.vote(&repeats);
                    repeats = self.is_set(&lanes);
                }
                let done = self.text.new_label();
                effect!(self.text, "br i1 {repeats}, label %b{}, label %{done}", header.0);
                self.text.label(&done);
            }
        }
    }

    pub(super) fn sub_group(&mut self) -> String {
        call!(self, "sub_group"(i64 self.module.variant.sub_group_size) -> i64)
    }

    /// The lanes of the sub-group in which a condition holds.
    fn vote(&mut self, condition: &str) -> String {
        let (lanes, vote) = (self.sub_group(), self.widen(Type::BOOL, condition));
        call!(self, "ballot"(i64 lanes, i64 vote) -> i64)
    }

    fn enter(&mut self, block: BlockId) {
        for phi in &self.function[block].phis {
            let incoming = value!(self.text, "load {}, ptr %p{}", self.form(phi.result), phi.result.0);
            self.set(phi.result, &incoming);
        }
    }

    fn leave(&mut self, block: BlockId) {
        self.report_doubts();
        for successor in self.function[block].terminator.successors() {
            for phi in &self.function[successor].phis {
                let Some((_, value)) = phi.incoming.iter().find(|(from, _)| *from == block) else { continue };
                let own = self.get(*value);
                effect!(self.text, "store {} {own}, ptr %p{}", self.form(*value), phi.result.0);
            }
        }
    }

    fn needs_company(&self, instruction: &Instruction) -> bool {
        match instruction.op {
            Op::Site(site, _) => self.module.sites[site as usize].kind.gathers().is_some(),
            ref op => matches!(op, Op::Call(..)),
        }
    }

    fn together(&mut self, instruction: &Instruction, company: &Company) {
        let results = &instruction.results[..];
        match instruction.op {
            Op::Site(site, ref operands) => match self.module.sites[site as usize].kind {
                SiteKind::Barrier { group, fence } => self.barrier(site, group, fence, company),
                _ => self.collective(site, operands, results, company),
            },
            Op::Call(Callee::Direct(callee), ref operands) => {
                let mut arguments = format!("ptr {THREAD}, i1 {}", company.present);
                for operand in operands {
                    let own = self.get(*operand);
                    let _ = write!(arguments, ", {} {own}", self.form(*operand));
                }
                let ty = structure(&self.module.prepared.kernel.functions[callee.index()].returns);
                let all = value!(self.text, "call {ty} @function{}({arguments})", callee.0);
                self.when(&company.present, |emitter| {
                    for (position, result) in results.iter().enumerate() {
                        let own = value!(emitter.text, "extractvalue {ty} {all}, {position}");
                        emitter.set(*result, &own);
                    }
                });
            }
            ref op => unreachable!("{op:?} is not in a prepared kernel"),
        }
    }
}
