//! Functions, blocks, masks and phis, as the [`passes::flow::Schedule`] arranges them.

use std::fmt::Write;
use std::mem::offset_of;

use ir::{BlockId, Callee, Op, Terminator, Type, Value, address};
use llvm::{effect, value};

use super::Emitter;
use super::shape::Shape;
use crate::abi::{self, Gang, Plan};

impl Emitter<'_> {
    pub(super) fn kernel(mut self) -> String {
        self.read_frame();
        self.text.jump("next.gang");
        self.text.label("next.gang");
        self.read_plan();
        let lanes = self.mask_form();
        let mask = if self.module.layout.whole {
            lanes.constant(-1)
        } else {
            let mask = self.text.field("i32", "%plan", offset_of!(Plan, mask));
            self.text.cast(ir::Cast::Truncate, lanes.with(Type::I32), &mask, lanes)
        };
        self.blocks(mask, &|emitter, _| {
            let next = emitter.text.at("%plan", size_of::<Plan>());
            emitter.text.set_field(&format!("ptr {next}"), "%gang", offset_of!(Gang, plan));
            let end = emitter.text.field("ptr", "%gang", offset_of!(Gang, plan_end));
            let finished = value!(emitter.text, "icmp eq ptr {next}, {end}");
            emitter.text.unless(&finished, "next.gang");
            emitter.suspend(abi::FINISHED);
            emitter.text.jump("next.gang");
        });
        let signature = format!("void @{}({})", abi::KERNEL_SYMBOL, self.module.parameters());
        self.finish(&signature, "add i64 0, 0")
    }

    pub(super) fn callee(mut self, number: usize) -> String {
        let mut parameters = format!("{}, {} %lanes", self.module.parameters(), self.mask_form());
        for &parameter in &self.function.parameters {
            let _ = write!(parameters, ", {} %v{}", self.form(parameter), parameter.0);
            self.hold(parameter, format!("%v{}", parameter.0));
        }
        self.read_frame();
        self.read_plan();
        let returns = self.returned(&self.function.returns);
        self.blocks("%lanes".into(), &|emitter, values| {
            let mut all = "zeroinitializer".to_owned();
            for (position, &value) in values.iter().enumerate() {
                let (form, value) = (emitter.spread_form(emitter.ty(value)), emitter.spread(value));
                all = value!(emitter.text, "insertvalue {returns} {all}, {form} {value}, {position}");
            }
            effect!(emitter.text, "ret {returns} {all}");
        });
        let field = offset_of!(Gang, first_variable);
        let _ = writeln!(self.text.entry, "  %field = getelementptr i8, ptr %gang, i64 {field}");
        let _ = writeln!(self.text.entry, "  %first = load i64, ptr %field");
        let variables = format!("shl i64 %first, {}", address::SLOT_BITS);
        self.finish(&format!("internal {returns} @function{number}({parameters})"), &variables)
    }

    /// `variables` computes what the addresses of this call's private variables are offset by.
    fn finish(self, signature: &str, variables: &str) -> String {
        let mut slots = format!("%slots = alloca [{} x i64], align 64", self.slots.max(1) * self.lanes as usize);
        // Each address stands once, since LLVM goes through all users of an `alloca` whenever it folds one.
        for number in 0..self.slots {
            let _ = write!(
                slots,
                "\n  %slot{number} = getelementptr i8, ptr %slots, i64 {}",
                number * 8 * self.lanes as usize
            );
        }
        let (entry, body) = (self.text.entry, self.text.body);
        format!("define {signature} #0 {{\nentry:\n  {slots}\n{entry}  %variables = {variables}\n{body}}}\n")
    }

    fn read_frame(&mut self) {
        for (name, field) in [("%frame", offset_of!(Gang, frame)), ("%frame.shadow", offset_of!(Gang, frame_shadow))] {
            let pointer = self.text.at("%gang", field);
            effect!(self.text, "{name} = load ptr, ptr {pointer}");
        }
    }

    fn read_plan(&mut self) {
        let pointer = self.text.at("%gang", offset_of!(Gang, plan));
        effect!(self.text, "%plan = load ptr, ptr {pointer}");
    }

    fn returned(&self, types: &[Type]) -> String {
        format!("{{ {} }}", types.iter().map(|ty| self.spread_form(*ty).to_string()).collect::<Vec<_>>().join(", "))
    }

    fn blocks(&mut self, all_lanes: String, leave: &dyn Fn(&mut Self, &[Value])) {
        let (function, schedule, lanes) = (self.function, &self.shapes.schedule, self.mask_form());
        for id in function.block_ids() {
            let _ = writeln!(self.text.entry, "  %m{} = alloca {lanes}", id.0);
            for phi in &function[id].phis {
                let form = self.form(phi.result);
                let _ = writeln!(self.text.entry, "  %p{} = alloca {form}", phi.result.0);
            }
        }
        self.text.jump("b0");
        let mut masks: Vec<String> = Vec::new();
        for id in function.block_ids() {
            self.text.label(&format!("b{}", id.0));
            self.mark_block(id);
            self.mask = match schedule.same_lanes_as[id.index()] {
                _ if schedule.runs_all_lanes(id) => all_lanes.clone(),
                Some(earlier) => masks[earlier.index()].clone(),
                None => value!(self.text, "load {lanes}, ptr %m{}", id.0),
            };
            masks.push(self.mask.clone());
            if schedule.may_be_empty[id.index()] {
                let (empty, run) = (value!(self.text, "icmp eq {lanes} {}, 0", self.mask), self.text.new_label());
                self.text.unless(&empty, &run);
                self.hop(id, &[]);
                self.text.label(&run);
            }
            self.block(id);
            self.mark_terminator(id);
            match &function[id].terminator {
                &Terminator::Jump(target) => self.go(id, target),
                &Terminator::Branch { condition, then, otherwise } => self.branch(id, condition, then, otherwise),
                Terminator::Return(values) => leave(self, values),
                Terminator::Unreachable => unreachable!("ordered blocks have one exit"),
            }
        }
    }

    fn block(&mut self, id: BlockId) {
        let block = &self.function[id];
        for phi in &block.phis {
            let value = value!(self.text, "load {}, ptr %p{}", self.form(phi.result), phi.result.0);
            self.hold(phi.result, value);
        }
        for instruction in &block.instructions {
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

    fn call(&mut self, callee: usize, arguments: &[Value], results: &[Value]) {
        let mut list =
            format!("ptr %gang, ptr %group, ptr %windows, ptr %arguments, {} {}", self.mask_form(), self.mask);
        for &argument in arguments {
            let _ = write!(list, ", {} {}", self.spread_form(self.ty(argument)), self.spread(argument));
        }
        let returns = self.returned(&results.iter().map(|result| self.ty(*result)).collect::<Vec<_>>());
        let all = value!(self.text, "call {returns} @function{callee}({list})");
        for (position, result) in results.iter().enumerate() {
            let value = value!(self.text, "extractvalue {returns} {all}, {position}");
            self.hold(*result, value);
        }
    }

    fn branch(&mut self, from: BlockId, condition: Value, then: BlockId, otherwise: BlockId) {
        if self.shapes[condition].is_uniform() {
            let other = self.text.new_label();
            self.text.unless(&self.first(condition), &other);
            self.go(from, then);
            self.text.label(&other);
            return self.go(from, otherwise);
        }
        let (lanes, bits) = (self.mask_form(), self.bits(condition));
        let taken = value!(self.text, "and {lanes} {}, {bits}", self.mask);
        let rest = value!(self.text, "xor {lanes} {}, {taken}", self.mask);
        self.send(from, then, &taken);
        self.send(from, otherwise, &rest);
        self.hop(from, &[then, otherwise]);
    }

    fn go(&mut self, from: BlockId, to: BlockId) {
        self.send(from, to, &self.mask.clone());
        self.hop(from, &[to]);
    }

    /// Makes `mask` wait at `to`, with its values for the phis there.
    fn send(&mut self, from: BlockId, to: BlockId, mask: &str) {
        let (lanes, merges) = (self.mask_form(), self.shapes.schedule.merges(from, to));
        let mut waiting = mask.to_owned();
        if merges {
            let others = value!(self.text, "load {lanes}, ptr %m{}", to.0);
            waiting = value!(self.text, "or {lanes} {others}, {mask}");
        }
        effect!(self.text, "store {lanes} {waiting}, ptr %m{}", to.0);
        for phi in &self.function[to].phis {
            let Some(&(_, input)) = phi.incoming.iter().find(|(block, _)| *block == from) else { continue };
            let (form, slot) = (self.form(phi.result), phi.result.0);
            let mut new = if matches!(self.shapes[phi.result], Shape::Linear(_)) {
                self.first(input)
            } else {
                self.spread(input)
            };
            if merges {
                let old = value!(self.text, "load {form}, ptr %p{slot}");
                new = if self.ty(input) == Type::BOOL {
                    self.blend_bits(mask, &new, &old)
                } else {
                    let chosen = self.expand(mask);
                    value!(self.text, "select {} {chosen}, {form} {new}, {form} {old}", self.wide(Type::BOOL))
                };
            }
            effect!(self.text, "store {form} {new}, ptr %p{slot}");
        }
    }

    /// Jumps to the next block. Where that expects waiting lanes and there are none, it is told so.
    fn hop(&mut self, from: BlockId, targets: &[BlockId]) {
        let schedule = &self.shapes.schedule;
        let Some(hop) = schedule.hop(from, targets) else { return effect!(self.text, "unreachable") };
        for &idle in schedule.waiting[hop.next.index()].difference(&hop.waiting) {
            effect!(self.text, "store {} 0, ptr %m{}", self.mask_form(), idle.0);
            for phi in &self.function[idle].phis {
                effect!(self.text, "store {} zeroinitializer, ptr %p{}", self.form(phi.result), phi.result.0);
            }
        }
        self.text.jump(&format!("b{}", hop.next.0));
    }
}
