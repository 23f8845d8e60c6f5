//! A slice as a kernel that makes the same accesses to local memory between the same barriers, without their data.
//!
//! It knows nothing of its work-group, so the race detector's verdict on one group holds for all.

use ir::{Instruction, Op};

use super::Slice;
use crate::Prepared;

impl Slice<'_> {
    /// Of a slice for [`super::Sight::AnyGroup`] whose accesses are all local. It takes the kernel's own arguments, and
    /// writes no global memory.
    pub fn rehearsal(&self) -> Option<Prepared> {
        Some(self.kernel(self.cut()?.0, |b, tables, _, mark| {
            let Op::Site(site, operands) = &mark.op else { return };
            let zeros = operands[2..].iter().map(|value| b.constant(b.type_of(*value), 0));
            let op = Op::Site(*site, operands[..2].iter().copied().chain(zeros).collect());
            tables.repeat(self.prepared, b, Instruction { op, ..mark.clone() });
        }))
    }
}
