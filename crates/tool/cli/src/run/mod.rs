//! One checked run of a program.

mod advice;
mod captures;
mod checked;
mod compilations;
mod counts;
mod cuda;
mod environment;
mod filter;
mod gdb;
mod process;
mod refusals;
mod replay;
mod server;
mod session;
mod start;
mod wastes;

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
use replay::Saved;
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
    let chosen = options.settings(Settings::default())?;
    let capturing = options.capture.as_deref().map(|directory| captures::prepare(directory, options.capture_limit));
    check(options, Settings { capturing: capturing.transpose()?, ..chosen }, None)
}

/// As [`run`], for the saved launch that stands in place of the program.
pub fn replay(options: &Run) -> Result<u8> {
    let saved = Saved::open(options)?;
    let chosen = options.settings(saved.settings.clone())?;
    check(options, Settings { replays: true, selection: Default::default(), ..chosen }, Some(&saved))
}

fn check(options: &Run, chosen: Settings, saved: Option<&Saved>) -> Result<u8> {
    let is_for_ctest = options.memcheck.tool.is_some();
    let mut outputs =
        Outputs::open(&options.output, options.coverage.as_deref(), TextGoesTo::StandardError, is_for_ctest)?;
    if saved.is_some() && (options.capture.is_some() || options.filter.is_set()) {
        outputs.log.note("--capture and the filters do not apply to a replay");
    }
    let cache = Cache::open()?;
    // NVIDIA's driver starts threads, which have to inherit the blocked signals.
    let signals = Relay::take_over()?;
    if chosen.engine == EngineKind::Cuda {
        cuda::ensure_available(options, &cache)?;
    }
    if let GroupOrder::Random(seed) = chosen.group_order {
        outputs.log.note(&format!("work-groups start in a random order; --group-order=random:{seed} repeats it"));
    }
    let server = Server::new(chosen.coverage)?;
    // Taken before the processes' deadline, so that the launcher never sees them end early.
    let start = Instant::now();
    let settings = Settings {
        cache_dir: Some(cache.kernels()),
        deadline: options.timeout.map(|timeout| SystemTime::now() + timeout),
        launcher: Some(server.address()),
        ..chosen
    };
    let changes = environment::changes(&cache.libraries(), &settings, options.api)?;
    let words = saved.map_or(&options.program, |saved| &saved.words).clone();
    let copies = saved.filter(|_| options.gdb).map(Saved::copy_sources).transpose()?;
    let sources = copies.as_ref().map_or(&[][..], |copies| &copies.paths);
    let (words, changes) = if options.gdb { gdb::around(&words, &changes, sources)? } else { (words, changes) };
    let mut child = start::start(&words, changes, &signals)?;
    outputs.set_main_process(child.id());
    let mut session = Session::new(outputs, server, cache.libraries(), child.id(), options, &settings, saved);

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
