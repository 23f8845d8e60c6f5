//! Switches between stacks.
//!
//! A *fiber* is compiled code on a stack of its own, and *home* is the Rust code that resumed it. A switch saves only
//! the three registers that a compiler cannot be told to give up, in a [`Context`]. The code on each side treats all
//! others as lost, and so saves just what is live. Fibers also switch straight to one another, in the same way.
//!
//! Rust's inline assembly cannot name the registers `r16` to `r31` of APX, so a build for such a processor may keep
//! values there across it. A call loses them by the ABI. So on those processors home switches by a call, and on the
//! others it stays inline, where it keeps calls and returns paired for the branch predictor.

use std::arch::x86_64::{__cpuid_count, __get_cpuid_max};
use std::arch::{asm, naked_asm};
use std::ffi::c_void;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::LazyLock;

use crate::mapping::Bytes;

/// A suspended stack. Switching keeps no other register.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Context {
    /// The top of its stack.
    rsp: usize,
    /// The frame pointer.
    rbp: usize,
    /// The base pointer of a realigned frame.
    rbx: usize,
    /// Where it goes on.
    rip: usize,
}

/// What [`call_home`] leaves on its fiber's stack: the return address and four registers.
const CALL_BYTES: usize = 40;

impl Context {
    /// A fiber that will call the function in the first word at `top`, with its context and the next three words.
    /// `top` is aligned to 16 bytes, and the function never returns.
    #[inline]
    pub fn starting(top: usize) -> Context {
        Context { rsp: top, rbp: 0, rbx: 0, rip: begin as *const () as usize }
    }

    /// The lowest address of its stack that is in use.
    #[inline]
    pub fn stack_top(&self) -> usize {
        self.rsp
    }

    /// Calls `function` on this stack, so that to a debugger it seems called by the code that waits there.
    ///
    /// # Safety
    /// The fiber waits in [`call_home`].
    pub unsafe fn call_from_caller(&self, function: extern "C" fn()) {
        let frame = self.rsp + CALL_BYTES;
        // SAFETY: the return address lies just below the caller's frame, and the stack is free further down.
        unsafe { call_from(frame, *(frame as *const usize).sub(1), self.rbp, function) };
    }
}

/// The context to which fibers switch back.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Home {
    context: Context,
    /// The fiber that has come through [`call_home`], or zero.
    caller: usize,
}

/// Assembles a switch from the home in `rsi` to the fiber in `rdi`, between two other pieces of code.
macro_rules! switch {
    ($asm:ident, [$($before:literal),*], [$($after:literal),*] $(, $($operands:tt)*)?) => {
        $asm!(
            $($before,)*
            "lea rax, [rip + 2f]",
            "mov [rsi + {rip}], rax",
            "mov [rsi + {rsp}], rsp",
            "mov [rsi + {rbp}], rbp",
            "mov [rsi + {rbx}], rbx",
            "mov rsp, [rdi + {rsp}]",
            "mov rbp, [rdi + {rbp}]",
            "mov rbx, [rdi + {rbx}]",
            "jmp [rdi + {rip}]",
            "2:",
            $($after,)*
            rip = const offset_of!(Context, rip),
            rsp = const offset_of!(Context, rsp),
            rbp = const offset_of!(Context, rbp),
            rbx = const offset_of!(Context, rbx),
            $($($operands)*)?
        )
    };
}

/// How this processor switches to a fiber.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    has_avx: bool,
    has_apx: bool,
}

impl Switch {
    /// Asks the processor, once.
    pub fn of_host() -> Switch {
        static HOST: LazyLock<Switch> = LazyLock::new(|| {
            let has_leaf = __get_cpuid_max(0).0 >= 7 && __cpuid_count(7, 0).eax >= 1;
            let has_apx = has_leaf && __cpuid_count(7, 1).edx & 1 << 21 != 0;
            Switch { has_avx: is_x86_feature_detected!("avx"), has_apx }
        });
        *HOST
    }

    /// Runs a fiber until some fiber switches to `home`. Returns that one's address if it came through
    /// [`call_home`], or else zero.
    ///
    /// # Safety
    /// Both pointers are valid and no reference to them is live. Each fiber that may run has a valid context.
    #[inline(always)]
    pub unsafe fn resume(self, fiber: *mut Context, home: *mut Home) -> usize {
        // SAFETY: the caller vouches for the code. It comes back through `home` with every register lost but the
        // three that are saved there.
        unsafe {
            (*home).caller = 0;
            if self.has_apx {
                switch_by_call(fiber, home);
            } else {
                switch!(
                    asm, [], [],
                    inout("rdi") fiber => _, inout("rsi") home => _,
                    out("r12") _, out("r13") _, out("r14") _, out("r15") _, clobber_abi("C")
                );
            }
            if self.has_avx {
                asm!("vzeroupper", clobber_abi("C"), options(nostack, preserves_flags));
            }
            (*home).caller
        }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn switch_by_call(fiber: *mut Context, home: *mut Home) {
    switch!(
        naked_asm,
        ["push r12", "push r13", "push r14", "push r15"],
        ["pop r15", "pop r14", "pop r13", "pop r12", "ret"]
    )
}

/// A piece of assembly for generated code, in LLVM's notation.
#[derive(Debug)]
pub struct InlineAssembly {
    /// The instructions.
    pub code: String,
    /// Its operands, and the registers that it loses.
    pub constraints: String,
}

impl InlineAssembly {
    /// Switches from one fiber straight to another. It takes and gives a pointer to the running one's record, which
    /// begins with its [`Context`] and has the address of the other's at the offset `next`.
    ///
    /// A register that is not declared lost would come back with another fiber's value. So the list has all that any
    /// x86-64 processor has, and LLVM ignores those that its target lacks.
    pub fn switch_to_next(next: usize) -> InlineAssembly {
        const NAMED: [&str; 8] = ["rax", "rcx", "rdx", "rsi", "memory", "flags", "dirflag", "fpsr"];
        // APX has the general registers from 16 on. AVX-512 has the masks, and the vector registers from 16 on.
        const NUMBERED: [(&str, Range<u32>); 3] = [("r", 8..32), ("xmm", 0..32), ("k", 0..8)];
        let (rsp, rbp) = (offset_of!(Context, rsp), offset_of!(Context, rbp));
        let (rbx, rip) = (offset_of!(Context, rbx), offset_of!(Context, rip));
        let code = format!(
            "leaq 1f(%rip), %rax; movq %rax, {rip}(%rdi); movq %rsp, {rsp}(%rdi); movq %rbp, {rbp}(%rdi); \
             movq %rbx, {rbx}(%rdi); movq {next}(%rdi), %rdi; movq {rsp}(%rdi), %rsp; movq {rbp}(%rdi), %rbp; \
             movq {rbx}(%rdi), %rbx; jmpq *{rip}(%rdi); 1:"
        );
        let numbered = NUMBERED.into_iter().flat_map(|(kind, all)| all.map(move |number| format!("{kind}{number}")));
        let lost = NAMED.into_iter().map(String::from).chain(numbered);
        let lost: String = lost.map(|register| format!(",~{{{register}}}")).collect();
        InlineAssembly { code, constraints: format!("={{rdi}},0{lost}") }
    }
}

/// A debugger's backtrace ends here.
#[unsafe(naked)]
#[unsafe(export_name = "gpugrind_work_item_begins")]
extern "C" fn begin() {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "mov rsi, [rsp + 8]",
        "mov rdx, [rsp + 16]",
        "mov rcx, [rsp + 24]",
        "call [rsp]",
        "ud2",
        ".cfi_endproc"
    )
}

/// What a fiber calls to have something done at home. It returns, as the C ABI has it, when the fiber is resumed.
///
/// # Safety
/// `fiber` is the running one, and begins a record. That has the address of its [`Home`] at the offset `HOME`, and
/// room for the other arguments at `FIRST`, `SECOND` and `THIRD`.
#[unsafe(naked)]
pub unsafe extern "C" fn call_home<const HOME: usize, const FIRST: usize, const SECOND: usize, const THIRD: usize>(
    fiber: *mut Context,
    first: u32,
    second: u32,
    third: usize,
) {
    naked_asm!(
        "mov [rdi + {first}], esi",
        "mov [rdi + {second}], edx",
        "mov [rdi + {third}], rcx",
        "push r12", "push r13", "push r14", "push r15",
        "lea rax, [rip + 2f]",
        "mov [rdi + {rip}], rax",
        "mov [rdi + {rsp}], rsp",
        "mov [rdi + {rbp}], rbp",
        "mov [rdi + {rbx}], rbx",
        "mov rax, [rdi + {home}]",
        "mov [rax + {caller}], rdi",
        "mov rsp, [rax + {rsp}]",
        "mov rbp, [rax + {rbp}]",
        "mov rbx, [rax + {rbx}]",
        "jmp [rax + {rip}]",
        "2:",
        "pop r15", "pop r14", "pop r13", "pop r12",
        "ret",
        first = const FIRST,
        second = const SECOND,
        third = const THIRD,
        home = const HOME,
        caller = const offset_of!(Home, caller),
        rip = const offset_of!(Context, rip),
        rsp = const offset_of!(Context, rsp),
        rbp = const offset_of!(Context, rbp),
        rbx = const offset_of!(Context, rbx),
    )
}

/// As [`InlineAssembly::switch_to_next`], for Rust code on a fiber. It returns when the fiber is resumed.
///
/// # Safety
/// `fiber` is the running one, and begins a record. That has the address of a valid context at the offset `NEXT`.
#[unsafe(naked)]
pub unsafe extern "C" fn switch_to_next<const NEXT: usize>(fiber: *mut Context) {
    switch!(
        naked_asm,
        ["push r12", "push r13", "push r14", "push r15", "mov rsi, rdi", "mov rdi, [rsi + {next}]"],
        ["pop r15", "pop r14", "pop r13", "pop r12", "ret"],
        next = const NEXT
    )
}

/// A function that may move `rsp`. It returns, and is unwound, by its frame pointer.
macro_rules! framed {
    ([$($line:literal),*] $(, $($operands:tt)*)?) => {
        naked_asm!(
            ".cfi_startproc",
            "push rbp",
            ".cfi_def_cfa_offset 16",
            ".cfi_offset rbp, -16",
            "mov rbp, rsp",
            ".cfi_def_cfa_register rbp",
            $($line,)*
            "leave",
            ".cfi_def_cfa rsp, 8",
            "ret",
            ".cfi_endproc",
            $($($operands)*)?
        )
    };
}

/// Gives `work` so many bytes of the stack, aligned to a cache line. They hold whatever was there.
///
/// # Safety
/// The stack has that much room, for a guard may be skipped. `work` does not keep the bytes.
pub unsafe fn with_stack_room<T>(bytes: usize, work: impl FnOnce(Bytes) -> T) -> T {
    extern "C" fn enter(work: &mut &mut dyn FnMut(usize), start: usize) {
        work(start);
    }
    #[unsafe(naked)]
    unsafe extern "C" fn below(work: &mut &mut dyn FnMut(usize), bytes: usize) {
        framed!(["sub rsp, rsi", "and rsp, -64", "mov rsi, rsp", "call {enter}"], enter = sym enter)
    }
    let (mut work, mut result) = (Some(work), None);
    // SAFETY: the bytes lie between two frames, where nothing else points, until `work` returns.
    let mut once = |start| result = work.take().map(|work| work(unsafe { Bytes::from_raw(start, bytes) }));
    // SAFETY: the caller vouches for the room.
    unsafe { below(&mut (&mut once as &mut dyn FnMut(usize)), bytes) };
    result.expect("the work has run")
}

#[unsafe(naked)]
#[unsafe(export_name = "gpugrind_work_item_stops")]
unsafe extern "C" fn call_from(rsp: usize, rip: usize, rbp: usize, function: extern "C" fn()) {
    naked_asm!(
        ".cfi_startproc",
        "push rbx",
        "push r12",
        "push r13",
        "push r14",
        "mov r14, rsp",
        "mov rbx, rdi",
        "mov r12, rsi",
        "mov r13, rdx",
        "lea rsp, [rdi - 256]",
        "and rsp, -16",
        ".cfi_def_cfa rbx, 0",
        ".cfi_register rip, r12",
        ".cfi_register rbp, r13",
        "call rcx",
        "mov rsp, r14",
        "pop r14",
        "pop r13",
        "pop r12",
        "pop rbx",
        "ret",
        ".cfi_endproc",
    )
}

/// Calls `function` with the stack at `top`. A backtrace leads back to this stack.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_on(
    argument: &mut &mut dyn FnMut(),
    function: extern "C" fn(&mut &mut dyn FnMut()),
    top: *mut c_void,
) {
    framed!(["mov rsp, rdx", "call rsi"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[repr(C)]
    #[derive(Default)]
    struct Record {
        context: Context,
        home: usize,
        passed: (u32, u32, usize),
    }

    unsafe extern "C" fn count(fiber: *mut Context, start: usize, step: usize, mark: usize) {
        for (turn, sum) in (start..).step_by(step).enumerate() {
            // SAFETY: the fiber begins a `Record`.
            unsafe {
                call_home::<
                    { offset_of!(Record, home) },
                    { offset_of!(Record, passed.0) },
                    { offset_of!(Record, passed.1) },
                    { offset_of!(Record, passed.2) },
                >(fiber, turn as u32, sum as u32, mark)
            };
        }
    }

    #[test]
    fn both_sides_keep_their_values_in_either_switch() {
        for switch in [Switch::of_host(), Switch { has_apx: true, ..Switch::of_host() }] {
            let (mut stack, mut home) = (vec![0usize; 1 << 13], Home::default());
            let top = stack.len() - 6 + stack.as_ptr().addr() / 8 % 2;
            stack[top..top + 4].copy_from_slice(&[count as *const () as usize, 100, 7, 55]);
            let (context, home) = (Context::starting(stack.as_mut_ptr() as usize + 8 * top), &raw mut home);
            let mut record = Record { context, home: home as usize, ..Record::default() };
            for turn in 0..4 {
                // SAFETY: the stack and both records outlive the fiber's last turn.
                let caller = unsafe { switch.resume((&raw mut record).cast(), home) };
                assert_eq!((caller, record.passed), (&raw const record as usize, (turn, 100 + 7 * turn, 55)));
            }
        }
    }
}
