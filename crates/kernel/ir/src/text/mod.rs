//! The text form, for dumps and tests. `docs/internals/ir.md` describes it.
//!
//! `grammar` spells each operation and each entry of a table once, and both directions follow from that, so what is
//! printed can be parsed. Parsing checks only the syntax: a test of the verifier has to be able to say what is wrong.
//! A [`crate::SourceView`] is left out.

mod grammar;
mod parse;
mod print;
mod syntax;

pub use parse::{Error, Parsed, parse};
pub use print::Listing;
pub use syntax::Names;
