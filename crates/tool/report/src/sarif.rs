//! SARIF 2.1.0, for code scanning.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::excerpt::Sources;
use crate::{Frame, Report, Stack, fingerprint};

const ROOT: &str = "%SRCROOT%";

/// Paths are relative to the repository that holds the working directory or, failing that, the first finding.
pub fn render(reports: &[Report]) -> String {
    let mut writer = Writer { root: source_root(reports), sources: Sources::default(), seen: HashMap::new() };
    let kinds: Vec<_> = reports.iter().map(|report| report.kind).collect::<BTreeSet<_>>().into_iter().collect();
    let rules = kinds.iter().map(|kind| {
        let help = format!("`gpugrind explain {}` describes this finding and how to fix it.", kind.name());
        json!({"id": kind.name(), "shortDescription": {"text": kind.name()}, "help": {"text": help}})
    });
    let root = format!("file://{}/", encoded(writer.root.to_string_lossy().trim_end_matches('/')));
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "gpugrind",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.collect::<Vec<_>>(),
            }},
            "originalUriBaseIds": {ROOT: {"uri": root}},
            "columnKind": "unicodeCodePoints",
            "results": reports.iter().map(|report| writer.result(report)).collect::<Vec<_>>(),
        }],
    });
    format!("{log:#}\n")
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
        let related = sites.split_off(sites.len().min(1));
        let mut lines = vec![report.message.clone()];
        lines.extend(report.notes.iter().map(|note| format!("note: {note}")));
        lines.extend(report.help.iter().map(|help| format!("help: {help}")));
        let mut stacks: Vec<Value> = Vec::new();
        for stack in &report.stacks {
            let frames: Vec<_> = stack.frames.iter().map(|frame| json!({"location": self.location(frame)})).collect();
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
            let mut region = json!({"startLine": line.max(1)});
            if let Some(excerpt) = self.sources.excerpt(frame) {
                let column = |at: usize| excerpt.text[excerpt.line.start..at].chars().count() + 1;
                region["startColumn"] = json!(column(excerpt.span.start));
                region["endColumn"] = json!(column(excerpt.span.end));
            }
            location["physicalLocation"] = json!({"artifactLocation": artifact, "region": region});
        }
        location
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
