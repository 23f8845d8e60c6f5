//! Checks that a kernel keeps the rules that passes and code generators rely on.
//!
//! - **References** (`references`): each index names an entry of its table. Nothing else is checked until that holds.
//! - **Control flow** (`control`): the entry has no predecessor, every block is reachable, loops have one entry, a
//!   branch has two targets, and a phi has one input for each predecessor.
//! - **Dominance** (`control`): each value is defined once, and before every use on every path.
//! - **Types** (`types`): operands and results are what their operation, callee or site takes and gives.
//! - **Sites** (`sites`): each is used at most once, and agrees with its accesses.
//!
//! It does not check what a pass has found out, such as the roots of an access, nor the order of blocks.

mod control;
mod flaw;
mod references;
mod sites;
mod types;

use self::flaw::Flaws;
pub use self::flaw::{Flaw, Invariant};
use crate::{FunctionId, Kernel};

/// Gives every flaw that it can tell, or nothing for a sound kernel. Time grows with the kernel's size.
pub fn verify(kernel: &Kernel) -> Result<(), Vec<Flaw>> {
    let mut flaws = Flaws::default();
    references::check(kernel, &mut flaws);
    if flaws.all.is_empty() {
        for (id, function) in (0..).map(FunctionId).zip(&kernel.functions) {
            flaws.function = id;
            if control::check(function, &mut flaws) {
                types::check(kernel, function, &mut flaws);
            }
        }
        sites::check_unique(kernel, &mut flaws);
    }
    if flaws.all.is_empty() { Ok(()) } else { Err(flaws.all) }
}
