//! Lifts small modules that are assembled here.

mod assembler;
mod faults;
mod interface;
mod malformed;
mod orders;
mod signed_wrap;
mod values;
