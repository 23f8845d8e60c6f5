//! Calling LLVM's C interface, and taking over the strings and buffers that it gives.

use std::ffi::{CStr, CString, c_char};

use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::prelude::LLVMMemoryBufferRef;

use crate::Error;

pub const UNNAMED: *const c_char = c"".as_ptr();

/// Calls LLVM on live handles, after checking that the call suits their kind.
macro_rules! ask {
    ($call:expr) => {
        // SAFETY: a handle borrows the module that keeps its object, and the call suits every handle of its Rust type.
        unsafe { $call }
    };
    ($suits:expr, $call:expr) => {{
        assert!($suits, "an LLVM value is of an unexpected kind");
        // SAFETY: a handle borrows the module that keeps its object, and is of the kind that the call takes.
        unsafe { $call }
    }};
}
pub(crate) use ask;

pub fn non_null<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

/// A name ends at its first zero, as it would in C.
pub fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

/// # Safety
/// `start` is null, or that many bytes stay there for `'a`.
pub unsafe fn bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    // SAFETY: as the caller promises.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

/// # Safety
/// The message is null or has to be freed with `LLVMDisposeMessage`.
pub unsafe fn take_message(message: *mut c_char) -> String {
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

/// # Safety
/// The error is null or has not been consumed.
pub unsafe fn take_error(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the error is consumed once, and its message is copied before it is freed.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(Error(text))
    }
}

/// # Safety
/// The buffer is live, and the caller's to free.
pub unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: the bytes are copied before they are freed.
    unsafe {
        let copy = bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        copy
    }
}

/// A copy, which the caller has to free or to give away.
pub fn new_buffer(content: &[u8]) -> LLVMMemoryBufferRef {
    // SAFETY: the slice has that many bytes.
    unsafe { LLVMCreateMemoryBufferWithMemoryRangeCopy(content.as_ptr().cast(), content.len(), c"kernel".as_ptr()) }
}
