//! What a faulting instruction was doing. The kernel tells only one address of it.

use iced_x86::{Decoder, DecoderOptions, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, Register};
use libc::{REG_RAX, REG_RCX, REG_RDI, REG_RSI};

use super::registers::Registers;
use crate::memory::{self, PAGE};

const LONGEST: u64 = 15;

/// The bytes that one operand of an instruction touches.
#[derive(Debug, PartialEq, Eq)]
pub struct Access {
    /// The first of them.
    pub address: u64,
    /// How many follow.
    pub bytes: u64,
    /// A read-modify-write counts as a write.
    pub write: bool,
}

/// The instruction at which a page fault struck.
pub struct Faulted(Instruction);

impl Faulted {
    /// Reads the instruction. One that cannot be read is taken for an invalid one, which has no operands.
    pub fn decode(registers: &Registers) -> Faulted {
        let start = registers.instruction();
        if !memory::is_readable(start) {
            return Faulted(Instruction::default());
        }
        let in_page = PAGE - start % PAGE;
        let length = if in_page >= LONGEST || memory::is_readable(start + in_page) { LONGEST } else { in_page };
        // SAFETY: both pages were just found readable.
        let code = unsafe { std::slice::from_raw_parts(start as *const u8, length as usize) };
        Faulted(Decoder::with_ip(64, code, start, DecoderOptions::NONE).decode())
    }

    /// The operand that holds `address`. If that cannot be told, it is taken to be one byte.
    pub fn access(&self, registers: &Registers, address: u64) -> Access {
        let mut factory = InstructionInfoFactory::new();
        let operands = factory.info(&self.0).used_memory().iter().filter_map(|operand| {
            let write = !matches!(operand.access(), OpAccess::Read | OpAccess::CondRead);
            let start = operand.virtual_address(0, |name, _, _| value_of(registers, name))?;
            let element = self.0.memory_size().element_size() as u64;
            let (start, bytes) = if self.is_repeated() {
                let bytes = registers.get(REG_RCX).saturating_mul(element);
                let is_downwards = registers.strings_run_downwards();
                (if is_downwards { start.wrapping_add(element).wrapping_sub(bytes) } else { start }, bytes)
            } else if self.is_masked() {
                // Only the element that faulted is known to be accessed.
                (address, element)
            } else {
                (start, (operand.memory_size().size() as u64).max(element))
            };
            (address.wrapping_sub(start) < bytes).then_some(Access { address: start, bytes, write })
        });
        let write = registers.faulted_writing();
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
    pub fn emulate_repeats(&self, registers: &mut Registers) -> bool {
        if !self.is_repeated() || registers.strings_run_downwards() {
            return false;
        }
        let element = self.0.memory_size().element_size() as u64;
        let [count, to, from] = [REG_RCX, REG_RDI, REG_RSI].map(|index| registers.get(index));
        let bytes = count.saturating_mul(element);
        // SAFETY: the program's own instruction is about to write these bytes.
        let copy = |to, from, bytes| unsafe { memory::copy(to, from, bytes) };
        let done = if self.is_copy() {
            copy(to, from, bytes.min(to.abs_diff(from)))
        } else {
            let pattern = registers.get(REG_RAX).to_le_bytes()[..element as usize]
                .repeat((bytes.min(1 << 20) / element) as usize);
            let mut done = 0;
            while let step @ 1.. = copy(to + done, pattern.as_ptr() as u64, (bytes - done).min(pattern.len() as u64)) {
                done += step;
            }
            done
        };
        let elements = done / element;
        registers.set(REG_RCX, count - elements);
        registers.set(REG_RDI, to + elements * element);
        if self.is_copy() {
            registers.set(REG_RSI, from + elements * element);
        }
        elements > 0
    }
}

fn value_of(registers: &Registers, name: Register) -> Option<u64> {
    use libc::*;
    const IN_ORDER: [i32; 16] = [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11,
        REG_R12, REG_R13, REG_R14, REG_R15,
    ];
    match name {
        Register::ES | Register::CS | Register::SS | Register::DS => Some(0),
        _ if name.is_gpr64() => Some(registers.get(IN_ORDER[name.number()])),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(code: &[u8; 16], values: &[(i32, u64)]) -> (Faulted, Registers) {
        // SAFETY: a context is plain data.
        let mut registers = Registers(unsafe { std::mem::zeroed() });
        registers.set(libc::REG_RIP, code.as_ptr() as u64);
        values.iter().for_each(|(index, value)| registers.set(*index, *value));
        (Faulted::decode(&registers), registers)
    }

    #[test]
    fn an_access_may_begin_before_the_page_that_faulted() {
        const ADD_RAX_TO_RDI_PLUS_4: &[u8; 16] = b"\x48\x01\x47\x04............";
        let (faulted, registers) = at(ADD_RAX_TO_RDI_PLUS_4, &[(REG_RDI, 0xff8)]);
        assert_eq!(faulted.access(&registers, 0x1000), Access { address: 0xffc, bytes: 8, write: true });
    }

    #[test]
    fn an_instruction_that_cannot_be_read_touches_one_byte() {
        let (faulted, mut registers) = at(&[0; 16], &[(libc::REG_RIP, 16)]);
        assert_eq!(faulted.access(&registers, 16), Access { address: 16, bytes: 1, write: false });
        assert!(!faulted.emulate_repeats(&mut registers));
    }

    #[test]
    fn a_repeated_store_is_one_access_and_is_done_at_once() {
        const REP_STOSD: &[u8; 16] = b"\xf3\xab..............";
        let mut words = [0u32; 6];
        let start = words.as_mut_ptr() as u64;
        let (faulted, mut registers) = at(REP_STOSD, &[(REG_RDI, start), (REG_RCX, 5), (REG_RAX, 9)]);
        assert_eq!(faulted.access(&registers, start), Access { address: start, bytes: 20, write: true });
        assert!(faulted.emulate_repeats(&mut registers));
        assert_eq!((words, registers.get(REG_RCX), registers.get(REG_RDI)), ([9, 9, 9, 9, 9, 0], 0, start + 20));
    }
}
