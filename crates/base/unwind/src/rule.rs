//! How to get from a frame to its caller's, read from `.eh_frame` and cached.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameOffset, LittleEndian, Reader, Register, RegisterRule, UnwindContext,
    UnwindContextStorage, UnwindSection, UnwindTableRow, X86_64,
};

/// What the address of the caller's frame is counted from.
#[derive(Clone, Copy)]
pub enum Base {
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
pub struct Rule {
    pub base: Base,
    pub offset: usize,
    /// How far below the frame's address `rbp` is saved, or zero.
    pub saved_bp: usize,
}

const INDEX_BITS: u32 = 15;
const RULE_BITS: u32 = 32;

/// The low bits of an address choose the entry, which holds its other bits above the packed rule.
static CACHE: [AtomicU64; 1 << INDEX_BITS] = [const { AtomicU64::new(0) }; 1 << INDEX_BITS];

impl Rule {
    const NONE: Rule = Rule { base: Base::None, offset: 0, saved_bp: 0 };

    pub fn at(address: usize) -> Rule {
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
        let (bytes, entry_offset) = tables_for(address)?;
        let section = EhFrame::new(bytes, LittleEndian);
        let bases = BaseAddresses::default().set_eh_frame(bytes.as_ptr() as u64);
        let entry = section.fde_from_offset(&bases, EhFrameOffset(entry_offset), EhFrame::cie_from_offset).ok()?;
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

/// The bytes from a function's common entry to the end of its own, and where its own starts.
fn tables_for(address: usize) -> Option<(&'static [u8], usize)> {
    unsafe extern "C" {
        fn _Unwind_Find_FDE(address: *const c_void, bases: *mut [usize; 3]) -> *const u32;
    }
    // SAFETY: any address may be asked for. An entry starts with its length and the distance back to its common
    // entry, and stays mapped while its code is on a stack.
    unsafe {
        let entry = _Unwind_Find_FDE(address as *const c_void, &mut [0; 3]);
        if entry.is_null() {
            return None;
        }
        let offset = (entry.add(1).read_unaligned() as usize).checked_sub(4)?;
        let length = offset + 4 + entry.read_unaligned() as usize;
        Some((std::slice::from_raw_parts(entry.cast::<u8>().sub(offset), length), offset))
    }
}

struct OnStack;

impl UnwindContextStorage<usize> for OnStack {
    type Rules = [(Register, RegisterRule<usize>); 20];
    type Stack = [UnwindTableRow<usize, Self>; 4];
}
