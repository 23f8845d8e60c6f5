//! `invoke_simd`: a sub-group calls an ESIMD function once, with a vector for each argument that is not uniform.
//!
//! The first work-item makes the call, between two barriers of the sub-group.

use llvm::{Builder, Value};
use spirv::{BuiltIn, Instruction, MemorySemantics as Semantics, Op};

use super::types::{Kind, Type};
use super::writer::Writer;
use crate::error::{Result, unsupported, untranslatable};
use crate::form::Intrinsic;
use crate::symbols::Effects;

impl<'p> Writer<'_, 'p> {
    fn read_lane(&mut self, b: Builder<'p>, value: Value<'p>, lane: u64) -> Value<'p> {
        let shuffle = (Intrinsic::Core(Op::SubgroupShuffleINTEL), Effects::Any);
        self.translator.symbols.call(b, shuffle, value.ty(), &[value, b.i32(lane)])
    }

    fn meet(&mut self, b: Builder<'p>) {
        let (scope, memory) =
            (spirv::Scope::Subgroup as u32, Semantics::WORKGROUP_MEMORY | Semantics::CROSS_WORKGROUP_MEMORY);
        let fence = [scope, scope, (memory | Semantics::ACQUIRE_RELEASE).bits()].map(|word| b.i32(word));
        let barrier = (Intrinsic::Core(Op::ControlBarrier), Effects::Any);
        self.translator.symbols.call(b, barrier, b.module().void_type(), &fence);
    }

    /// The length of a vector with an element for each work-item.
    fn lanes_of(&mut self, vector: &Type) -> Result<u64> {
        let Kind::Vector(_, count) = vector.kind else {
            return unsupported(format!("`invoke_simd` with the type {vector}"));
        };
        match *self.translator.sub_group_size.get_or_insert(count as u32) {
            size if u64::from(size) == count => Ok(count),
            size => {
                untranslatable(format!("`invoke_simd` passes vectors of {count} elements in a sub-group of {size}"))
            }
        }
    }

    fn widen(&mut self, b: Builder<'p>, mut value: Value<'p>, wanted: &Type<'p>) -> Result<Value<'p>> {
        if value.ty() == wanted.llvm {
            return Ok(value);
        }
        if value.ty().bits() == 1 {
            value = b.resize(value, ir::Type::Int(wanted.bits() as u16));
        }
        let lanes = 0..self.lanes_of(wanted)?;
        Ok(lanes.fold(wanted.zero(), |vector, lane| b.with_lane(vector, lane, self.read_lane(b, value, lane))))
    }

    pub fn invoke_simd(&mut self, instruction: Instruction, result: llvm::Type<'p>) -> Result<()> {
        let callee = match self.module.find(self.root(instruction.word(3)?)) {
            Some(constant) if constant.is(Op::ConstantFunctionPointerINTEL) => constant.word(2)?,
            Some(function) if function.is(Op::Function) => function.word(1)?,
            _ => return unsupported("`invoke_simd` of a function that is not constant"),
        };
        let callee = self.translator.linked.resolve(self.function.with(callee))?;
        let signature = self.translator.definition(callee.with(self.translator.definition(callee)?.word(3)?))?;
        let types =
            signature.rest(1).iter().map(|&id| self.translator.ty(callee.with(id))).collect::<Result<Vec<_>>>()?;
        let given = self.arguments(instruction.rest(4))?;
        let Some((returned, wanted)) = types.split_first().filter(|(_, wanted)| wanted.len() == given.len()) else {
            return untranslatable(format!("{instruction} does not match the function that `invoke_simd` calls"));
        };

        // A function stands between the two, so that the caller's block stays in one piece.
        let (module, types) = (self.b.module(), given.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        let adapter = module.add_function("invoke", result, &types, false);
        let b = module.define(adapter);
        self.meet(b);
        let widened = adapter.parameters().zip(wanted).map(|(parameter, wanted)| self.widen(b, parameter, wanted));
        let arguments = widened.collect::<Result<Vec<_>>>()?;
        let lane =
            b.load(b.number(ir::Type::I32), self.translator.symbols.built_in(BuiltIn::SubgroupLocalInvocationId));
        let (start, call, done) = (b.block(), b.new_block(), b.new_block());
        b.branch(b.eq(lane, 0), call, done);
        b.begin(call);
        let mut value = b.call(self.translator.function(callee)?, &arguments);
        b.jump(done);
        b.begin(done);
        if !returned.is_void() {
            let phi = b.phi(returned.llvm);
            b.add_incoming(phi, call, value);
            b.add_incoming(phi, start, returned.zero());
            value = self.read_lane(b, phi, 0);
        }
        if returned.llvm != result {
            self.lanes_of(returned)?;
            value = b.lane(value, lane);
            if result == b.number(ir::Type::BOOL) {
                value = b.ne(value, 0);
            }
        }
        self.meet(b);
        b.ret(Some(value));

        self.callees.push(callee);
        self.finish_call(instruction, self.b.call(adapter.make_internal(), &given))
    }
}
