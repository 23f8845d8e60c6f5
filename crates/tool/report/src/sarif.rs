//! SARIF 2.1.0, within the rules of GitHub's code scanning, which refuses a whole file for one result that breaks them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use protocol::{Kind, Severity};
use serde_json::{Value, json};

use crate::excerpt::Sources;
use crate::{Frame, Report, Stack, fingerprint, folded};

const ROOT: &str = "%SRCROOT%";
const MOST_RESULTS: usize = 25_000;
const MOST_LOCATIONS: usize = 1000;
const LONGEST_DESCRIPTION: usize = 1024;
/// Later results go without their stacks, which keeps the file well below 10 MB after gzip.
const MOST_FRAMES_IN_ALL: usize = 50_000;

/// Paths are relative to the repository that holds the working directory or, failing that, the first finding.
/// `summary` gives a paragraph that describes a kind.
pub fn render(reports: &[Report], summary: impl Fn(Kind) -> String) -> String {
    let (sources, seen) = Default::default();
    let mut writer = Writer { root: source_root(reports), sources, seen, frames_left: MOST_FRAMES_IN_ALL };
    let kinds = BTreeSet::from_iter(reports.iter().map(|report| report.kind));
    let mut kept = Vec::from_iter(reports);
    let mut notifications = Vec::new();
    if reports.len() > MOST_RESULTS {
        kept.sort_by_key(|report| report.severity != Severity::Error);
        let text = format!("{} more findings are left out", kept.split_off(MOST_RESULTS).len());
        notifications.push(json!({"level": "warning", "message": message(&text)}));
    }
    let root = format!("file://{}/", encoded(writer.root.to_string_lossy().trim_end_matches('/')));
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "gpugrind",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(kinds.into_iter().map(|kind| rule(kind, &summary(kind)))),
            }},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications}],
            "originalUriBaseIds": {ROOT: {"uri": root}},
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(kept.into_iter().map(|report| writer.result(report))),
        }],
    });
    format!("{log:#}\n")
}

fn rule(kind: Kind, paragraph: &str) -> Value {
    let help = format!("`gpugrind explain {}` describes this finding and how to fix it.", kind.name());
    json!({
        "id": kind.name(),
        "shortDescription": {"text": kind.name()},
        "fullDescription": message(&String::from_iter(paragraph.chars().take(LONGEST_DESCRIPTION / 2))),
        "help": {"text": help},
    })
}

fn source_root(reports: &[Report]) -> PathBuf {
    let repository = |path: &Path| path.ancestors().find(|up| up.join(".git").exists()).map(Path::to_owned);
    let here = std::env::current_dir().unwrap_or("/".into());
    let files: Vec<&Path> = reports.iter().filter_map(|report| report.site()?.file.as_deref()).map(Path::new).collect();
    let around_here = repository(&here).filter(|root| files.iter().any(|file| file.starts_with(root)));
    around_here.or_else(|| files.iter().find_map(|file| repository(file))).unwrap_or(here)
}

struct Writer {
    root: PathBuf,
    sources: Sources,
    /// How often each fingerprint has been used, since two lines may read alike.
    seen: HashMap<String, u32>,
    frames_left: usize,
}

impl Writer {
    fn result(&mut self, report: &Report) -> Value {
        let fingerprint = fingerprint::stable(report, &mut self.sources);
        let repeat = self.seen.entry(fingerprint.clone()).and_modify(|count| *count += 1).or_insert(1);
        let fingerprint = format!("{fingerprint}:{repeat}");
        let mut sites = Vec::new();
        for (id, stack) in report.stacks.iter().enumerate() {
            if let Some(site) = stack.site() {
                let mut location = self.location(site);
                location["id"] = json!(id);
                location["message"] = message(&label(stack));
                sites.push(location);
            }
        }
        sites.truncate(MOST_LOCATIONS);
        let related = sites.split_off(sites.len().min(1));
        if sites.is_empty() {
            sites.push(self.location(&stand_in(report)));
        }
        let mut lines = vec![report.message.clone()];
        lines.extend(report.notes.iter().map(|note| format!("note: {note}")));
        lines.extend(folded::places(report).map(|places| format!("note: the same fault also shows {places}")));
        lines.extend(report.help.iter().map(|help| format!("help: {help}")));
        let mut stacks: Vec<Value> = Vec::new();
        let mut room = MOST_LOCATIONS - 1 - related.len();
        for stack in report.own_stacks() {
            let count = stack.frames.len().min(room).min(self.frames_left);
            (room, self.frames_left) = (room - count, self.frames_left - count);
            let frames = Vec::from_iter(stack.frames[..count].iter().map(|it| json!({"location": self.location(it)})));
            let stack = json!({"message": message(&label(stack)), "frames": frames});
            // The schema wants them distinct.
            if !stacks.contains(&stack) {
                stacks.push(stack);
            }
        }
        json!({
            "ruleId": report.kind.name(),
            "level": report.severity_name(),
            "message": message(&lines.join("\n")),
            "locations": sites,
            "relatedLocations": related,
            "stacks": stacks,
            "occurrenceCount": report.count.clamp(1, i32::MAX as u64),
            "partialFingerprints": {"gpugrind/v1": fingerprint},
            "properties": {"kernel": report.kernel, "processes": report.processes},
        })
    }

    fn location(&mut self, frame: &Frame) -> Value {
        let mut location = json!({});
        if let Some(function) = &frame.function {
            location["logicalLocations"] = json!([{"fullyQualifiedName": function, "kind": "function"}]);
        }
        if let (Some(file), Some(line)) = (&frame.file, frame.line) {
            let relative = Path::new(file).strip_prefix(&self.root).unwrap_or(Path::new(file));
            let artifact = match relative.is_absolute() {
                true => json!({"uri": format!("file://{}", encoded(file))}),
                false => json!({"uri": encoded(&relative.to_string_lossy()), "uriBaseId": ROOT}),
            };
            let mut region =
                json!({"startLine": line.max(1), "startColumn": 1, "endLine": line.max(1), "endColumn": 1});
            if let Some(excerpt) = self.sources.excerpt(frame).filter(|it| !it.text.starts_with("\x7fELF")) {
                let column = |at: usize| excerpt.text[excerpt.line.start..at].chars().count() + 1;
                region["startColumn"] = json!(column(excerpt.span.start));
                region["endColumn"] = json!(column(excerpt.span.end));
            }
            location["physicalLocation"] = json!({"artifactLocation": artifact, "region": region});
        }
        location
    }
}

/// For a report without a line of the user's: any line, or else the program itself.
fn stand_in(report: &Report) -> Frame {
    if let Some(frame) = report.stacks.iter().find_map(Stack::library_line) {
        return frame.clone();
    }
    let nearest = report.stacks.iter().find_map(Stack::nearest).cloned().unwrap_or_default();
    let program = report.processes.first().map(|process| process.program.clone()).filter(|path| !path.is_empty());
    Frame {
        file: program.or(nearest.object.clone()).or(Some("unknown".into())),
        line: Some(1),
        column: None,
        ..nearest
    }
}

fn label(stack: &Stack) -> String {
    if stack.label.is_empty() {
        stack.role_name().to_owned()
    } else {
        format!("{}: {}", stack.role_name(), stack.label)
    }
}

/// Braces would be placeholders, and brackets before a parenthesis a link.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({"text": if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text }})
}

fn encoded(path: &str) -> String {
    const ENCODED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'+');
    utf8_percent_encode(path, ENCODED).to_string()
}
