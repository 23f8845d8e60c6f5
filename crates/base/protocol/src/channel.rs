//! The way from a checked process to the launcher.
//!
//! Each message has a connection of its own, so forks, threads and closed descriptors need no care. The sender
//! waits until the launcher hangs up: by then the launcher has read its memory map and printed the report.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::activity::Record;
use crate::{Address, Finding, HostStack, Severity, Trace, settings};

#[derive(Debug, Serialize, Deserialize)]
pub enum Message<'a> {
    /// The process has loaded the driver.
    Started,
    Finding(Box<Finding>),
    /// A change in the number of launches, by a process that cannot reach the shared counter.
    Launches(i64),
    Activity(Record),
    /// Asks whether the user wants a kernel of this name checked.
    Kernel(Cow<'a, str>),
    /// A `host-crash`, in a form that can be sent while the heap is broken.
    Crash {
        message: Cow<'a, str>,
        label: Cow<'a, str>,
        stack: Cow<'a, [usize]>,
    },
}

static ERRORS: AtomicU64 = AtomicU64::new(0);

/// Hands a finding to the launcher, which merges repeats. It is safe from a crash once this returns.
pub fn emit(mut finding: Finding) {
    for stack in &mut finding.stacks {
        if let Trace::Host(host) = &stack.trace
            && let Some((addresses, frames)) = crate::python::split(&host.0)
        {
            stack.trace = Trace::Python(HostStack(addresses.into()), frames);
        }
    }
    let is_error = finding.severity == Severity::Error;
    let headline = format!("gpugrind: {}: {}\n", finding.kind.name(), finding.message);
    match ask(&Message::Finding(Box::new(finding))) {
        Ok(true) if settings().debugger => crate::debugger::ask_to_stop(),
        Ok(_) => {}
        Err(_) => drop(io::stderr().write_all(headline.as_bytes())),
    }
    ERRORS.fetch_add(u64::from(is_error), Ordering::Relaxed);
}

/// How many errors this process has emitted.
pub fn errors_emitted() -> u64 {
    ERRORS.load(Ordering::Relaxed)
}

/// Counts one launch for the summary line.
pub fn count_launch() {
    add_launches(1);
}

/// Takes back the count of a launch that could not run.
pub fn discount_launch() {
    add_launches(-1);
}

/// Asks the launcher, which knows kernels by their readable names too.
pub fn is_wanted(kernel: &str) -> bool {
    ask(&Message::Kernel(kernel.into())).unwrap_or(true)
}

fn add_launches(change: i64) {
    static COUNTER: OnceLock<Option<&'static AtomicU64>> = OnceLock::new();
    match COUNTER.get_or_init(map_counter) {
        Some(counter) => drop(counter.fetch_add(change.cast_unsigned(), Ordering::Relaxed)),
        None => drop(send(&Message::Launches(change))),
    }
}

/// One of the launcher's open files, if this process can reach it.
pub(crate) fn shared_file(which: fn(&Address) -> &PathBuf) -> Option<&'static PathBuf> {
    let address = settings().launcher.as_ref()?;
    // In another process namespace the path could lead to some other file.
    std::fs::read_link(which(address)).ok()?.to_str()?.contains(&address.socket).then(|| which(address))
}

fn map_counter() -> Option<&'static AtomicU64> {
    let file = File::options().read(true).write(true).open(shared_file(|address| &address.counter)?).ok()?;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: a new mapping of a file that is eight bytes long, never unmapped and only changed atomically.
    unsafe {
        let page = libc::mmap(std::ptr::null_mut(), 8, access, libc::MAP_SHARED, file.as_raw_fd(), 0);
        (page != libc::MAP_FAILED).then(|| &*page.cast::<AtomicU64>())
    }
}

/// Sends a message without allocating, once the settings have been read.
pub fn send(message: &Message) -> io::Result<()> {
    ask(message).map(drop)
}

fn ask(message: &Message) -> io::Result<bool> {
    let address = settings().launcher.as_ref().ok_or(io::ErrorKind::NotConnected)?;
    let address = SocketAddr::from_abstract_name(&address.socket)?;
    let stream = loop {
        match UnixStream::connect_addr(&address) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => break result?,
        }
    };
    let mut writer = Buffered { stream, buffer: [0; 2048], used: 0 };
    serde_json::to_writer(&mut writer, message)?;
    writer.flush()?;
    writer.stream.shutdown(Shutdown::Write)?;
    let mut answer = [0];
    writer.stream.read_exact(&mut answer)?;
    Ok(answer != [0])
}

/// A buffered writer that lives on the stack.
struct Buffered {
    stream: UnixStream,
    buffer: [u8; 2048],
    used: usize,
}

impl Write for Buffered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.used == self.buffer.len() {
            self.flush()?;
        }
        let count = (&mut self.buffer[self.used..]).write(bytes)?;
        self.used += count;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.write_all(&self.buffer[..std::mem::take(&mut self.used)])
    }
}
