//! Keeps a library that [shuts down early](Habit::ShutsDownEarly) working until the process has ended.
//!
//! Later exit handlers still wait for commands, and gpugrind runs those that nobody has waited for after all of them.

use std::ffi::{CStr, c_int, c_void};
use std::sync::OnceLock;

use sys::{interpose, library};

use crate::questions::loaded_with;
use crate::row::Habit;

const REGISTER: &CStr = c"__cxa_atexit";

type Register = unsafe extern "C" fn(*const c_void, *mut c_void, *mut c_void) -> c_int;

static ORIGINAL: OnceLock<Register> = OnceLock::new();

/// Drops the exit handlers that such a library registers from now on. Gives nothing without the preloaded library.
pub fn drop_early_handlers() -> Option<()> {
    // SAFETY: the signature is fixed by the C++ ABI, and the wrapper has it.
    unsafe {
        ORIGINAL.set(library::function(interpose::original(REGISTER)?)).ok()?;
        interpose::redirect(REGISTER, register as _);
    }
    Some(())
}

extern "C" fn register(handler: *const c_void, object: *mut c_void, library: *mut c_void) -> c_int {
    let is_dropped = loaded_with(Habit::ShutsDownEarly).iter().any(|code| code.contains(&handler.addr()));
    match ORIGINAL.get().filter(|_| !is_dropped) {
        // SAFETY: these are the program's own arguments.
        Some(original) => unsafe { original(handler, object, library) },
        None => 0,
    }
}
