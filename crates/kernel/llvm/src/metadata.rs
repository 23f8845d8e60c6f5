//! Reading metadata: source locations, the debug information behind them, and marks on instructions.

use std::marker::PhantomData;

use llvm_sys::LLVMDbgRecordKind;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMMetadataKind::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use crate::Value;
use crate::ffi::{ask, bytes, non_null};

/// A piece of metadata. Asking one for what its kind lacks gives nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node<'m> {
    pub(crate) raw: LLVMMetadataRef,
    context: LLVMContextRef,
    module: PhantomData<&'m ()>,
}

/// A line and a column in a scope, and the call that this was inlined at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location<'m>(pub(crate) Node<'m>);

// Positions among the operands of nodes, which the C interface has no accessors for.
const SCOPE: usize = 1;
const NAME: usize = 2;
const VARIABLE_NAME: usize = 1;

fn text(read: impl FnOnce(&mut u32) -> *const std::ffi::c_char) -> String {
    let mut length = 0;
    let start = read(&mut length);
    // SAFETY: LLVM has just said that so many bytes are there.
    String::from_utf8_lossy(unsafe { bytes(start, length as usize) }).into_owned()
}

fn kind_named(context: LLVMContextRef, name: &str) -> u32 {
    ask!(LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32))
}

impl<'m> Node<'m> {
    pub(crate) fn new(context: LLVMContextRef, raw: LLVMMetadataRef) -> Node<'m> {
        Node { raw, context, module: PhantomData }
    }

    pub(crate) fn tuple(context: LLVMContextRef, parts: &mut [LLVMMetadataRef]) -> Node<'m> {
        Node::new(context, ask!(LLVMMDNodeInContext2(context, parts.as_mut_ptr(), parts.len())))
    }

    fn sibling(self, raw: LLVMMetadataRef) -> Option<Node<'m>> {
        non_null(raw).map(|raw| Node::new(self.context, raw))
    }

    pub(crate) fn as_value(self) -> LLVMValueRef {
        ask!(LLVMMetadataAsValue(self.context, self.raw))
    }

    pub(crate) fn kind(self) -> LLVMMetadataKind {
        ask!(LLVMGetMetadataKind(self.raw))
    }

    fn operands(self) -> Vec<LLVMValueRef> {
        if matches!(
            self.kind(),
            LLVMMDStringMetadataKind
                | LLVMConstantAsMetadataMetadataKind
                | LLVMLocalAsMetadataMetadataKind
                | LLVMDIArgListMetadataKind
        ) {
            return Vec::new();
        }
        let mut operands = vec![std::ptr::null_mut(); ask!(LLVMGetMDNodeNumOperands(self.as_value())) as usize];
        ask!(LLVMGetMDNodeOperands(self.as_value(), operands.as_mut_ptr()));
        operands
    }

    pub(crate) fn operand(self, index: usize) -> Option<Node<'m>> {
        let operand = non_null(*self.operands().get(index)?)?;
        self.sibling(ask!(LLVMValueAsMetadata(operand)))
    }

    /// The entries of a list, without the empty ones.
    pub fn entries(self) -> Vec<Node<'m>> {
        let operands = self.operands().into_iter().filter_map(non_null);
        operands.filter_map(|operand| self.sibling(ask!(LLVMValueAsMetadata(operand)))).collect()
    }

    /// The text, if this is a string.
    pub fn string(self) -> Option<String> {
        matches!(self.kind(), LLVMMDStringMetadataKind)
            .then(|| text(|length| ask!(LLVMGetMDString(self.as_value(), length))))
    }

    /// The constant, if this stands for one.
    pub fn constant(self) -> Option<Value<'m>> {
        let mut constant = std::ptr::null_mut();
        matches!(self.kind(), LLVMConstantAsMetadataMetadataKind).then(|| {
            ask!(LLVMGetMDNodeOperands(self.as_value(), &mut constant));
            Value::new(constant)
        })
    }

    pub(crate) fn is_variable(self) -> bool {
        matches!(self.kind(), LLVMDILocalVariableMetadataKind | LLVMDIGlobalVariableMetadataKind)
    }

    pub(crate) fn is_type(self) -> bool {
        matches!(
            self.kind(),
            LLVMDIBasicTypeMetadataKind | LLVMDIDerivedTypeMetadataKind | LLVMDICompositeTypeMetadataKind
        )
    }

    fn is_subprogram(self) -> bool {
        matches!(self.kind(), LLVMDISubprogramMetadataKind)
    }

    fn is_local_scope(self) -> bool {
        self.is_subprogram()
            || matches!(self.kind(), LLVMDILexicalBlockMetadataKind | LLVMDILexicalBlockFileMetadataKind)
    }

    /// The source's name of a variable, a type, a member or a function.
    pub fn name(self) -> Option<String> {
        let position = if self.is_variable() { VARIABLE_NAME } else { NAME };
        (self.is_variable() || self.is_type() || self.is_subprogram()).then(|| self.operand(position))??.string()
    }

    /// The block or the function that a variable or a block is in.
    pub fn scope(self) -> Option<Node<'m>> {
        let scope = match self.kind() {
            _ if self.is_variable() => self.sibling(ask!(LLVMDIVariableGetScope(self.raw))),
            LLVMDILexicalBlockMetadataKind | LLVMDILexicalBlockFileMetadataKind => self.operand(SCOPE),
            _ => None,
        };
        scope.filter(|scope| scope.is_local_scope())
    }

    /// This node and each [`Node::scope`] around it, from the innermost outwards.
    pub fn scopes(self) -> impl Iterator<Item = Node<'m>> {
        std::iter::successors(Some(self), |inner| inner.scope())
    }

    /// The name of the function that this is, or is in.
    pub fn function_name(self) -> Option<String> {
        self.scopes().find(|scope| scope.is_subprogram())?.name()
    }

    /// The file of a variable, a block or a function.
    pub fn path(self) -> Option<String> {
        let file = match () {
            _ if self.is_variable() => non_null(ask!(LLVMDIVariableGetFile(self.raw)))?,
            _ if self.is_local_scope() => non_null(ask!(LLVMDIScopeGetFile(self.raw)))?,
            _ => return None,
        };
        let name = text(|length| ask!(LLVMDIFileGetFilename(file, length)));
        let directory = text(|length| ask!(LLVMDIFileGetDirectory(file, length)));
        Some(std::path::Path::new(&directory).join(name).to_string_lossy().into_owned())
    }

    /// Where a variable is declared.
    pub fn line(self) -> Option<u32> {
        self.is_variable().then(|| ask!(LLVMDIVariableGetLine(self.raw))).filter(|line| *line > 0)
    }

    /// Where a function begins.
    pub fn first_line(self) -> Option<u32> {
        self.is_subprogram().then(|| ask!(LLVMDISubprogramGetLine(self.raw)))
    }
}

impl<'m> Location<'m> {
    /// Zero for code that belongs to no line.
    pub fn line(self) -> u32 {
        ask!(LLVMDILocationGetLine(self.0.raw))
    }

    /// Zero if it is not known.
    pub fn column(self) -> u32 {
        ask!(LLVMDILocationGetColumn(self.0.raw))
    }

    /// The innermost block or function around it.
    pub fn scope(self) -> Node<'m> {
        Node::new(self.0.context, ask!(LLVMDILocationGetScope(self.0.raw)))
    }

    /// The call whose place this code has taken.
    pub fn inlined_at(self) -> Option<Location<'m>> {
        self.0.sibling(ask!(LLVMDILocationGetInlinedAt(self.0.raw))).map(Location)
    }
}

impl<'m> Value<'m> {
    fn node(self, raw: LLVMMetadataRef) -> Option<Node<'m>> {
        non_null(raw).map(|raw| Node::new(self.context(), raw))
    }

    /// Where an instruction is in the source.
    pub fn location(self) -> Option<Location<'m>> {
        self.node(ask!(self.is_instruction(), LLVMInstructionGetDebugLoc(self.raw))).map(Location)
    }

    pub(crate) fn attach(self, name: &str, node: Node<'m>) -> Value<'m> {
        if self.is_instruction() {
            ask!(LLVMSetMetadata(self.raw, kind_named(self.context(), name), node.as_value()));
        }
        self
    }

    /// Attaches empty metadata of this name to an instruction.
    pub fn mark(self, name: &str) -> Value<'m> {
        self.attach(name, Node::tuple(self.context(), &mut []))
    }

    /// Whether an instruction has metadata of this name.
    pub fn is_marked(self, name: &str) -> bool {
        !ask!(self.is_instruction(), LLVMGetMetadata(self.raw, kind_named(self.context(), name))).is_null()
    }

    /// Takes the metadata of this name from an instruction.
    pub fn unmark(self, name: &str) {
        ask!(self.is_instruction(), LLVMSetMetadata(self.raw, kind_named(self.context(), name), std::ptr::null_mut()));
    }

    /// As [`Value::mark`], with a constant in the metadata.
    pub fn mark_with(self, name: &str, constant: Value<'m>) -> Value<'m> {
        let suits = constant.is_constant() && constant.context() == self.context();
        self.attach(name, Node::tuple(self.context(), &mut [ask!(suits, LLVMValueAsMetadata(constant.raw))]))
    }

    /// The constant of [`Value::mark_with`].
    pub fn marked_with(self, name: &str) -> Option<Value<'m>> {
        let mark = non_null(ask!(self.is_instruction(), LLVMGetMetadata(self.raw, kind_named(self.context(), name))))?;
        // As a value, a list of one constant is that constant.
        self.node(ask!(LLVMValueAsMetadata(mark)))?.constant()
    }

    /// Says that a load always gives the same, so that it may be merged and moved.
    pub fn invariant(self) -> Value<'m> {
        self.mark("invariant.load")
    }

    /// The metadata of this name on a function or a variable.
    pub fn attached(self, name: &str) -> Option<Node<'m>> {
        let (wanted, mut count) = (kind_named(self.context(), name), 0);
        let all = ask!(self.is_global(), LLVMGlobalCopyAllMetadata(self.raw, &mut count));
        let position = (0..count as u32).find(|&index| ask!(LLVMValueMetadataEntriesGetKind(all, index)) == wanted);
        let found = position.map(|index| ask!(LLVMValueMetadataEntriesGetMetadata(all, index)));
        ask!(LLVMDisposeValueMetadataEntries(all));
        self.node(found?)
    }

    /// What debug information says of a function or of a variable outside functions.
    pub fn description(self) -> Option<Node<'m>> {
        let node = self.attached("dbg")?;
        match node.kind() {
            LLVMDIGlobalVariableExpressionMetadataKind => {
                node.sibling(ask!(LLVMDIGlobalVariableExpressionGetVariable(node.raw)))
            }
            _ => Some(node),
        }
    }

    /// Gives a function the [`Value::description`] of another.
    pub fn describe_as(self, subprogram: Node<'m>) {
        let suits = self.is_function() && subprogram.is_subprogram() && subprogram.context == self.context();
        ask!(suits, LLVMSetSubprogram(self.raw, subprogram.raw));
    }

    /// The source's variables that come into scope just before an instruction, with their addresses and places.
    pub fn declarations(self) -> Vec<(Value<'m>, Node<'m>, Location<'m>)> {
        let first = non_null(ask!(self.is_instruction(), LLVMGetFirstDbgRecord(self.raw)));
        let records = std::iter::successors(first, |&record| non_null(ask!(LLVMGetNextDbgRecord(record))));
        let read = |record| {
            matches!(ask!(LLVMDbgRecordGetKind(record)), LLVMDbgRecordKind::LLVMDbgRecordDeclare).then_some(())?;
            let address = Value::maybe(ask!(LLVMDbgVariableRecordGetValue(record, 0)))?;
            let variable = self.node(ask!(LLVMDbgVariableRecordGetVariable(record)))?;
            Some((address, variable, Location(self.node(ask!(LLVMDbgRecordGetDebugLoc(record)))?)))
        };
        records.filter_map(read).collect()
    }
}
