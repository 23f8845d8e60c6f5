//! How to get from a frame to its caller's, read from `.eh_frame` and cached.

use std::sync::atomic::{AtomicU64, Ordering};

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, LittleEndian, Reader, Register, RegisterRule, UnwindContext,
    UnwindContextStorage, UnwindSection, UnwindTableRow, X86_64,
};

use super::registers::Registers;
use crate::library::Segments;
use crate::memory::{is_readable, read_lasting as read};

/// The registers that unwinding needs.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// One past an address in the current instruction, as a return address is.
    pub(crate) after: usize,
    sp: usize,
    bp: usize,
}

impl Position {
    /// The place of this call.
    #[inline(always)]
    pub fn here() -> Position {
        let (after, sp, bp);
        // SAFETY: it only reads registers, each before any output is written.
        unsafe {
            std::arch::asm!(
                "lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp",
                out("rax") after, out("rcx") sp, out("rdx") bp,
                options(nomem, nostack, preserves_flags),
            );
        }
        Position { after, sp, bp }
    }

    /// Where a signal struck.
    pub fn interrupted(registers: &Registers) -> Position {
        let register = |index: i32| registers.get(index) as usize;
        let after = register(libc::REG_RIP).wrapping_add(1);
        let position = Position { after, sp: register(libc::REG_RSP), bp: register(libc::REG_RBP) };
        if is_readable(registers.instruction()) {
            return position;
        }
        // After a call through a bad pointer, the caller is on top of the stack.
        read(position.sp).map_or(position, |after| Position { after, sp: position.sp + 8, ..position })
    }

    #[cfg(test)]
    pub(crate) fn with_stack_at(self, address: usize) -> Position {
        Position { sp: address, bp: address, ..self }
    }

    #[inline]
    pub(crate) fn caller(self) -> Option<Position> {
        let Rule { base, offset, saved_bp } = Rule::at(self.after - 1);
        let frame = match base {
            Base::None => return None,
            Base::Sp => self.sp.wrapping_add(offset),
            Base::Bp => self.bp.wrapping_add(offset),
            Base::Realigned => {
                let sp = read(self.bp.wrapping_sub(offset))?;
                return Some(Position { after: read(sp.wrapping_sub(8))?, sp, bp: read(self.bp)? });
            }
            Base::Signal => {
                let registers = self.sp.wrapping_add(std::mem::offset_of!(libc::ucontext_t, uc_mcontext));
                let register = |index: i32| read(registers.wrapping_add(8 * index as usize));
                let after = register(libc::REG_RIP)?.wrapping_add(1);
                return Some(Position { after, sp: register(libc::REG_RSP)?, bp: register(libc::REG_RBP)? });
            }
        };
        let bp = if saved_bp == 0 { self.bp } else { read(frame.wrapping_sub(saved_bp))? };
        Some(Position { after: read(frame.wrapping_sub(8))?, sp: frame, bp })
    }
}

/// What the address of the caller's frame is counted from.
#[derive(Clone, Copy)]
enum Base {
    /// The outermost frame, or one that cannot be understood.
    None,
    Sp,
    Bp,
    /// GCC has realigned the stack and saved the frame's address below `rbp`.
    Realigned,
    /// The frame is the context of a signal handler.
    Signal,
}

#[derive(Clone, Copy)]
struct Rule {
    base: Base,
    offset: usize,
    /// How far below the frame's address `rbp` is saved, or zero.
    saved_bp: usize,
}

const INDEX_BITS: u32 = 15;
const RULE_BITS: u32 = 32;

/// The low bits of an address choose the entry, which holds its other bits above the packed rule.
static CACHE: [AtomicU64; 1 << INDEX_BITS] = [const { AtomicU64::new(0) }; 1 << INDEX_BITS];

impl Rule {
    const NONE: Rule = Rule { base: Base::None, offset: 0, saved_bp: 0 };

    fn at(address: usize) -> Rule {
        let tag = address as u64 >> INDEX_BITS;
        let slot = &CACHE[(address ^ tag as usize) % CACHE.len()];
        let entry = slot.load(Ordering::Relaxed);
        if entry >> RULE_BITS == tag {
            return Rule::unpack(entry as u32);
        }
        let rule = Rule::read(address).unwrap_or(Rule::NONE);
        if let Some(packed) = rule.pack() {
            slot.store(tag << RULE_BITS | u64::from(packed), Ordering::Relaxed);
        }
        rule
    }

    fn pack(self) -> Option<u32> {
        let fits = (self.offset | self.saved_bp).is_multiple_of(8) && self.offset < 8 << 22 && self.saved_bp < 8 << 7;
        fits.then_some(((self.offset / 8) << 10 | (self.saved_bp / 8) << 3 | self.base as usize) as u32)
    }

    fn unpack(packed: u32) -> Rule {
        let packed = packed as usize;
        let bases = [Base::None, Base::Sp, Base::Bp, Base::Realigned, Base::Signal];
        Rule { base: bases[packed & 7], offset: (packed >> 10) * 8, saved_bp: (packed >> 3 & 127) * 8 }
    }

    #[cold]
    fn read(address: usize) -> Option<Rule> {
        let segments = Segments::around(address)?;
        let index = segments.unwind_index()?;
        let bases = BaseAddresses::default().set_eh_frame_hdr(index.as_ptr() as u64);
        let index = EhFrameHdr::new(index, LittleEndian).parse(&bases, 8).ok()?;
        let start = index.eh_frame_ptr().direct().ok()?;
        let (section, bases) =
            (EhFrame::new(segments.bytes_from(start as usize)?, LittleEndian), bases.set_eh_frame(start));
        let entry = index.table()?.fde_for_address(&section, &bases, address as u64, EhFrame::cie_from_offset).ok()?;
        if entry.is_signal_trampoline() {
            return Some(Rule { base: Base::Signal, ..Rule::NONE });
        }
        let mut context = UnwindContext::<usize, OnStack>::new_in();
        let row = entry.unwind_info_for_address(&section, &bases, &mut context, address as u64).ok()?;
        if !matches!(row.register(X86_64::RA), Some(RegisterRule::Offset(-8))) {
            return None;
        }
        let saved_bp = match row.register(X86_64::RBP) {
            Some(RegisterRule::Offset(offset)) => usize::try_from(-offset).ok()?,
            _ => 0,
        };
        let (base, offset) = match row.cfa() {
            CfaRule::RegisterAndOffset { register: X86_64::RSP, offset } => (Base::Sp, *offset),
            CfaRule::RegisterAndOffset { register: X86_64::RBP, offset } => (Base::Bp, *offset),
            CfaRule::RegisterAndOffset { .. } => return None,
            CfaRule::Expression(expression) => {
                let mut code = expression.get(&section).ok()?.0;
                let (first, offset, last) = (code.read_u8().ok()?, code.read_sleb128().ok()?, code.read_u8().ok()?);
                ((first, last) == (gimli::DW_OP_breg6.0, gimli::DW_OP_deref.0)).then_some((Base::Realigned, -offset))?
            }
        };
        Some(Rule { base, offset: usize::try_from(offset).ok()?, saved_bp })
    }
}

struct OnStack;

impl UnwindContextStorage<usize> for OnStack {
    type Rules = [(Register, RegisterRule<usize>); 20];
    type Stack = [UnwindTableRow<usize, Self>; 4];
}
