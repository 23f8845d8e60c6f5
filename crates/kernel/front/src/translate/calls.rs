//! Calls, and the instructions that become calls of intrinsics.

use std::fmt::Write;

use spirv::{GroupOperation, Instruction, InstructionSet, Op, OpenClOp, StorageClass};

use super::Translator;
use super::function::{Operand, Writer};
use super::instruction::has_result;
use super::invoke_simd::INVOKE_SIMD;
use super::types::Kind;
use crate::form::{Intrinsic, Meaning};
use crate::link::Item;
use crate::{Result, lift, unsupported};

/// Functions of DPC++'s device library that are replaced, whether or not a module defines them.
#[derive(Clone, Copy)]
enum Replacement {
    AssertionFailed,
    /// Reads through its first argument. A vector is written through the second, a scalar returned.
    Bfloat16 {
        narrows: bool,
        count: Option<u32>,
    },
}

fn replacement(name: &str) -> Option<Replacement> {
    let bfloat16 = |narrows, suffix: &str| {
        let count =
            suffix.strip_prefix("Vec").and_then(|count| count.parse().ok()).filter(|count| (1..=16).contains(count));
        (count.is_some() || suffix.is_empty()).then_some(Replacement::Bfloat16 { narrows, count })
    };
    match name {
        "__assert_fail" | "__devicelib_assert_fail" => Some(Replacement::AssertionFailed),
        _ => bfloat16(true, name.strip_prefix("__devicelib_ConvertFToBF16INTEL").unwrap_or("?"))
            .or_else(|| bfloat16(false, name.strip_prefix("__devicelib_ConvertBF16ToFINTEL")?)),
    }
}

/// Whether an import is the implementation's to provide, and not the program's.
pub fn supplies(name: &str) -> bool {
    replacement(name).is_some() || name.starts_with("llvm.") || name.contains(INVOKE_SIMD)
}

impl Translator<'_> {
    pub(super) fn function_symbol(&self, function: Item) -> String {
        format!("@f{}", self.linked.number(function))
    }

    /// The LLVM types of a function's result and parameters.
    pub(super) fn shape(&mut self, function: Item) -> Result<Vec<String>> {
        let ty = self.definition(function.with(self.definition(function)?.word(3)?))?;
        ty.rest(1).iter().map(|&id| Ok(self.ty(function.with(id))?.to_string())).collect()
    }
}

impl Writer<'_, '_> {
    /// The call of an intrinsic. Each argument is a type, a space and a value.
    pub fn intrinsic_call(&mut self, intrinsic: Intrinsic, result: &str, arguments: &[String], pure: bool) -> String {
        let types = arguments.iter().map(|argument| type_prefix(argument)).collect::<Vec<_>>().join(", ");
        let Translator { intrinsics, header, meanings, .. } = &mut *self.translator;
        let next = intrinsics.len();
        let number = *intrinsics.entry((intrinsic, format!("{result}({types})"))).or_insert_with(|| {
            let attributes = if pure { "memory(none) willreturn" } else { "convergent" };
            let _ = writeln!(header, "declare {result} @intrinsic.{next}({types}) nounwind {attributes}");
            meanings.insert(format!("intrinsic.{next}"), Meaning::Intrinsic(intrinsic));
            next
        });
        format!("call {result} @intrinsic.{number}({})", arguments.join(", "))
    }

    pub fn finish_call(&mut self, instruction: Instruction, result: &str, call: &str) -> Result<()> {
        if result != "void" {
            return self.define(instruction, format_args!("{call}"));
        }
        self.emit(format_args!("{call}"));
        Ok(())
    }

    fn result_type(&mut self, instruction: Instruction) -> Result<String> {
        if instruction.op().is_some_and(has_result) {
            Ok(self.ty(instruction.word(0)?)?.to_string())
        } else {
            Ok("void".into())
        }
    }

    pub fn intrinsic(
        &mut self,
        instruction: Instruction,
        intrinsic: Intrinsic,
        arguments: &[String],
        pure: bool,
    ) -> Result<()> {
        let result = self.result_type(instruction)?;
        let call = self.intrinsic_call(intrinsic, &result, arguments, pure);
        self.finish_call(instruction, &result, &call)
    }

    /// A pointer that is about to be accessed. In ESIMD, one to local memory may be no more than an offset.
    pub fn accessed(&mut self, instruction: Instruction, index: usize) -> Result<Operand> {
        let mut pointer = self.operand_at(instruction, index)?;
        if self.is_esimd && matches!(pointer.ty.kind, Kind::Pointer { class: StorageClass::Workgroup, .. }) {
            let intrinsic = Intrinsic::Esimd(lift::EsimdOperation::LocalPointer);
            let call = self.intrinsic_call(intrinsic, "ptr", &[pointer.to_string()], true);
            pointer.text = self.temporary(format_args!("{call}"));
        }
        Ok(pointer)
    }

    pub fn arguments(&mut self, ids: &[spirv::Id]) -> Result<Vec<String>> {
        Ok(self.operands(ids)?.iter().map(Operand::to_string).collect())
    }

    pub fn core_intrinsic(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let Some(subject) = lift::subject(op) else { return unsupported(instruction) };
        let mut ids = instruction.rest(if has_result(op) { 2 } else { 0 }).to_vec();
        let mut intrinsic = Intrinsic::Core(op);
        match subject {
            lift::Subject::Combining(_) | lift::Subject::BallotCount => {
                let Some(operation) = GroupOperation::from_u32(instruction.word(3)?) else {
                    return unsupported(format!("the group operation of {instruction}"));
                };
                intrinsic = Intrinsic::Group(op, operation);
                ids.remove(1);
            }
            // The format of packed vectors is a literal, and there is only one.
            lift::Subject::DotProduct { accumulates } => ids.truncate(2 + usize::from(accumulates)),
            // Every copy is done by then, so the events need no memory.
            _ if op == Op::GroupWaitEvents => ids.truncate(1),
            _ => {}
        }
        let pure = matches!(subject, lift::Subject::Arithmetic | lift::Subject::DotProduct { .. });
        let mut arguments = self.arguments(&ids)?;
        if op == Op::GroupAsyncCopy {
            let target = self.type_of(instruction.word(3)?)?;
            arguments.push(format!("i64 {}", self.translator.pointee(&target)?.layout.size));
        }
        self.intrinsic(instruction, intrinsic, &arguments, pure)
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
            Some((literal, ids)) if ends_in_literal => (ids, Some(format!("i32 {literal}"))),
            _ => (instruction.rest(4), None),
        };
        let mut arguments = self.arguments(ids)?;
        arguments.extend(literal);
        if matches!(op, fract | modf | sincos | frexp | lgamma_r | remquo) {
            return self.two_results(instruction, op, &arguments);
        }
        let pure = !arguments.iter().any(|argument| argument.starts_with("ptr"));
        self.intrinsic(instruction, Intrinsic::OpenCl(op), &arguments, pure)
    }

    /// Stores the second result apart from the call, so that its variable can leave memory.
    fn two_results(&mut self, instruction: Instruction, op: OpenClOp, arguments: &[String]) -> Result<()> {
        let ty = self.ty(instruction.word(0)?)?;
        let Some((target, arguments)) = arguments.split_last() else {
            return Err(instruction.error("has no operands").into());
        };
        let (second, align) = match ty.kind {
            _ if matches!(op, OpenClOp::fract | OpenClOp::modf | OpenClOp::sincos) => {
                (ty.to_string(), ty.scalar().layout.align)
            }
            Kind::Vector(_, count) => (format!("<{count} x i32>"), 4),
            _ => ("i32".into(), 4),
        };
        let pair = format!("{{{ty}, {second}}}");
        let call = self.intrinsic_call(Intrinsic::OpenCl(op), &pair, arguments, true);
        let both = self.temporary(format_args!("{call}"));
        let stored = self.temporary(format_args!("extractvalue {pair} {both}, 1"));
        self.emit(format_args!("store {second} {stored}, {target}, align {align}"));
        self.define(instruction, format_args!("extractvalue {pair} {both}, 0"))
    }

    pub fn call(&mut self, op: Op, instruction: Instruction) -> Result<()> {
        let result = self.result_type(instruction)?;
        if self.module.linkage(instruction.word(2)?).is_some_and(|it| it.imported && it.name.contains(INVOKE_SIMD)) {
            return self.invoke_simd(instruction, &result);
        }
        let arguments = self.arguments(instruction.rest(3))?;
        let types = arguments.iter().map(|argument| type_prefix(argument));
        let shape: Vec<&str> = std::iter::once(result.as_str()).chain(types).collect();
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
            self.operand_at(instruction, 2)?.text.to_string()
        } else {
            let callee = self.function.with(instruction.word(2)?);
            let name =
                self.module.linkage(callee.id).map(|linkage| linkage.name).or_else(|| self.module.name(callee.id));
            let name = name.unwrap_or_default();
            if let Some(replacement) = replacement(&name) {
                return self.replace_call(instruction, replacement, &arguments);
            }
            if let Some(operation) = lift::EsimdOperation::named(&name) {
                return self.intrinsic(instruction, Intrinsic::Esimd(operation), &arguments, operation.is_pure());
            }
            let callee = match linked.resolve(callee) {
                Err(_) if supplies(&name) => return unsupported(format!("the intrinsic {name}")),
                resolved => resolved?,
            };
            if self.translator.shape(callee)? != shape {
                return Err(instruction.error(&format!("does not match the type of the function {name}")).into());
            }
            self.callees.push(callee);
            self.translator.function_symbol(callee)
        };
        self.finish_call(instruction, &result, &format!("call {result} {target}({})", arguments.join(", ")))
    }

    fn replace_call(&mut self, instruction: Instruction, replacement: Replacement, arguments: &[String]) -> Result<()> {
        match (replacement, arguments) {
            (Replacement::AssertionFailed, [_, _, _, _, ..]) => {
                self.intrinsic(instruction, Intrinsic::AssertionFailed, &arguments[..4], false)
            }
            (Replacement::Bfloat16 { narrows, count }, [source, target @ ..])
                if target.len() == usize::from(count.is_some()) =>
            {
                let (op, from, to) = match narrows {
                    true => (Op::ConvertFToBF16INTEL, ("float", 4), ("i16", 2)),
                    false => (Op::ConvertBF16ToFINTEL, ("i16", 2), ("float", 4)),
                };
                let [from_type, to_type] =
                    [from.0, to.0].map(|ty| count.map_or(ty.into(), |count| format!("<{count} x {ty}>")));
                let value = self.temporary(format_args!("load {from_type}, {source}, align {}", from.1));
                let call = self.intrinsic_call(Intrinsic::Core(op), &to_type, &[format!("{from_type} {value}")], true);
                let [target] = target else { return self.finish_call(instruction, &to_type, &call) };
                let converted = self.temporary(format_args!("{call}"));
                self.emit(format_args!("store {to_type} {converted}, {target}, align {}", to.1));
                Ok(())
            }
            _ => Err(instruction.error("passes the wrong number of arguments to the device library").into()),
        }
    }
}

/// The type at the start of an argument.
fn type_prefix(argument: &str) -> &str {
    let mut depth = 0;
    let ends = |character| {
        depth += i32::from(matches!(character, '<' | '[')) - i32::from(matches!(character, '>' | ']'));
        character == ' ' && depth == 0
    };
    argument.split(ends).next().unwrap_or(argument)
}
