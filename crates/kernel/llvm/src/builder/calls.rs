//! Calls of functions, of LLVM's intrinsics and of assembly.

use llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;

use super::{Builder, build};
use crate::ffi::{UNNAMED, ask, take_message};
use crate::{Attribute, Type, Value};

fn types_of<'m>(values: &[Value<'m>]) -> Vec<Type<'m>> {
    values.iter().map(|value| value.ty()).collect()
}

impl<'m> Builder<'m> {
    fn call_as(self, suits: bool, ty: LLVMTypeRef, callee: Value<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let (result, operands) = (Type::new(ask!(LLVMGetReturnType(ty))), [arguments, &[callee]].concat());
        let mut raw: Vec<_> = arguments.iter().map(|argument| argument.raw).collect();
        build!(
            self,
            suits,
            result,
            &operands,
            LLVMBuildCall2(ty, callee.raw, raw.as_mut_ptr(), raw.len() as u32, UNNAMED)
        )
    }

    /// Calls a function with arguments of its parameters' types.
    pub fn call(self, function: Value<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let fixed = if function.is_variadic() { function.parameters().count() } else { arguments.len() };
        let suits = function.parameters().map(Value::ty).eq(arguments.iter().take(fixed).map(|argument| argument.ty()));
        self.call_as(suits, ask!(LLVMGlobalGetValueType(function.raw)), function, arguments)
    }

    /// Calls whatever is at an address, as a function with these arguments and this result.
    pub fn call_address(self, address: Value<'m>, result: Type<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let ty = self.module.function_type(result, &types_of(arguments), false);
        self.call_as(address.ty().is_pointer(), ty, address, arguments)
    }

    /// Calls a function by its name, and declares it to suit the call if it is new.
    pub fn call_named(
        self,
        name: &str,
        result: Type<'m>,
        arguments: &[Value<'m>],
        attributes: &[Attribute],
    ) -> Value<'m> {
        let function = self.module.declare(name, result, &types_of(arguments), attributes);
        if self.admits(function.return_type() == result, name, arguments) {
            self.call(function, arguments)
        } else {
            result.poison()
        }
    }

    /// Calls `llvm.NAME` in its version for the types of `overloads`.
    pub fn intrinsic(self, name: &str, overloads: &[Type<'m>], result: Type<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let mut name = format!("llvm.{name}");
        let id = ask!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        if !overloads.is_empty() {
            let (mut types, module) = (self.module.raw_types(overloads), self.module.raw);
            name = ask!(id != 0, {
                take_message(LLVMIntrinsicCopyOverloadedName2(module, id, types.as_mut_ptr(), types.len(), &mut 0))
            });
        }
        self.call_named(&name, result, arguments, &[])
    }

    /// An intrinsic whose result has the type of its first argument, such as `umin`.
    pub fn lanewise(self, name: &str, arguments: &[Value<'m>]) -> Value<'m> {
        self.intrinsic(name, &[arguments[0].ty()], arguments[0].ty(), arguments)
    }

    /// Combines all lanes by an operation of `llvm.vector.reduce`, such as `or`.
    pub fn reduce(self, operation: &str, vector: Value<'m>) -> Value<'m> {
        self.intrinsic(&format!("vector.reduce.{operation}"), &[vector.ty()], vector.ty().element(), &[vector])
    }

    /// Copies between two addresses, each with its alignment. They may overlap only if that is said.
    pub fn copy(self, to: (Value<'m>, u32), from: (Value<'m>, u32), bytes: Value<'m>, may_overlap: bool) {
        let (name, arguments) =
            (if may_overlap { "memmove" } else { "memcpy" }, [to.0, from.0, bytes, self.bool(false)]);
        self.intrinsic(name, &types_of(&arguments[..3]), self.module.void_type(), &arguments)
            .add_parameter_attribute(0, Attribute::Align(to.1))
            .add_parameter_attribute(1, Attribute::Align(from.1));
    }

    /// Sets the bytes from an address, which has this alignment.
    pub fn fill(self, (to, align): (Value<'m>, u32), byte: Value<'m>, bytes: Value<'m>) {
        self.intrinsic("memset", &[to.ty(), bytes.ty()], self.module.void_type(), &[to, byte, bytes, self.bool(false)])
            .add_parameter_attribute(0, Attribute::Align(align));
    }

    /// Runs assembly in AT&T's syntax, which has effects. `constraints` are as in LLVM's language reference.
    pub fn assembly(self, code: &str, constraints: &str, result: Type<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let ty = self.module.function_type(result, &types_of(arguments), false);
        let [code, rules] = [code, constraints].map(|text| (text.as_ptr().cast(), text.len()));
        let assembly = ask!(LLVMGetInlineAsm(ty, code.0, code.1, rules.0, rules.1, 1, 0, LLVMInlineAsmDialectATT, 0));
        self.call_as(true, ty, Value::new(assembly), arguments)
    }
}
