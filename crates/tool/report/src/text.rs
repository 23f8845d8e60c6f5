//! Reports that read like a compiler's errors.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use protocol::Severity;

use crate::excerpt::{Excerpt, Sources};
use crate::{Frame, Report, Stack, paths};

const MOST_CALLERS: usize = 4;

pub(crate) const DEBUG_HELP: &str = "build with -g to see source lines and variable names";

/// The text has ANSI styles, for the writer to strip where they are not wanted.
pub fn render(report: &Report, name_processes: bool) -> String {
    let mut sources = Sources::default();
    let mut files: Vec<(&str, Vec<(Excerpt, &Stack)>)> = Vec::new();
    let mut notes = Vec::new();
    for stack in &report.stacks {
        let found = stack.site().and_then(|site| Some((site.file.as_deref()?, sources.excerpt(site)?)));
        match found {
            Some((file, excerpt)) => match files.iter_mut().find(|(known, _)| *known == file) {
                Some((_, excerpts)) => excerpts.push((excerpt, stack)),
                None => files.push((file, vec![(excerpt, stack)])),
            },
            None => notes.extend(without_excerpt(stack)),
        }
    }
    notes.extend(report.notes.iter().cloned());
    notes.extend(report.stacks.iter().enumerate().filter_map(|(index, _)| callers(report, index)));
    notes.extend(report.kernel.iter().map(|kernel| format!("in kernel `{kernel}`")));
    if name_processes {
        notes.extend(processes(report).map(|processes| format!("in {processes}")));
    }

    let level = if report.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(printable(&report.message)).id(report.kind.name()));
    for (file_index, (file, excerpts)) in files.iter().enumerate() {
        let annotations = excerpts.iter().enumerate().map(|(index, (excerpt, stack))| {
            let kind = if file_index + index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            kind.span(excerpt.span.clone()).label(Some(printable(&stack.label)).filter(|label| !label.is_empty()))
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
    Some(installed.take(MOST_CALLERS).fold(place, |text, frame| format!("{text}\nfrom {frame}")))
}

/// How the user's code got to a stack's line. Callers that another stack shows or shares are left out.
fn callers(report: &Report, index: usize) -> Option<String> {
    let stack = &report.stacks[index];
    let same_line = |a: &Frame, b: &Frame| (&a.file, a.line) == (&b.file, b.line);
    let is_shared = |frame: &Frame| {
        let mut others = report.stacks.iter().enumerate().filter(|(other, _)| *other != index);
        index > 0 && others.any(|(_, other)| other.user_lines().any(|theirs| same_line(frame, theirs)))
    };
    let mut frames: Vec<&Frame> = stack.user_lines().collect();
    frames.dedup_by(|a, b| same_line(a, b));
    let callers: Vec<String> =
        frames.iter().skip(1).filter(|frame| !is_shared(frame)).map(ToString::to_string).collect();
    let subject = if index == 0 { "called".to_owned() } else { format!("the {} was reached", stack.role_name()) };
    let mut text = format!("{subject} from {}", callers.first()?);
    for caller in callers.iter().take(MOST_CALLERS).skip(1) {
        text += &format!("\nfrom {caller}");
    }
    Some(text)
}

/// Names and messages come from the program, and must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
