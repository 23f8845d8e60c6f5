//! Divisions and shifts, which LLVM takes to be undefined for some right operands. Each is a call until that operand
//! is known to be harmless.

use llvm::{Attribute, Builder, Opcode, Value};

/// The starts of the names of the functions that stand for them.
const NAMES: [(&str, Opcode); 7] = [
    ("gpugrind.sdiv", Opcode::LLVMSDiv),
    ("gpugrind.udiv", Opcode::LLVMUDiv),
    ("gpugrind.srem", Opcode::LLVMSRem),
    ("gpugrind.urem", Opcode::LLVMURem),
    ("gpugrind.shl", Opcode::LLVMShl),
    ("gpugrind.lshr", Opcode::LLVMLShr),
    ("gpugrind.ashr", Opcode::LLVMAShr),
];

pub fn is_division(opcode: Opcode) -> bool {
    NAMES[..4].iter().any(|(_, division)| *division == opcode)
}

/// Whether the operation is defined for every left operand.
pub fn is_harmless(opcode: Opcode, right: Value) -> bool {
    if is_division(opcode) {
        return right.int().is_some_and(|divisor| divisor != 0 && divisor != -1);
    }
    let is_count =
        |count: Option<Value>| count.and_then(Value::int).is_some_and(|it| (0..right.ty().bits().into()).contains(&it));
    let are_counts = |lanes| right.is_constant() && (0..lanes).all(|lane| is_count(right.element(lane)));
    right.ty().lanes().map_or(is_count(Some(right)), are_counts)
}

/// The instruction if it is harmless, and otherwise its call.
pub fn build<'m>(b: Builder<'m>, opcode: Opcode, left: Value<'m>, right: Value<'m>) -> Value<'m> {
    let Some((name, _)) = NAMES.iter().find(|(_, own)| *own == opcode && !is_harmless(opcode, right)) else {
        return b.binary(opcode, left, right);
    };
    let (ty, attributes) = (left.ty(), [Attribute::NoMemory, Attribute::NoUnwind, Attribute::WillReturn]);
    let function =
        b.module().declare(&format!("{name}.{}.{}", ty.lanes().unwrap_or(0), ty.bits()), ty, &[ty, ty], &attributes);
    b.call(function, &[left, right])
}

/// What a function stands for.
pub fn opcode_of(callee: Value) -> Option<Opcode> {
    NAMES.iter().find(|(name, _)| callee.name().starts_with(name)).map(|(_, opcode)| *opcode)
}
