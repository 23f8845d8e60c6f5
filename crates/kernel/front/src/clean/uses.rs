//! Finds everything that is done with a private variable.

use llvm::{Module, Opcode, Value};
use rustc_hash::FxHashSet;

use super::guard::PIN;

/// Ends the walk along a pointer that a loop advances.
const MAX_MERGES: usize = 64;

#[derive(Clone, Copy)]
pub struct Access<'m> {
    pub instruction: Value<'m>,
    /// Which of its operands is the address.
    pub operand: usize,
    pub writes: bool,
    /// The sum of the constant steps from the variable's start.
    pub offset: i64,
    /// Whether there are other steps too.
    pub indexed: bool,
    pub size: Option<u64>,
    /// Whether the address is chosen among several.
    pub merged: bool,
}

#[derive(Default)]
pub struct Uses<'m> {
    pub accesses: Vec<Access<'m>>,
    pub pins: Vec<Value<'m>>,
    /// Whether the address goes anywhere else.
    pub escapes: bool,
}

impl Access<'_> {
    /// The bytes that it touches, if they are always the same ones.
    pub fn range(&self) -> Option<std::ops::Range<u64>> {
        let start = u64::try_from(self.offset).ok().filter(|_| !self.indexed)?;
        Some(start..start.checked_add(self.size?)?)
    }

    /// Whatever the variable's own alignment is.
    pub fn is_misaligned(&self) -> bool {
        self.instruction.is_access() && !self.indexed && self.offset % i64::from(self.instruction.align()) != 0
    }

    pub fn is_copy(&self) -> bool {
        is_copy(self.instruction)
    }
}

pub fn is_copy(instruction: Value) -> bool {
    instruction.calls("llvm.memcpy") || instruction.calls("llvm.memmove")
}

impl<'m> Uses<'m> {
    pub fn of(module: &Module, alloca: Value<'m>) -> Uses<'m> {
        let mut uses = Uses::default();
        let mut merges = FxHashSet::default();
        let mut pending = vec![(alloca, 0i64, false, false)];
        while let Some((pointer, offset, indexed, merged)) = pending.pop() {
            for user in pointer.users() {
                let mut access = |operand: usize, writes: bool, size: Option<u64>| {
                    if user.operand(operand) == pointer {
                        uses.accesses.push(Access {
                            instruction: user,
                            operand,
                            writes,
                            offset,
                            indexed,
                            size,
                            merged,
                        });
                    }
                };
                match user.opcode() {
                    Some(Opcode::LLVMLoad) => access(0, false, Some(module.stored_size_of(user.ty()))),
                    Some(Opcode::LLVMStore) if user.operand(0) != pointer => {
                        access(1, true, Some(module.stored_size_of(user.accessed_type())));
                    }
                    Some(Opcode::LLVMGetElementPtr) => {
                        let step = module.displacement(user);
                        let indexed = indexed || !step.scaled.is_empty();
                        pending.push((user, offset.wrapping_add(step.constant), indexed, merged));
                    }
                    Some(Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast) => {
                        pending.push((user, offset, indexed, merged));
                    }
                    Some(Opcode::LLVMPHI | Opcode::LLVMSelect) => {
                        // A second arrival at another offset makes the offset a variable.
                        let indexed = indexed || merges.iter().any(|&(merge, at, _)| merge == user && at != offset);
                        let offset = if indexed { 0 } else { offset };
                        if merges.len() >= MAX_MERGES {
                            uses.escapes = true;
                        } else if merges.insert((user, offset, indexed)) {
                            pending.push((user, offset, indexed, true));
                        }
                    }
                    _ if user.calls(PIN) => uses.pins.push(user),
                    _ if is_copy(user) || user.calls("llvm.memset") => {
                        let size = user.operand(2).int().map(|size| size as u64);
                        access(0, true, size);
                        access(1, false, size);
                    }
                    _ => uses.escapes = true,
                }
            }
        }
        uses
    }

    pub fn stay_within(&self, size: u64) -> bool {
        !self.escapes && self.accesses.iter().all(|access| access.range().is_some_and(|range| range.end <= size))
    }
}
