//! Checks subscripts of arrays within structs, which can be wrong without leaving the struct's memory.
//!
//! Only `s.array[i]` counts, and only if it is read or written. Code relies on the rest: pointers to elements and
//! casts may lead on, one row of an array may lead into the next, and a struct in a buffer may end in an open array.

use llvm::{Attribute, Module, Opcode, Shape, Type, Value};

use crate::form::{Form, Intrinsic, Meaning};

const CHECK: &str = "gpugrind.member";

pub fn add_checks(form: &mut Form) {
    form.meanings.insert(CHECK.into(), Meaning::Intrinsic(Intrinsic::CheckMember));
    let module = &form.module;
    let instructions: Vec<Value> = module.functions().into_iter().flat_map(Value::instructions).collect();
    for instruction in instructions {
        if instruction.is_access() {
            check(module, instruction, instruction.address());
        } else if instruction.calls("llvm.memcpy") {
            instruction.arguments().take(2).for_each(|address| check(module, instruction, address));
        }
    }
}

/// The type of the member or element that a pointer is the address of, if the source selects one.
fn selected<'m>(module: &Module, pointer: Value<'m>) -> Option<Type<'m>> {
    let selects =
        pointer.is(Opcode::LLVMGetElementPtr) && pointer.operand_count() == 3 && pointer.operand(1).int() == Some(0);
    match selects.then(|| pointer.indexed_type())?.shape() {
        Shape::Array(element, _) => Some(element),
        _ => Some(module.member_of(pointer.indexed_type(), pointer.operand(2).int()? as u64)?.1),
    }
}

fn check(module: &Module, access: Value, mut pointer: Value) {
    let mut subscripts: Vec<Value> = Vec::new();
    while let Some(ty) = selected(module, pointer) {
        if subscripts.last().is_some_and(|inner| inner.indexed_type() != ty) {
            subscripts.clear();
        }
        match (pointer.indexed_type().shape(), ty.shape()) {
            (Shape::Array(..), _) => subscripts.push(pointer),
            (Shape::Struct(members), Shape::Array(element, length)) if !subscripts.is_empty() => {
                // clang writes the padding at a struct's end as an array of bytes.
                let later = &members[pointer.operand(2).int().unwrap_or(0) as usize + 1..];
                let is_padding = |ty: &Type| matches!(ty.shape(), Shape::Array(byte, _) if module.size_of(byte) == 1);
                let is_last = later.is_empty() || later.len() == 1 && later.iter().all(is_padding);
                let is_closed = !is_last || module.origin(pointer).0.is(Opcode::LLVMAlloca);
                if is_closed && module.size_of(ty) > 0 {
                    insert(module, access, &subscripts, [module.size_of(element), length]);
                }
                subscripts.clear();
            }
            _ => subscripts.clear(),
        }
        pointer = pointer.operand(0);
    }
}

fn insert(module: &Module, access: Value, subscripts: &[Value], [step, length]: [u64; 2]) {
    let inserter = module.before(access);
    let mut offset = module.int(64, 0);
    for subscript in subscripts {
        let bytes = selected(module, *subscript).map_or(0, |element| module.size_of(element));
        offset = inserter.add(offset, inserter.scale(subscript.operand(2), bytes as i64));
    }
    if offset.int().is_none_or(|offset| offset.cast_unsigned() >= step * length) {
        let check =
            module.declare(CHECK, module.void_type(), &[offset.ty(); 3], &[Attribute::NoUnwind, Attribute::WillReturn]);
        inserter.call(check, &[offset, module.int(64, step), module.int(64, length)]);
    }
}
