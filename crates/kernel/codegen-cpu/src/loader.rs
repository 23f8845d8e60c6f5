//! Links object files into this process, for good.

use std::collections::HashSet;
use std::ffi::{CStr, CString};
use std::sync::{Mutex, OnceLock, PoisonError};

use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::orc2::lljit::{self, LLVMOrcLLJITRef};
use llvm_sys::orc2::{self, LLVMJITEvaluatedSymbol, LLVMJITSymbolFlags, LLVMOrcCSymbolMapPair};
use passes::Error;

use crate::Compiled;

struct Jit {
    handle: LLVMOrcLLJITRef,
    defined: HashSet<String>,
}

// SAFETY: LLVM's JIT may be used from any thread.
unsafe impl Send for Jit {}

/// Gives the address of the kernel. The first call decides whether objects are announced to a debugger.
pub fn load(
    compiled: &Compiled,
    for_debugger: bool,
    imports: impl Iterator<Item = (String, usize)>,
) -> Result<usize, Error> {
    static JIT: OnceLock<Result<Mutex<Jit>, Error>> = OnceLock::new();
    let jit = JIT.get_or_init(|| Jit::new(for_debugger).map(Mutex::new)).as_ref().map_err(Error::clone)?;
    let mut jit = jit.lock().unwrap_or_else(PoisonError::into_inner);
    for (symbol, address) in imports {
        if jit.defined.insert(symbol.clone()) {
            jit.define(&symbol, address)?;
        }
    }
    if jit.defined.insert(compiled.symbol.clone()) {
        jit.add(&compiled.object)?;
    }
    jit.look_up(&compiled.symbol)
}

impl Jit {
    fn new(for_debugger: bool) -> Result<Jit, Error> {
        let mut handle = std::ptr::null_mut();
        // SAFETY: a null builder asks for the defaults.
        checked(unsafe { lljit::LLVMOrcCreateLLJIT(&mut handle, std::ptr::null_mut()) })?;
        if for_debugger {
            // SAFETY: the JIT has just been made.
            checked(unsafe { lljit::LLVMOrcLLJITEnableDebugSupport(handle) })?;
        }
        Ok(Jit { handle, defined: HashSet::new() })
    }

    fn define(&self, symbol: &str, address: usize) -> Result<(), Error> {
        let exported = LLVMJITSymbolFlags { GenericFlags: 1, TargetFlags: 0 };
        let (name, value) = (c_name(symbol), LLVMJITEvaluatedSymbol { Address: address as u64, Flags: exported });
        // SAFETY: the JIT lives for ever, and takes over the name and the unit.
        checked(unsafe {
            let mut pair = LLVMOrcCSymbolMapPair {
                Name: lljit::LLVMOrcLLJITMangleAndIntern(self.handle, name.as_ptr()),
                Sym: value,
            };
            orc2::LLVMOrcJITDylibDefine(
                lljit::LLVMOrcLLJITGetMainJITDylib(self.handle),
                orc2::LLVMOrcAbsoluteSymbols(&mut pair, 1),
            )
        })
    }

    fn add(&self, object: &[u8]) -> Result<(), Error> {
        // SAFETY: the JIT takes over a copy of the bytes.
        checked(unsafe {
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"kernel".as_ptr());
            lljit::LLVMOrcLLJITAddObjectFile(self.handle, lljit::LLVMOrcLLJITGetMainJITDylib(self.handle), buffer)
        })
    }

    fn look_up(&self, symbol: &str) -> Result<usize, Error> {
        let mut address = 0;
        // SAFETY: the name outlives the call.
        checked(unsafe { lljit::LLVMOrcLLJITLookup(self.handle, &mut address, c_name(symbol).as_ptr()) })?;
        Ok(address as usize)
    }
}

fn c_name(symbol: &str) -> CString {
    CString::new(symbol).unwrap_or_default()
}

fn checked(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the error is consumed once, and its message is copied before it is freed.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(Error::Internal(text))
    }
}
