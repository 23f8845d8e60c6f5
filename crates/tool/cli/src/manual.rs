//! The manual's section on each kind of finding.

use protocol::Kind;

const CHECKS: &str = include_str!("../../../../docs/checks.md");

pub fn section(kind: Kind) -> &'static str {
    let mut sections = CHECKS.split("\n## ").filter_map(|section| section.split_once('\n'));
    sections.find(|(heading, _)| heading.trim_matches('`') == kind.name()).map_or("", |(_, text)| text.trim())
}

/// Its first paragraph, as one line.
pub fn summary(kind: Kind) -> String {
    section(kind).split("\n\n").next().unwrap_or_default().replace('\n', " ")
}
