//! One process's trace, in the Trace Event Format that Perfetto opens.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use anyhow::{Context, Result};
use protocol::activity::{Started, Work};
use report::{Process, Report};
use serde_json::{Value, json};

/// Queues are shown as threads, with ids above any that Linux gives out.
const FIRST_TRACK: u32 = 1 << 23;
/// Arrows come from no more than this many commands back.
const REMEMBERED: usize = 1 << 16;

pub struct Chrome {
    path: String,
    /// After a failure nothing more is written.
    file: io::Result<BufWriter<File>>,
    pid: u32,
    /// By device and queue.
    tracks: HashMap<(u32, u64), u32>,
    /// The track and the last moment of each command.
    commands: BTreeMap<u64, (u32, u64)>,
    arrows: u64,
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1000.0
}

impl Chrome {
    pub fn create(process: &Process, caveat: &str) -> Chrome {
        let (program, pid) = (process.program.rsplit('/').next().unwrap_or_default(), process.pid);
        let path = format!("{program}.{pid}.json");
        let name = format!("{program} ({caveat})");
        let first = json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}});
        let file = File::create(&path).map(BufWriter::new);
        let file = file.and_then(|mut file| write!(file, "{{\"traceEvents\":[\n{first}").map(|()| file));
        Chrome { path, file, pid, tracks: HashMap::new(), commands: BTreeMap::new(), arrows: 0 }
    }

    fn write(&mut self, track: u32, time: u64, mut event: Value) {
        (event["pid"], event["tid"], event["ts"]) = (self.pid.into(), track.into(), microseconds(time).into());
        if let Ok(file) = &mut self.file
            && let Err(error) = write!(file, ",\n{event}")
        {
            self.file = Err(error);
        }
    }

    fn span(&mut self, track: u32, category: &str, name: &str, time: Range<u64>, details: Value) {
        let duration = microseconds(time.end.saturating_sub(time.start));
        self.write(
            track,
            time.start,
            json!({"ph": "X", "cat": category, "name": name, "dur": duration, "args": details}),
        );
    }

    fn arrow(&mut self, name: &str, from: (u32, u64), to: (u32, u64)) {
        self.arrows += 1;
        for (phase, (track, time)) in [("s", from), ("t", to)] {
            self.write(track, time, json!({"ph": phase, "cat": "flow", "name": name, "id": self.arrows}));
        }
    }

    fn track(&mut self, command: &Started) -> u32 {
        let number = self.tracks.len() as u32;
        let track = *self.tracks.entry((command.device, command.queue)).or_insert(FIRST_TRACK + number);
        if track == FIRST_TRACK + number {
            let name = format!("Queue {number} of device {}", command.device);
            self.write(track, command.appended, json!({"ph": "M", "name": "thread_name", "args": {"name": name}}));
        }
        track
    }

    pub fn call(&mut self, thread: u32, function: &str, time: Range<u64>) {
        self.span(thread, "cpu_op", function, time, json!({}));
    }

    pub fn command(&mut self, command: &Started, name: &str, time: Range<u64>, shows_submission: bool) {
        let details = match &command.work {
            Work::Kernel { name, groups, group_size, figures } => {
                json!({"symbol": name, "groups": groups, "group_size": group_size, "local_bytes": figures.local_bytes})
            }
            Work::Transfer { bytes, .. } => json!({"bytes": bytes}),
            Work::Ordering => json!({}),
        };
        let track = self.track(command);
        self.span(track, "gpu_op", name, time.clone(), details);
        // An arrow holds on to the span that is around each of its ends.
        let middle = (track, time.start.midpoint(time.end));
        if shows_submission {
            let Started { thread, appended, .. } = *command;
            self.span(thread, "cpu_op", &format!("submit {name}"), appended..appended + 100, json!({}));
            self.arrow("submission", (thread, appended + 50), middle);
        }
        for earlier in &command.after {
            if let Some(from) = self.commands.get(earlier) {
                self.arrow("dependency", *from, middle);
            }
        }
        self.commands.insert(command.id, middle);
        if self.commands.len() > REMEMBERED {
            self.commands.pop_first();
        }
    }

    /// Marks a finding on the queue of the command that is running, or else across the process.
    pub fn finding(&mut self, report: &Report, running: Option<&Started>, time: u64) {
        let (track, scope) = running.map_or((self.pid, "p"), |command| (self.track(command), "t"));
        let details = json!({"message": report.message, "at": report.site().map(ToString::to_string)});
        let event = json!({"ph": "i", "s": scope, "cat": "finding", "name": report.kind.name(), "args": details});
        self.write(track, time, event);
    }

    /// Returns the file's name.
    pub fn finish(self) -> Result<String> {
        let written = self.file.and_then(|mut file| file.write_all(b"\n]}\n").and_then(|()| file.flush()));
        written.with_context(|| format!("cannot write {}", self.path)).map(|()| self.path)
    }
}
