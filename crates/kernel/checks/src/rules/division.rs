//! Integer division by zero.
//!
//! It is reported where it is made, since no optimiser divides where the source might not.

use ir::{Binary, Builder, Compare, Instruction, Op};
use protocol::{Finding, Kind};

use crate::{Context, Placement, Question, Rule};

pub(crate) const RULES: &[Rule] = &[Rule {
    is_on: |checks| checks.memory,
    placement: Placement::AtInstruction(ask),
    ..Rule::new("division_by_zero", |_| Finding::error(Kind::DivisionByZero, "integer division by zero").into())
}];

fn ask(builder: &mut Builder, instruction: &Instruction, context: &Context) -> Option<Question> {
    let Op::Binary(Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem, _, divisor) = instruction.op else {
        return None;
    };
    let may_be_zero = context.definitions.constant(divisor).is_none_or(|constant| constant == 0);
    may_be_zero.then(|| Question { condition: builder.compare_with(Compare::Eq, divisor, 0), operands: Vec::new() })
}
