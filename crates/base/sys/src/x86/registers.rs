//! The registers of code that a signal has interrupted.

use libc::{REG_EFL, REG_ERR, REG_RIP, REG_RSP};

const TRAP_FLAG: u64 = 1 << 8;
const DIRECTION_FLAG: u64 = 1 << 10;

/// What the kernel saved for a signal handler. Changes take effect when the handler returns.
#[repr(transparent)]
pub struct Registers(pub(crate) libc::ucontext_t);

impl Registers {
    pub(super) fn get(&self, index: i32) -> u64 {
        self.0.uc_mcontext.gregs[index as usize] as u64
    }

    pub(super) fn set(&mut self, index: i32, value: u64) {
        self.0.uc_mcontext.gregs[index as usize] = value as i64;
    }

    /// The address of the instruction that runs next, which after a fault is the one that faulted.
    pub fn instruction(&self) -> u64 {
        self.get(REG_RIP)
    }

    /// The top of the stack.
    pub fn stack(&self) -> u64 {
        self.get(REG_RSP)
    }

    /// What the processor's error code says of a page fault.
    pub fn faulted_writing(&self) -> bool {
        self.get(REG_ERR) & 2 != 0
    }

    /// Whether a fault at `address` may have come from fetching the instruction itself.
    pub fn was_fetching(&self, address: u64) -> bool {
        address.wrapping_sub(self.instruction()) < 16
    }

    /// Whether the thread gets a `SIGTRAP` after each instruction.
    pub fn is_stepping(&self) -> bool {
        self.get(REG_EFL) & TRAP_FLAG != 0
    }

    pub(crate) fn set_stepping(&mut self, is_on: bool) {
        self.set(REG_EFL, self.get(REG_EFL) & !TRAP_FLAG | if is_on { TRAP_FLAG } else { 0 });
    }

    pub(super) fn strings_run_downwards(&self) -> bool {
        self.get(REG_EFL) & DIRECTION_FLAG != 0
    }
}
