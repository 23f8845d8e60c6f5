//! Which call of an API made a command, for the trace.

use std::cell::Cell;

use crate::now;

thread_local! {
    static FUNCTION: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// Runs the body of an API's function, and marks the commands that it makes for tracing, as that function's.
pub fn tracing_commands<T>(function: &'static str, body: impl FnOnce() -> T) -> T {
    let outer = FUNCTION.replace(Some(function));
    let value = body();
    FUNCTION.set(outer);
    value
}

/// The call that made a command.
#[derive(Clone, Copy)]
pub(crate) struct Maker {
    pub function: &'static str,
    pub thread: u32,
    pub time: u64,
}

impl Maker {
    /// Nothing unless commands are traced.
    pub fn current() -> Option<Maker> {
        FUNCTION.get().map(|function| Maker { function, thread: sys::thread::id() as u32, time: now() })
    }
}
