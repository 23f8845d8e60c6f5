//! Reports a fatal signal. The heap may be what broke, so nothing here allocates.

use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::Duration;

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
use protocol::{HostStack, Message};
use quirks::exception::{self, Exception};
use sys::signal::front::{self, Signal};
use sys::unwind::Position;

use crate::observer::{channel, settings};

const FPE_INTDIV: i32 = 1;

static IS_EXPLAINED: AtomicBool = AtomicBool::new(false);
static REPORTING_THREAD: AtomicI32 = AtomicI32::new(0);

/// Aborts for a reason that has been reported, so with no `host-crash`.
pub fn abort() -> ! {
    IS_EXPLAINED.store(true, Ordering::Relaxed);
    std::process::abort()
}

pub fn report(signal: &Signal) -> ! {
    let thread = sys::thread::id();
    match REPORTING_THREAD.compare_exchange(0, thread, Ordering::Relaxed, Ordering::Relaxed) {
        Ok(_) if !IS_EXPLAINED.load(Ordering::Relaxed) => send(signal),
        // The thread that crashed first ends the process when it has reported.
        Err(first) if first != thread => std::thread::sleep(Duration::from_secs(60)),
        _ => {}
    }
    if settings().debugger {
        protocol::debugger::stop();
    }
    sys::signal::die_of(signal.number)
}

fn send(signal: &Signal) {
    // The engine stops calls that nest too deeply well before the guard. So this is one frame too large for it.
    if signal.number == SIGSEGV && signal.is_from_instruction() && sys::stack::is_in_guard(signal.address) {
        let message = "a kernel's machine code needs more stack than gpugrind gives it; `--lanes=1` needs less";
        return drop(channel().send(&Message::Unsupported(message.into())));
    }
    let mut addresses = [0; HostStack::DEPTH];
    let mut stack = Position::interrupted(signal.registers).walk(&mut addresses);
    // A crash handler of the program has raised the signal again: the crash is where that handler was entered.
    let trampoline = front::trampoline();
    if let Some(entry) = stack.iter().position(|address| *address == trampoline).filter(|_| signal.code <= 0) {
        stack = &stack[entry + 1..];
    }
    let mut text = Cursor::new([0; 2048]);
    let label = match (signal.number == SIGABRT).then(|| exception::uncaught(stack)).flatten() {
        Some(exception) if follows_from_finding(&exception) => return,
        Some(exception) => {
            let _ = describe_exception(&mut text, &exception);
            "the exception ended the program here"
        }
        None => {
            let _ = describe_signal(&mut text, signal);
            match sys::library::is_own(signal.registers.instruction() as usize) {
                true => "crashed inside gpugrind, by a bad pointer in this call or by a bug in gpugrind",
                false => "crashed here",
            }
        }
    };
    let text = &text.get_ref()[..text.position() as usize];
    let message = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let _ = channel().send(&Message::Crash { message: message.into(), label: label.into(), stack: stack.into() });
}

fn follows_from_finding(exception: &Exception) -> bool {
    let what = exception.what.and_then(|what| str::from_utf8(what).ok()).unwrap_or_default();
    channel().has_emitted_error() && quirks::repeats_driver_error(what)
}

fn describe_exception(out: &mut impl Write, exception: &Exception) -> std::io::Result<()> {
    // The launcher makes the symbol of the type's name readable.
    for part in [b"uncaught exception `", exception.type_symbol[0], exception.type_symbol[1], b"`"] {
        out.write_all(part)?;
    }
    if let Some(what) = exception.what {
        out.write_all(b": ")?;
        out.write_all(what.trim_ascii())?;
    }
    Ok(())
}

fn describe_signal(out: &mut impl Write, signal: &Signal) -> std::io::Result<()> {
    write!(out, "the program died of {}", sys::signal::fatal_name(signal.number).unwrap_or("a signal"))?;
    let (address, registers) = (signal.address, &*signal.registers);
    let access = if registers.faulted_writing() { "write" } else { "read" };
    match (signal.number, signal.code) {
        (_, ..=0) => Ok(()),
        (SIGSEGV, libc::SI_KERNEL) => write!(out, ": a wild or misaligned pointer"),
        (SIGSEGV, _) if address == registers.instruction() => write!(out, ": a call to address {address:#x}"),
        (SIGSEGV, _) if address < 4096 => write!(out, ": {access} through a null pointer, at offset {address}"),
        (SIGSEGV, _) if address.abs_diff(registers.stack()) < 65536 => {
            write!(out, ": the host's stack overflowed")
        }
        (SIGSEGV | SIGBUS, _) => write!(out, ": {access} of address {address:#x}"),
        (SIGFPE, FPE_INTDIV) => write!(out, ": an integer division by zero"),
        _ => Ok(()),
    }
}
