//! The body of one built-in function, while it is being built.

use llvm::{Builder, Type, Value};

use super::mangled::Mangled;
use crate::form::Intrinsic;
use crate::subject::{Subject, subject};
use crate::symbols::{Effects, Symbols};

pub struct Body<'s, 'm> {
    pub b: Builder<'m>,
    pub symbols: &'s mut Symbols<'m>,
    pub function: Mangled<'s>,
    pub result: Type<'m>,
    pub arguments: &'s [Value<'m>],
}

impl<'m> Body<'_, 'm> {
    pub fn argument(&self, index: usize) -> Option<Value<'m>> {
        self.arguments.get(index).copied()
    }

    /// The result of a function that has none.
    pub fn nothing(&self) -> Value<'m> {
        self.b.module().void_type().poison()
    }

    pub fn call(&mut self, intrinsic: Intrinsic, result: Type<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let effects = match intrinsic {
            Intrinsic::Core(op) => {
                Effects::unless(matches!(subject(op), Some(Subject::Arithmetic | Subject::DotProduct { .. })))
            }
            Intrinsic::OpenCl(_) => Effects::through(arguments),
            _ => Effects::unless(matches!(intrinsic, Intrinsic::Convert(_) | Intrinsic::CastTo(_))),
        };
        self.symbols.call(self.b, (intrinsic, effects), result, arguments)
    }

    /// The operation for floats, for signed or for unsigned integers, as the first parameter is.
    pub fn by_type(&self, [float, signed, unsigned]: [spirv::Op; 3]) -> spirv::Op {
        match (self.function.is_float(), self.function.is_unsigned()) {
            (true, _) => float,
            (_, true) => unsigned,
            _ => signed,
        }
    }

    /// Calls an instruction of SPIR-V that has the function's own result.
    pub fn core(&mut self, op: spirv::Op, arguments: &[Value<'m>]) -> Value<'m> {
        self.call(Intrinsic::Core(op), self.result, arguments)
    }

    /// Calls an intrinsic with the function's own arguments and result.
    pub fn forward(&mut self, intrinsic: Intrinsic) -> Value<'m> {
        self.call(intrinsic, self.result, self.arguments)
    }
}
