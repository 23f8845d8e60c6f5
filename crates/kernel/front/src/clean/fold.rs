//! Folds what LLVM cannot, because it is kept from knowing enough.

use llvm::{IntPredicate, Opcode, Value};

use super::guard::PIN;
use crate::form::{Form, Intrinsic, Meaning};
use crate::partial;
use crate::subscripts::Subscript;

/// Tells whether anything changed that can lead to more.
pub fn run(form: &Form, function: Value) -> bool {
    let mut changed = false;
    let mut pinned = rustc_hash::FxHashMap::default();
    for instruction in function.instructions().collect::<Vec<_>>() {
        let folded = match instruction.opcode() {
            Some(Opcode::LLVMLoad | Opcode::LLVMStore) => {
                let (origin, distance) = form.module.origin(instruction.address());
                let meaning = form.meaning(origin).filter(|_| instruction.is(Opcode::LLVMLoad));
                match (meaning, origin.opcode()) {
                    (Some(meaning), _) => load(form, instruction, meaning, distance, &mut changed),
                    (None, Some(Opcode::LLVMAlloca)) => {
                        let is_pinned = || origin.users().any(|user| user.calls(PIN));
                        instruction.set_volatile(*pinned.entry(origin).or_insert_with(is_pinned));
                        None
                    }
                    // It may be one of several variables, which are on their way into registers.
                    (None, Some(Opcode::LLVMPHI | Opcode::LLVMSelect)) => None,
                    // Splitting a copy has made new accesses.
                    (None, _) => {
                        instruction.set_volatile(true);
                        None
                    }
                }
            }
            Some(Opcode::LLVMCall) => call(form, instruction),
            Some(Opcode::LLVMICmp) => comparison(form, instruction),
            _ => None,
        };
        if let Some(value) = folded {
            form.module.replace(instruction, value);
            changed = true;
        }
    }
    changed
}

/// As [`run`], for calls alone.
pub fn calls(form: &Form, function: Value) -> bool {
    let calls = Vec::from_iter(function.instructions().filter(|instruction| instruction.is(Opcode::LLVMCall)));
    calls.into_iter().filter_map(|it| call(form, it).map(|value| form.module.replace(it, value))).count() > 0
}

fn load<'m>(
    form: &'m Form,
    load: Value<'m>,
    meaning: &Meaning,
    distance: Option<i64>,
    changed: &mut bool,
) -> Option<Value<'m>> {
    let size = form.module.stored_size_of(load.ty());
    let within = |total: u64| u64::try_from(distance?).ok().filter(|start| start.saturating_add(size) <= total);
    let never_faults = match *meaning {
        Meaning::BuiltIn(_) | Meaning::Unwritten(_) => true,
        Meaning::Arguments => within(form.kernel.argument_bytes.into()).is_some(),
        Meaning::Global(id) => {
            let global = &form.kernel.globals[id.index()];
            if let Some(start) = within(global.size).filter(|_| global.read_only && global.relocations.is_empty()) {
                let byte = |offset: u64| global.initial.get(offset as usize).copied().unwrap_or(0);
                let bytes: Vec<u8> = (start..start + size).map(byte).collect();
                return load.ty().constant_from_bytes(&bytes);
            }
            false
        }
        _ => false,
    };
    if never_faults {
        *changed |= load.is_volatile();
        // An unwritten value keeps its place, because a variable comes into scope there.
        if !matches!(meaning, Meaning::Unwritten(_)) {
            load.invariant();
        }
    }
    load.set_volatile(!never_faults);
    None
}

/// The space of a pointer that is known to be within a variable.
fn space_of(form: &Form, pointer: Value) -> Option<ir::Space> {
    let (origin, _) = form.module.origin(pointer);
    match form.meaning(origin) {
        Some(Meaning::Arguments) => Some(ir::Space::Private),
        Some(Meaning::Global(_)) => Some(ir::Space::Global),
        Some(Meaning::Local(_)) => Some(ir::Space::Local),
        _ => origin.is(Opcode::LLVMAlloca).then_some(ir::Space::Private),
    }
}

/// The space of a pointer that is derived from an argument. Only a parameter of its own can point to local memory.
fn space_of_argument(form: &Form, pointer: Value) -> Option<ir::Space> {
    let load = Some(form.module.origin(pointer).0).filter(|origin| origin.is(Opcode::LLVMLoad))?;
    let (block, offset) = form.module.origin(load.address());
    let offset = offset.filter(|_| form.meaning(block) == Some(&Meaning::Arguments))?;
    let is_it =
        |parameter: &ir::Parameter| parameter.kind == ir::ParameterKind::Local && i64::from(parameter.offset) == offset;
    Some(if form.kernel.parameters.iter().any(is_it) { ir::Space::Local } else { ir::Space::Global })
}

fn call<'m>(form: &'m Form, call: Value<'m>) -> Option<Value<'m>> {
    let callee = call.callee().filter(|callee| callee.is_function())?;
    if let Some(Meaning::Intrinsic(Intrinsic::CastTo(space))) = form.meaning(callee) {
        let pointer = call.arguments().next().filter(|pointer| pointer.ty() == call.ty())?;
        let actual = space_of(form, pointer).or_else(|| space_of_argument(form, pointer))?;
        return Some(if actual == *space { pointer } else { call.ty().zero() });
    }
    if let Some(subscript) = Subscript::of(call) {
        return subscript.is_surely_inside().then_some(subscript.value);
    }
    let opcode = partial::opcode_of(callee).filter(|opcode| partial::is_harmless(*opcode, call.operand(1)))?;
    Some(form.module.before(call).binary(opcode, call.operand(0), call.operand(1)))
}

/// A comparison of an address would keep its variable in memory.
fn comparison<'m>(form: &'m Form, comparison: Value<'m>) -> Option<Value<'m>> {
    let equal = match comparison.int_predicate() {
        IntPredicate::LLVMIntEQ => true,
        IntPredicate::LLVMIntNE => false,
        _ => return None,
    };
    let (a, b) = (comparison.operand(0), comparison.operand(1));
    let in_variable = |pointer| space_of(form, pointer).is_some() && form.module.origin(pointer).1.is_some();
    let with_null = (b.is_zero_or_undefined() && in_variable(a)) || (a.is_zero_or_undefined() && in_variable(b));
    (with_null && comparison.ty() == form.module.int_type(1)).then(|| form.module.int(1, u64::from(!equal)))
}
