//! The thread that the compiler needs.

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
        let thread = builder.spawn_scoped(scope, || sys::x86::with_default_arithmetic(step));
        thread.map_err(|error| Error::Unsupported(format!("no thread for the compiler: {error}")))?.join().map_err(
            |panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                Error::Internal(text.unwrap_or("a panic").to_owned())
            },
        )
    })
}
