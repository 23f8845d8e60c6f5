//! Shows what the program did: the call log, timings and traces, in the formats of unitrace.

mod chrome;
mod timing;

use std::collections::BTreeMap;

use chrome::Chrome;
use clap::Args;
use protocol::activity::{Activity, Record, Started, Tracing, Work, now};
use report::{Process, Report, names};
use timing::Timings;

use crate::output::Log;

const CAVEAT: &str = "times are those of gpugrind's engine with its checks, not of a GPU";

#[derive(Args)]
#[command(next_help_heading = "What the program did")]
pub struct TraceOptions {
    /// Print each Level Zero and OpenCL call, with its parameters and result
    #[arg(long)]
    call_logging: bool,
    /// Sum up the time in each API function
    #[arg(long)]
    host_timing: bool,
    /// Sum up the time in each kernel and copy
    #[arg(long)]
    device_timing: bool,
    /// Print when each kernel and copy was submitted and ran
    #[arg(long)]
    device_timeline: bool,
    /// Write the calls to PROGRAM.PID.json, a trace for Perfetto
    #[arg(long)]
    chrome_call_logging: bool,
    /// Write the commands there, one track for each queue
    #[arg(long, alias = "chrome-device-timeline")]
    chrome_device_logging: bool,
    /// The same, with an arrow from each command's submission
    #[arg(long)]
    chrome_kernel_logging: bool,
    /// Put the process id into each line of the call log
    #[arg(long)]
    pid: bool,
    /// Put the thread id there
    #[arg(long)]
    tid: bool,
}

impl TraceOptions {
    pub fn tracing(&self) -> Tracing {
        Tracing {
            calls: self.call_logging || self.host_timing || self.chrome_call_logging,
            parameters: self.call_logging,
            commands: self.device_timing || self.device_timeline || self.draws_commands(),
            is_live: self.call_logging || self.device_timeline,
        }
    }

    fn draws_commands(&self) -> bool {
        self.chrome_device_logging || self.chrome_kernel_logging
    }
}

pub struct Tracer<'a> {
    options: &'a TraceOptions,
    processes: BTreeMap<u32, Traced<'a>>,
}

/// What is known of one process.
struct Traced<'a> {
    options: &'a TraceOptions,
    process: Process,
    /// The calls that have not returned: their thread, function and start.
    calls: Vec<(u32, String, u64)>,
    running: Option<(Started, u64)>,
    first_time: u64,
    last_time: u64,
    timings: Timings,
    chrome: Option<Chrome>,
}

impl<'a> Tracer<'a> {
    pub fn new(options: &'a TraceOptions) -> Tracer<'a> {
        Tracer { options, processes: BTreeMap::new() }
    }

    /// `caller` is the user's line, for a call that has failed.
    pub fn observe(&mut self, process: &Process, record: Record, caller: Option<String>, log: &mut Log) {
        let options = self.options;
        let traced = self.processes.entry(process.pid).or_insert_with(|| Traced {
            options,
            process: process.clone(),
            calls: Vec::new(),
            running: None,
            first_time: record.time,
            last_time: record.time,
            timings: Timings::default(),
            chrome: (options.chrome_call_logging || options.draws_commands()).then(|| Chrome::create(process, CAVEAT)),
        });
        if let Some(lines) = traced.observe(record, caller) {
            log.write_for(Some(process.pid), &lines);
        }
    }

    pub fn mark(&mut self, pid: u32, report: &Report) {
        if let Some(Traced { chrome: Some(chrome), running, options, last_time, .. }) = self.processes.get_mut(&pid) {
            *last_time = now();
            let command = running.as_ref().filter(|_| options.draws_commands()).map(|(command, _)| command);
            chrome.finding(report, command, *last_time);
        }
    }

    /// Ends what a crash has left open, and writes the summaries.
    pub fn finish(&mut self, log: &mut Log) {
        let are_several = self.processes.len() > 1;
        for (pid, mut traced) in std::mem::take(&mut self.processes) {
            let end = traced.last_time;
            let mut text = traced.end_command(end, None).unwrap_or_default();
            while let Some((thread, ..)) = traced.calls.last() {
                traced.end_call(*thread, end, None);
            }
            let (options, total) = (self.options, end - traced.first_time);
            if are_several && (options.host_timing || options.device_timing) {
                text += &format!("\n=== {} ===\n", traced.process);
            }
            text.extend(options.host_timing.then(|| traced.timings.of_calls(total)));
            text.extend(options.device_timing.then(|| traced.timings.of_commands(total)));
            log.write_for(Some(pid), &text);
            if let Some(chrome) = traced.chrome {
                match chrome.finish() {
                    Ok(path) => log.note(&format!("the trace is in {path}; Perfetto opens it")),
                    Err(error) => log.fail(&format!("{error:#}")),
                }
            }
        }
        if self.options.tracing() != Tracing::default() {
            log.note(CAVEAT);
        }
    }
}

impl Traced<'_> {
    /// Returns the lines to print.
    fn observe(&mut self, Record { time, activity, .. }: Record, caller: Option<String>) -> Option<String> {
        self.last_time = self.last_time.max(time);
        match activity {
            Activity::Enter { thread, function, parameters } => {
                let line = || format!(">>>> {}{function}:{}\n", self.stamp(time, thread), readable(&parameters));
                let line = self.options.call_logging.then(line);
                self.calls.push((thread, function.into_owned(), time));
                line
            }
            Activity::Leave { thread, duration, outputs, result, .. } => {
                let function = self.end_call(thread, time, Some(duration)).filter(|_| self.options.call_logging)?;
                let caller = caller.map(|caller| format!("     called from {caller}\n")).unwrap_or_default();
                let (stamp, outputs) = (self.stamp(time, thread), readable(&outputs));
                Some(format!("<<<< {stamp}{function} [{duration} ns]{outputs} -> {result}\n{caller}"))
            }
            Activity::Start(command) => {
                self.running = Some((*command, time));
                None
            }
            Activity::End { duration } => self.end_command(time, Some(duration)),
        }
    }

    fn stamp(&self, time: u64, thread: u32) -> String {
        let process = if self.options.pid { format!("<PID:{}> ", self.process.pid) } else { String::new() };
        let thread = if self.options.tid { format!("<TID:{thread}> ") } else { String::new() };
        format!("[{time}] {process}{thread}")
    }

    /// Returns the function. A call that never returned has no duration of its own.
    fn end_call(&mut self, thread: u32, end: u64, duration: Option<u64>) -> Option<String> {
        let (_, function, start) = self.calls.remove(self.calls.iter().rposition(|call| call.0 == thread)?);
        self.timings.add_call(&function, duration.unwrap_or(end.saturating_sub(start)));
        if let Some(chrome) = self.chrome.as_mut().filter(|_| self.options.chrome_call_logging) {
            chrome.call(thread, &function, start..end);
        }
        Some(function)
    }

    /// Returns its line of the timeline.
    fn end_command(&mut self, end: u64, duration: Option<u64>) -> Option<String> {
        let (command, told) = self.running.take()?;
        let start = duration.map_or(told, |duration| end.saturating_sub(duration));
        let name = match &command.work {
            Work::Kernel { name, .. } => names::readable(name),
            Work::Transfer { direction, .. } => format!("{}({direction})", command.function),
            Work::Ordering => command.function.to_string(),
        };
        if let Some(chrome) = self.chrome.as_mut().filter(|_| self.options.draws_commands()) {
            chrome.command(&command, &name, start..end, self.options.chrome_kernel_logging);
        }
        if matches!(command.work, Work::Ordering) {
            return None;
        }
        self.timings.add_command(&command, &name, end.saturating_sub(start));
        let Started { thread, device, appended, submitted, .. } = command;
        let times = format!("{appended} (append) {submitted} (submit) {start} (start) {end} (end)");
        self.options.device_timeline.then(|| format!("Thread {thread} Device {device} : \"{name}\" [ns] {times}\n"))
    }
}

/// A name in quotation marks is a string that the program passed, and stays as it is.
fn readable(parameters: &str) -> String {
    let piece = |(at, piece): (usize, &str)| if at % 2 == 0 { names::readable_within(piece) } else { piece.to_owned() };
    parameters.split('"').enumerate().map(piece).collect::<Vec<_>>().join("\"")
}
