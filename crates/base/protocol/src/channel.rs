//! The way from a checked process to the launcher.
//!
//! Each message has a connection of its own, so forks, threads and closed descriptors need no care. The sender
//! waits until the launcher hangs up: by then the launcher has read its memory map and printed the report. Where no
//! connection can be made, as when no descriptor is free, the message goes through the [`Board`].

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::activity::{Activity, Record, now};
use crate::coverage::{Point, Visits};
use crate::{
    Address, Board, Compilation, Costs, Count, Counters, Draft, Finding, HostStack, Reaction, Remark, Settings, Setup,
    Severity, Sink,
};

/// With the longest paths, that many fit one message.
const POINTS_IN_MESSAGE: usize = 2048;

/// What a checked process tells the launcher, or asks it. It gets an [`Answer`].
#[derive(Debug, Serialize, Deserialize)]
pub enum Message<'a> {
    /// The process has loaded the driver.
    Started,
    /// Those of one launch, or a single one.
    Findings(Vec<Finding>),
    /// A refusal with its ticket, as [`Sink::hold`] takes it.
    Refusal(u64, Box<Finding>),
    /// As [`Sink::react`] takes it.
    Reaction(u64, Reaction),
    /// As [`Sink::remark`] takes it.
    Remark(Remark),
    /// As [`Sink::suspect`] takes it.
    Suspect(Box<Finding>),
    /// As [`Sink::compiling`] takes it.
    Compiling(Compilation, bool),
    /// A change in a count, by a process that cannot reach the board.
    Launches(Count, i64),
    /// As [`Sink::cover`] takes it. The launcher also looks for further kernels in the sender's files.
    Coverage(Vec<(Point, Visits)>, HostStack),
    /// As [`Sink::costs`] takes it.
    Costs(Costs),
    /// As [`Sink::captured`] takes it.
    Captured(Draft),
    /// A call or a command that is printed at once, or that could not be spooled.
    Activity(Record),
    /// Asks whether the user wants a kernel of this name checked.
    Kernel(Cow<'a, str>),
    /// A `host-crash`, in a form that can be sent while the heap is broken.
    Crash {
        /// The finding's headline.
        message: Cow<'a, str>,
        /// What the report writes under the line that crashed.
        label: Cow<'a, str>,
        /// Return addresses, from the innermost outwards.
        stack: Cow<'a, [usize]>,
    },
    /// `--timeout` has run out while no kernel ran. It has the main thread's stack.
    TimedOut(HostStack),
    /// The headline of an `unsupported` that ends the process, in a form that a signal handler can send.
    Unsupported(Cow<'a, str>),
}

/// What the launcher says to a [`Message`]. It travels as one byte.
#[derive(Clone, Copy, Debug, Default)]
pub struct Answer {
    /// That a kernel is wanted, or that a debugger is to stop for a finding.
    pub is_yes: bool,
    /// That one of the findings is new to the run, and not suppressed.
    pub is_news: bool,
}

impl Answer {
    /// As it travels.
    pub fn byte(self) -> u8 {
        u8::from(self.is_yes) | u8::from(self.is_news) << 1
    }

    fn of(byte: u8) -> Answer {
        Answer { is_yes: byte & 1 != 0, is_news: byte & 2 != 0 }
    }
}

/// The sink of a checked process. Without a launcher, it prints the headline of each finding.
pub struct Channel {
    settings: &'static Settings,
    errors: AtomicU64,
    news: AtomicU64,
    board: Option<Board>,
}

impl Channel {
    /// A channel to the launcher that the settings name.
    pub fn new(settings: &'static Settings) -> Channel {
        let open = |path| Board::open(&File::options().read(true).write(true).open(path).ok()?).ok();
        let (errors, news) = Default::default();
        Channel { settings, errors, news, board: shared_file(settings, |it| &it.board).and_then(open) }
    }

    /// The settings that it was made with, and itself as the sink.
    pub fn setup(&'static self) -> Setup {
        Setup { settings: self.settings, sink: self }
    }

    /// Whether an error has gone through it.
    pub fn has_emitted_error(&self) -> bool {
        self.errors.load(Ordering::Relaxed) > 0
    }

    /// Sends a message without allocating, so a signal handler may.
    pub fn send(&self, message: &Message) -> io::Result<()> {
        self.ask(message).map(drop)
    }

    fn ask(&self, message: &Message) -> io::Result<Answer> {
        let address = self.settings.launcher.as_ref().ok_or(io::ErrorKind::NotConnected)?;
        let address = SocketAddr::from_abstract_name(&address.socket)?;
        let stream = loop {
            match UnixStream::connect_addr(&address) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    return self
                        .board
                        .ok_or(error)?
                        .ask(|out| Ok(serde_json::to_writer(out, message)?))
                        .map(Answer::of);
                }
                Ok(stream) => break stream,
            }
        };
        let mut writer = Buffered { stream, buffer: [0; 2048], used: 0 };
        serde_json::to_writer(&mut writer, message)?;
        writer.flush()?;
        writer.stream.shutdown(Shutdown::Write)?;
        let mut answer = [0];
        writer.stream.read_exact(&mut answer)?;
        Ok(Answer::of(answer[0]))
    }

    /// Much faster than a message. The file is opened each time, because programs close descriptors that are not
    /// theirs.
    fn spool(&self, record: &Record) -> Option<()> {
        let mut line = serde_json::to_vec(record).ok()?;
        line.push(b'\n');
        File::options().append(true).open(shared_file(self.settings, |it| &it.spool)?).ok()?.write_all(&line).ok()
    }

    fn report(&self, mut findings: Vec<Finding>, message: impl FnOnce(Vec<Finding>) -> Message<'static>) {
        findings.iter_mut().flat_map(|it| &mut it.stacks).for_each(|stack| stack.trace.resolve_script());
        let errors = findings.iter().filter(|it| it.severity == Severity::Error).count();
        let headlines =
            String::from_iter(findings.iter().map(|it| format!("gpugrind: {}: {}\n", it.kind.name(), it.message)));
        match self.ask(&message(findings)) {
            Ok(answer) => {
                self.news.fetch_add(answer.is_news.into(), Ordering::Relaxed);
                if answer.is_yes && self.settings.debugger {
                    crate::debugger::ask_to_stop();
                }
            }
            Err(_) => drop(io::stderr().write_all(headlines.as_bytes())),
        }
        self.errors.fetch_add(errors as u64, Ordering::Relaxed);
    }
}

/// One of the launcher's open files, if this process can reach it.
fn shared_file(settings: &Settings, which: fn(&Address) -> &PathBuf) -> Option<&PathBuf> {
    let address = settings.launcher.as_ref()?;
    // In another process namespace the path could lead to some other file.
    std::fs::read_link(which(address)).ok()?.to_str()?.contains(&address.socket).then(|| which(address))
}

impl Sink for Channel {
    fn emit(&self, finding: Finding) {
        self.emit_all(vec![finding]);
    }

    fn emit_all(&self, findings: Vec<Finding>) {
        if !findings.is_empty() {
            self.report(findings, Message::Findings);
        }
    }

    fn hold(&self, ticket: u64, finding: Finding) {
        self.report(vec![finding], |mut only| Message::Refusal(ticket, only.remove(0).into()));
    }

    fn react(&self, ticket: u64, reaction: Reaction) {
        if self.send(&Message::Reaction(ticket, reaction)).is_ok() && reaction == Reaction::Handled {
            self.errors.fetch_sub(1, Ordering::Relaxed);
        }
    }

    fn remark(&self, remark: Remark) {
        let _ = self.send(&Message::Remark(remark));
    }

    fn suspect(&self, mut download: Finding) {
        download.stacks.iter_mut().for_each(|stack| stack.trace.resolve_script());
        let _ = self.send(&Message::Suspect(Box::new(download)));
    }

    fn compiling(&self, compilation: &Compilation, has_ended: bool) {
        let _ = self.send(&Message::Compiling(compilation.clone(), has_ended));
    }

    fn count_launches(&self, count: Count, change: i64) {
        match self.board {
            Some(board) => board.add(count, change),
            None => drop(self.send(&Message::Launches(count, change))),
        }
    }

    fn record(&self, activity: Activity) {
        let record = Record { process: std::process::id(), time: now(), activity };
        if self.settings.tracing.is_live || self.spool(&record).is_none() {
            let _ = self.send(&Message::Activity(record));
        }
    }

    /// The launcher knows kernels by their readable names too.
    fn wants_kernel(&self, symbol: &str) -> bool {
        self.ask(&Message::Kernel(symbol.into())).map_or(true, |answer| answer.is_yes)
    }

    fn cover(&self, points: &[(Point, Visits)], builder: &HostStack) {
        for some in points.chunks(POINTS_IN_MESSAGE).chain(points.is_empty().then_some(points)) {
            let _ = self.send(&Message::Coverage(some.to_vec(), builder.clone()));
        }
    }

    fn take_counters(&self, count: usize) -> Option<Counters> {
        self.board?.take_counters(count)
    }

    fn costs(&self, mut costs: Costs) {
        costs.wastes.iter_mut().flat_map(|(it, _)| &mut it.stacks).for_each(|stack| stack.trace.resolve_script());
        let _ = self.send(&Message::Costs(costs));
    }

    fn news(&self) -> u64 {
        self.news.load(Ordering::Relaxed)
    }

    fn captured(&self, mut draft: Draft) {
        draft.stacks.iter_mut().for_each(|stack| stack.resolve_script());
        let _ = self.send(&Message::Captured(draft));
    }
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
