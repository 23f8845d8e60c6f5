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

/// Runs a step of the compiler on a thread of its own. A panic there, or a fatal error of LLVM's, fails only that kernel.
pub fn compiling<T: Send>(step: impl FnOnce() -> T + Send) -> Result<T, Error> {
    llvm::isolated(COMPILER_STACK, || sys::x86::with_default_arithmetic(step))
        .map_err(|error| Error::Unsupported(format!("no thread for the compiler: {error}")))?
        .map_err(|error| Error::Internal(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fatal_error_of_llvm_is_an_internal_error() {
        let for_another_processor = || {
            let module = llvm::Module::default();
            let word = module.number(ir::Type::I32);
            let b = module.define(module.declare("thread", word, &[], &[]));
            b.ret(Some(b.intrinsic("nvvm.read.ptx.sreg.tid.x", &[], word, &[])));
            llvm::Machine::x86("x86-64", "", llvm::Effort::Default).unwrap().object(module)
        };
        let error = from_compiler(compiling(for_another_processor).unwrap_err());
        let finding = error.blame.finding(error.message);
        assert_eq!(finding.kind, protocol::Kind::InternalError);
        assert!(finding.message.contains("LLVM failed: Cannot select"), "{}", finding.message);
    }
}
