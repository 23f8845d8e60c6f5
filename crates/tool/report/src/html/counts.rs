//! The source of kernels, with the number of work-items beside each line.

use html_escape::encode_double_quoted_attribute as escaped;

use crate::coverage::{Coverage, File, Share};
use crate::{paths, sources};

/// Most of a file is host code, of which only this much is shown around the kernels.
const LINES_AROUND: u32 = 3;
/// More files begin folded.
const MOST_OPEN: usize = 3;

pub fn render(coverage: &Coverage) -> String {
    let (open, [lines, branches, functions]) = (
        if coverage.0.len() <= MOST_OPEN { " open" } else { "" },
        [coverage.lines(), coverage.branches(), coverage.functions()],
    );
    let file = |(path, file): (&String, &File)| {
        let share: Share = file.lines.values().copied().collect();
        format!(
            "<details class=covered{open}><summary><h3>{}</h3> <meter value={} max={}></meter> {share} of {} lines</summary>{}</details>\n",
            escaped(paths::shown(path)),
            share.run,
            share.all,
            share.all,
            listing(path, file),
        )
    };
    format!(
        "<section id=coverage><h2>Coverage</h2>\n<p>{} of {} lines, {} of {} branches and {} of {} functions were run. \
         Beside a line is the number of work-items that ran it, and after it how many took each way of a branch.</p>\n{}</section>\n",
        lines.run,
        lines.all,
        branches.run,
        branches.all,
        functions.run,
        functions.all,
        String::from_iter(coverage.0.iter().map(file)),
    )
}

/// Without the source there are only the counts.
fn listing(path: &str, file: &File) -> String {
    let text = sources::read(path).unwrap_or_default();
    let (lines, mut rows, mut next) = (Vec::from_iter(text.lines()), String::new(), 1);
    for &counted in file.lines.keys() {
        let around = if lines.is_empty() { 0 } else { LINES_AROUND };
        let (first, last) = (
            counted.saturating_sub(around).max(next),
            counted.saturating_add(around).min(counted.max(lines.len() as u32)),
        );
        if first > next && next > 1 {
            rows += "<span class=gap>⋯</span>";
        }
        rows.extend(
            (first..=last).map(|line| row(file, line, lines.get(line as usize - 1).copied().unwrap_or_default())),
        );
        next = next.max(last.saturating_add(1));
    }
    format!("<pre>{rows}</pre>")
}

fn row(file: &File, line: u32, code: &str) -> String {
    let (count, branches) = (file.lines.get(&line), file.branches.range([line, 0, 0]..=[line, u32::MAX, u32::MAX]));
    let class = match count {
        None => "",
        Some(0) => " class=missed",
        Some(_) if branches.clone().any(|(_, arms)| arms.values().any(|count| *count == 0)) => " class=partly",
        Some(_) => " class=run",
    };
    let ways =
        branches.map(|(_, arms)| format!(" <i>{}</i>", Vec::from_iter(arms.values().map(u64::to_string)).join(" / ")));
    let count = count.map(u64::to_string).unwrap_or_default();
    format!("<span data-line={line}{class}><b>{count}</b>{}{}</span>", escaped(code), String::from_iter(ways))
}
