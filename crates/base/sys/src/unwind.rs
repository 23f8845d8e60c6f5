//! Walks the host's stack.
//!
//! A stack is taken at every allocation, launch and `free`, and also in the handler of a crash, on a stack that may be
//! corrupt. The C++ runtime's unwinder, which the usual libraries wrap, interprets the tables anew for each frame,
//! locks, allocates and follows pointers unchecked. Here `gimli` reads the tables once for each return address, and
//! they are boiled down to a rule of one word.
//!
//! A walk ends early at code that is in no library, such as a JIT's, and at a frame that needs more than the stack
//! and frame pointers to be left.

pub use crate::x86::frame::Position;

impl Position {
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
        let position = Position::here().with_stack_at(16);
        assert_eq!(position.walk(&mut [0; 8]), [position.after]);
    }
}
