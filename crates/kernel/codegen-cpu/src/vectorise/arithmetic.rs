//! Operations on uniform values or on vectors.

use ir::{Binary, Op, Type};
use llvm::{Attribute, Builder, may_trap};

use super::emitter::Emitter;

impl<'a> Emitter<'a> {
    /// The operands have as many lanes as the result, except a select's uniform condition.
    pub(super) fn compute(&mut self, op: &Op, result: llvm::Type<'a>, operands: &[llvm::Value<'a>]) -> llvm::Value<'a> {
        match *op {
            Op::Math(function, _) => self.math(function, operands, result),
            Op::Binary(kind, _, right) => match self.definitions.constant(right) {
                right if may_trap(kind, right) && result == self.wide(Type::I64) => {
                    let signed = matches!(kind, Binary::SDiv | Binary::SRem);
                    let quotient = |divisor| self.wide_division(signed, operands[0], divisor);
                    self.b.divide(kind, operands[0], operands[1], quotient)
                }
                right => self.b.compute(op, result, operands, right),
            },
            _ => self.b.compute(op, result, operands, None),
        }
    }

    /// The processor has no vector division of integers, but 64-bit indices nearly always fit in 32 bits.
    fn wide_division(&self, signed: bool, dividend: llvm::Value<'a>, divisor: llvm::Value<'a>) -> llvm::Value<'a> {
        self.out_of_line(&format!("divide.{signed}"), dividend.ty(), &[dividend, divisor], |b, operands| {
            let (dividend, divisor, large) = (operands[0], operands[1], b.new_block());
            b.expect(b.ult(b.reduce("or", b.or(dividend, divisor)), 1_u64 << 31), large);
            let quotient = b.divide_as_doubles(true, b.resize(dividend, Type::I32), b.resize(divisor, Type::I32));
            b.ret(Some(b.resize(quotient, Type::I64)));
            b.begin(large);
            b.ret(Some(b.divide_as_integers(signed, dividend, divisor)));
        })
    }

    /// Calls a function without effects, whose body is built from its parameters when the module first needs it.
    pub(super) fn out_of_line(
        &self,
        name: &str,
        result: llvm::Type<'a>,
        arguments: &[llvm::Value<'a>],
        body: impl FnOnce(Builder<'a>, &[llvm::Value<'a>]),
    ) -> llvm::Value<'a> {
        let attributes = [Attribute::NoInline, Attribute::WillReturn, Attribute::Speculatable, Attribute::NoMemory];
        let call = self.b.call_named(name, result, arguments, &attributes);
        if let Some(function) = call.callee().filter(|function| !function.is_defined_function()) {
            self.unit.target.mark(function).make_internal();
            body(self.unit.module.define(function), &function.parameters().collect::<Vec<_>>());
        }
        call
    }
}
