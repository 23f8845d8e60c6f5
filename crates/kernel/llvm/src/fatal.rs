//! Survives LLVM's fatal errors.
//!
//! LLVM ends the process when its handler of fatal errors returns, and its frames cannot be unwound. So work runs on a
//! thread of its own, whose handler tells the waiting thread and then sleeps for good. That thread's memory and locks
//! are lost. Each module has its own context, so no other compilation meets what was left half done.

use std::cell::OnceCell;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::sync::mpsc::{Sender, channel};

use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;

use crate::Error;

thread_local! {
    /// Gets a fatal error, or nothing when the work has ended.
    static WAITING: OnceCell<Sender<Option<Error>>> = const { OnceCell::new() };
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    let error = Error(format!("LLVM failed: {}", unsafe { CStr::from_ptr(reason) }.to_string_lossy().trim()));
    let Some(waiting) = WAITING.with(|waiting| waiting.get().cloned()) else { return eprintln!("gpugrind: {error}") };
    let _ = waiting.send(Some(error));
    loop {
        std::thread::park();
    }
}

/// Runs `work` on a new thread with a stack of so many bytes. A panic or a fatal error of LLVM's is the inner error.
///
/// After a fatal error nothing of `work` is dropped, so it must not hold a lock of others while it calls LLVM.
pub fn isolated<T: Send>(stack: usize, work: impl FnOnce() -> T + Send) -> std::io::Result<Result<T, Error>> {
    static INSTALLED: Once = Once::new();
    // SAFETY: there is no other handler, since this copy of LLVM is ours alone.
    INSTALLED.call_once(|| unsafe { LLVMInstallFatalErrorHandler(Some(on_fatal_error)) });
    let (sender, receiver) = channel();
    let run = move || {
        WAITING.with(|waiting| drop(waiting.set(sender.clone())));
        let result = catch_unwind(AssertUnwindSafe(work));
        let _ = sender.send(None);
        result
    };
    let builder = std::thread::Builder::new().name("gpugrind-compiler".into()).stack_size(stack);
    // SAFETY: before this function returns, the thread is joined, or sleeps for good and never uses what it borrows.
    let thread = unsafe { builder.spawn_unchecked(run) }?;
    if let Ok(Some(error)) = receiver.recv() {
        return Ok(Err(error));
    }
    Ok(thread.join().flatten().map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Error(text.unwrap_or("a panic").to_owned())
    }))
}
