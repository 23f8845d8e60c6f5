//! Functions, variables, blocks, instructions and constants: reading them, and changing their properties.

use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMCallConv, LLVMValueKind as Kind};
use smallvec::SmallVec;

use crate::ffi::{ask, bytes, non_null, take_message};
use crate::{IntPredicate, Linkage, Opcode, RealPredicate, Shape, Type};

/// A function, a variable outside functions, a parameter, an instruction or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value<'m> {
    pub(crate) raw: LLVMValueRef,
    module: PhantomData<&'m ()>,
}

/// A basic block, which is always in a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block<'m> {
    pub(crate) raw: LLVMBasicBlockRef,
    module: PhantomData<&'m ()>,
}

impl<'m> Block<'m> {
    pub(crate) fn new(raw: LLVMBasicBlockRef) -> Block<'m> {
        Block { raw, module: PhantomData }
    }

    /// In order, with the terminator.
    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        std::iter::successors(Value::maybe(ask!(LLVMGetFirstInstruction(self.raw))), |instruction| instruction.next())
    }

    /// Nothing while the block is being built.
    pub fn terminator(self) -> Option<Value<'m>> {
        Value::maybe(ask!(LLVMGetBasicBlockTerminator(self.raw)))
    }

    /// For a conditional branch, the target if true comes first. For a switch, the default does.
    pub fn successors(self) -> SmallVec<[Block<'m>; 2]> {
        let Some(last) = self.terminator() else { return SmallVec::new() };
        (0..ask!(LLVMGetNumSuccessors(last.raw))).map(|at| Block::new(ask!(LLVMGetSuccessor(last.raw, at)))).collect()
    }

    pub(crate) fn function(self) -> Value<'m> {
        Value::new(ask!(LLVMGetBasicBlockParent(self.raw)))
    }
}

/// Of any value.
impl<'m> Value<'m> {
    pub(crate) fn new(raw: LLVMValueRef) -> Value<'m> {
        Value { raw, module: PhantomData }
    }

    pub(crate) fn maybe(raw: LLVMValueRef) -> Option<Value<'m>> {
        non_null(raw).map(Value::new)
    }

    pub(crate) fn kind(self) -> Kind {
        ask!(LLVMGetValueKind(self.raw))
    }

    pub(crate) fn context(self) -> LLVMContextRef {
        self.ty().context()
    }

    /// A function or a variable is a pointer.
    pub fn ty(self) -> Type<'m> {
        Type::new(ask!(LLVMTypeOf(self.raw)))
    }

    /// Empty if there is none. It stays while the module is borrowed, since only what has no name can get one.
    pub fn name(self) -> &'m str {
        let mut length = 0;
        let start = ask!(LLVMGetValueName2(self.raw, &mut length));
        if length == 0 { "" } else { str::from_utf8(ask!(bytes(start, length))).unwrap_or_default() }
    }

    /// Names an instruction that has no name yet. LLVM appends a number if the name is taken.
    pub fn named(self, name: &str) -> Value<'m> {
        if self.is_instruction() && !self.ty().is_void() && self.name().is_empty() {
            ask!(LLVMSetValueName2(self.raw, name.as_ptr().cast(), name.len()));
        }
        self
    }

    /// Whether this is in a block, or has been.
    pub fn is_instruction(self) -> bool {
        self.kind() == Kind::LLVMInstructionValueKind
    }

    /// The addresses of functions and variables are constants too.
    pub fn is_constant(self) -> bool {
        ask!(LLVMIsConstant(self.raw)) != 0
    }

    /// With a body or without.
    pub fn is_function(self) -> bool {
        self.kind() == Kind::LLVMFunctionValueKind
    }

    /// A function, or a variable outside functions.
    pub fn is_global(self) -> bool {
        matches!(self.kind(), Kind::LLVMFunctionValueKind | Kind::LLVMGlobalVariableValueKind)
    }

    /// A function that has a body.
    pub fn is_defined_function(self) -> bool {
        self.is_function() && ask!(LLVMIsDeclaration(self.raw)) == 0
    }

    /// One for each use.
    pub fn users(self) -> impl Iterator<Item = Value<'m>> {
        // A use may leave its list when an instruction changes, so no link is kept.
        let links =
            std::iter::successors(non_null(ask!(LLVMGetFirstUse(self.raw))), |&at| non_null(ask!(LLVMGetNextUse(at))));
        links.map(|link| Value::new(ask!(LLVMGetUser(link)))).collect::<SmallVec<[_; 8]>>().into_iter()
    }

    /// Whether it has any of [`Value::users`].
    pub fn is_used(self) -> bool {
        !ask!(LLVMGetFirstUse(self.raw)).is_null()
    }
}

/// Of functions and of variables outside them.
impl<'m> Value<'m> {
    /// How the linker treats the name.
    pub fn linkage(self) -> Linkage {
        ask!(self.is_global(), LLVMGetLinkage(self.raw))
    }

    /// Hides a definition from the linker, so that it goes when it is not used.
    pub fn make_internal(self) -> Value<'m> {
        ask!(self.is_global(), LLVMSetLinkage(self.raw, Linkage::LLVMInternalLinkage));
        self
    }

    /// Keeps a global from being dropped for want of users.
    pub fn make_external(self) {
        ask!(self.is_global(), LLVMSetLinkage(self.raw, Linkage::LLVMExternalLinkage));
    }

    /// The initial value of a variable that the module defines.
    pub fn initializer(self) -> Option<Value<'m>> {
        Value::maybe(ask!(self.is_global() && !self.is_function(), LLVMGetInitializer(self.raw)))
    }

    /// Whether a variable is never written.
    pub fn is_read_only(self) -> bool {
        ask!(self.is_global() && !self.is_function(), LLVMIsGlobalConstant(self.raw)) != 0
    }

    /// Defines a variable that the host fills before the code runs, so that nothing may be assumed of it.
    pub fn initialize_externally(self) -> Value<'m> {
        let is_variable = self.is_global() && !self.is_function();
        ask!(is_variable, LLVMSetInitializer(self.raw, LLVMConstNull(LLVMGlobalGetValueType(self.raw))));
        ask!(LLVMSetExternallyInitialized(self.raw, 1));
        self
    }

    /// Whether a function is an entry point of OpenCL's.
    pub fn is_spir_kernel(self) -> bool {
        ask!(self.is_function(), LLVMGetFunctionCallConv(self.raw)) == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
    }

    /// Makes a function an entry point of PTX.
    pub fn make_ptx_kernel(self) {
        ask!(self.is_function(), LLVMSetFunctionCallConv(self.raw, LLVMCallConv::LLVMPTXKernelCallConv as u32));
    }

    /// A function's, from the entry on.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        let first = non_null(ask!(self.is_function(), LLVMGetFirstBasicBlock(self.raw)));
        std::iter::successors(first, |&block| non_null(ask!(LLVMGetNextBasicBlock(block)))).map(Block::new)
    }

    /// A function's blocks that the entry leads to, each before those that it dominates.
    pub fn reverse_postorder(self) -> Vec<Block<'m>> {
        let (mut order, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        let mut path: Vec<_> = self.blocks().take(1).map(|entry| (entry, entry.successors())).collect();
        while let Some((block, successors)) = path.last_mut() {
            match successors.pop() {
                Some(next) if seen.insert(next) => path.push((next, next.successors())),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// A function's, block by block.
    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    /// A function's, in order.
    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        let count = ask!(self.is_function(), LLVMCountParams(self.raw));
        (0..count).map(move |index| Value::new(ask!(LLVMGetParam(self.raw, index))))
    }

    /// What a call of this function gives.
    pub fn return_type(self) -> Type<'m> {
        Type::new(ask!(self.is_function(), LLVMGetReturnType(LLVMGlobalGetValueType(self.raw))))
    }

    /// Whether a function takes more arguments than it has parameters.
    pub fn is_variadic(self) -> bool {
        ask!(self.is_function(), LLVMIsFunctionVarArg(LLVMGlobalGetValueType(self.raw))) != 0
    }
}

/// Of instructions and constant expressions.
impl<'m> Value<'m> {
    /// Nothing for other values.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            Kind::LLVMInstructionValueKind => Some(ask!(LLVMGetInstructionOpcode(self.raw))),
            Kind::LLVMConstantExprValueKind => Some(ask!(LLVMGetConstOpcode(self.raw))),
            _ => None,
        }
    }

    /// Whether it has this opcode.
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    fn is_instruction_of(self, opcodes: &[Opcode]) -> bool {
        self.is_instruction() && self.opcode().is_some_and(|opcode| opcodes.contains(&opcode))
    }

    /// Zero for other values.
    pub fn operand_count(self) -> usize {
        if self.opcode().is_some() { ask!(LLVMGetNumOperands(self.raw)) as usize } else { 0 }
    }

    /// The arguments of a call come first, and the value of a store does.
    pub fn operand(self, index: usize) -> Value<'m> {
        Value::new(ask!(index < self.operand_count(), LLVMGetOperand(self.raw, index as u32)))
    }

    /// Each [`Value::operand`].
    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    /// Gives an instruction another operand of the same type.
    pub fn set_operand(self, index: usize, value: Value<'m>) {
        let suits = self.is_instruction() && self.operand(index).ty() == value.ty();
        ask!(suits, LLVMSetOperand(self.raw, index as u32, value.raw));
    }

    /// Nothing for an instruction that has been erased.
    pub fn block(self) -> Option<Block<'m>> {
        non_null(ask!(self.is_instruction(), LLVMGetInstructionParent(self.raw))).map(Block::new)
    }

    /// The next instruction of the block.
    pub fn next(self) -> Option<Value<'m>> {
        self.block().and_then(|_| Value::maybe(ask!(LLVMGetNextInstruction(self.raw))))
    }

    /// The instruction before this in the block.
    pub fn previous(self) -> Option<Value<'m>> {
        self.block().and_then(|_| Value::maybe(ask!(LLVMGetPreviousInstruction(self.raw))))
    }

    /// What is called, if this is a call.
    pub fn callee(self) -> Option<Value<'m>> {
        self.is(Opcode::LLVMCall).then(|| Value::new(ask!(LLVMGetCalledValue(self.raw))))
    }

    /// Whether this calls a function whose name starts so.
    pub fn calls(self, prefix: &str) -> bool {
        self.callee().is_some_and(|callee| callee.is_function() && callee.name().starts_with(prefix))
    }

    /// A call's operands without what is called.
    pub fn arguments(self) -> impl Iterator<Item = Value<'m>> {
        self.operands().take(ask!(self.is(Opcode::LLVMCall), LLVMGetNumArgOperands(self.raw)) as usize)
    }

    /// Whether this is a load or a store.
    pub fn is_access(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMLoad | Opcode::LLVMStore))
    }

    /// Of a load or a store.
    pub fn address(self) -> Value<'m> {
        self.operand(usize::from(self.is(Opcode::LLVMStore)))
    }

    /// Of a load or a store.
    pub fn accessed_type(self) -> Type<'m> {
        if self.is(Opcode::LLVMStore) { self.operand(0).ty() } else { self.ty() }
    }

    fn has_alignment(self) -> bool {
        self.is_access() || self.is(Opcode::LLVMAlloca) || self.is_global()
    }

    /// Of a load, a store or a variable.
    pub fn align(self) -> u32 {
        ask!(self.has_alignment(), LLVMGetAlignment(self.raw)).max(1)
    }

    /// States the alignment of a load, a store or a variable, which is a power of two.
    pub fn aligned(self, align: u32) -> Value<'m> {
        if self.has_alignment() {
            ask!(align.is_power_of_two(), LLVMSetAlignment(self.raw, align));
        }
        self
    }

    /// Of a load or a store.
    pub fn is_volatile(self) -> bool {
        ask!(self.is_access(), LLVMGetVolatile(self.raw)) != 0
    }

    /// Says whether passes have to leave a load or a store as it is.
    pub fn set_volatile(self, volatile: bool) -> Value<'m> {
        if self.is_access() {
            ask!(LLVMSetVolatile(self.raw, volatile.into()));
        }
        self
    }

    /// Makes a load or a store atomic, without ordering anything.
    pub fn relaxed(self) -> Value<'m> {
        if self.is_access() {
            ask!(LLVMSetOrdering(self.raw, llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic));
        }
        self
    }

    /// Whether this instruction is an addition, a subtraction, a multiplication or a shift to the left.
    pub fn may_wrap(self) -> bool {
        self.is_instruction_of(&[Opcode::LLVMAdd, Opcode::LLVMSub, Opcode::LLVMMul, Opcode::LLVMShl])
    }

    /// Whether it [`Value::may_wrap`], and its signed overflow is undefined.
    pub fn has_no_signed_wrap(self) -> bool {
        self.may_wrap() && ask!(LLVMGetNSW(self.raw)) != 0
    }

    /// What a `getelementptr` takes its pointer to lead to.
    pub fn indexed_type(self) -> Type<'m> {
        Type::new(ask!(self.is(Opcode::LLVMGetElementPtr), LLVMGetGEPSourceElementType(self.raw)))
    }

    /// What an `alloca` makes room for.
    pub fn allocated_type(self) -> Type<'m> {
        Type::new(ask!(self.is(Opcode::LLVMAlloca), LLVMGetAllocatedType(self.raw)))
    }

    /// What an `icmp` tests.
    pub fn int_predicate(self) -> IntPredicate {
        ask!(self.is(Opcode::LLVMICmp), LLVMGetICmpPredicate(self.raw))
    }

    /// What an `fcmp` tests.
    pub fn real_predicate(self) -> RealPredicate {
        ask!(self.is(Opcode::LLVMFCmp), LLVMGetFCmpPredicate(self.raw))
    }

    /// The value of a phi for each block that leads to it.
    pub fn incoming(self) -> impl Iterator<Item = (Block<'m>, Value<'m>)> {
        let count = ask!(self.is(Opcode::LLVMPHI), LLVMCountIncoming(self.raw));
        (0..count).map(move |at| (Block::new(ask!(LLVMGetIncomingBlock(self.raw, at))), self.operand(at as usize)))
    }

    /// The values and the targets of a switch, without the default.
    pub fn cases(self) -> impl Iterator<Item = (Value<'m>, Block<'m>)> {
        (1..ask!(self.is(Opcode::LLVMSwitch), LLVMGetNumSuccessors(self.raw))).map(move |at| {
            (Value::new(ask!(LLVMGetSwitchCaseValue(self.raw, at))), Block::new(ask!(LLVMGetSuccessor(self.raw, at))))
        })
    }

    /// The path into an aggregate.
    pub fn indices(self) -> Vec<u32> {
        let suits = self.is(Opcode::LLVMExtractValue) || self.is(Opcode::LLVMInsertValue);
        ask!(suits, std::slice::from_raw_parts(LLVMGetIndices(self.raw), LLVMGetNumIndices(self.raw) as usize)).to_vec()
    }

    /// The elements that a shuffle picks, with none where any will do.
    pub fn mask(self) -> impl Iterator<Item = Option<usize>> {
        let count = ask!(self.is_instruction_of(&[Opcode::LLVMShuffleVector]), LLVMGetNumMaskElements(self.raw));
        (0..count).map(move |index| usize::try_from(ask!(LLVMGetMaskValue(self.raw, index))).ok())
    }
}

/// Of constants.
impl<'m> Value<'m> {
    /// Whether all its bits are zero.
    pub fn is_zero(self) -> bool {
        ask!(LLVMIsNull(self.raw)) != 0
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        ask!(LLVMIsUndef(self.raw)) != 0
    }

    /// Whether this is the undefined value that spreads to all that is computed from it.
    pub fn is_poison(self) -> bool {
        ask!(LLVMIsPoison(self.raw)) != 0
    }

    /// Whether zero is a right reading of it.
    pub fn is_zero_or_undefined(self) -> bool {
        self.is_zero() || self.is_undefined()
    }

    /// An integer constant of up to 64 bits, sign-extended.
    pub fn int(self) -> Option<i64> {
        let narrow = || matches!(self.ty().shape(), Shape::Scalar(ir::Type::Int(..=64)));
        (self.kind() == Kind::LLVMConstantIntValueKind && narrow()).then(|| ask!(LLVMConstIntGetSExtValue(self.raw)))
    }

    /// What a condition is, if that is known.
    pub fn truth(self) -> Option<bool> {
        self.int().map(|bits| bits != 0)
    }

    /// One element of a constant vector, array or struct.
    pub fn element(self, index: u32) -> Option<Value<'m>> {
        let is_composite = self.ty().is_aggregate() || self.ty().lanes().is_some();
        is_composite.then(|| Value::maybe(ask!(self.is_constant(), LLVMGetAggregateElement(self.raw, index))))?
    }
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(ask!(take_message(LLVMPrintValueToString(self.raw))).trim())
    }
}
