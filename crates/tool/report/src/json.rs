//! JSON Lines, one report a line.

use crate::Report;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: not a finding of gpugrind: {reason}")]
pub struct BadLine {
    pub line: usize,
    pub reason: String,
}

pub fn line(report: &Report) -> String {
    serde_json::to_string(report).expect("a report has only plain fields") + "\n"
}

pub fn render(reports: &[Report]) -> String {
    reports.iter().map(line).collect()
}

pub fn parse(text: &str) -> Result<Vec<Report>, BadLine> {
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(text, _)| !text.trim().is_empty());
    let report = |(text, line)| {
        serde_json::from_str(text)
            .map_err(|error| BadLine { line, reason: error.to_string().replace(" at line 1 column", " at column") })
    };
    lines.map(report).collect()
}
