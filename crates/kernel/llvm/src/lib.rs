//! Builds, reads, changes and compiles LLVM's code. No other crate calls LLVM.
//!
//! A [`Module`] owns the code. [`Type`], [`Value`], [`Block`] and [`Node`] are handles that borrow it, and a [`Builder`]
//! adds instructions. A [`Machine`] makes object files or PTX, and [`load`] links an object into this process.
//!
//! LLVM's C interface checks nothing, so this crate does:
//!
//! - **No handle outlives its object.** Passes and linking delete at will, so they take the module by `&mut`. An
//!   instruction that is erased by hand is only unlinked until then.
//! - **A builder checks its operands' types.** An instruction that does not fit is not made. Its result is poison, and
//!   [`Module::verify`] gives the error, so code that builds from untrusted input needs no checks of its own.
//! - **Asking a value for what it does not have panics**, as for the alignment of an addition.
//! - **LLVM does not end the process.** Its diagnostics become an [`Error`], and so does a fatal error under
//!   [`isolated`].
//!
//! What no single instruction shows, such as dominance, is left to [`Module::verify`]. Passes trust a module, so verify
//! it when it is built. A crash within LLVM is not caught.

mod attribute;
mod builder;
mod constant;
mod debug_info;
mod error;
mod fatal;
mod ffi;
mod layout;
mod loader;
mod machine;
mod metadata;
mod module;
mod source_types;
mod types;
mod value;

pub use attribute::Attribute;
pub use builder::{Builder, Operand, Variable, has_atomic_update, has_instruction, may_trap};
pub use debug_info::{DebugInfo, Declared, Scope};
pub use error::Error;
pub use fatal::isolated;
pub use layout::Displacement;
pub use llvm_sys::{
    LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage, LLVMOpcode as Opcode, LLVMRealPredicate as RealPredicate,
};
pub use loader::load;
pub use machine::{Effort, Machine, host_processor};
pub use metadata::{Location, Node};
pub use module::Module;
pub use source_types::TypeTag;
pub use types::{Shape, Type};
pub use value::{Block, Value};
