//! Calls, and the instructions that become calls of intrinsics.

use llvm::Value;
use quirks::dpcpp::device_code::{LibraryFunction, is_invoke_simd};
use quirks::libomptarget::{Critical, is_pause};
use spirv::{FPEncoding, GroupOperation, Id, Instruction, InstructionSet, Op, OpenClOp, StorageClass};

use super::opcodes::has_result;
use super::types::Kind;
use super::writer::Writer;
use crate::error::{Result, unsupported};
use crate::esimd;
use crate::form::{Conversion, Intrinsic, Rounded};
use crate::subject::{Subject, subject};
use crate::symbols::Effects;

/// Whether an import is the implementation's to provide, and not the program's.
pub fn supplies(name: &str) -> bool {
    LibraryFunction::named(name).is_some() || name.starts_with("llvm.") || is_invoke_simd(name)
}

impl<'p> Writer<'_, 'p> {
    pub fn intrinsic_call(
        &mut self,
        what: (Intrinsic, Effects),
        result: llvm::Type<'p>,
        arguments: &[Value<'p>],
    ) -> Value<'p> {
        self.translator.symbols.call(self.b, what, result, arguments)
    }

    /// Makes what a call gives an instruction's result, unless that is nothing.
    pub fn finish_call(&mut self, instruction: Instruction, call: Value<'p>) -> Result<()> {
        if call.ty().is_void() { Ok(()) } else { self.define(instruction, call) }
    }

    fn result_type(&mut self, instruction: Instruction) -> Result<llvm::Type<'p>> {
        Ok(if instruction.op().is_some_and(has_result) {
            self.ty(instruction.word(0)?)?.llvm
        } else {
            self.b.module().void_type()
        })
    }

    /// Translates an instruction as one call of an intrinsic.
    pub fn intrinsic(
        &mut self,
        instruction: Instruction,
        what: (Intrinsic, Effects),
        arguments: &[Value<'p>],
    ) -> Result<()> {
        let result = self.result_type(instruction)?;
        let call = self.intrinsic_call(what, result, arguments);
        self.finish_call(instruction, call)
    }

    /// A pointer that is about to be accessed. In ESIMD, one to local memory may be no more than an offset.
    pub fn accessed(&mut self, instruction: Instruction, index: usize) -> Result<Value<'p>> {
        let pointer = self.operand_at(instruction, index)?;
        if !self.is_esimd || !matches!(pointer.ty.kind, Kind::Pointer { class: StorageClass::Workgroup, .. }) {
            return Ok(pointer.value);
        }
        let intrinsic = Intrinsic::Esimd(esimd::Operation::LocalPointer);
        Ok(self.intrinsic_call((intrinsic, Effects::None), self.b.pointer(), &[pointer.value]))
    }

    pub fn core_intrinsic(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let Some(subject) = subject(op) else { return unsupported(instruction) };
        let mut ids = instruction.rest(if has_result(op) { 2 } else { 0 }).to_vec();
        let mut intrinsic = Intrinsic::Core(op);
        match subject {
            Subject::Combining(_) | Subject::BallotCount => {
                let Some(operation) = GroupOperation::from_u32(instruction.word(3)?) else {
                    return unsupported(format!("the group operation of {instruction}"));
                };
                intrinsic = Intrinsic::Group(op, operation);
                ids.remove(1);
            }
            // The format of packed vectors is a literal, and there is only one.
            Subject::DotProduct { accumulates } => ids.truncate(2 + usize::from(accumulates)),
            Subject::Product => ids.truncate(4),
            // Every copy is done by then, so the events need no memory.
            _ if op == Op::GroupWaitEvents => ids.truncate(1),
            _ => {}
        }
        let pure = matches!(subject, Subject::Arithmetic | Subject::DotProduct { .. });
        let mut arguments = self.arguments(&ids)?;
        if op == Op::GroupAsyncCopy {
            let target = self.type_of(instruction.word(3)?)?;
            arguments.push(self.b.i64(self.translator.pointee(&target)?.layout.size));
        }
        if let Subject::Product = subject {
            arguments.push(self.product_flags(instruction)?);
        }
        if let Some(rounding) = self.rounding(instruction).filter(|_| op == Op::ConvertFToBF16INTEL) {
            intrinsic = Intrinsic::Encode(
                FPEncoding::BFloat16KHR,
                Conversion { rounding: Some(rounding), ..Default::default() },
            );
        }
        self.intrinsic(instruction, (intrinsic, Effects::unless(pure)), &arguments)
    }

    pub fn extended(&mut self, instruction: Instruction) -> Result<()> {
        use OpenClOp::*;
        let number = instruction.word(3)?;
        let op = match self.module.instruction_set(instruction.word(2)?) {
            Some(InstructionSet::OpenCl) => OpenClOp::from_u32(number),
            Some(InstructionSet::Unknown(name)) => return unsupported(format!("the instruction set {name}")),
            Some(_) => return Ok(()),
            None => return Err(instruction.error("is from a set that was not imported").into()),
        };
        let Some(op) = op else { return unsupported(format!("the OpenCL.std instruction {number}")) };
        let ends_in_literal =
            matches!(op, vloadn | vload_halfn | vloada_halfn | vstore_half_r | vstore_halfn_r | vstorea_halfn_r);
        let (ids, literal) = match instruction.rest(4).split_last() {
            _ if op == prefetch => return Ok(()),
            Some((literal, ids)) if ends_in_literal => (ids, Some(self.b.i32(*literal))),
            _ => (instruction.rest(4), None),
        };
        let mut arguments = self.arguments(ids)?;
        arguments.extend(literal);
        if matches!(op, fract | modf | sincos | frexp | lgamma_r | remquo) {
            return self.two_results(instruction, op, &arguments);
        }
        let directed = match op {
            sqrt => self.directed(Rounded::Sqrt, instruction),
            fma | mad => self.directed(Rounded::Fma, instruction),
            _ => None,
        };
        self.intrinsic(
            instruction,
            (directed.unwrap_or(Intrinsic::OpenCl(op)), Effects::through(&arguments)),
            &arguments,
        )
    }

    /// Stores the second result apart from the call, so that its variable can leave memory.
    fn two_results(&mut self, instruction: Instruction, op: OpenClOp, arguments: &[Value<'p>]) -> Result<()> {
        let (b, ty) = (self.b, self.ty(instruction.word(0)?)?);
        let Some((target, arguments)) = arguments.split_last() else {
            return Err(instruction.error("has no operands").into());
        };
        let (second, align) = match op {
            OpenClOp::fract | OpenClOp::modf | OpenClOp::sincos => (ty.llvm, ty.scalar().layout.align as u32),
            _ => (ty.llvm.with(ir::Type::I32), 4),
        };
        let pair = b.module().struct_type(&[ty.llvm, second], false);
        let both = self.intrinsic_call((Intrinsic::OpenCl(op), Effects::None), pair, arguments);
        b.store(b.member(both, 1), *target).aligned(align);
        self.define(instruction, b.member(both, 0))
    }

    pub fn call(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let result = self.result_type(instruction)?;
        if self.module.linkage(instruction.word(2)?).is_some_and(|it| it.imported && is_invoke_simd(&it.name)) {
            return self.invoke_simd(instruction, result);
        }
        let arguments = self.arguments(instruction.rest(3))?;
        let shape: Vec<_> = std::iter::once(result).chain(arguments.iter().map(|argument| argument.ty())).collect();
        let linked = self.translator.linked;
        let target = if op == Op::FunctionPointerCallINTEL {
            // The pointer may come from another kernel, so every function of the right shape has to be there.
            for addressed in
                linked.items(|module| &module.addressed_functions).filter_map(|item| linked.resolve(item).ok())
            {
                if !self.translator.exported.contains(&addressed)
                    && self.translator.shape(addressed).is_ok_and(|own| own == shape)
                {
                    self.translator.exported.push(addressed);
                }
            }
            self.value_at(instruction, 2)?
        } else {
            let callee = self.function.with(instruction.word(2)?);
            let name = self.symbol(callee.id);
            if result.is_void() && is_pause(&name, || self.symbol(self.function.id)) {
                return Ok(());
            }
            self.order_turns(&name);
            if let Some(replacement) = LibraryFunction::named(&name) {
                return self.replace_call(instruction, replacement, &arguments);
            }
            if let Some(operation) = esimd::Operation::named(&name) {
                let what = (Intrinsic::Esimd(operation), Effects::unless(operation.is_pure()));
                return self.intrinsic(instruction, what, &arguments);
            }
            let (callee, built_in) = match linked.resolve(callee) {
                Err(_) if supplies(&name) => return unsupported(format!("the intrinsic {name}")),
                Err(_) if let Some(function) = self.translator.built_in_function(callee, &name) => {
                    (callee, Some(function))
                }
                resolved => (resolved?, None),
            };
            if self.translator.shape(callee)? != shape {
                return Err(instruction.error(&format!("does not match the type of the function {name}")).into());
            }
            self.callees.extend(built_in.is_none().then_some(callee));
            self.translator.function(callee)?
        };
        let (call, name) = (self.b.call_address(target, result, &arguments), self.symbol(instruction.word(2)?));
        let call = self.marked_result(&name, instruction.rest(3), &arguments, call)?;
        self.finish_call(instruction, call)
    }

    pub fn symbol(&self, function: Id) -> String {
        let linked = self.module.linkage(function).map(|linkage| linkage.name);
        linked.or_else(|| self.module.name(function)).unwrap_or_default()
    }

    /// Says outright what OpenMP's `critical` leaves to lockstep: the work-items that have entered together meet
    /// before each one's turn, and before the lock is given back.
    fn order_turns(&mut self, callee: &str) {
        let has_region = || {
            let calls = self.module.body(self.function.id).filter(|call| call.is(Op::FunctionCall));
            calls.filter_map(|call| call.get(2)).any(|it| Critical::named(&self.symbol(it)) == Some(Critical::Enter))
        };
        if matches!(Critical::named(callee), Some(Critical::Turn | Critical::Leave)) && has_region() {
            let meeting = Intrinsic::Group(Op::GroupNonUniformBitwiseOr, GroupOperation::Reduce);
            let (group, nothing) = (self.b.i32(spirv::Scope::Subgroup as u32), self.b.i32(0));
            self.intrinsic_call((meeting, Effects::Any), nothing.ty(), &[group, nothing]);
        }
    }

    fn replace_call(
        &mut self,
        instruction: Instruction,
        replacement: LibraryFunction,
        arguments: &[Value<'p>],
    ) -> Result<()> {
        match (replacement, arguments) {
            (LibraryFunction::AssertionFailed, [_, _, _, _, ..]) => {
                self.intrinsic(instruction, (Intrinsic::AssertionFailed, Effects::Any), &arguments[..4])
            }
            (LibraryFunction::Bfloat16 { narrows, count }, [source, target @ ..])
                if target.len() == usize::from(count.is_some()) =>
            {
                let (b, short) = (self.b, ir::Type::Int(16));
                let (op, from, to) = match narrows {
                    true => (Op::ConvertFToBF16INTEL, ir::Type::F32, short),
                    false => (Op::ConvertBF16ToFINTEL, short, ir::Type::F32),
                };
                let value = b.load(b.number(from).with_lanes(count), *source).aligned(from.bytes());
                let converted =
                    self.intrinsic_call((Intrinsic::Core(op), Effects::None), value.ty().with(to), &[value]);
                let [target] = target else { return self.define(instruction, converted) };
                b.store(converted, *target).aligned(to.bytes());
                Ok(())
            }
            _ => unsupported(format!("calling the device library with the arguments of {instruction}")),
        }
    }
}
