//! Where a debugger stops for a finding. The launcher's script for gdb knows the symbol.

use std::cell::Cell;

thread_local! {
    /// While stops are put off: whether one is due.
    static POSTPONED: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Does nothing but be the place of the debugger's breakpoint.
#[unsafe(export_name = "gpugrind_finding")]
#[inline(never)]
pub extern "C" fn stop() {
    sys::x86::nop();
}

pub(crate) fn ask_to_stop() {
    if POSTPONED.get().is_some() { POSTPONED.set(Some(true)) } else { stop() }
}

/// Emits findings for a caller that has a better stack to stop on. Returns whether it should [`stop`].
pub fn without_stopping(emit: impl FnOnce()) -> bool {
    POSTPONED.set(Some(false));
    emit();
    POSTPONED.take() == Some(true)
}
