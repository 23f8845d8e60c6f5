//! The Level Zero entry points: they look handles up and translate into the runtime's terms.
//!
//! `abi` describes the C interface once; the exports, the loader's tables and the answers for what is unsupported
//! all come from it. `calls` holds the functions' bodies, in safe code.

mod abi;
mod calls;
mod failure;
mod handle;
