//! The switch from one gang's stack to the next.
//!
//! It saves only the three registers that LLVM may reserve, and declares every other one lost, so that LLVM spills just
//! what is live. A register that is missing from the list would come back with another gang's value. So the list has
//! all that any x86-64 processor has, whatever the target is. LLVM ignores those that the target lacks.

use std::mem::offset_of;

use super::emitter::Emitter;
use crate::abi::{Context, Gang};

const NAMED: [&str; 8] = ["rax", "rcx", "rdx", "rsi", "memory", "flags", "dirflag", "fpsr"];
/// APX has the general registers from 16 on. AVX-512 has the masks, and the vector registers from 16 on.
const NUMBERED: [(&str, std::ops::Range<u32>); 3] = [("r", 8..32), ("xmm", 0..32), ("k", 0..8)];

impl Emitter<'_> {
    /// Says at which site the gang waits, and switches to its `next` context.
    pub(super) fn suspend(&self, site: u32) {
        let (b, gang) = (self.b, self.to.gang);
        b.set_field(b.i32(site), gang, offset_of!(Gang, site));
        let (rsp, rbp) = (offset_of!(Context, rsp), offset_of!(Context, rbp));
        let (rbx, rip, next) = (offset_of!(Context, rbx), offset_of!(Context, rip), offset_of!(Gang, next));
        let code = format!(
            "leaq 1f(%rip), %rax; movq %rax, {rip}(%rdi); movq %rsp, {rsp}(%rdi); movq %rbp, {rbp}(%rdi); \
             movq %rbx, {rbx}(%rdi); movq {next}(%rdi), %rdi; movq {rsp}(%rdi), %rsp; movq {rbp}(%rdi), %rbp; \
             movq {rbx}(%rdi), %rbx; jmpq *{rip}(%rdi); 1:"
        );
        let numbered = NUMBERED.into_iter().flat_map(|(kind, all)| all.map(move |number| format!("{kind}{number}")));
        let lost = NAMED.into_iter().map(String::from).chain(numbered);
        let lost: String = lost.map(|register| format!(",~{{{register}}}")).collect();
        b.assembly(&code, &format!("={{rdi}},0{lost}"), b.pointer(), &[gang]);
    }
}
