//! Walks the host's stack on x86-64.
//!
//! A stack is taken at every allocation, launch and `free`, so the unwind tables are read once for each return
//! address and boiled down to a rule of one word. Nothing here allocates or follows a pointer unchecked: it also
//! runs in the handler of a crash, on a stack that may be corrupt.

mod memory;
mod rule;

pub use memory::is_readable;
use memory::read;
use rule::{Base, Rule};

/// The registers that unwinding needs.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// One past an address in the current instruction, as a return address is.
    pub after: usize,
    pub sp: usize,
    pub bp: usize,
}

impl Position {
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
    pub fn interrupted(context: &libc::ucontext_t) -> Position {
        let register = |index: i32| context.uc_mcontext.gregs[index as usize] as usize;
        let after = register(libc::REG_RIP).wrapping_add(1);
        let position = Position { after, sp: register(libc::REG_RSP), bp: register(libc::REG_RBP) };
        if is_readable(register(libc::REG_RIP)) {
            return position;
        }
        // After a call through a bad pointer, the caller is on top of the stack.
        read(position.sp).map_or(position, |after| Position { after, sp: position.sp + 8, ..position })
    }

    /// Fills `addresses` from the innermost frame outwards and returns the part that was used.
    pub fn walk(self, addresses: &mut [usize]) -> &[usize] {
        let mut position = Some(self);
        let mut count = 0;
        while let Some(current) = position.filter(|current| current.after != 0 && count < addresses.len()) {
            addresses[count] = current.after;
            count += 1;
            position = current.caller();
        }
        &addresses[..count]
    }

    fn caller(self) -> Option<Position> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[inline(never)]
    fn nested(depth: usize, test: &dyn Fn()) {
        let padding = [depth; 700];
        if depth == 0 {
            test()
        } else {
            nested(depth - 1, test)
        }
        std::hint::black_box(&padding);
    }

    #[test]
    fn agrees_with_the_system_unwinder() {
        nested(9, &|| {
            let mut theirs = [std::ptr::null_mut(); 64];
            // SAFETY: the buffer has as many slots as the call is told.
            let count = unsafe { libc::backtrace(theirs.as_mut_ptr(), 64) } as usize;
            assert!(count > 10);
            for _cold_then_cached in 0..2 {
                let mut ours = [0; 64];
                assert_eq!(Position::here().walk(&mut ours)[1..], theirs.map(|address| address as usize)[1..count]);
            }
        });
    }

    #[test]
    fn stops_at_a_corrupt_stack() {
        let position = Position { sp: 16, bp: 16, ..Position::here() };
        assert_eq!(position.walk(&mut [0; 8]), [position.after]);
    }
}
