//! Adds instructions.
//!
//! Methods take `self` by value and keep their position in LLVM, so calls nest. An operation on constants is folded and
//! adds nothing. Each method checks what LLVM would only assert, as the crate's documentation says.

mod arithmetic;
mod calls;
mod composites;
mod control;
mod memory;
mod operations;

use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::*;
pub use memory::Variable;
pub use operations::{has_atomic_update, has_instruction, may_trap};

use crate::ffi::{UNNAMED, ask, non_null};
use crate::{Block, Location, Module, Type, Value};

/// A place in a function at which instructions are added. Its copies move with it.
#[derive(Clone, Copy)]
pub struct Builder<'m> {
    module: &'m Module,
    raw: LLVMBuilderRef,
}

/// A value, or an integer that takes the type of its place.
pub trait Operand<'m>: Copy {
    /// The value for a place of this type.
    fn of_type(self, ty: Type<'m>) -> Value<'m>;
}

impl<'m> Operand<'m> for Value<'m> {
    fn of_type(self, _: Type<'m>) -> Value<'m> {
        self
    }
}

macro_rules! integer_operands {
    ($($integer:ty),*) => {$(
        impl<'m> Operand<'m> for $integer {
            fn of_type(self, ty: Type<'m>) -> Value<'m> {
                match self {
                    0 if ty.is_sized() && ty.target_name().is_none() => ty.zero(),
                    // An integer in another place is then refused as any other value would be.
                    _ => if ty.is_int() { ty } else { ty.with(ir::Type::I64) }.constant(self as i64),
                }
            }
        }
    )*};
}
integer_operands!(u8, i32, u32, i64, u64, usize);

/// Calls a function of LLVM's builder if `suits` holds for the operands, and else gives poison of the result's type.
macro_rules! build {
    ($builder:expr, $suits:expr, $result:expr, $operands:expr, $function:ident($($argument:expr),*)) => {
        if $builder.admits($suits, stringify!($function), $operands) {
            // SAFETY: the builder is in a block, and the operands are live, of its context, and suit the instruction.
            Value::new(unsafe { $function($builder.raw, $($argument),*) })
        } else {
            $result.poison()
        }
    };
}
use build;

impl Module {
    /// Begins the body of a function of this module. Its first block is kept for [`Builder::at_entry`].
    pub fn define<'m>(&'m self, function: Value<'m>) -> Builder<'m> {
        let is_new = function.is_function() && !function.is_defined_function() && function.context() == self.context();
        let entry = ask!(is_new, LLVMAppendBasicBlockInContext(self.context(), function.raw, UNNAMED));
        let builder = Builder { module: self, raw: self.new_builder() };
        ask!(LLVMPositionBuilderAtEnd(builder.raw, entry));
        let start = builder.new_block();
        builder.jump(start);
        builder.begin(start);
        builder
    }

    /// Inserts before an instruction, with its source location. There is one such builder, which each call moves.
    pub fn before<'m>(&'m self, instruction: Value<'m>) -> Builder<'m> {
        let (raw, suits) = (self.inserter(), instruction.block().is_some() && instruction.context() == self.context());
        ask!(suits, LLVMPositionBuilderBefore(raw, instruction.raw));
        ask!(LLVMSetCurrentDebugLocation2(raw, LLVMInstructionGetDebugLoc(instruction.raw)));
        Builder { module: self, raw }
    }
}

impl<'m> Builder<'m> {
    /// The module that it builds in.
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// The block that it is in.
    pub fn block(self) -> Block<'m> {
        let block = non_null(ask!(LLVMGetInsertBlock(self.raw)));
        Block::new(block.expect("a builder is not used after its instruction is erased"))
    }

    /// The function that it is in.
    pub fn function(self) -> Value<'m> {
        self.block().function()
    }

    /// Inserts at the end of the function's first block, as [`Module::before`] does.
    pub fn at_entry(self) -> Builder<'m> {
        let entry = self.function().blocks().next().and_then(Block::terminator);
        self.module.before(entry.expect("a function's first block is complete from the start"))
    }

    /// Gives the instructions that follow a place in the source, or none.
    pub fn set_location(self, location: Option<Location<'m>>) {
        ask!(LLVMSetCurrentDebugLocation2(self.raw, location.map_or(std::ptr::null_mut(), |location| location.0.raw)));
    }

    /// Tells the module if an instruction is refused.
    fn admits(self, suits: bool, function: &str, operands: &[Value<'m>]) -> bool {
        let context = self.function().context();
        let suits = suits && operands.iter().all(|operand| operand.context() == context && !operand.ty().is_void());
        if !suits {
            self.module.fail(|| {
                let types: Vec<String> = operands.iter().map(|operand| operand.ty().to_string()).collect();
                let name = function.trim_start_matches("LLVMBuild").trim_end_matches('2');
                format!("the operands ({}) do not suit their instruction, {name}", types.join(", "))
            });
        }
        suits
    }

    fn owns(self, ty: Type<'m>) -> bool {
        ty.context() == self.module.context()
    }

    /// As [`Module::number`].
    pub fn number(self, ty: ir::Type) -> Type<'m> {
        self.module.number(ty)
    }

    /// As [`Module::pointer_type`].
    pub fn pointer(self) -> Type<'m> {
        self.module.pointer_type()
    }

    /// The constant condition.
    pub fn bool(self, truth: bool) -> Value<'m> {
        self.number(ir::Type::BOOL).constant(truth.into())
    }

    /// An operand as a value of 32 bits.
    pub fn i32(self, operand: impl Operand<'m>) -> Value<'m> {
        operand.of_type(self.number(ir::Type::I32))
    }

    /// An operand as a value of 64 bits.
    pub fn i64(self, operand: impl Operand<'m>) -> Value<'m> {
        operand.of_type(self.number(ir::Type::I64))
    }
}
