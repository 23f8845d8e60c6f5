//! JSON Lines, one report a line.

use crate::Report;

/// A line of a saved file that is no report.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: not a finding of gpugrind: {reason}")]
pub struct BadLine {
    /// Counted from 1.
    pub line: usize,
    /// In the parser's words.
    pub reason: String,
}

/// One report with its newline, to append while a run goes on.
pub fn line(report: &Report) -> String {
    serde_json::to_string(report).expect("a report has only plain fields") + "\n"
}

/// A whole file.
pub fn render(reports: &[Report]) -> String {
    reports.iter().map(line).collect()
}

/// Reads a file. Empty lines are passed over.
pub fn parse(text: &str) -> Result<Vec<Report>, BadLine> {
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(text, _)| !text.trim().is_empty());
    let report = |(text, line)| {
        serde_json::from_str(text)
            .map_err(|error| BadLine { line, reason: error.to_string().replace(" at line 1 column", " at column") })
    };
    lines.map(report).collect()
}
