//! What goes wrong as a function returns.

use ir::LocationId;
use protocol::{Finding, Kind};

use crate::{Hit, Rule, Wording};

pub(crate) const RULES: &[Rule] = &[NO_VALUE, DEAD_VARIABLE];

/// A function with a result has got to a place that its compiler took to be unreachable.
pub const NO_VALUE: Rule = Rule {
    is_on: |checks| checks.uninitialized,
    ..Rule::new("no_return_value", |_| {
        Finding::error(Kind::Uninitialized, "a function ends without returning a value")
            .note("or it has got to a `__builtin_unreachable`; the kernel goes on with zero")
            .help("return a value on every path; an optimiser removes the paths that do not")
            .into()
    })
};

/// The operands are whether the access writes, and the location of the variable's declaration or -1.
pub const DEAD_VARIABLE: Rule = Rule { is_on: |checks| checks.memory, ..Rule::new("dead_variable", word_dead) };

fn word_dead(hit: &Hit) -> Wording {
    let verb = if hit.operands[0].bits == 0 { "read" } else { "write" };
    let finding = Finding::error(Kind::UseAfterFree, format!("{verb} of a variable of a function that has returned"))
        .help("return the value and not its address, or let the caller own the variable");
    Wording { declared: u32::try_from(hit.operands[1].signed()).ok().map(LocationId), ..finding.into() }
}
