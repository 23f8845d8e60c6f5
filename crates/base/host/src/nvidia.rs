//! Keeps NVIDIA's driver working until the process has ended.
//!
//! It shuts itself down in an exit handler, but later handlers still wait for commands, and gpugrind runs those that
//! nobody has waited for after all of them.

use std::ffi::{CStr, c_int, c_void};
use std::sync::OnceLock;

use sys::{interpose, library};

const REGISTER: &CStr = c"__cxa_atexit";

type Register = unsafe extern "C" fn(*const c_void, *mut c_void, *mut c_void) -> c_int;

static ORIGINAL: OnceLock<Register> = OnceLock::new();

pub fn wrap() -> Option<()> {
    // SAFETY: the signature is fixed by the C++ ABI, and the wrapper has it.
    unsafe {
        ORIGINAL.set(library::function(interpose::original(REGISTER)?)).ok()?;
        interpose::redirect(REGISTER, register as _);
    }
    Some(())
}

extern "C" fn register(handler: *const c_void, object: *mut c_void, library: *mut c_void) -> c_int {
    let is_nvidias = |module: library::Library| module.addresses.contains(&handler.addr());
    match ORIGINAL.get().filter(|_| !library::named("libcuda.so").is_some_and(is_nvidias)) {
        // SAFETY: these are the program's own arguments.
        Some(original) => unsafe { original(handler, object, library) },
        None => 0,
    }
}
