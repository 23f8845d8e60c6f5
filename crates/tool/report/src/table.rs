//! The list with which a run of several findings ends.

use protocol::Severity;

use crate::{Frame, Report, folded, text};

/// One line for each report, errors first.
pub fn render(reports: &[Report]) -> String {
    let mut sorted = Vec::from_iter(reports);
    sorted.sort_by_key(|report| report.severity != Severity::Error);
    let heading = ["", "kind", "place", "count", ""].map(str::to_owned);
    let rows = Vec::from_iter([heading].into_iter().chain(sorted.into_iter().map(row)));
    let [severities, kinds, places, counts] =
        [0, 1, 2, 3].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |[severity, kind, place, count, rest]: &[String; 5]| {
        let line = format!("{severity:severities$}  {kind:kinds$}  {place:places$}  {count:>counts$}  {rest}");
        text::printable(line.trim_end()).replace('\n', " ") + "\n"
    };
    rows.iter().map(line).collect::<String>() + "\n"
}

fn row(report: &Report) -> [String; 5] {
    let first = report.stacks.first();
    let frame = first.and_then(|stack| report.quoted(stack)).or(report.site());
    let place =
        frame.and_then(Frame::place).or_else(|| report.kernel_title()).or_else(|| Some(first?.nearest()?.to_string()));
    let further = folded::places(report).map(|places| format!("also {places}"));
    let subject = report.array.as_ref().map(|name| format!("`{name}`"));
    let rest = Vec::from_iter(subject.into_iter().chain(further)).join(", ");
    [
        report.severity_name().into(),
        report.kind.name().into(),
        place.unwrap_or("-".into()),
        report.count.to_string(),
        rest,
    ]
}
