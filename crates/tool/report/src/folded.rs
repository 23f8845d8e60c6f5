//! The further places of a report, in a few words.

use protocol::Kind;

use crate::{Report, Stack, paths};

const MOST_LINES: usize = 8;

/// As in "at a.cpp:7, 9, and as uninitialized at b.cpp:3".
pub fn places(report: &Report) -> Option<String> {
    let mut stacks = Vec::from_iter(report.folded_stacks());
    stacks.sort_by_key(|stack| (stack.folded != Some(report.kind), stack.folded));
    let of_kind = |stacks: &[&Stack]| match stacks[0].folded.filter(|kind| *kind != report.kind).map(Kind::name) {
        Some(kind) => format!("as {kind} at {}", listed(stacks)),
        None => format!("at {}", listed(stacks)),
    };
    let kinds = Vec::from_iter(stacks.chunk_by(|a, b| a.folded == b.folded).map(of_kind));
    (!kinds.is_empty()).then(|| kinds.join(", and "))
}

fn listed(stacks: &[&Stack]) -> String {
    let frames = stacks.iter().filter_map(|stack| stack.nearest());
    let mut lines =
        Vec::from_iter(frames.filter_map(|frame| Some((paths::shown(frame.file.as_deref()?), frame.line?))));
    lines.sort_unstable();
    lines.truncate(MOST_LINES - usize::from(stacks.len() > MOST_LINES));
    let in_file = |lines: &[(&str, u32)]| {
        format!("{}:{}", lines[0].0, Vec::from_iter(lines.iter().map(|(_, line)| line.to_string())).join(", "))
    };
    let listed = Vec::from_iter(lines.chunk_by(|a, b| a.0 == b.0).map(in_file)).join(", ");
    match stacks.len() - lines.len() {
        0 => listed,
        1 if lines.is_empty() => "another place".to_owned(),
        rest if lines.is_empty() => format!("{rest} other places"),
        rest => format!("{listed} and {rest} more"),
    }
}
