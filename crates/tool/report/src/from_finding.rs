//! Makes a report of a finding as the driver has sent it.

use protocol::{Finding, Trace};
use quirks::Habit;

use crate::{Frame, Process, Report, Stack, fingerprint, names, openmp};

impl Report {
    /// The same as a warning, which is not merged with the errors of its place.
    #[must_use]
    pub fn into_warning(mut self) -> Report {
        self.severity = protocol::Severity::Warning;
        Report { id: fingerprint::id(&self, Some(&self.id)), ..self }
    }

    /// Makes its names readable and gives it its id. `symbolize` gives the frames of a host stack.
    pub fn new(finding: Finding, process: Process, mut symbolize: impl FnMut(&[usize]) -> Vec<Frame>) -> Report {
        let stacks = finding.stacks.into_iter().map(|stack| {
            let frames = match stack.trace {
                Trace::Source(frames) => frames.into_iter().map(Frame::from).collect(),
                Trace::Host(stack) => symbolize(&stack.0),
                Trace::Script(stack, calls) => {
                    let in_extension = |frame: &Frame| {
                        !frame.object.as_deref().is_some_and(|it| quirks::has_habit(it, Habit::Interprets))
                    };
                    let native = symbolize(&stack.0).into_iter().take_while(in_extension);
                    native.chain(calls.into_iter().map(Frame::from)).collect()
                }
            };
            Stack { role: stack.role, label: names::readable_within(&stack.label), frames }
        });
        let mut report = Report {
            kind: finding.kind,
            severity: finding.severity,
            message: names::readable_within(&finding.message),
            count: finding.count,
            kernel: finding.kernel.as_deref().map(names::readable),
            kernel_symbol: finding.kernel,
            stacks: stacks.collect(),
            notes: finding.notes.iter().map(|note| names::readable_within(note)).collect(),
            help: finding.help,
            extent: finding.extent,
            memory: finding.memory,
            is_write: finding.is_write,
            processes: vec![process],
            id: String::new(),
        };
        openmp::advise(&mut report);
        report.id = fingerprint::id(&report, finding.discriminator.as_deref());
        report
    }
}
