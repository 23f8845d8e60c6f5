//! An index that leaves its dimension of a Kokkos `View` or a SYCL accessor, and so lands in the next row or column.

use ir::{Binary, Builder, Compare, Instruction, Op, Type};
use protocol::{Finding, Kind};

use crate::{Context, Hit, Placement, Question, Row, Rule, Wording};

pub(crate) const RULES: &[Rule] = &[Rule {
    is_on: |checks| checks.memory,
    placement: Placement::AtInstruction(ask),
    is_subscript: true,
    ..Rule::new("dimension", word)
}];

/// The operands are the offset in the row, the row's length, the size of an element, and whether it is an accessor.
fn ask(builder: &mut Builder, instruction: &Instruction, context: &Context) -> Option<Question> {
    let (Op::Load { address, .. } | Op::Store { address, .. } | Op::Atomic(ir::Atomic { address, .. })) =
        instruction.op
    else {
        return None;
    };
    let Row { terms, stride, element_bytes, is_accessor } = context.subscripts.row_of(&context.definitions, address)?;
    if terms.iter().any(|(term, _)| builder.type_of(*term) != Type::I64) {
        return None;
    }
    let parts: Vec<_> = terms.into_iter().map(|(term, bytes)| builder.binary_with(Binary::Mul, term, bytes)).collect();
    let offset = parts.into_iter().reduce(|sum, part| builder.binary(Binary::Add, sum, part))?;
    let row_bytes = builder.binary_with(Binary::Mul, stride, element_bytes);
    let operands = vec![
        offset,
        stride,
        builder.constant(Type::I64, element_bytes),
        builder.constant(Type::I8, is_accessor.into()),
    ];
    Some(Question { condition: builder.compare(Compare::ULe, row_bytes, offset), operands })
}

fn word(hit: &Hit) -> Wording {
    let [offset, length, element_bytes] = [0, 1, 2].map(|number| hit.operands[number].signed());
    let (index, elements) = (offset.div_euclid(element_bytes), if length == 1 { "element" } else { "elements" });
    if hit.operands[3].bits != 0 {
        let memory = hit.array.map_or("an accessor's memory".into(), |name| format!("the memory of `{name}`"));
        let message = format!("index {index} is outside the last dimension of {memory}, which has {length} {elements}");
        return Finding::error(Kind::OutOfBounds, message)
            .note("the index includes the accessor's offset; the access is not skipped, and goes to another row")
            .into();
    }
    let view = hit.array.map_or("a View".into(), |name| format!("the View `{name}`"));
    Finding::error(Kind::OutOfBounds, format!("index {index} is outside a dimension of {length} {elements} in {view}"))
        .note(
            "that is its first dimension with LayoutLeft, which is the default on a GPU, and its last with LayoutRight",
        )
        .note("the access is not skipped, and goes to the next or the previous row or column")
        .into()
}
