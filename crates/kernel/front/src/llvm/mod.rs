//! The part of LLVM's C interface that the front end needs.
//!
//! Handles are plain pointers into one [`Module`], and must not be used after it, or what they point to, is gone. The
//! methods here check the kind of a handle wherever LLVM would otherwise read it as another.

mod edit;
mod location;
mod types;
mod value;

use std::ffi::{CStr, CString, c_char};
use std::sync::Once;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMTargetDataRef};
use llvm_sys::transforms::pass_builder::*;
pub use llvm_sys::{LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode, LLVMRealPredicate as RealPredicate};
pub use location::Location;
pub use types::{Shape, Type};
pub use value::{Block, Value};

/// A module with a context of its own.
pub struct Module {
    context: LLVMContextRef,
    raw: LLVMModuleRef,
    builder: LLVMBuilderRef,
}

/// Takes over a message that LLVM allocated.
///
/// # Safety
/// The message is null or has to be freed with `LLVMDisposeMessage`.
unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: as the caller promises.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// Stops the parser from verifying by itself, which ends the process on a broken module.
fn configure() {
    static ONCE: Once = Once::new();
    let arguments = [c"gpugrind".as_ptr(), c"-disable-auto-upgrade-debug-info".as_ptr()];
    // SAFETY: the strings are static, and their number is right.
    ONCE.call_once(|| unsafe { llvm_sys::support::LLVMParseCommandLineOptions(2, arguments.as_ptr(), c"".as_ptr()) });
}

impl Module {
    /// Parses and verifies assembly.
    pub fn parse(text: &str) -> Result<Module, String> {
        configure();
        // SAFETY: the buffer is a copy that we free after parsing; `module` owns the rest from its creation on.
        unsafe {
            let context = LLVMContextCreate();
            let mut module =
                Module { context, raw: std::ptr::null_mut(), builder: LLVMCreateBuilderInContext(context) };
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), c"".as_ptr());
            let mut message = std::ptr::null_mut();
            let failed = LLVMParseIRInContext2(context, buffer, &mut module.raw, &mut message) != 0;
            LLVMDisposeMemoryBuffer(buffer);
            if failed {
                return Err(take_message(message));
            }
            let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
            let broken = LLVMVerifyModule(module.raw, action, &mut message) != 0;
            let message = take_message(message);
            if broken { Err(message) } else { Ok(module) }
        }
    }

    /// Runs a pipeline that is written as for `opt -passes`.
    pub fn run(&self, passes: &str) -> Result<(), String> {
        let passes = CString::new(passes).map_err(|error| error.to_string())?;
        // SAFETY: the module is valid, no target machine is needed, and what is created here is freed here.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(self.raw, passes.as_ptr(), std::ptr::null_mut(), options);
            LLVMDisposePassBuilderOptions(options);
            if error.is_null() {
                return Ok(());
            }
            let message = LLVMGetErrorMessage(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            LLVMDisposeErrorMessage(message);
            Err(text)
        }
    }

    /// The functions that have a body.
    pub fn functions(&self) -> Vec<Value> {
        // SAFETY: walks the list of a live module.
        let first = Value::new(unsafe { LLVMGetFirstFunction(self.raw) });
        // SAFETY: each is a function of that list.
        let all = std::iter::successors(first, |function| Value::new(unsafe { LLVMGetNextFunction(function.0) }));
        all.filter(|function| function.is_defined_function()).collect()
    }

    /// The initial value of a variable that the module defines.
    pub fn initializer(&self, name: &str) -> Option<Value> {
        // SAFETY: the module is live, and the name has that length.
        let variable = Value::new(unsafe { LLVMGetNamedGlobalWithLength(self.raw, name.as_ptr().cast(), name.len()) })?;
        // SAFETY: it is a variable.
        Value::new(unsafe { LLVMGetInitializer(variable.0) })
    }

    fn layout(&self) -> LLVMTargetDataRef {
        // SAFETY: the module is live, and owns the result.
        unsafe { LLVMGetModuleDataLayout(self.raw) }
    }
}

impl std::fmt::Display for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // SAFETY: the module is live, and the text is ours to free.
        f.write_str(&unsafe { take_message(LLVMPrintModuleToString(self.raw)) })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: both are ours. The context frees its module.
        unsafe {
            LLVMDisposeBuilder(self.builder);
            LLVMContextDispose(self.context);
        }
    }
}
