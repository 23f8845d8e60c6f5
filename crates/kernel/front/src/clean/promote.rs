//! Decides which private variables may leave memory.

use llvm::{Module, Opcode, Value};

use super::uses::{Access, Uses, is_copy};
use crate::form::{Form, Meaning};

/// The largest copy that is worth turning into loads and stores.
const MAX_SPLIT_BYTES: u64 = 256;

fn variables(function: Value) -> Vec<Value> {
    function
        .blocks()
        .take(1)
        .flat_map(|entry| entry.instructions())
        .filter(|value| value.is(Opcode::LLVMAlloca))
        .collect()
}

/// Unpins the variables whose accesses are all in range, and tells whether there is work for SROA.
pub fn run(form: &Form, function: Value) -> bool {
    let module = &form.module;
    let mut changed = false;
    for alloca in variables(function) {
        let mut uses = Uses::of(module, alloca);
        let size = module.size_of(alloca.allocated_type());
        if uses.escapes {
            continue;
        }
        if read_arguments_in_place(form, alloca, &uses, size) {
            uses = Uses::of(module, alloca);
            changed = true;
        }
        if !uses.stay_within(size) || uses.accesses.iter().any(Access::is_misaligned) {
            continue;
        }
        super::returned::check(form, alloca, &uses);
        if uses.accesses.iter().all(|access| is_unobservable(form, access)) && !uses.accesses.is_empty() {
            uses.accesses.drain(..).for_each(|access| module.erase(access.instruction));
            changed = true;
        }
        for access in uses.accesses.iter().filter(|access| access.instruction.is_access()) {
            if !access.merged || (!access.writes && !uses.pins.is_empty()) {
                changed |= access.instruction.is_volatile();
                access.instruction.set_volatile(false);
            }
        }
        changed |= !uses.pins.is_empty();
        uses.pins.into_iter().for_each(|pin| module.erase(pin));
    }
    changed
}

/// Whether an access could go if nothing read the variable.
fn is_unobservable(form: &Form, access: &Access) -> bool {
    let harmless_source = || {
        let (origin, distance) = form.module.origin(access.instruction.operand(1));
        let in_range = |start: i64| {
            let end = u64::try_from(start).ok().zip(access.size).map(|(start, size)| start.saturating_add(size));
            end.is_some_and(|end| end <= form.module.size_of(origin.allocated_type()))
        };
        match form.meaning(origin) {
            Some(Meaning::Unwritten(_) | Meaning::Arguments) => true,
            _ => origin.is(Opcode::LLVMAlloca) && distance.is_some_and(in_range),
        }
    };
    access.writes && !access.merged && (!access.is_copy() || harmless_source())
}

/// What a write copies from, if that has a meaning and the write is always the same.
fn source<'f>(form: &'f Form, write: &Access) -> Option<&'f Meaning> {
    let (origin, distance) = write.is_copy().then(|| form.module.origin(write.instruction.operand(1)))?;
    form.meaning(origin).filter(|_| distance.is_some() && !write.merged && write.range().is_some())
}

/// Sends reads of an argument's copy to the argument itself.
fn read_arguments_in_place(form: &Form, alloca: Value, uses: &Uses, size: u64) -> bool {
    let module = &form.module;
    let is_closure = form.declaration_of(alloca).is_some_and(|declaration| declaration.is_closure);
    let writes = uses.accesses.iter().filter(|access| access.writes);
    let writes: Vec<&Access> =
        writes.filter(|write| !matches!(source(form, write), Some(Meaning::Unwritten(_)))).collect();
    let mut changed = false;
    for copy in writes.iter().filter(|write| source(form, write) == Some(&Meaning::Arguments)) {
        let Some(copied) = copy.range().filter(|range| range.end <= size) else { continue };
        let apart = |other: &&Access| {
            let beside = |range: std::ops::Range<u64>| range.end <= copied.start || copied.end <= range.start;
            other.instruction == copy.instruction || other.range().is_some_and(beside)
        };
        if !writes.iter().all(apart) {
            continue;
        }
        let whole = copied == (0..size);
        let (arguments, Some(start)) = module.origin(copy.instruction.operand(1)) else { continue };
        for read in uses.accesses.iter().filter(|access| !access.writes && !access.merged) {
            let inside = match read.range() {
                Some(range) => copied.start <= range.start && range.end <= copied.end,
                None if read.indexed => whole || (is_closure && starts_within(module, read, &copied)),
                None => false,
            };
            if inside && module.origin(read.instruction.operand(read.operand)).0 == alloca {
                redirect(module, read, arguments, start.wrapping_sub(copy.offset));
                changed = true;
            }
        }
    }
    changed
}

/// Whether the last pointer before the first index is within those bytes, and the constant steps after it stay there.
fn starts_within(module: &Module, read: &Access, bytes: &std::ops::Range<u64>) -> bool {
    let address = read.instruction.operand(read.operand);
    let mut steps = std::iter::successors(Some(address), |pointer| pointer.operands().next());
    let start = steps.find_map(|pointer| module.origin(pointer).1);
    [start, Some(read.offset)].into_iter().all(|offset| offset.is_some_and(|offset| bytes.contains(&(offset as u64))))
}

/// Gives an access the same offset from `base + shift` as it has from its variable.
fn redirect(module: &Module, access: &Access, base: Value, shift: i64) {
    let insert = module.before(access.instruction);
    let mut address = insert.at(base, access.offset.wrapping_add(shift));
    let mut pointer = access.instruction.operand(access.operand);
    while !pointer.is(Opcode::LLVMAlloca) {
        if pointer.is(Opcode::LLVMGetElementPtr) {
            for (index, step) in module.displacement(pointer).scaled {
                address = insert.at_scaled(address, index, step as u64);
            }
        }
        pointer = pointer.operand(0);
    }
    access.instruction.set_operand(access.operand, address);
}

/// Whether unrolling might free a variable.
pub fn has_indexed_variable(form: &Form, function: Value) -> bool {
    let indexed = |alloca| Uses::of(&form.module, alloca).accesses.iter().any(|access| access.indexed);
    variables(function).into_iter().any(indexed)
}

/// Turns copies into loads and stores where they are all that keeps a variable in memory.
pub fn split_copies(form: &Form, function: Value) -> bool {
    let module = &form.module;
    let mut changed = false;
    for alloca in variables(function) {
        let (uses, size) = (Uses::of(module, alloca), module.size_of(alloca.allocated_type()));
        if size > MAX_SPLIT_BYTES
            || !uses.stay_within(size)
            || uses.accesses.iter().any(|it| it.merged || it.is_misaligned())
        {
            continue;
        }
        let mut seen = rustc_hash::FxHashSet::default();
        let copies: Vec<&Access> = uses
            .accesses
            .iter()
            .filter(|access| is_copy(access.instruction) && seen.insert(access.instruction))
            .collect();
        if copies.is_empty() {
            continue;
        }
        // Pieces of one size, which lie alike in every copy, and are no wider than what other memory is aligned to.
        let alignment = |copy: &&Access| {
            let other = 1 - copy.operand;
            u64::from(copy.instruction.argument_align(other as u32)) | copy.offset as u64 | copy.size.unwrap_or(1)
        };
        let others = copies.iter().filter(|copy| !matches!(source(form, copy), Some(Meaning::Unwritten(_))));
        let piece = 1 << others.map(alignment).fold(8 | size, |all, one| all | one).trailing_zeros();
        if size / piece <= 32
            && copies.iter().all(|copy| (copy.offset as u64 | copy.size.unwrap_or(1)).is_multiple_of(piece))
        {
            copies.iter().for_each(|copy| split_copy(module, copy.instruction, copy.size.unwrap_or(0), piece));
            // The next round then finds it ready.
            super::guard::pin(module, alloca);
            changed = true;
        }
    }
    changed
}

fn split_copy(module: &Module, copy: Value, size: u64, piece: u64) {
    let insert = module.before(copy);
    let at = |operand: u32, offset: u64| {
        let align = copy.argument_align(operand).min(piece as u32);
        (insert.at(copy.operand(operand as usize), offset), align)
    };
    let offsets = (0..size).step_by(piece as usize);
    let load = |offset| {
        let (address, align) = at(1, offset);
        insert.load(module.int_type(piece as u32 * 8), address).aligned(align)
    };
    for (offset, value) in offsets.clone().zip(offsets.map(load).collect::<Vec<_>>()) {
        let (address, align) = at(0, offset);
        insert.store(value, address).aligned(align);
    }
    module.erase(copy);
}
