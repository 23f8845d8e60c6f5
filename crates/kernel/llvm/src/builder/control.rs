//! Blocks, and the ways between them.

use llvm_sys::core::*;

use super::{Builder, build};
use crate::ffi::{UNNAMED, ask};
use crate::{Block, Node, Opcode, Type, Value};

/// How many times more often a likely branch is taken than not. It is what `__builtin_expect` says.
const LIKELY: u32 = 2000;

impl<'m> Builder<'m> {
    /// An empty block, to be filled after [`Builder::begin`].
    pub fn new_block(self) -> Block<'m> {
        Block::new(ask!(LLVMAppendBasicBlockInContext(self.module.context(), self.function().raw, UNNAMED)))
    }

    /// Goes on in a block, which becomes the last of the function.
    pub fn begin(self, block: Block<'m>) {
        let last = ask!(self.reaches(block), LLVMGetLastBasicBlock(self.function().raw));
        if last != block.raw {
            ask!(LLVMMoveBasicBlockAfter(block.raw, last));
        }
        self.resume(block);
    }

    /// Goes on at the end of a block, which stays where it is.
    pub fn resume(self, block: Block<'m>) {
        ask!(self.reaches(block), LLVMPositionBuilderAtEnd(self.raw, block.raw));
    }

    fn reaches(self, block: Block<'m>) -> bool {
        block.function() == self.function()
    }

    fn void(self) -> Type<'m> {
        self.module.void_type()
    }

    /// Ends the block by going to another.
    pub fn jump(self, target: Block<'m>) {
        build!(self, self.reaches(target), self.void(), &[], LLVMBuildBr(target.raw));
    }

    /// Ends the block by going to one of two others.
    pub fn branch(self, condition: Value<'m>, then: Block<'m>, otherwise: Block<'m>) -> Value<'m> {
        let suits = condition.ty() == self.number(ir::Type::BOOL) && self.reaches(then) && self.reaches(otherwise);
        build!(self, suits, self.void(), &[condition], LLVMBuildCondBr(condition.raw, then.raw, otherwise.raw))
    }

    /// As [`Builder::branch`], for a condition that nearly always holds.
    pub fn likely_branch(self, condition: Value<'m>, then: Block<'m>, otherwise: Block<'m>) {
        let (context, name) = (self.module.context(), "branch_weights");
        let [often, seldom] = [LIKELY, 1].map(|weight| ask!(LLVMValueAsMetadata(self.i32(weight).raw)));
        let name = ask!(LLVMMDStringInContext2(context, name.as_ptr().cast(), name.len()));
        self.branch(condition, then, otherwise).attach("prof", Node::tuple(context, &mut [name, often, seldom]));
    }

    /// Goes on in a new block if the condition holds.
    pub fn require(self, condition: Value<'m>, otherwise: Block<'m>) {
        let next = self.new_block();
        self.branch(condition, next, otherwise);
        self.begin(next);
    }

    /// As [`Builder::require`], for a condition that nearly always holds.
    pub fn expect(self, condition: Value<'m>, otherwise: Block<'m>) {
        if condition.truth() != Some(true) {
            let next = self.new_block();
            self.likely_branch(condition, next, otherwise);
            self.begin(next);
        }
    }

    /// Ends the block by going to the target of the integer constant that equals `selector`.
    pub fn switch(self, selector: Value<'m>, default: Block<'m>, cases: &[(Value<'m>, Block<'m>)]) {
        let ty = selector.ty();
        let is_case = |(value, target): &(Value<'m>, Block<'m>)| {
            value.ty() == ty && self.module.words_of(*value).is_some() && self.reaches(*target)
        };
        let suits = ty.is_int() && ty.lanes().is_none() && self.reaches(default) && cases.iter().all(is_case);
        let count = cases.len() as u32;
        let switch = build!(self, suits, self.void(), &[selector], LLVMBuildSwitch(selector.raw, default.raw, count));
        if switch.is_instruction() {
            cases.iter().for_each(|(value, target)| ask!(LLVMAddCase(switch.raw, value.raw, target.raw)));
        }
    }

    /// Ends the block by leaving the function. A void result counts as none.
    pub fn ret(self, result: Option<Value<'m>>) {
        let (result, ty) = (result.filter(|result| !result.ty().is_void()), self.function().return_type());
        match result {
            Some(result) => build!(self, result.ty() == ty, self.void(), &[result], LLVMBuildRet(result.raw)),
            None => build!(self, ty.is_void(), self.void(), &[], LLVMBuildRetVoid()),
        };
    }

    /// Ends a block that is never reached.
    pub fn unreachable(self) {
        build!(self, true, self.void(), &[], LLVMBuildUnreachable());
    }

    /// A value that depends on where control comes from, as [`Builder::add_incoming`] says.
    pub fn phi(self, ty: Type<'m>) -> Value<'m> {
        build!(self, ty.is_sized() && self.owns(ty), ty, &[], LLVMBuildPhi(ty.raw, UNNAMED))
    }

    /// Gives a phi its value for one block that leads to it.
    pub fn add_incoming(self, phi: Value<'m>, from: Block<'m>, value: Value<'m>) {
        if self.admits(phi.is(Opcode::LLVMPHI) && phi.ty() == value.ty() && self.reaches(from), "Phi", &[phi, value]) {
            ask!(LLVMAddIncoming(phi.raw, [value.raw].as_mut_ptr(), [from.raw].as_mut_ptr(), 1));
        }
    }
}
