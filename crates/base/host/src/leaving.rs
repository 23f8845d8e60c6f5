//! Wraps the C functions that end a program without its exit handlers.

use std::sync::atomic::{AtomicUsize, Ordering};

use sys::errno;
use sys::fork::{Process, Visit};

use crate::observer;
use crate::wrapping::stand_in;

macro_rules! wrapped {
    ($($name:ident)*) => {
        pub fn wrap() {
            $({
                #[unsafe(naked)]
                unsafe extern "C" fn wrapper() {
                    sys::jump_with_entry!(ORIGINAL, tell_and_jump)
                }

                stand_in!($name, ORIGINAL, wrapper);
            })*
        }
    };
}

wrapped!(_exit _Exit quick_exit execl execle execlp execv execve execveat execvp execvpe fexecve);

/// Some of them take any number of arguments, so they cannot be called from Rust.
#[unsafe(naked)]
unsafe extern "C" fn tell_and_jump() {
    sys::resolve_and_jump!(tell)
}

extern "C" fn tell(original: &AtomicUsize) -> usize {
    // A child of `vfork` has no commands, and a signal handler may have interrupted our own code.
    if Process::owner_of_memory().is_current() && !Visit::is_under_way() {
        errno::keeping(|| sys::stack::on_large_stack(|| observer::tell(|it| it.leaving())));
    }
    original.load(Ordering::Acquire)
}
