//! When two findings are the same one.

use std::hash::Hasher;

use fnv::FnvHasher;
use protocol::{Kind, Role};

use crate::excerpt::Sources;
use crate::{Frame, Report, Stack, paths};

/// Leaks mostly come from a helper that allocates for many callers.
const CALLERS_OF_A_LEAK: usize = 4;

/// The same for findings of one kind at the same lines of the user's code.
pub fn id(report: &Report, discriminator: Option<&str>) -> String {
    hash(report, discriminator, place)
}

fn place(frame: &Frame) -> String {
    match (&frame.file, frame.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        _ => format!("{:?}{:?}{:?}", frame.object, frame.address, frame.function),
    }
}

/// Tells apart the arrays that one line of a helper allocates, or that one line of a helper accesses.
#[derive(Clone)]
pub struct Memory {
    calls: Vec<String>,
    name: Option<String>,
}

impl Memory {
    pub fn of(report: &Report) -> Memory {
        Memory { calls: report.calls_for_memory().into_iter().map(place).collect(), name: report.array.clone() }
    }

    /// A finding of the released version has no name.
    pub fn differs_from(&self, other: &Memory) -> bool {
        self.calls != other.calls || self.name.as_ref().zip(other.name.as_ref()).is_some_and(|(a, b)| a != b)
    }

    /// The id for a finding whose own has been taken by one about another array.
    pub fn id_with(&self, id: &str) -> String {
        digest(&[id, &self.calls.join("\0"), self.name.as_deref().unwrap_or_default()].join("\0"))
    }
}

/// Like the id, but it stays the same when lines move or the checkout does.
pub fn stable(report: &Report, sources: &mut Sources) -> String {
    hash(report, None, |frame| {
        let file = frame.file.as_deref().or(frame.object.as_deref()).map(paths::file_name);
        let text = sources.line_of(frame).map(|line| line.split_whitespace().collect::<String>());
        format!("{file:?}{:?}", text.or_else(|| frame.function.clone()))
    })
}

fn hash(report: &Report, discriminator: Option<&str>, mut place: impl FnMut(&Frame) -> String) -> String {
    let depth = if report.kind == Kind::Leak { CALLERS_OF_A_LEAK } else { 1 };
    let mut describe = |stack: &Stack| {
        let mut frames: Vec<&Frame> = stack.user_lines().take(depth).collect();
        frames.extend(stack.nearest().filter(|_| frames.is_empty()));
        // Which side of a race was seen first does not matter.
        let role = if stack.role == Role::OtherAccess { "access" } else { stack.role_name() };
        frames.into_iter().fold(role.to_owned(), |text, frame| text + &place(frame))
    };
    // Which use of a value was seen first does not matter either.
    let mut parts = Vec::from_iter(report.stacks.iter().filter(|stack| stack.role != Role::Use).map(&mut describe));
    parts.sort();
    parts.extend([report.kind.name(), report.severity_name()].map(str::to_owned));
    let wording = || report.message.replace(|c: char| c.is_ascii_digit(), "");
    let has_line = |stack: &Stack| stack.site().or(stack.library_line().filter(|it| it.library.is_some())).is_some();
    if !report.stacks.first().is_some_and(has_line) {
        parts.extend(report.kernel_symbol.clone());
        parts.push(discriminator.map_or_else(wording, str::to_owned));
    } else if matches!(report.kind, Kind::ApiMisuse | Kind::Unsupported | Kind::InternalError | Kind::ResourceLimit) {
        parts.push(wording());
    }
    digest(&parts.join("\0"))
}

/// FNV-1a, because the value is stored and must not change with the compiler.
fn digest(text: &str) -> String {
    let mut hasher = FnvHasher::default();
    hasher.write(text.as_bytes());
    format!("{:016x}", hasher.finish())
}

#[cfg(test)]
mod tests {
    /// Otherwise a new run's findings would not merge with saved ones.
    #[test]
    fn ids_are_those_of_the_released_version() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/released/findings.jsonl");
        let reports = crate::json::parse(&std::fs::read_to_string(path).unwrap()).unwrap();
        assert_eq!(reports.len(), 6);
        reports.iter().for_each(|report| assert_eq!(super::id(report, None), report.id, "{}", report.message));
    }
}
