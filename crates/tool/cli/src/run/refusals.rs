//! The findings of refused calls, which wait until it is known whether the program handles them.

use protocol::Reaction;
use report::Report;

#[derive(Default)]
pub struct Refusals(Vec<Held>);

struct Held {
    pid: u32,
    ticket: u64,
    report: Report,
    has_waited: bool,
}

impl Held {
    fn judge(self, is_handled: bool) -> (u32, Report) {
        let mut report = self.report;
        if is_handled {
            report = report.into_warning();
            report.notes.push("the program seems to handle this refusal, so it is only a warning".into());
        }
        (self.pid, report)
    }
}

/// Each gives the reports that are now due, with their processes.
impl Refusals {
    pub fn hold(&mut self, pid: u32, ticket: u64, report: Report) {
        self.0.push(Held { pid, ticket, report, has_waited: false });
    }

    pub fn react(&mut self, pid: u32, ticket: u64, reaction: Reaction) -> Option<(u32, Report)> {
        let index = self.0.iter().rposition(|held| (held.pid, held.ticket) == (pid, ticket))?;
        self.0[index].has_waited = true;
        (reaction != Reaction::Waited).then(|| self.0.remove(index).judge(reaction == Reaction::Handled))
    }

    /// An error in a process most likely follows from what that was refused.
    pub fn before_error(&mut self, pid: u32) -> Vec<(u32, Report)> {
        self.0.extract_if(.., |held| held.pid == pid).map(|held| held.judge(false)).collect()
    }

    pub fn at_end(&mut self, has_succeeded: bool) -> Vec<(u32, Report)> {
        let judge = |held: Held| {
            let is_handled = has_succeeded && !held.has_waited;
            held.judge(is_handled)
        };
        self.0.drain(..).map(judge).collect()
    }
}
