//! Entries in Valgrind's form that silence known findings.

use protocol::{Kind, Memory, Role};
use wildmatch::WildMatch;

use crate::{Frame, Report, paths};

const TOOL: &str = "gpugrind";

/// Frames in a generated entry: enough to be specific, few enough to outlive changes to the callers.
const GENERATED_FRAMES: usize = 3;

/// The entries of all files, each of which remembers whether it has matched.
#[derive(Debug, Default)]
pub struct Suppressions(Vec<Entry>);

/// The first mistake in a suppression file.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}: {reason}")]
pub struct SyntaxError {
    /// As it was named to [`Suppressions::load`].
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// What was expected there.
    pub reason: String,
}

#[derive(Debug)]
struct Entry {
    name: String,
    origin: String,
    kinds: Vec<Kind>,
    kernels: Vec<WildMatch>,
    memory: Option<Memory>,
    message: Option<WildMatch>,
    frames: Vec<Pattern>,
    used: bool,
}

#[derive(Debug)]
enum Pattern {
    AnyFrames,
    Function(WildMatch),
    Object(WildMatch),
    Source(WildMatch, Option<u32>),
}

type Line<'a> = (&'a str, usize);

impl Suppressions {
    /// The entries for known faults of libraries. None counts as unused.
    pub fn built_in() -> Suppressions {
        let mut all = Suppressions::default();
        for entries in quirks::known_faults() {
            all.load("built-in", entries).expect("the built-in entries are well-formed");
        }
        all.0.iter_mut().for_each(|entry| entry.used = true);
        all
    }

    /// Adds the entries of one file. Those for other tools are skipped.
    pub fn load(&mut self, file: &str, text: &str) -> Result<(), SyntaxError> {
        let error = |(reason, line): (String, usize)| SyntaxError { file: file.to_owned(), line, reason };
        // Files that were joined have a byte-order mark in the middle.
        let lines = text.lines().flat_map(|line| line.split('\r'));
        let lines = lines.map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')).zip(1..);
        let mut lines = lines.filter(|(text, _)| !text.is_empty() && !text.starts_with('#'));
        while let Some((text, start)) = lines.next() {
            if text != "{" {
                return Err(error((format!("expected `{{` on a line of its own, found {}", quoted(text)), start)));
            }
            let mut body = Vec::new();
            let end = loop {
                match lines.next() {
                    Some(("}", end)) => break end,
                    Some(("{", _)) | None => return Err(error(("this entry has no closing `}`".to_owned(), start))),
                    Some(line) => body.push(line),
                }
            };
            self.0.extend(Entry::parse(format!("{file}:{start}"), &body, end).map_err(error)?);
        }
        Ok(())
    }

    /// Whether an entry matches, which does not count as a use of it.
    pub fn covers(&self, report: &Report) -> bool {
        self.0.iter().any(|entry| entry.matches(report))
    }

    pub(crate) fn silence(&mut self, report: &Report) -> bool {
        let matching = self.0.iter_mut().filter(|entry| entry.matches(report));
        matching.map(|entry| entry.used = true).count() > 0
    }

    /// The name, and the file and line, of each entry that has matched nothing.
    pub fn unused(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter(|entry| !entry.used).map(|entry| (entry.name.as_str(), entry.origin.as_str()))
    }
}

impl Entry {
    fn parse(origin: String, body: &[Line], end: usize) -> Result<Option<Entry>, (String, usize)> {
        let [(name, name_line), (kinds, kinds_line), patterns @ ..] = body else {
            return Err((format!("an entry needs a name and then a line such as `{TOOL}:out-of-bounds`"), end));
        };
        let is_for_us = |tools: &str| tools.split(',').any(|tool| tool.trim().eq_ignore_ascii_case(TOOL));
        let Some((tools, kinds)) = kinds.split_once(':') else {
            return Err((format!("expected `{TOOL}:KIND`, found {}", quoted(kinds)), *kinds_line));
        };
        if ["fun", "obj", "src", "kernel", "memory", "message"].contains(&tools.trim()) {
            return Err((format!("an entry needs a name and a `{TOOL}:KIND` line before its frames"), *name_line));
        }
        if !is_for_us(tools) {
            return Ok(None);
        }
        let (name, kernels, frames) = ((*name).to_owned(), Vec::new(), Vec::new());
        let mut entry =
            Entry { name, origin, kinds: Vec::new(), kernels, memory: None, message: None, frames, used: false };
        for wanted in kinds.split(',').map(str::trim) {
            let pattern = WildMatch::new_case_insensitive(wanted);
            if !Kind::ALL.iter().any(|kind| pattern.matches(kind.name())) {
                return Err((
                    format!("{} is no kind of finding; `gpugrind explain` lists them", quoted(wanted)),
                    *kinds_line,
                ));
            }
            entry.kinds.extend(Kind::ALL.iter().filter(|kind| pattern.matches(kind.name())));
        }
        for (text, line) in patterns {
            let parts = text.split_once(':').map(|(key, value)| (key.trim_end(), value.trim_start()));
            match parts.filter(|(_, value)| !value.is_empty()) {
                _ if *text == "..." => entry.frames.push(Pattern::AnyFrames),
                Some(("kernel", name)) => entry.kernels.push(WildMatch::new(name)),
                Some(("memory", "global")) => entry.memory = Some(Memory::Global),
                Some(("memory", "local")) => entry.memory = Some(Memory::Local),
                Some(("memory", "private")) => entry.memory = Some(Memory::Private),
                Some(("message", text)) => entry.message = Some(WildMatch::new(text)),
                Some(("fun", name)) => entry.frames.push(Pattern::Function(WildMatch::new(name))),
                Some(("obj", path)) => entry.frames.push(Pattern::Object(WildMatch::new(path))),
                Some(("src", place)) => entry.frames.push(match place.rsplit_once(':') {
                    None => Pattern::Source(WildMatch::new(place), None),
                    Some((file, "*")) => Pattern::Source(WildMatch::new(file), None),
                    Some((file, number)) => {
                        let number =
                            number.parse().map_err(|_| (format!("{} is no line number", quoted(number)), *line));
                        Pattern::Source(WildMatch::new(file), Some(number?))
                    }
                }),
                _ => {
                    let expected = "`fun:NAME`, `obj:LIBRARY`, `src:FILE[:LINE]`, `kernel:NAME`, `memory:global|local|private`, `message:TEXT` or `...`";
                    return Err((format!("expected {expected}, found {}", quoted(text)), *line));
                }
            }
        }
        Ok(Some(entry))
    }

    fn matches(&self, report: &Report) -> bool {
        let names = [&report.kernel, &report.kernel_symbol, &report.kernel_label];
        let is_kernel = |pattern: &WildMatch| names.into_iter().flatten().any(|name| pattern.matches(name));
        let is_elsewhere = self.memory.is_some() && self.memory != report.memory;
        let says_otherwise = self.message.as_ref().is_some_and(|pattern| !pattern.matches(&report.message));
        if !self.kinds.contains(&report.kind) || is_elsewhere || says_otherwise || !self.kernels.iter().all(is_kernel) {
            return false;
        }
        // Either side of a race may be the one that is seen first.
        let sides = report.stacks.iter().enumerate().filter(|(_, stack)| stack.role == Role::OtherAccess);
        std::iter::once(0).chain(sides.map(|(index, _)| index)).any(|index| {
            let all = frames_from(report, index);
            // An entry may name the frames of a library such as Kokkos, or pass over them.
            let views: [fn(&Frame) -> bool; 3] = [|_| true, |frame| !frame.is_systems(), Frame::is_users];
            let only = |view: fn(&Frame) -> bool| Vec::from_iter(all.iter().copied().filter(|frame| view(frame)));
            views.into_iter().any(|view| starts_with(&only(view), &self.frames))
        })
    }
}

/// A stack, continued by that of the launch.
fn frames_from(report: &Report, index: usize) -> Vec<&Frame> {
    let launch = report.stacks.iter().skip(index + 1).find(|stack| stack.role == Role::Launch);
    report.stacks.get(index).into_iter().chain(launch).flat_map(|stack| &stack.frames).collect()
}

fn starts_with(frames: &[&Frame], patterns: &[Pattern]) -> bool {
    // For each number of frames, whether the patterns so far can match exactly that many.
    let mut reached = vec![false; frames.len() + 1];
    reached[0] = true;
    for pattern in patterns {
        if matches!(pattern, Pattern::AnyFrames) {
            (1..reached.len()).for_each(|count| reached[count] |= reached[count - 1]);
        } else {
            let next = frames.iter().zip(&reached).map(|(frame, reached)| *reached && pattern.matches(frame));
            reached = std::iter::once(false).chain(next).collect();
        }
    }
    reached.contains(&true)
}

impl Pattern {
    fn matches(&self, frame: &Frame) -> bool {
        // A pattern may leave out leading directories.
        let ends_path = |pattern: &WildMatch, path: &Option<String>| {
            let path = path.as_deref().unwrap_or_default();
            pattern.matches(path) || path.match_indices('/').any(|(at, _)| pattern.matches(&path[at + 1..]))
        };
        match self {
            Pattern::AnyFrames => true,
            Pattern::Function(pattern) => {
                let name = frame.function.as_deref().unwrap_or_default();
                let plain = name.split('<').next().filter(|_| name.ends_with('>'));
                [Some(name), plain, frame.symbol.as_deref()].into_iter().flatten().any(|name| pattern.matches(name))
            }
            Pattern::Object(pattern) => ends_path(pattern, &frame.object),
            Pattern::Source(pattern, line) => {
                ends_path(pattern, &frame.file) && (line.is_none() || *line == frame.line)
            }
        }
    }
}

/// An entry that silences this report, ready to paste.
pub fn entry_for(report: &Report) -> String {
    let is_blank = |text: &str| text.chars().all(|c| c.is_whitespace() || c == '\u{feff}');
    let plain = |text: &str| if is_blank(text) { "*".into() } else { text.replace(char::is_control, "?") };
    let file_name = |path: &Option<String>| path.as_deref().map(|path| plain(paths::file_name(path)));
    let place = report.site().and_then(|site| Some(format!(" at {}:{}", file_name(&site.file)?, site.line?)));
    let kind = report.kind.name();
    let mut lines = vec![format!("{kind}{}", place.unwrap_or_default()), format!("{TOOL}:{kind}")];
    lines.extend(report.kernel_label.as_ref().or(report.kernel.as_ref()).map(|name| format!("kernel:{}", plain(name))));
    // A fault within a library is named by that library's lines, so that the entry hides no other.
    let is_inside = report.stacks.first().is_some_and(|stack| stack.site().is_none());
    let is_named = |frame: &&Frame| if is_inside { !frame.is_systems() } else { frame.is_users() };
    let frames = frames_from(report, 0).into_iter().filter(is_named).take(GENERATED_FRAMES);
    lines.extend(frames.enumerate().map(|(index, frame)| {
        match (file_name(&frame.file), frame.line, &frame.function) {
            (Some(file), Some(line), function) if index == 0 || function.is_none() => format!("src:{file}:{line}"),
            (.., Some(function)) => format!("fun:{}", plain(function)),
            _ => format!("obj:{}", file_name(&frame.object).unwrap_or("*".to_owned())),
        }
    }));
    format!("{{\n   {}\n}}\n", lines.join("\n   "))
}

fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(60).collect::<String>().replace(char::is_control, "\u{fffd}"))
}
