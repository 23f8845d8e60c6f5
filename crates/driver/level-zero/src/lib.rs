//! The Level Zero entry points: they look handles up and translate into the runtime's terms.
//!
//! `abi` has the API's types and conventions, and `calls` the functions' bodies, in safe code. `entries` lists the
//! functions once; the exports, the loader's tables and the answers for what is unsupported all come from that list.
//!
//! A call's own arguments are checked here, and all that concerns memory or order in the runtime. A function without a
//! body is reported as `unsupported`, unless runtimes call it only to learn whether it exists.

mod abi;
mod calls;
mod entries;
