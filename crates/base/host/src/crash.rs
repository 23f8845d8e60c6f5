//! Reports a fatal signal. The heap may be what broke, so nothing here allocates.

use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::Duration;

use libc::{REG_RIP, REG_RSP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, siginfo_t, ucontext_t};
use protocol::{HostStack, Message};
use unwind::Position;

use crate::exception::{self, Exception};
use crate::instruction::{is_write, register};
use crate::{modules, signals};

/// How the SYCL runtime words an error that the driver returned.
const DRIVER_ERRORS: [&str; 4] =
    ["UR_RESULT_ERROR", "backend failed", "The program was built for", "Enqueue process failed"];

const FPE_INTDIV: i32 = 1;

static IS_EXPLAINED: AtomicBool = AtomicBool::new(false);
static REPORTING_THREAD: AtomicI32 = AtomicI32::new(0);

/// Aborts for a reason that has been reported, so with no `host-crash`.
pub fn abort() -> ! {
    IS_EXPLAINED.store(true, Ordering::Relaxed);
    std::process::abort()
}

pub fn report(number: i32, info: &siginfo_t, context: &ucontext_t) -> ! {
    // SAFETY: the call has no arguments.
    let thread = unsafe { libc::gettid() };
    match REPORTING_THREAD.compare_exchange(0, thread, Ordering::Relaxed, Ordering::Relaxed) {
        Ok(_) if !IS_EXPLAINED.load(Ordering::Relaxed) => send(number, info, context),
        // The thread that crashed first ends the process when it has reported.
        Err(first) if first != thread => std::thread::sleep(Duration::from_secs(60)),
        _ => {}
    }
    if protocol::settings().debugger {
        protocol::debugger::stop();
    }
    signals::die_of(number)
}

fn send(number: i32, info: &siginfo_t, context: &ucontext_t) {
    let mut addresses = [0; HostStack::DEPTH];
    let mut stack = Position::interrupted(context).walk(&mut addresses);
    // A crash handler of the program has raised the signal again: the crash is where that handler was entered.
    let trampoline = signals::TRAMPOLINE.load(Ordering::Relaxed);
    if let Some(entry) = stack.iter().position(|address| *address == trampoline).filter(|_| info.si_code <= 0) {
        stack = &stack[entry + 1..];
    }
    let mut text = Cursor::new([0; 2048]);
    let label = match (number == SIGABRT).then(|| exception::uncaught(stack)).flatten() {
        Some(exception) if follows_from_finding(&exception) => return,
        Some(exception) => {
            let _ = describe_exception(&mut text, &exception);
            "the exception ended the program here"
        }
        None => {
            let _ = describe_signal(&mut text, number, info, context);
            match modules::is_own(register(context, REG_RIP) as usize) {
                true => "crashed inside gpugrind, by a bad pointer in this call or by a bug in gpugrind",
                false => "crashed here",
            }
        }
    };
    let text = &text.get_ref()[..text.position() as usize];
    let message = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let _ = protocol::send(&Message::Crash { message: message.into(), label: label.into(), stack: stack.into() });
}

fn follows_from_finding(exception: &Exception) -> bool {
    let what = exception.what.and_then(|what| str::from_utf8(what).ok()).unwrap_or_default();
    protocol::errors_emitted() > 0 && DRIVER_ERRORS.iter().any(|phrase| what.contains(phrase))
}

fn describe_exception(out: &mut impl Write, exception: &Exception) -> std::io::Result<()> {
    // The launcher makes the symbol of the type's name readable.
    for part in [b"uncaught exception `_ZTS", exception.mangled_type, b"`"] {
        out.write_all(part)?;
    }
    if let Some(what) = exception.what {
        out.write_all(b": ")?;
        out.write_all(what.trim_ascii())?;
    }
    Ok(())
}

fn describe_signal(out: &mut impl Write, number: i32, info: &siginfo_t, context: &ucontext_t) -> std::io::Result<()> {
    write!(out, "the program died of {}", protocol::fatal_signal(number).unwrap_or("a signal"))?;
    // SAFETY: the field is plain data, whichever signal this is.
    let address = unsafe { info.si_addr() } as u64;
    let access = if is_write(context) { "write" } else { "read" };
    match (number, info.si_code) {
        (_, ..=0) => Ok(()),
        (SIGSEGV, libc::SI_KERNEL) => write!(out, ": a wild or misaligned pointer"),
        (SIGSEGV, _) if address == register(context, REG_RIP) => write!(out, ": a call to address {address:#x}"),
        (SIGSEGV, _) if address < 4096 => write!(out, ": {access} through a null pointer, at offset {address}"),
        (SIGSEGV, _) if address.abs_diff(register(context, REG_RSP)) < 65536 => {
            write!(out, ": the host's stack overflowed")
        }
        (SIGSEGV | SIGBUS, _) => write!(out, ": {access} of address {address:#x}"),
        (SIGFPE, FPE_INTDIV) => write!(out, ": an integer division by zero"),
        _ => Ok(()),
    }
}
