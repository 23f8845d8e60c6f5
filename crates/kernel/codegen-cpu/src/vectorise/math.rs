//! Math functions: instructions or a few of them where that will do, otherwise the widest routine that the target has.

use ir::{Cast, Math, Type};
use llvm::{Attribute, Opcode};

use super::emitter::Emitter;
use crate::Routine;

impl<'a> Emitter<'a> {
    pub(super) fn math(
        &mut self,
        function: Math,
        operands: &[llvm::Value<'a>],
        result: llvm::Type<'a>,
    ) -> llvm::Value<'a> {
        let (b, target) = (self.b, self.unit.target);
        if let Some(value) = b.math(function, operands) {
            return value;
        }
        let ty = operands[0].ty().scalar().expect("math is done on numbers");
        if ty == Type::F16 {
            let operands: Vec<_> = operands.iter().map(|operand| b.widen_half(*operand)).collect();
            let widened = if result.scalar() == Some(Type::F16) { result.with(Type::F32) } else { result };
            return b.convert(Cast::FloatResize, self.math(function, &operands, widened), result);
        }
        if function == Math::Rsqrt {
            return b.binary(Opcode::LLVMFDiv, result.float(1.0), b.lanewise("sqrt", operands));
        }
        if ty == Type::F32 && result.lanes().is_some() && target.fuses && math::elementary::has(function) {
            return self.elementary(function, operands[0]);
        }
        self.routine(function, operands, result)
    }

    pub(super) fn routine(
        &mut self,
        function: Math,
        operands: &[llvm::Value<'a>],
        result: llvm::Type<'a>,
    ) -> llvm::Value<'a> {
        let (b, target, lanes) = (self.b, self.unit.target, result.lanes().unwrap_or(1));
        let ty = operands[0].ty().scalar().expect("math is done on numbers");
        let routine = target.widest_routine(function, ty, lanes);
        let imported = self.import(routine, operands, result);
        if routine.lanes == lanes {
            return b.call(imported, operands);
        }
        if routine.lanes == 1 {
            return self.lane_by_lane(imported, operands, result);
        }
        let call = |start: u32| {
            let pieces: Vec<_> =
                operands.iter().map(|operand| b.pick(*operand, start..start + routine.lanes)).collect();
            b.call(imported, &pieces)
        };
        b.concatenate((0..lanes).step_by(routine.lanes as usize).map(call).collect())
    }

    fn import(&mut self, routine: Routine, operands: &[llvm::Value<'a>], result: llvm::Type<'a>) -> llvm::Value<'a> {
        let (module, symbol) = (self.unit.module, routine.symbol());
        module.function(&symbol).unwrap_or_else(|| {
            self.routines.push(routine);
            let narrowed = |ty: llvm::Type<'a>| ty.with_lanes(Some(routine.lanes).filter(|lanes| *lanes > 1));
            let parameters: Vec<_> = operands.iter().map(|operand| narrowed(operand.ty())).collect();
            let pure = [Attribute::WillReturn, Attribute::NoMemory];
            self.unit.target.mark(module.declare(&symbol, narrowed(result), &parameters, &pure))
        })
    }

    fn lane_by_lane(
        &self,
        scalar: llvm::Value<'a>,
        operands: &[llvm::Value<'a>],
        result: llvm::Type<'a>,
    ) -> llvm::Value<'a> {
        self.out_of_line(&format!("{}.each", scalar.name()), result, operands, |b, vectors| {
            let (start, each) = (b.block(), b.new_block());
            b.jump(each);
            b.begin(each);
            let (lane, done) = (b.phi(b.number(Type::I32)), b.phi(result));
            let operands: Vec<_> = vectors.iter().map(|vector| b.lane(*vector, lane)).collect();
            let (more, next) = (b.with_lane(done, lane, b.call(scalar, &operands)), b.add(lane, 1));
            for (phi, later) in [(lane, next), (done, more)] {
                b.add_incoming(phi, start, phi.ty().zero());
                b.add_incoming(phi, each, later);
            }
            b.require(b.eq(next, self.lanes), each);
            b.ret(Some(more));
        })
    }
}
