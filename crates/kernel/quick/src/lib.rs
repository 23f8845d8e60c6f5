//! Quick code: a checked kernel as a list of steps, each of which does one operation for a whole gang.
//!
//! Making it takes time in proportion to the kernel, and far less than making tuned code, which runs about ten times
//! as fast. `lifetimes` gives each value a register, which is a few bytes of the gang's stack, and `lower` chooses a
//! step for each instruction. The `machine` walks the steps.
//!
//! It keeps to [`codegen_cpu::abi`] exactly as tuned code does, with the same sites, slots and windows, and it uses the
//! same math routines and the same order in reductions. So the engine cannot tell them apart, and tuned code can
//! [take over](Program::hand_over) in the middle of a launch. Like that code it finds no fault by itself.

mod lifetimes;
mod lower;
mod machine;
mod program;
mod steps;

pub use lower::lower;
pub use machine::entry;
pub use program::Program;
