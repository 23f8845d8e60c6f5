//! The guard below a gang's stack.
//!
//! The engine stops a kernel's recursion before it gets there, and the size of a single frame is up to LLVM. So this
//! executable plays the checked process, and runs a fiber of its own off the end.

use std::hint::black_box;
use std::os::unix::process::ExitStatusExt;

use protocol::{Channel, Settings};
use sys::stack::Stacks;
use sys::x86::switch::{Context, Home, Switch};

use crate::assert_has;
use crate::support::{Run, gpugrind};

/// Set for the copy of this test that the launcher starts.
const IS_CHECKED: &str = "OVERFLOW_A_FIBER";

extern "C" fn recurse() {
    let frame = [0u8; 1000];
    if black_box(true) {
        recurse();
    }
    black_box(&frame);
}

fn overflow_a_fiber() {
    let settings = Box::leak(Box::new(Settings::from_environment().unwrap()));
    host::watch_crashes(Box::leak(Box::new(Channel::new(settings))));
    let stacks = Stacks::take(3).unwrap();
    let stack = stacks.get(1);
    let top = stack.len() - 64;
    stack.write(top, recurse as *const () as u64);
    let (mut fiber, mut home) = (Context::starting(stack.start() + top), Home::default());
    // SAFETY: the top is aligned and holds a function that never returns.
    unsafe { Switch::of_host().resume(&mut fiber, &mut home) };
}

#[test]
fn an_overflow_is_caught_and_not_blamed_on_the_program() {
    if std::env::var_os(IS_CHECKED).is_some() {
        return overflow_a_fiber();
    }
    let this_test = ["--exact", "stacks::an_overflow_is_caught_and_not_blamed_on_the_program"];
    let run = Run::of(gpugrind().arg(std::env::current_exe().unwrap()).args(this_test).env(IS_CHECKED, "1"));
    assert_eq!(run.status.signal(), Some(libc::SIGSEGV), "{run}");
    assert_has(&run.stderr, "error[unsupported]: a kernel's machine code needs more stack than gpugrind gives it");
    assert!(run.summary().starts_with("1 errors, 0 warnings"), "{run}");
}
