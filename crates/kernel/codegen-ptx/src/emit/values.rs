//! Reading and setting values, and the instructions without effects that make them.

use ir::{Cast, Math, Op, Type, Value};

use super::emitter::{Emitter, Home};

impl<'a> Emitter<'a> {
    pub(super) fn ty(&self, value: Value) -> llvm::Type<'a> {
        self.b.number(self.function.type_of(value))
    }

    fn home(&self, value: Value) -> Home<'a> {
        self.homes[value.index()].expect("a value that is used is defined")
    }

    pub(super) fn get(&self, value: Value) -> llvm::Value<'a> {
        match self.home(value) {
            Home::Constant(bits) => self.ty(value).constant(bits),
            Home::Variable(variable) => self.b.get(variable),
        }
    }

    pub(super) fn get_all(&self, values: &[Value]) -> Vec<llvm::Value<'a>> {
        values.iter().map(|value| self.get(*value)).collect()
    }

    pub(super) fn set(&self, value: Value, to: llvm::Value<'a>) {
        let Home::Variable(variable) = self.home(value) else { unreachable!("a constant is never set") };
        self.b.set(variable, to);
    }

    pub(super) fn zero(&self, values: &[Value]) {
        values.iter().for_each(|value| self.set(*value, self.ty(*value).zero()));
    }

    /// The bits of a value, extended to 64.
    pub(super) fn word(&self, value: Value) -> llvm::Value<'a> {
        self.widen(self.b.bitcast(self.get(value), self.b.number(self.function.type_of(value).as_int())))
    }

    pub(super) fn widen(&self, integer: llvm::Value<'a>) -> llvm::Value<'a> {
        self.b.resize(integer, Type::I64)
    }

    pub(super) fn set_word(&self, value: Value, word: llvm::Value<'a>) {
        self.set(value, self.b.bitcast(self.b.resize(word, self.function.type_of(value).as_int()), self.ty(value)));
    }

    pub(super) fn pure(&self, op: &Op, result: Value) {
        let ty = self.function.type_of(result);
        let computed = match *op {
            Op::Constant(_) | Op::Undefined(_) => return,
            Op::Symbol(symbol) => self.address_of(symbol),
            Op::Builtin(builtin) => self.builtin(builtin, ty),
            Op::Argument(offset) => self.state(ty, self.unit.arguments_offset + offset as usize),
            Op::Math(function, ref operands) => self.math(function, &self.get_all(operands), ty),
            _ => {
                let values = op.operands();
                let constant =
                    |value: &Value| if let Home::Constant(bits) = self.home(*value) { Some(bits) } else { None };
                self.b.compute(op, self.ty(result), &self.get_all(&values), values.get(1).and_then(constant))
            }
        };
        self.set(result, computed);
    }

    /// An instruction where there is one, and otherwise a routine of `device/math.cl`, which has none for halves.
    fn math(&self, function: Math, operands: &[llvm::Value<'a>], result: Type) -> llvm::Value<'a> {
        let b = self.b;
        b.math(function, operands).unwrap_or_else(|| {
            let arguments: Vec<_> = operands.iter().map(|operand| b.widen_half(*operand)).collect();
            let name = format!("gg_{function:?}_f{}", arguments[0].ty().bits());
            let widened = b.number(if result == Type::F16 { Type::F32 } else { result });
            b.convert(Cast::FloatResize, b.call_named(&name, widened, &arguments, &[]), b.number(result))
        })
    }
}
