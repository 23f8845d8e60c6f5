//! What the kit has to know about an API.

use crate::failure::{Failure, Status};
use crate::line::Slot;
use crate::table::Table;

/// The conventions in which the APIs differ. It is implemented by a type without values.
pub trait Api: 'static {
    /// What its functions return.
    type Code: Status;

    /// Whether objects remember where they were created, which costs a walk of the stack for each.
    const REMEMBERS_CREATION: bool;

    /// Holds the objects of all its types.
    fn table() -> &'static Table;

    /// The bits of a handle that no object has ever had.
    fn fresh_handle() -> u64;

    /// The failure for a null handle where a `noun` is needed. `code` is that for other wrong handles there.
    fn null_handle(noun: &str, code: Self::Code) -> Failure<Self::Code>;

    /// Runs at the end of each call, after its failure has been reported.
    fn after_call() {}

    /// For the call log: the C names of a number, if it has any.
    fn symbols(slot: Slot, value: u64) -> Option<String>;

    /// For the call log: what a pointer leads to.
    fn pointee(slot: Slot) -> Pointee;

    /// For the call log: what to call the output of a parameter, unless it is left out.
    fn output_name(slot: Slot, is_bytes: bool) -> Option<&'static str>;
}

/// What a pointer leads to, beyond what its type says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pointee {
    /// Values of its type. Bytes are taken to be untyped.
    Plain,
    /// Its bytes are a C string.
    Text,
    /// Its byte is one number.
    Byte,
    /// Its bytes are of no use in a log.
    Opaque,
    /// Pairs of words, up to a zero.
    Properties,
}
