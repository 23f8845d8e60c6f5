//! Hides from LLVM what it would take for undefined behaviour.

use llvm::{Attribute, Builder, Module, Opcode, Value};

use crate::partial;

/// Takes the address of a private variable, and does nothing.
pub const PIN: &str = "gpugrind.pin";
/// The first pin of a variable, whose location is in the call that owns the variable.
pub const OWNER: &str = "gpugrind.pin.owner";
/// Does nothing, but might not return, so what precedes an `unreachable` stays.
pub const STOP: &str = "gpugrind.stop";
/// Marks the accesses that were volatile in the source.
pub const SOURCE_VOLATILE: &str = "gpugrind.volatile";
/// Whether a variable is only ever loaded and stored as a whole.
fn is_plain(alloca: Value) -> bool {
    let whole = |user: Value| user.is_access() && user.accessed_type() == alloca.allocated_type();
    let stored_away = |user: Value| user.is(Opcode::LLVMStore) && user.operand(0) == alloca;
    alloca.users().all(|user| whole(user) && !stored_away(user))
}

fn after_variables<'m>(module: &'m Module, alloca: Value<'m>) -> Option<Builder<'m>> {
    let mut following = std::iter::successors(alloca.next(), |instruction| instruction.next());
    following.find(|instruction| !instruction.is(Opcode::LLVMAlloca)).map(|first| module.before(first))
}

fn pin_by<'m>(b: Builder<'m>, name: &str, alloca: Value<'m>) {
    b.call_named(name, b.module().void_type(), &[alloca], &[Attribute::NoUnwind, Attribute::WillReturn]);
}

pub fn pin(module: &Module, alloca: Value) {
    after_variables(module, alloca).inspect(|b| pin_by(*b, PIN, alloca));
}

pub fn apply(module: &Module, function: Value) {
    function.add_attributes(&[Attribute::NullPointerIsValid, Attribute::Convergent]);
    let outermost = |innermost| std::iter::successors(Some(innermost), |it: &llvm::Location| it.inlined_at()).last();
    let home = function.instructions().find_map(Value::location).and_then(outermost);
    let mut plain = rustc_hash::FxHashSet::default();
    for instruction in function.instructions().collect::<Vec<_>>() {
        match instruction.opcode() {
            Some(Opcode::LLVMAlloca) if is_plain(instruction) => drop(plain.insert(instruction)),
            Some(Opcode::LLVMAlloca) if let Some(b) = after_variables(module, instruction) => {
                b.set_location(home);
                pin_by(b, OWNER, instruction);
            }
            Some(Opcode::LLVMLoad | Opcode::LLVMStore) => {
                if instruction.is_volatile() {
                    instruction.mark(SOURCE_VOLATILE);
                }
                instruction.set_volatile(!plain.contains(&instruction.address()));
            }
            Some(Opcode::LLVMUnreachable) => {
                let stop = module.declare(STOP, module.void_type(), &[], &[Attribute::NoUnwind]);
                module.before(instruction).call(stop, &[]);
            }
            Some(opcode) if partial::is_division(opcode) && !partial::is_harmless(opcode, instruction.operand(1)) => {
                let [dividend, divisor] = [0, 1].map(|operand| instruction.operand(operand));
                module.replace(instruction, partial::build(module.before(instruction), opcode, dividend, divisor));
            }
            _ => {}
        }
    }
}

/// Lets repeated loads be merged. A load that nothing uses stays, since it can still be a fault. So does one that could
/// be given the value of a store, which may be skipped.
pub fn release_loads(function: Value) {
    let mut stored = rustc_hash::FxHashSet::default();
    for instruction in function.instructions() {
        if instruction.is(Opcode::LLVMStore) {
            stored.insert(instruction.address());
        } else if instruction.is(Opcode::LLVMLoad)
            && instruction.is_used()
            && !instruction.is_marked(SOURCE_VOLATILE)
            && !stored.contains(&instruction.address())
        {
            instruction.set_volatile(false);
        }
    }
}
