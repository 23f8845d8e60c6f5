//! Links object files into this process, for good.
//!
//! LLVM's ORC does the work: it maps and relocates an object, and announces it to a debugger.

use std::collections::HashSet;
use std::sync::{Mutex, OnceLock, PoisonError};

use llvm_sys::orc2::lljit::{self, LLVMOrcLLJITRef};
use llvm_sys::orc2::{self, LLVMJITEvaluatedSymbol, LLVMJITSymbolFlags, LLVMOrcCSymbolMapPair};

use crate::Error;
use crate::ffi::{c_string, new_buffer, take_error};
use crate::machine::initialize_x86;

/// Gives the names and addresses of the functions that LLVM calls where a processor lacks an instruction. The program
/// may have loaded no library with them. All are exact, so it does not matter whose they are.
macro_rules! helpers {
    ($($name:ident)*) => {{
        unsafe extern "C" {
            $(fn $name();)*
        }
        [$((stringify!($name), $name as *const () as usize)),*]
    }};
}

struct Jit {
    handle: LLVMOrcLLJITRef,
    defined: Mutex<HashSet<String>>,
}

// SAFETY: LLVM's JIT may be used from any thread.
unsafe impl Send for Jit {}
// SAFETY: it has locks of its own.
unsafe impl Sync for Jit {}

/// Gives the address of `symbol`, which the object defines.
///
/// `imports` are the names and addresses that it needs. The first call decides whether a debugger hears of objects.
///
/// # Safety
///
/// `object` has to be what a [`crate::Machine`] made for this process. None of its code runs here, but the linker
/// trusts its relocations, and hands its tables to the unwinder that the whole process uses. A name has to stand for
/// the same object or address in every call, since the first one stays.
pub unsafe fn load(
    object: &[u8],
    symbol: &str,
    imports: impl Iterator<Item = (String, usize)>,
    for_debugger: bool,
) -> Result<usize, Error> {
    static JIT: OnceLock<Result<Jit, Error>> = OnceLock::new();
    let jit = JIT.get_or_init(|| Jit::new(for_debugger)).as_ref().map_err(Error::clone)?;
    let mut defined = jit.defined.lock().unwrap_or_else(PoisonError::into_inner);
    for (import, address) in imports {
        if defined.insert(import.clone()) {
            jit.define(&import, address)?;
        }
    }
    if defined.insert(symbol.to_owned()) {
        // SAFETY: the caller vouches for the object.
        unsafe { jit.add(object) }?;
    }
    // The object is linked when it is looked up, and a fatal error there must not keep the lock.
    drop(defined);
    jit.look_up(symbol)
}

impl Jit {
    fn new(for_debugger: bool) -> Result<Jit, Error> {
        initialize_x86();
        let mut handle = std::ptr::null_mut();
        // SAFETY: a null builder asks for the defaults.
        unsafe { take_error(lljit::LLVMOrcCreateLLJIT(&mut handle, std::ptr::null_mut())) }?;
        if for_debugger {
            // SAFETY: the JIT has just been made.
            unsafe { take_error(lljit::LLVMOrcLLJITEnableDebugSupport(handle)) }?;
        }
        let jit = Jit { handle, defined: Mutex::default() };
        let helpers = helpers!(
            __extendhfsf2 __extendhfdf2 __truncsfhf2 __truncdfhf2 ceil ceilf floor floorf fma fmaf fmax fmaxf fmin fminf
            fmod fmodf nearbyint nearbyintf rint rintf round roundf roundeven roundevenf trunc truncf
        );
        helpers.into_iter().try_for_each(|(name, address)| jit.define(name, address)).map(|()| jit)
    }

    fn define(&self, symbol: &str, address: usize) -> Result<(), Error> {
        let exported = LLVMJITSymbolFlags { GenericFlags: 1, TargetFlags: 0 };
        let (name, value) = (c_string(symbol), LLVMJITEvaluatedSymbol { Address: address as u64, Flags: exported });
        // SAFETY: the JIT lives for ever, and takes over the name and the unit.
        unsafe {
            let name = lljit::LLVMOrcLLJITMangleAndIntern(self.handle, name.as_ptr());
            let unit = orc2::LLVMOrcAbsoluteSymbols(&mut LLVMOrcCSymbolMapPair { Name: name, Sym: value }, 1);
            take_error(orc2::LLVMOrcJITDylibDefine(lljit::LLVMOrcLLJITGetMainJITDylib(self.handle), unit))
        }
    }

    /// # Safety
    ///
    /// As for [`load`].
    unsafe fn add(&self, object: &[u8]) -> Result<(), Error> {
        // SAFETY: the JIT takes over a copy of the bytes, which are a sound object.
        unsafe {
            let library = lljit::LLVMOrcLLJITGetMainJITDylib(self.handle);
            take_error(lljit::LLVMOrcLLJITAddObjectFile(self.handle, library, new_buffer(object)))
        }
    }

    fn look_up(&self, symbol: &str) -> Result<usize, Error> {
        let mut address = 0;
        // SAFETY: the name outlives the call.
        unsafe { take_error(lljit::LLVMOrcLLJITLookup(self.handle, &mut address, c_string(symbol).as_ptr())) }?;
        Ok(address as usize)
    }
}
