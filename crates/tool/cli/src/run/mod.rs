//! One checked run of a program.

mod advice;
mod compilations;
mod cuda;
mod environment;
mod filter;
mod gdb;
mod process;
mod refusals;
mod server;
mod session;
mod start;

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
pub use filter::Filter;
use protocol::{EngineKind, GroupOrder, Settings};
use rustix::event::{PollFd, PollFlags, Timespec};
pub use start::CannotStart;
use sys::signal::relay::{self, Relay};

use crate::cache::Cache;
use crate::options::Run;
use crate::output::{Outputs, TextGoesTo};
use server::Server;
use session::Session;

/// How long interrupted processes get to say where they were.
const GRACE: Duration = Duration::from_secs(6);
const TICK: Duration = Duration::from_millis(100);
const SHORT_TICK: Duration = Duration::from_millis(1);
const FIRST_PROGRESS: Duration = Duration::from_secs(5);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// Returns the exit status, unless the launcher dies of the program's signal.
pub fn run(options: &Run) -> Result<u8> {
    let chosen = options.settings()?;
    let mut outputs = Outputs::open(&options.output, TextGoesTo::StandardError, options.memcheck.tool.is_some())?;
    let cache = Cache::open()?;
    // NVIDIA's driver starts threads, which have to inherit the blocked signals.
    let signals = Relay::take_over()?;
    if chosen.engine == EngineKind::Cuda {
        cuda::ensure_available(options, &cache)?;
    }
    if let GroupOrder::Random(seed) = chosen.group_order {
        outputs.log.note(&format!("work-groups start in a random order; --group-order=random:{seed} repeats it"));
    }
    let server = Server::new()?;
    // Taken before the processes' deadline, so that the launcher never sees them end early.
    let start = Instant::now();
    let settings = Settings {
        cache_dir: Some(cache.kernels()),
        deadline: options.timeout.map(|timeout| SystemTime::now() + timeout),
        launcher: Some(server.address()),
        ..chosen
    };
    let changes = environment::changes(&cache.libraries(), &settings, options.api)?;
    let (words, changes) =
        if options.gdb { gdb::around(&options.program, &changes)? } else { (options.program.clone(), changes) };
    let mut child = start::start(&words, changes, &signals)?;
    outputs.set_main_process(child.id());
    let mut session = Session::new(outputs, server, cache.libraries(), child.id(), options, &settings);

    let (status, timed_out) = supervise(&mut child, &mut session, &signals, start, options.timeout)?;
    let title: Vec<_> = options.program.iter().map(|word| word.to_string_lossy()).collect();
    let verdict = session.finish(&title.join(" "), status, options.timeout.filter(|_| timed_out));
    Ok(match (status.code(), status.signal()) {
        _ if timed_out => verdict.max(1),
        (Some(0), _) => verdict,
        (Some(code), _) => code as u8,
        (None, signal) => relay::die_of(signal.unwrap_or(libc::SIGKILL)),
    })
}

/// Serves the program until it ends. Returns how it did, and whether `timeout` ran out.
fn supervise(
    child: &mut Child,
    session: &mut Session,
    signals: &Relay,
    start: Instant,
    timeout: Option<Duration>,
) -> Result<(ExitStatus, bool)> {
    let mut next_progress = FIRST_PROGRESS;
    let mut interrupted_at = None;
    loop {
        let mut sources = [PollFd::new(session.server(), PollFlags::IN), PollFd::new(signals, PollFlags::IN)];
        let tick = if session.server().needs_polling { SHORT_TICK } else { TICK };
        let _ = rustix::event::poll(&mut sources, Some(&Timespec::try_from(tick)?));
        session.serve();
        let mut status = child.try_wait()?;
        let now = start.elapsed();
        while let Some(signal) = signals.receive() {
            if signal.needs_forwarding && status.is_none() {
                sys::signal::send(child.id(), signal.number);
            }
            if [libc::SIGINT, libc::SIGTERM].contains(&signal.number) {
                interrupted_at = Some(now);
            }
        }

        let overdue = timeout.and_then(|timeout| now.checked_sub(timeout));
        if overdue.is_none() {
            session.forget_ended_compilations();
        }
        // Checked processes end by themselves at the deadline, after their report.
        if overdue.is_some_and(|overdue| overdue > GRACE || !session.has_checked_processes()) && status.is_none() {
            process::kill_tree(child.id());
            status = Some(child.wait()?);
        }
        if let Some(status) = status {
            // A wrapper script can die before the program that it started has reported.
            let mut since_interrupt = overdue.into_iter().chain(interrupted_at.map(|at| now - at));
            if !since_interrupt.any(|since| since <= GRACE) || !session.has_checked_processes() {
                return Ok((status, overdue.is_some()));
            }
        }
        if now >= next_progress {
            session.show_progress(now);
            next_progress += next_progress.min(LONGEST_SILENCE);
        }
    }
}
