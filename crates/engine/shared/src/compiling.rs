//! The thread and the arithmetic that the compiler needs.

use std::arch::asm;

use passes::Error;
use protocol::Blame;

/// LLVM recurses, and the program's thread may have little stack.
const COMPILER_STACK: usize = 256 << 20;

/// The compiler sees only kernels that the front end has accepted, so none of its errors is the program's.
pub fn from_compiler(error: Error) -> protocol::Error {
    let blame = if matches!(error, Error::Internal(_)) { Blame::Bug } else { Blame::Gap };
    blame.error(error.to_string())
}

/// Runs a step of the compiler on a thread of its own. A panic there fails only that kernel.
pub fn compiling<T: Send>(step: impl FnOnce() -> T + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("gpugrind-compiler".into()).stack_size(COMPILER_STACK);
        let thread = builder.spawn_scoped(scope, || with_default_arithmetic(step));
        thread.map_err(|error| Error::Unsupported(format!("no thread for the compiler: {error}")))?.join().map_err(
            |panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                Error::Internal(text.unwrap_or("a panic").to_owned())
            },
        )
    })
}

/// Runs `work` with IEEE arithmetic. Programs built with fast math flush subnormal numbers on all their threads.
pub fn with_default_arithmetic<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(u32);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: restores what the thread had.
            unsafe { asm!("ldmxcsr [{}]", in(reg) &self.0, options(nostack)) };
        }
    }
    let mut saved = Restore(0);
    // SAFETY: this is the state that Rust code assumes anyway.
    unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut saved.0, in(reg) &0x1f80u32, options(nostack)) };
    work()
}
