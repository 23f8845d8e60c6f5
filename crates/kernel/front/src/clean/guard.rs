//! Hides from LLVM what it would take for undefined behaviour.

use llvm::{Attribute, Module, Opcode, Value};

/// Takes the address of a private variable, and does nothing.
pub const PIN: &str = "gpugrind.pin";
/// Does nothing, but might not return, so what precedes an `unreachable` stays.
pub const STOP: &str = "gpugrind.stop";
/// Marks the accesses that were volatile in the source.
pub const SOURCE_VOLATILE: &str = "gpugrind.volatile";
/// The starts of the names of the functions that stand for divisions.
pub const DIVISIONS: [(&str, Opcode); 4] = [
    ("gpugrind.sdiv", Opcode::LLVMSDiv),
    ("gpugrind.udiv", Opcode::LLVMUDiv),
    ("gpugrind.srem", Opcode::LLVMSRem),
    ("gpugrind.urem", Opcode::LLVMURem),
];

/// Whether dividing by this is defined for every dividend.
pub fn is_harmless_divisor(divisor: Value) -> bool {
    divisor.int().is_some_and(|divisor| divisor != 0 && divisor != -1)
}

/// Whether a variable is only ever loaded and stored as a whole.
fn is_plain(alloca: Value) -> bool {
    let whole = |user: Value| user.is_access() && user.accessed_type() == alloca.allocated_type();
    let stored_away = |user: Value| user.is(Opcode::LLVMStore) && user.operand(0) == alloca;
    alloca.users().all(|user| whole(user) && !stored_away(user))
}

pub fn pin(module: &Module, alloca: Value) {
    let pin = module.declare(PIN, module.void_type(), &[alloca.ty()], &[Attribute::NoUnwind, Attribute::WillReturn]);
    let mut following = std::iter::successors(alloca.next(), |instruction| instruction.next());
    if let Some(first) = following.find(|instruction| !instruction.is(Opcode::LLVMAlloca)) {
        module.before(first).call(pin, &[alloca]);
    }
}

pub fn apply(module: &Module, function: Value) {
    function.add_attributes(&[Attribute::NullPointerIsValid, Attribute::Convergent]);
    let mut plain = rustc_hash::FxHashSet::default();
    for instruction in function.instructions().collect::<Vec<_>>() {
        match instruction.opcode() {
            Some(Opcode::LLVMAlloca) if is_plain(instruction) => drop(plain.insert(instruction)),
            Some(Opcode::LLVMAlloca) => pin(module, instruction),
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
            Some(opcode) => {
                if let Some((name, _)) = DIVISIONS.iter().find(|(_, division)| *division == opcode) {
                    hide_division(module, instruction, name);
                }
            }
            None => {}
        }
    }
}

fn hide_division(module: &Module, division: Value, name: &str) {
    let (ty, operands) = (division.ty(), [division.operand(0), division.operand(1)]);
    if is_harmless_divisor(operands[1]) {
        return;
    }
    let name = format!("{name}.{}.{}", ty.lanes().unwrap_or(0), ty.bits());
    let function =
        module.declare(&name, ty, &[ty, ty], &[Attribute::NoMemory, Attribute::NoUnwind, Attribute::WillReturn]);
    module.replace(division, module.before(division).call(function, &operands));
}

/// Lets repeated loads be merged. A load that nothing uses stays, since it can still be a fault.
pub fn release_loads(function: Value) {
    for instruction in function.instructions() {
        if !instruction.is(Opcode::LLVMLoad) {
            continue;
        }
        if instruction.is_used() && !instruction.is_marked(SOURCE_VOLATILE) {
            instruction.set_volatile(false);
        }
    }
}
