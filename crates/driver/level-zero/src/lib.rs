//! The Level Zero entry points: they look handles up and translate into the runtime's terms.
//!
//! `abi` has the API's types and conventions, and `calls` the functions' bodies, in safe code. `entries` lists the
//! functions once; the exports, the loader's tables and the answers for what is unsupported all come from that list.

mod abi;
mod calls;
mod entries;
