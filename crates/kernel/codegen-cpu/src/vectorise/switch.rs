//! The switch from one gang's stack to the next.

use std::mem::offset_of;

use sys::x86::switch::InlineAssembly;

use super::emitter::Emitter;
use crate::abi::Gang;

impl Emitter<'_> {
    /// Says at which site the gang waits, and switches to its `next` context.
    pub(super) fn suspend(&self, site: u32) {
        let (b, gang) = (self.b, self.to.gang);
        b.set_field(b.i32(site), gang, offset_of!(Gang, site));
        let switch = InlineAssembly::switch_to_next(offset_of!(Gang, next));
        b.assembly(&switch.code, &switch.constraints, b.pointer(), &[gang]);
    }
}
