//! What a faulting instruction was doing. The kernel tells only one address of it.

use iced_x86::{Decoder, DecoderOptions, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, Register};
use libc::{REG_EFL, REG_ERR, REG_RAX, REG_RCX, REG_RDI, REG_RIP, REG_RSI, ucontext_t};

const LONGEST: usize = 15;
const DIRECTION_FLAG: u64 = 1 << 10;

pub struct Access {
    pub address: u64,
    pub bytes: u64,
    pub write: bool,
}

pub fn register(context: &ucontext_t, index: i32) -> u64 {
    context.uc_mcontext.gregs[index as usize] as u64
}

pub fn set_register(context: &mut ucontext_t, index: i32, value: u64) {
    context.uc_mcontext.gregs[index as usize] = value as i64;
}

/// What the processor's error code says of a page fault.
pub fn is_write(context: &ucontext_t) -> bool {
    register(context, REG_ERR) & 2 != 0
}

pub struct Faulted(Instruction);

impl Faulted {
    /// The instruction pointer has to be in readable code.
    pub fn decode(context: &ucontext_t) -> Faulted {
        let start = register(context, REG_RIP) as usize;
        let in_page = 4096 - start % 4096;
        let length = if in_page >= LONGEST || unwind::is_readable(start + in_page) { LONGEST } else { in_page };
        // SAFETY: the processor has fetched from the first page, and the second was tried.
        let code = unsafe { std::slice::from_raw_parts(start as *const u8, length) };
        Faulted(Decoder::with_ip(64, code, start as u64, DecoderOptions::NONE).decode())
    }

    /// The operand that holds `address`. If that cannot be told, it is taken to be one byte.
    pub fn access(&self, context: &ucontext_t, address: u64) -> Access {
        let mut factory = InstructionInfoFactory::new();
        let operands = factory.info(&self.0).used_memory().iter().filter_map(|operand| {
            let write = !matches!(operand.access(), OpAccess::Read | OpAccess::CondRead);
            let start = operand.virtual_address(0, |name, _, _| value_of(context, name))?;
            let element = self.0.memory_size().element_size() as u64;
            let (start, bytes) = if self.is_repeated() {
                let bytes = register(context, REG_RCX).saturating_mul(element);
                let is_downwards = register(context, REG_EFL) & DIRECTION_FLAG != 0;
                (if is_downwards { start.wrapping_add(element).wrapping_sub(bytes) } else { start }, bytes)
            } else if self.is_masked() {
                // Only the element that faulted is known to be accessed.
                (address, element)
            } else {
                (start, (operand.memory_size().size() as u64).max(element))
            };
            (address.wrapping_sub(start) < bytes).then_some(Access { address: start, bytes, write })
        });
        let write = is_write(context);
        operands.min_by_key(|access| access.write != write).unwrap_or(Access { address, bytes: 1, write })
    }

    fn is_masked(&self) -> bool {
        use Mnemonic::{Maskmovdqu, Vmaskmovdqu, Vmaskmovpd, Vmaskmovps, Vpmaskmovd, Vpmaskmovq};
        self.0.op_mask() != Register::None
            || matches!(self.0.mnemonic(), Maskmovdqu | Vmaskmovdqu | Vmaskmovpd | Vmaskmovps | Vpmaskmovd | Vpmaskmovq)
    }

    fn is_copy(&self) -> bool {
        matches!(self.0.mnemonic(), Mnemonic::Movsb | Mnemonic::Movsw | Mnemonic::Movsd | Mnemonic::Movsq)
    }

    fn is_repeated(&self) -> bool {
        let is_fill =
            matches!(self.0.mnemonic(), Mnemonic::Stosb | Mnemonic::Stosw | Mnemonic::Stosd | Mnemonic::Stosq);
        self.0.is_string_instruction() && self.0.has_rep_prefix() && (self.is_copy() || is_fill)
    }

    /// Does the work of a `rep movs` or `rep stos`, which would trap after every element if it were stepped.
    /// Returns whether it got anywhere; it stops where a page is closed.
    pub fn emulate_repeats(&self, context: &mut ucontext_t) -> bool {
        if !self.is_repeated() || register(context, REG_EFL) & DIRECTION_FLAG != 0 {
            return false;
        }
        let element = self.0.memory_size().element_size() as u64;
        let [count, to, from] = [REG_RCX, REG_RDI, REG_RSI].map(|index| register(context, index));
        let bytes = count.saturating_mul(element);
        let done = if self.is_copy() {
            copy(to, from, bytes.min(to.abs_diff(from)))
        } else {
            let pattern = register(context, REG_RAX).to_le_bytes()[..element as usize]
                .repeat((bytes.min(1 << 20) / element) as usize);
            let mut done = 0;
            while let step @ 1.. = copy(to + done, pattern.as_ptr() as u64, (bytes - done).min(pattern.len() as u64)) {
                done += step;
            }
            done
        };
        let elements = done / element;
        set_register(context, REG_RCX, count - elements);
        set_register(context, REG_RDI, to + elements * element);
        if self.is_copy() {
            set_register(context, REG_RSI, from + elements * element);
        }
        elements > 0
    }
}

/// Copies as far as the pages allow, and returns how far that was.
pub fn copy(to: u64, from: u64, bytes: u64) -> u64 {
    let [to, from] = [to, from].map(|start| libc::iovec { iov_base: start as *mut _, iov_len: bytes as usize });
    // SAFETY: the kernel checks both ranges, and the callers own the destination or act for the program that does.
    unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) }.max(0) as u64
}

fn value_of(context: &ucontext_t, name: Register) -> Option<u64> {
    use libc::*;
    const IN_ORDER: [i32; 16] = [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11,
        REG_R12, REG_R13, REG_R14, REG_R15,
    ];
    match name {
        Register::ES | Register::CS | Register::SS | Register::DS => Some(0),
        _ if name.is_gpr64() => Some(register(context, IN_ORDER[name.number()])),
        _ => None,
    }
}
