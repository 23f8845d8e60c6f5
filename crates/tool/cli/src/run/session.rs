//! Makes reports of what the checked processes send, and of how the program ends.

use std::collections::HashMap;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use protocol::activity::{Activity, Record};
use protocol::{Blame, Costs, Count, Draft, Finding, HostStack, Kind, Message, Remark, Role, Settings, Severity};
use report::{Process, Report, Symbolizer};

use super::checked::{Checked, Symbols};
use super::compilations::Compilations;
use super::counts::Counts;
use super::refusals::Refusals;
use super::replay::Saved;
use super::server::Server;
use super::wastes::Wastes;
use super::{Filter, advice, captures, process};
use crate::binary::{self, Binary};
use crate::options::Run;
use crate::output::Outputs;
use crate::trace::Tracer;

/// Messages taken in one go, so that a flood of them cannot hold up signals and the deadline.
const BATCH: usize = 256;
const MOST_SUSPECTS: usize = 3;

pub struct Session<'a> {
    outputs: Outputs<'a>,
    filter: &'a Filter,
    settings: &'a Settings,
    tracer: Tracer<'a>,
    refusals: Refusals,
    compilations: Compilations,
    /// Such a report names the profiles to try itself.
    has_met_limit: bool,
    has_captured: bool,
    server: Server,
    symbols: Symbols<'a>,
    counts: Counts,
    wastes: Wastes,
    main: Process,
    /// The processes that have loaded the driver, and their forks that have spoken.
    checked: HashMap<u32, Checked>,
    has_loaded_driver: bool,
    /// Each once.
    remarks: Vec<Remark>,
    /// The first few copies that have given the host unwritten words, each place once.
    suspects: Vec<Report>,
    is_under_debugger: bool,
    /// The kinds of error that any process has had, suppressed ones too.
    errors: Vec<Kind>,
}

impl<'a> Session<'a> {
    pub fn new(
        outputs: Outputs<'a>,
        server: Server,
        libraries: PathBuf,
        pid: u32,
        options: &'a Run,
        settings: &'a Settings,
        saved: Option<&'a Saved>,
    ) -> Session<'a> {
        let program = options.program[0].as_ref();
        let program = binary::locate(program).unwrap_or(program.to_owned()).to_string_lossy().into_owned();
        Session {
            outputs,
            filter: &options.filter,
            settings,
            tracer: Tracer::new(&options.trace),
            refusals: Refusals::default(),
            compilations: Compilations::default(),
            has_met_limit: false,
            has_captured: false,
            server,
            counts: Counts::new(libraries.clone(), settings.cache_dir.clone()),
            wastes: Wastes::default(),
            symbols: Symbols { symbolizer: Symbolizer::new(libraries), saved: saved.map_or(&[], |it| &it.stacks) },
            main: Process { pid, program, rank: None },
            checked: HashMap::new(),
            has_loaded_driver: false,
            remarks: Vec::new(),
            suspects: Vec::new(),
            is_under_debugger: options.gdb,
            errors: Vec::new(),
        }
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    pub fn has_checked_processes(&mut self) -> bool {
        self.checked.retain(|pid, _| process::is_running(*pid));
        !self.checked.is_empty()
    }

    pub fn forget_ended_compilations(&mut self) {
        self.compilations.forget_ended();
    }

    /// Handles the messages that are waiting.
    pub fn serve(&mut self) {
        for _ in 0..BATCH {
            let next = self.server.next();
            self.server.spooled().into_iter().for_each(|record| self.observe(record.process, record));
            let Some((mut call, message)) = next else { return };
            self.has_loaded_driver |=
                matches!(message, Message::Findings(_) | Message::Refusal(..) | Message::Unsupported(_));
            let known = self.outputs.distinct();
            match message {
                Message::Launches(count, change) => self.server.board.add(count, change),
                Message::Compiling(compilation, has_ended) => self.compilations.note(call.pid, compilation, has_ended),
                Message::Activity(record) => self.observe(call.pid, record),
                Message::Kernel(name) => call.answer.is_yes = self.filter.wants(&name),
                Message::Started => self.welcome(call.pid),
                Message::Findings(findings) => call.answer.is_yes = self.publish_all(call.pid, findings),
                Message::Costs(costs) => self.weigh(call.pid, costs),
                Message::Captured(draft) => self.complete(call.pid, draft),
                Message::Coverage(points, builder) => {
                    self.counts.take(call.pid, points, &builder, &self.outputs.libraries)
                }
                // A debugger has to stop at the call.
                Message::Refusal(_, finding) if self.is_under_debugger => {
                    call.answer.is_yes = self.publish(call.pid, *finding)
                }
                Message::Refusal(ticket, finding) => {
                    let report = self.report_of(call.pid, *finding);
                    self.refusals.hold(call.pid, ticket, report);
                }
                Message::Reaction(ticket, reaction) => {
                    let due = self.refusals.react(call.pid, ticket, reaction);
                    self.show_all(due);
                }
                Message::Remark(remark) if self.remarks.contains(&remark) => {}
                Message::Remark(remark) => self.remarks.push(remark),
                Message::Suspect(download) => self.suspect(call.pid, *download),
                Message::TimedOut(stack) => {
                    let finding = advice::timed_out_in_process(self.compilations.longest());
                    self.publish(call.pid, finding.at(Role::Call, stack, "the main thread was here"));
                }
                Message::Unsupported(message) => _ = self.publish(call.pid, Blame::Gap.finding(message)),
                // The runtime throws when it finds no kernel for the device, and that has been explained.
                Message::Crash { .. } if self.checked.get(&call.pid).is_some_and(|it| it.is_ahead_of_time) => {}
                Message::Crash { message, label, stack } => {
                    let finding = advice::with_fitting_profiles(Finding::error(Kind::HostCrash, message));
                    let program = self.checked.get(&call.pid).map_or("", |it| &it.process.program);
                    let finding = advice::with_choice_of_gpu(finding, program);
                    self.publish(call.pid, finding.at(Role::Access, HostStack(stack.into()), label));
                }
            }
            call.answer.is_news = self.outputs.distinct() > known;
        }
    }

    fn welcome(&mut self, pid: u32) {
        self.has_loaded_driver = true;
        if self.is_under_debugger {
            self.outputs.set_main_process(pid);
        }
        let mut checked = Checked::new(pid);
        let finding = advice::ahead_of_time(&checked.process.program);
        checked.is_ahead_of_time = finding.is_some();
        self.checked.insert(pid, checked);
        finding.into_iter().for_each(|finding| _ = self.publish(pid, finding));
    }

    fn report_of(&mut self, pid: u32, finding: Finding) -> Report {
        let checked = self.checked.entry(pid).or_insert_with(|| Checked::new(pid));
        Report::new(finding, checked.process.clone(), &self.outputs.libraries, |stack| {
            checked.frames(&mut self.symbols, stack)
        })
    }

    fn weigh(&mut self, pid: u32, Costs { kernel, totals, wastes }: Costs) {
        self.wastes.add_totals(&kernel, &totals);
        for (finding, amount) in wastes {
            let place = finding.discriminator.clone();
            let report = self.report_of(pid, finding);
            self.wastes.add(&kernel, place, report, amount);
        }
    }

    fn complete(&mut self, pid: u32, mut draft: Draft) {
        self.has_captured = true;
        let of_all = Finding::warning(Kind::Unsupported, "");
        let of_all = draft.stacks.drain(..).fold(of_all, |all, trace| all.at(Role::Call, trace, ""));
        let stacks = self.report_of(pid, of_all).stacks.into_iter().map(|stack| stack.frames).collect();
        match captures::complete(self.settings, &self.checked[&pid].process.program, &draft, stacks) {
            Ok(note) => self.outputs.log.note(&note),
            Err(error) => self.outputs.log.fail(&format!("cannot save a launch: {error:#}")),
        }
    }

    fn suspect(&mut self, pid: u32, download: Finding) {
        if self.suspects.len() < MOST_SUSPECTS {
            let report = self.report_of(pid, download);
            let is_new = self.suspects.iter().all(|known| known.id != report.id);
            self.suspects.extend((is_new && !self.outputs.suppresses(&report)).then_some(report));
        }
    }

    fn publish(&mut self, pid: u32, finding: Finding) -> bool {
        self.publish_all(pid, vec![finding])
    }

    /// Returns whether a debugger is to stop: at an error that is new to its process.
    fn publish_all(&mut self, pid: u32, findings: Vec<Finding>) -> bool {
        let mut reports = Vec::from_iter(findings.into_iter().map(|finding| self.report_of(pid, finding)));
        let waits_alone = |report: &&mut Report| self.settings.replays && report.kind == Kind::Deadlock;
        reports.iter_mut().filter(waits_alone).for_each(|report| report.notes.push(advice::ALONE.into()));
        // Where a debugger stops, the user needs the report of that very place.
        reports.iter_mut().filter(|_| self.is_under_debugger).for_each(|report| report.ties.clear());
        if reports.iter().any(|report| report.severity == Severity::Error && !self.outputs.suppresses(report)) {
            let causes = self.refusals.before_error(pid);
            self.show_all(causes);
        }
        self.show(pid, reports)
    }

    fn show_all(&mut self, reports: impl IntoIterator<Item = (u32, Report)>) {
        reports.into_iter().for_each(|(pid, report)| _ = self.show(pid, vec![report]));
    }

    fn show(&mut self, pid: u32, reports: Vec<Report>) -> bool {
        let (checked, mut stops) = (self.checked.entry(pid).or_insert_with(|| Checked::new(pid)), false);
        for report in &reports {
            self.has_met_limit |= report.kind == Kind::ResourceLimit;
            if report.severity == Severity::Error && !self.errors.contains(&report.kind) {
                self.errors.push(report.kind);
            }
            if !self.outputs.suppresses(report) && checked.findings.insert(report.id.clone()) {
                self.tracer.mark(pid, report);
                stops |= report.severity == Severity::Error;
            }
        }
        self.outputs.publish(reports);
        stops
    }

    fn observe(&mut self, pid: u32, record: Record) {
        let checked = self.checked.entry(pid).or_insert_with(|| Checked::new(pid));
        let caller = match &record.activity {
            Activity::Leave { stack: Some(stack), .. } => {
                let frames = checked.frames(&mut self.symbols, &stack.0);
                report::Stack { role: Role::Call, label: String::new(), frames, folded: None }
                    .nearest()
                    .map(ToString::to_string)
            }
            _ => None,
        };
        self.tracer.observe(&checked.process, record, caller, &mut self.outputs.log);
    }

    fn launches(&self) -> u64 {
        self.server.board.count(Count::Checked)
    }

    /// Whole lines, since a line that is redrawn would garble the program's own output.
    pub fn show_progress(&mut self, elapsed: Duration) {
        if self.outputs.log.is_terminal() && self.has_loaded_driver && !self.is_under_debugger {
            let (seconds, summary) = (elapsed.as_secs(), self.outputs.summary(Some(self.launches())));
            let compiling = self
                .compilations
                .longest()
                .map_or_else(String::new, |(subject, time)| format!("; compiling {subject} for {} s", time.as_secs()));
            self.outputs.log.write(&format!(
                "\x1b[2mgpugrind: after {}:{:02}, {summary}{compiling}\x1b[0m\n",
                seconds / 60,
                seconds % 60
            ));
        }
    }

    /// Says what else the user could try, and what was kept from the program.
    fn advise(&mut self, launches: u64, ended_well: bool) {
        let is_picky = self.remarks.contains(&Remark::Scrutiny) && !self.settings.limits.is_intel();
        let may_have_declined =
            if launches == 0 { self.has_loaded_driver } else { launches <= advice::FEW_KERNELS && is_picky };
        if may_have_declined && !self.has_met_limit && self.errors.is_empty() && !self.filter.is_set() {
            self.outputs.log.note(&advice::other_devices(self.settings));
        }
        if self.settings.capturing.is_some() && !self.has_captured {
            self.outputs.log.note(advice::NOTHING_CAPTURED);
        }
        if self.remarks.contains(&Remark::ArchitectureHidden) {
            self.outputs.log.note(quirks::ARCHITECTURE_HIDDEN);
        }
        if let Some(advice) = advice::other_timing(self.settings, &self.errors).filter(|_| !ended_well) {
            self.outputs.log.note(advice);
        }
        // A faulty store is skipped, so after another error it is no news that results are missing.
        if !ended_well && self.errors.iter().all(|kind| *kind == Kind::HostCrash) {
            self.suspects.iter().for_each(|it| self.outputs.log.note(&advice::after_download(self.settings, it)));
        }
    }

    /// Returns the status for a program that succeeded.
    pub fn finish(mut self, title: &str, status: ExitStatus, timeout: Option<Duration>) -> u8 {
        self.serve();
        let undecided = self.refusals.at_end(status.success());
        self.show_all(undecided);
        self.outputs.publish(self.wastes.largest());
        let launches = self.launches();
        let owed = self.server.board.count(Count::Owed);
        let own_finding = match (timeout, status.signal()) {
            (None, _) if owed > 0 && status.success() && !self.is_under_debugger => Some(advice::never_ran(owed)),
            (Some(timeout), _) => (!self.errors.contains(&Kind::Deadlock))
                .then(|| advice::timed_out(timeout, self.compilations.longest())),
            _ if !self.errors.is_empty() => None,
            (None, signal) => {
                let ahead_of_time = advice::ahead_of_time(&self.main.program).filter(|_| launches == 0);
                ahead_of_time.or_else(|| advice::crash(signal?))
            }
        };
        if let Some(finding) = own_finding {
            self.checked
                .entry(self.main.pid)
                .or_insert(Checked { process: self.main.clone(), ..Checked::new(self.main.pid) });
            self.publish(self.main.pid, finding);
        }
        if timeout.is_none() && status.signal() == Some(libc::SIGKILL) {
            self.outputs.log.note(advice::KILLED);
        }
        self.tracer.finish(&mut self.outputs.log);
        if launches == 0 && self.settings.replays {
            self.outputs.log.note("the saved launch has not run");
        } else if launches == 0 && self.has_loaded_driver && status.success() && self.filter.is_set() {
            self.outputs
                .log
                .note("no kernel was checked: no launch passed the filters; `gpugrind inspect` lists names");
        } else if launches == 0 {
            let binary = Binary::inspect(self.main.program.as_ref());
            let cause = advice::why_no_kernel(binary.as_ref(), self.has_loaded_driver, status, &self.errors);
            self.outputs.log.note(&format!("no kernel was checked: {cause}"));
        }
        if !self.settings.replays {
            self.advise(launches, status.success() || timeout.is_some());
        }
        let coverage = self.settings.coverage.then(|| {
            if !self.settings.replays {
                self.counts.list_kernels(&self.main.program, &self.outputs.libraries);
            }
            self.counts.finish(self.server.board, self.remarks.contains(&Remark::KernelWithoutLines), &mut self.outputs)
        });
        self.outputs.finish(title, Some(launches), coverage.as_ref())
    }
}
