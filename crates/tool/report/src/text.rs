//! Reports that read like a compiler's errors.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use protocol::Severity;

use crate::excerpt::{Excerpt, Sources};
use crate::{Frame, Report, Stack, folded, paths};

/// Frames of a script that is an installed package.
const MOST_LISTED: usize = 4;

/// How much a report says.
#[derive(Clone, Copy)]
pub struct Detail {
    /// For each place, with its own.
    pub frames: usize,
    /// Whether it names its processes.
    pub processes: bool,
}

pub(crate) const DEBUG_HELP: &str = "build with -g to see source lines and variable names";

/// The text has ANSI styles, for the writer to strip where they are not wanted.
pub fn render<'a>(report: &'a Report, detail: Detail) -> String {
    let mut sources = Sources::default();
    let mut files: Vec<(&str, Vec<(Excerpt, &str)>)> = Vec::new();
    let mut notes = Vec::new();
    let mut quote = |frame: Option<&'a Frame>, label: &'a str| {
        let (file, excerpt) = frame.and_then(|site| Some((site.file.as_deref()?, sources.excerpt(site)?)))?;
        match files.iter_mut().find(|(known, _)| *known == file) {
            Some((_, excerpts)) => excerpts.push((excerpt, label)),
            None => files.push((file, vec![(excerpt, label)])),
        }
        Some(())
    };
    for stack in report.own_stacks() {
        notes.extend(quote(report.quoted(stack), &stack.label).map_or_else(|| without_excerpt(stack), |()| None));
    }
    let asker = report.call_of_allocator().filter(|frame| quote(Some(frame), "through this call").is_some());
    notes.extend(report.notes.iter().cloned());
    notes.extend(folded::places(report).map(|places| format!("the same fault also shows {places}")));
    notes.extend(report.own_stacks().enumerate().filter_map(|(index, _)| callers(report, index, asker, detail.frames)));
    notes.extend(report.kernel_title().map(|kernel| format!("in {kernel}")));
    if detail.processes {
        notes.extend(processes(report).map(|processes| format!("in {processes}")));
    }

    let level = if report.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(printable(&report.message)).id(report.kind.name()));
    for (file_index, (file, excerpts)) in files.iter().enumerate() {
        let annotations = excerpts.iter().enumerate().map(|(index, (excerpt, label))| {
            let kind = if file_index + index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            kind.span(excerpt.span.clone()).label(Some(printable(label)).filter(|label| !label.is_empty()))
        });
        let snippet = Snippet::source(&*excerpts[0].0.text).path(printable(paths::shown(file)));
        group = group.element(snippet.annotations(annotations));
    }
    group = group.elements(notes.iter().map(|note| Level::NOTE.message(printable(note))));
    let debug_help = report.lacks_lines().then_some(DEBUG_HELP);
    let helps = report.help.as_deref().into_iter().chain(debug_help);
    group = group.elements(helps.map(|help| Level::HELP.message(printable(help))));
    Renderer::styled().render(&[group]) + "\n\n"
}

/// One line on a finding that was seen again after its report was printed.
pub fn repeats(report: &Report) -> String {
    let place = report.site().and_then(Frame::place).map(|place| format!(" at {place}")).unwrap_or_default();
    let processes = processes(report).filter(|_| report.processes.len() > 1);
    let processes = processes.map(|processes| format!(", in {processes}")).unwrap_or_default();
    printable(&format!("{}{place} happened {} times in all{processes}", report.kind.name(), report.count))
}

pub(crate) fn processes(report: &Report) -> Option<String> {
    const NAMED: usize = 8;
    let mut names: Vec<String> = report.processes.iter().take(NAMED).map(ToString::to_string).collect();
    if report.processes.len() > NAMED {
        names.push("others".to_owned());
    }
    (!names.is_empty()).then(|| names.join(" and "))
}

fn without_excerpt(stack: &Stack) -> Option<String> {
    let place = match (stack.nearest(), stack.label.as_str()) {
        (None, "") => return None,
        (None, label) => format!("{}: {label}", stack.role_name()),
        (Some(frame), "") => format!("{} in {frame}", stack.role_name()),
        (Some(frame), label) => format!("{label}: {frame}"),
    };
    // A program that is itself an installed package has no other lines to show.
    let installed = stack.frames.iter().filter(|frame| frame.is_script() && stack.site().is_none());
    Some(installed.take(MOST_LISTED).fold(place, |text, frame| format!("{text}\nfrom {frame}")))
}

/// How the user's code got to a stack's line. Callers that another stack shows or shares are left out.
fn callers(report: &Report, index: usize, quoted: Option<&Frame>, most_frames: usize) -> Option<String> {
    let stack = &report.stacks[index];
    let same_line = |a: &Frame, b: &Frame| (&a.file, a.line) == (&b.file, b.line);
    let is_shared = |frame: &Frame| {
        let mut others = report.own_stacks().enumerate().filter(|(other, _)| *other != index);
        let is_quoted = quoted.is_some_and(|quoted| same_line(frame, quoted));
        index > 0 && (is_quoted || others.any(|(_, other)| other.user_lines().any(|theirs| same_line(frame, theirs))))
    };
    let mut frames: Vec<&Frame> = stack.user_lines().collect();
    frames.dedup_by(|a, b| same_line(a, b));
    let callers: Vec<String> =
        frames.iter().skip(1).filter(|frame| !is_shared(frame)).map(ToString::to_string).collect();
    let subject = if index == 0 { "called".to_owned() } else { format!("the {} was reached", stack.role_name()) };
    let (shown, hidden) = callers.split_at(callers.len().min(most_frames.saturating_sub(1)));
    let more = (!hidden.is_empty()).then(|| format!("\nand {} more, which --num-callers shows", hidden.len()));
    (!shown.is_empty()).then(|| format!("{subject} from {}{}", shown.join("\nfrom "), more.unwrap_or_default()))
}

/// Names and messages come from the program, and must not steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
