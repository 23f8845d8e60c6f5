//! Source locations.

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use super::value::ask;
use super::{Module, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location(LLVMMetadataRef);

// Positions among the operands of a scope's node, which the C interface has no accessors for.
const PARENT: usize = 1;
const NAME: usize = 2;

fn text(read: impl FnOnce(&mut u32) -> *const std::ffi::c_char) -> String {
    let mut length = 0;
    let start = read(&mut length);
    if start.is_null() {
        return String::new();
    }
    // SAFETY: LLVM has just said that so many bytes are there.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length as usize) }).into_owned()
}

impl Value {
    pub fn location(self) -> Option<Location> {
        Location::new(ask!(self.is_instruction(), LLVMInstructionGetDebugLoc(self.0)))
    }
}

impl Location {
    fn new(raw: LLVMMetadataRef) -> Option<Location> {
        (!raw.is_null()).then_some(Location(raw))
    }

    pub fn line(self) -> u32 {
        ask!(LLVMDILocationGetLine(self.0))
    }

    pub fn column(self) -> u32 {
        ask!(LLVMDILocationGetColumn(self.0))
    }

    pub fn inlined_at(self) -> Option<Location> {
        Location::new(ask!(LLVMDILocationGetInlinedAt(self.0)))
    }

    pub fn path(self) -> String {
        let file = ask!(LLVMDIScopeGetFile(LLVMDILocationGetScope(self.0)));
        if file.is_null() {
            return String::new();
        }
        let name = text(|length| ask!(LLVMDIFileGetFilename(file, length)));
        let directory = text(|length| ask!(LLVMDIFileGetDirectory(file, length)));
        std::path::Path::new(&directory).join(name).to_string_lossy().into_owned()
    }
}

impl Module {
    fn node_operand(&self, node: LLVMMetadataRef, index: usize) -> Option<Value> {
        let node = ask!(LLVMMetadataAsValue(self.context, node));
        let mut operands = vec![std::ptr::null_mut(); ask!(LLVMGetMDNodeNumOperands(node)) as usize];
        ask!(LLVMGetMDNodeOperands(node, operands.as_mut_ptr()));
        Value::new(*operands.get(index)?)
    }

    /// The name of the function around a location.
    pub fn function_at(&self, location: Location) -> Option<String> {
        let mut scope = ask!(LLVMDILocationGetScope(location.0));
        while !matches!(ask!(LLVMGetMetadataKind(scope)), LLVMMetadataKind::LLVMDISubprogramMetadataKind) {
            scope = ask!(LLVMValueAsMetadata(self.node_operand(scope, PARENT)?.0));
        }
        let name = self.node_operand(scope, NAME)?;
        Some(text(|length| ask!(LLVMGetMDString(name.0, length))))
    }
}
