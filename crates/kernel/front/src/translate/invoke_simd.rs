//! `invoke_simd`: a sub-group calls an ESIMD function once, with a vector for each argument that is not uniform.
//!
//! The first work-item makes the call, between two barriers of the sub-group.

use std::fmt::Write;

use spirv::{BuiltIn, Instruction, MemorySemantics as Semantics, Op};

use super::function::{Operand, Writer};
use super::types::{Kind, Type};
use crate::form::{Intrinsic, Meaning};
use crate::{Result, invalid, unsupported};

/// Part of the name of the function that DPC++ leaves to the driver. It takes the callee and then its arguments.
pub const INVOKE_SIMD: &str = "__builtin_invoke_simd";

/// The assembly of a function that stands between the caller and the callee.
#[derive(Default)]
struct Adapter {
    code: String,
    values: usize,
}

impl Adapter {
    fn value(&mut self, ty: impl std::fmt::Display, instruction: String) -> String {
        self.values += 1;
        let _ = writeln!(self.code, "%a{} = {instruction}", self.values);
        format!("{ty} %a{}", self.values)
    }
}

impl Writer<'_, '_> {
    fn read_lane(&mut self, adapter: &mut Adapter, ty: &str, value: &str, lane: u64) -> String {
        let arguments = [value.to_owned(), format!("i32 {lane}")];
        adapter.value(ty, self.intrinsic_call(Intrinsic::Core(Op::SubgroupShuffleINTEL), ty, &arguments, false))
    }

    /// The length of a vector with an element for each work-item.
    fn lanes_of(&mut self, vector: &Type) -> Result<u64> {
        let Kind::Vector(_, count) = vector.kind else {
            return unsupported(format!("`invoke_simd` with the type {vector}"));
        };
        match *self.translator.sub_group_size.get_or_insert(count as u32) {
            size if u64::from(size) == count => Ok(count),
            size => invalid(format!("`invoke_simd` passes vectors of {count} elements in a sub-group of {size}")),
        }
    }

    fn widen(&mut self, adapter: &mut Adapter, given: &Type, mut value: String, wanted: &Type) -> Result<String> {
        if given.to_string() == wanted.to_string() {
            return Ok(value);
        }
        let element = wanted.scalar().to_string();
        if given.bits() == 1 && wanted.bits() > 1 {
            value = adapter.value(&element, format!("zext {value} to {element}"));
        }
        Ok((0..self.lanes_of(wanted)?).fold(format!("{wanted} zeroinitializer"), |vector, lane| {
            let theirs = self.read_lane(adapter, &element, &value, lane);
            adapter.value(wanted, format!("insertelement {vector}, {theirs}, i64 {lane}"))
        }))
    }

    pub fn invoke_simd(&mut self, instruction: Instruction, result: &str) -> Result<()> {
        let callee = match self.module.find(self.root(instruction.word(3)?)) {
            Some(constant) if constant.is(Op::ConstantFunctionPointerINTEL) => constant.word(2)?,
            Some(function) if function.is(Op::Function) => function.word(1)?,
            _ => return unsupported("`invoke_simd` of a function that is not constant"),
        };
        let callee = self.translator.linked.resolve(self.function.with(callee))?;
        let signature = self.translator.definition(callee.with(self.translator.definition(callee)?.word(3)?))?;
        let types =
            signature.rest(1).iter().map(|&id| self.translator.ty(callee.with(id))).collect::<Result<Vec<_>>>()?;
        let given = self.operands(instruction.rest(4))?;
        let Some((returned, wanted)) = types.split_first().filter(|(_, wanted)| wanted.len() == given.len()) else {
            return Err(instruction.error("does not match the type of the function that `invoke_simd` calls").into());
        };

        let mut adapter = Adapter::default();
        let parameters: Vec<String> = given.iter().zip(0..).map(|(it, index)| format!("{} %p{index}", it.ty)).collect();
        let (scope, memory) =
            (spirv::Scope::Subgroup as u32, Semantics::WORKGROUP_MEMORY | Semantics::CROSS_WORKGROUP_MEMORY);
        let fence = [scope, scope, (memory | Semantics::ACQUIRE_RELEASE).bits()].map(|word| format!("i32 {word}"));
        let barrier = self.intrinsic_call(Intrinsic::Core(Op::ControlBarrier), "void", &fence, false);
        let _ = writeln!(adapter.code, "start:\n{barrier}");
        let mut arguments = Vec::new();
        for ((given, parameter), wanted) in given.iter().zip(&parameters).zip(wanted) {
            arguments.push(self.widen(&mut adapter, &given.ty, parameter.clone(), wanted)?);
        }
        let lane = BuiltIn::SubgroupLocalInvocationId;
        let lane = self.translator.symbol(format!("builtin.{}", lane as u32), Meaning::BuiltIn(lane));
        let lane = adapter.value("i32", format!("load i32, ptr {lane}"));
        let is_first = adapter.value("i1", format!("icmp eq {lane}, 0"));
        let (assignment, target) =
            (if returned.is_void() { "" } else { "%own = " }, self.translator.function_symbol(callee));
        let _ = writeln!(adapter.code, "br {is_first}, label %call, label %done\ncall:");
        let _ = writeln!(
            adapter.code,
            "{assignment}call {returned} {target}({})\nbr label %done\ndone:",
            arguments.join(", ")
        );
        let mut value = "void".to_owned();
        if !returned.is_void() {
            value = adapter.value(returned, format!("phi {returned} [%own, %call], [zeroinitializer, %start]"));
            value = self.read_lane(&mut adapter, &returned.to_string(), &value, 0);
        }
        if returned.to_string() != result {
            self.lanes_of(returned)?;
            value = adapter.value(returned.scalar(), format!("extractelement {value}, {lane}"));
            if result == "i1" {
                value = adapter.value(result, format!("icmp ne {value}, 0"));
            }
        }

        let name = format!("@invoke.{}", self.translator.linked.number(self.function.with(instruction.word(1)?)));
        let (parameters, code) = (parameters.join(", "), adapter.code);
        let _ = writeln!(
            self.translator.header,
            "define internal {result} {name}({parameters}) {{\n{code}{barrier}\nret {value}\n}}"
        );
        self.callees.push(callee);
        let given: Vec<String> = given.iter().map(Operand::to_string).collect();
        self.finish_call(instruction, result, &format!("call {result} {name}({})", given.join(", ")))
    }
}
