//! Reading functions, blocks, instructions and constants.

use llvm_sys::LLVMValueKind as Kind;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use smallvec::SmallVec;

use super::{IntPredicate, Module, Opcode, RealPredicate, Shape, Type, take_message};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

/// Calls LLVM on a live handle, after checking that the call suits its kind.
macro_rules! ask {
    ($call:expr) => {
        // SAFETY: the handle is live, and the call takes any kind of value.
        unsafe { $call }
    };
    ($suits:expr, $call:expr) => {{
        assert!($suits, "an LLVM value is of an unexpected kind");
        // SAFETY: the handle is live, and of the kind that the call takes.
        unsafe { $call }
    }};
}
pub(super) use ask;

impl Block {
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        let first = Value::new(ask!(LLVMGetFirstInstruction(self.0)));
        std::iter::successors(first, |instruction| instruction.next())
    }

    pub fn terminator(self) -> Option<Value> {
        Value::new(ask!(LLVMGetBasicBlockTerminator(self.0)))
    }

    /// For a conditional branch, the target if true comes first.
    pub fn successors(self) -> SmallVec<[Block; 2]> {
        let Some(Value(last)) = self.terminator() else { return SmallVec::new() };
        (0..ask!(LLVMGetNumSuccessors(last))).map(|index| Block(ask!(LLVMGetSuccessor(last, index)))).collect()
    }
}

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Value> {
        (!raw.is_null()).then_some(Value(raw))
    }

    fn kind(self) -> Kind {
        ask!(LLVMGetValueKind(self.0))
    }

    pub fn ty(self) -> Type {
        Type(ask!(LLVMTypeOf(self.0)))
    }

    /// Valid until the value is renamed or erased.
    pub fn name<'a>(self) -> &'a str {
        let mut length = 0;
        let start = ask!(LLVMGetValueName2(self.0, &mut length));
        if length == 0 {
            return "";
        }
        // SAFETY: LLVM has just said that so many bytes are there.
        std::str::from_utf8(unsafe { std::slice::from_raw_parts(start.cast(), length) }).unwrap_or_default()
    }

    pub fn is_instruction(self) -> bool {
        self.kind() == Kind::LLVMInstructionValueKind
    }

    pub fn is_constant(self) -> bool {
        ask!(LLVMIsConstant(self.0)) != 0
    }

    pub fn is_function(self) -> bool {
        self.kind() == Kind::LLVMFunctionValueKind
    }

    pub fn is_defined_function(self) -> bool {
        self.is_function() && ask!(LLVMIsDeclaration(self.0)) == 0
    }

    /// A function, or a variable outside functions.
    pub fn is_global(self) -> bool {
        matches!(self.kind(), Kind::LLVMFunctionValueKind | Kind::LLVMGlobalVariableValueKind)
    }

    pub fn is_zero_or_undefined(self) -> bool {
        ask!(LLVMIsNull(self.0) != 0 || LLVMIsUndef(self.0) != 0)
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            Kind::LLVMInstructionValueKind => Some(ask!(LLVMGetInstructionOpcode(self.0))),
            Kind::LLVMConstantExprValueKind => Some(ask!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn operand_count(self) -> usize {
        if self.opcode().is_some() { ask!(LLVMGetNumOperands(self.0)) as usize } else { 0 }
    }

    pub fn operand(self, index: usize) -> Value {
        Value(ask!(index < self.operand_count(), LLVMGetOperand(self.0, index as u32)))
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    /// One for each use.
    pub fn users(self) -> impl Iterator<Item = Value> {
        let live = |link: LLVMUseRef| (!link.is_null()).then_some(link);
        let links =
            std::iter::successors(live(ask!(LLVMGetFirstUse(self.0))), move |&at| live(ask!(LLVMGetNextUse(at))));
        links.map(|link| Value(ask!(LLVMGetUser(link))))
    }

    pub fn next(self) -> Option<Value> {
        Value::new(ask!(self.is_instruction(), LLVMGetNextInstruction(self.0)))
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        let live = |block: LLVMBasicBlockRef| (!block.is_null()).then_some(Block(block));
        let first = live(ask!(self.is_function(), LLVMGetFirstBasicBlock(self.0)));
        std::iter::successors(first, move |block| live(ask!(LLVMGetNextBasicBlock(block.0))))
    }

    /// Those of a function.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn parameters(self) -> impl Iterator<Item = Value> {
        (0..ask!(self.is_function(), LLVMCountParams(self.0)))
            .map(move |index| Value(ask!(LLVMGetParam(self.0, index))))
    }

    pub fn return_type(self) -> Type {
        Type(ask!(self.is_function(), LLVMGetReturnType(LLVMGlobalGetValueType(self.0))))
    }

    /// What is called, if this is a call.
    pub fn callee(self) -> Option<Value> {
        self.is(Opcode::LLVMCall).then(|| Value(ask!(LLVMGetCalledValue(self.0))))
    }

    /// Whether this calls a function whose name starts so.
    pub fn calls(self, prefix: &str) -> bool {
        self.callee().is_some_and(|callee| callee.is_function() && callee.name().starts_with(prefix))
    }

    pub fn arguments(self) -> impl Iterator<Item = Value> {
        self.operands().take(ask!(self.is(Opcode::LLVMCall), LLVMGetNumArgOperands(self.0)) as usize)
    }

    /// The alignment that a call states for a pointer argument.
    pub fn argument_align(self, index: u32) -> u32 {
        let kind = ask!(LLVMGetEnumAttributeKindForName(c"align".as_ptr(), 5));
        let attribute = ask!(self.is(Opcode::LLVMCall), LLVMGetCallSiteEnumAttribute(self.0, index + 1, kind));
        if attribute.is_null() { 1 } else { ask!(LLVMGetEnumAttributeValue(attribute)) as u32 }
    }

    pub fn is_access(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMLoad | Opcode::LLVMStore))
    }

    /// Of a load or a store.
    pub fn address(self) -> Value {
        self.operand(usize::from(self.is(Opcode::LLVMStore)))
    }

    /// Of a load or a store.
    pub fn accessed_type(self) -> Type {
        if self.is(Opcode::LLVMStore) { self.operand(0).ty() } else { self.ty() }
    }

    pub fn align(self) -> u32 {
        ask!(self.is_access() || self.is(Opcode::LLVMAlloca), LLVMGetAlignment(self.0))
    }

    pub fn is_volatile(self) -> bool {
        ask!(self.is_access(), LLVMGetVolatile(self.0)) != 0
    }

    /// What a `getelementptr` takes its pointer to lead to.
    pub fn indexed_type(self) -> Type {
        Type(ask!(self.is(Opcode::LLVMGetElementPtr), LLVMGetGEPSourceElementType(self.0)))
    }

    pub fn allocated_type(self) -> Type {
        Type(ask!(self.is(Opcode::LLVMAlloca), LLVMGetAllocatedType(self.0)))
    }

    pub fn int_predicate(self) -> IntPredicate {
        ask!(self.is(Opcode::LLVMICmp), LLVMGetICmpPredicate(self.0))
    }

    pub fn real_predicate(self) -> RealPredicate {
        ask!(self.is(Opcode::LLVMFCmp), LLVMGetFCmpPredicate(self.0))
    }

    pub fn incoming(self) -> impl Iterator<Item = (Block, Value)> {
        let count = ask!(self.is(Opcode::LLVMPHI), LLVMCountIncoming(self.0));
        (0..count).map(move |index| (Block(ask!(LLVMGetIncomingBlock(self.0, index))), self.operand(index as usize)))
    }

    /// The path into an aggregate.
    pub fn indices(self) -> Vec<u32> {
        let suits = self.is(Opcode::LLVMExtractValue) || self.is(Opcode::LLVMInsertValue);
        ask!(suits, std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize)).to_vec()
    }

    /// The elements that a shuffle picks, with none where any will do.
    pub fn mask(self) -> impl Iterator<Item = Option<usize>> {
        let count = ask!(self.is(Opcode::LLVMShuffleVector), LLVMGetNumMaskElements(self.0));
        (0..count).map(move |index| usize::try_from(ask!(LLVMGetMaskValue(self.0, index))).ok())
    }

    /// An integer constant of up to 64 bits, sign-extended.
    pub fn int(self) -> Option<i64> {
        let narrow = || matches!(self.ty().shape(), Shape::Scalar(ir::Type::Int(..=64)));
        (self.kind() == Kind::LLVMConstantIntValueKind && narrow()).then(|| ask!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// One element of a constant vector, array or struct.
    pub fn element(self, index: u32) -> Option<Value> {
        Value::new(ask!(self.is_constant(), LLVMGetAggregateElement(self.0, index)))
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(ask!(take_message(LLVMPrintValueToString(self.0))).trim())
    }
}

/// What a `getelementptr` adds to its pointer.
#[derive(Default)]
pub struct Displacement {
    pub constant: i64,
    /// Signed indices, each with the bytes of one step.
    pub scaled: SmallVec<[(Value, i64); 2]>,
}

impl Module {
    pub fn displacement(&self, gep: Value) -> Displacement {
        let mut ty = gep.indexed_type();
        let mut sum = Displacement::default();
        for (position, index) in gep.operands().skip(1).enumerate() {
            if position > 0 {
                if let Some((offset, member)) = index.int().and_then(|index| self.member_of(ty, index as u64)) {
                    (sum.constant, ty) = (sum.constant.wrapping_add(offset as i64), member);
                    continue;
                }
                if let Shape::Array(element, _) | Shape::Vector(element, _) = ty.shape() {
                    ty = element;
                }
            }
            let step = self.size_of(ty) as i64;
            match index.int() {
                Some(index) => sum.constant = sum.constant.wrapping_add(index.wrapping_mul(step)),
                None => sum.scaled.push((index, step)),
            }
        }
        sum
    }

    /// What a pointer is derived from by offsets and casts alone, and the distance to it if that is constant.
    pub fn origin(&self, mut pointer: Value) -> (Value, Option<i64>) {
        let mut distance = Some(0i64);
        loop {
            match pointer.opcode() {
                Some(Opcode::LLVMGetElementPtr) => {
                    let step = self.displacement(pointer);
                    distance = distance.filter(|_| step.scaled.is_empty()).map(|sum| sum.wrapping_add(step.constant));
                }
                Some(Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast) => {}
                _ => return (pointer, distance),
            }
            pointer = pointer.operand(0);
        }
    }

    /// The bits of a constant integer or float, 64 at a time from the lowest.
    pub fn words_of(&self, constant: Value) -> Option<SmallVec<[i64; 2]>> {
        if !matches!(constant.kind(), Kind::LLVMConstantIntValueKind | Kind::LLVMConstantFPValueKind) {
            return None;
        }
        let bits = constant.ty().scalar()?.bits();
        let ty = self.int_type(bits).0;
        let whole = Value(ask!(LLVMConstBitCast(constant.0, ty)));
        if bits <= 64 {
            return Some([whole.int()?].into_iter().collect());
        }
        // On constants the builder folds, and inserts nothing.
        let shifted =
            |by: u32| ask!(LLVMBuildLShr(self.builder, whole.0, LLVMConstInt(ty, by.into(), 0), c"".as_ptr()));
        (0..bits).step_by(64).map(|by| Value(ask!(LLVMConstTrunc(shifted(by), self.int_type(64).0))).int()).collect()
    }
}
