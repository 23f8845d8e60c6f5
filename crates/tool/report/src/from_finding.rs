//! Makes a report of a finding as the driver has sent it.

use protocol::{Finding, Trace};
use quirks::Habit;

use crate::{Frame, Libraries, Process, Report, Stack, causes, fingerprint, names, openmp, variables};

impl Report {
    /// The same as a warning, which is not merged with the errors of its place.
    #[must_use]
    pub fn into_warning(mut self) -> Report {
        self.severity = protocol::Severity::Warning;
        Report { id: fingerprint::id(&self, Some(&self.id)), ..self }
    }

    /// Makes its names readable and gives it its id. `symbolize` gives the frames of a host stack.
    pub fn new(
        finding: Finding,
        process: Process,
        libraries: &Libraries,
        mut symbolize: impl FnMut(&[usize]) -> Vec<Frame>,
    ) -> Report {
        let mut in_scope = Vec::new();
        let stacks = finding.stacks.into_iter().map(|stack| {
            in_scope.push(stack.variables);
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
            Stack { role: stack.role, label: names::readable_within(&stack.label), frames, folded: None }
        });
        let mut report = Report {
            kind: finding.kind,
            severity: finding.severity,
            message: names::readable_within(&finding.message),
            count: finding.count,
            kernel: finding.kernel.as_deref().map(names::readable),
            kernel_symbol: finding.kernel,
            kernel_label: finding.kernel_marks.label,
            kernel_defined: finding.kernel_marks.defined.map(Frame::from),
            stacks: stacks.collect(),
            notes: finding.notes.iter().map(|note| names::readable_within(note)).collect(),
            help: finding.help,
            extent: finding.extent,
            memory: finding.memory,
            array: finding.array,
            ties: finding.ties,
            is_write: finding.is_write,
            processes: vec![process],
            id: String::new(),
        };
        openmp::advise(&mut report);
        libraries.mark(&mut report);
        for (stack, in_scope) in report.stacks.iter_mut().zip(in_scope) {
            if let Some(values) = variables::of_index(stack, &in_scope) {
                let ids = stack.label.find("global id").unwrap_or(stack.label.len());
                let ending = if ids < stack.label.len() { format!("{values}, ") } else { format!(", with {values}") };
                stack.label.insert_str(ids, &ending);
            }
        }
        report.ties.extend(causes::of_unordered_commands(&report));
        report.id = fingerprint::id(&report, finding.discriminator.as_deref());
        report
    }
}
