//! The manual's section on each kind of finding.

use protocol::Kind;

const CHECKS: &str = include_str!("../../../../../docs/checks.md");

fn section(kind: Kind) -> Option<&'static str> {
    let sections = CHECKS.split("\n## ").filter_map(|section| section.split_once('\n'));
    sections.filter(|(heading, _)| heading.trim_matches('`') == kind.name()).map(|(_, text)| text.trim()).next()
}

pub fn page(kind: Kind) -> String {
    format!("{}\n\n{}\n", kind.name(), section(kind).unwrap_or_default())
}

/// Each kind with the first sentence of its section.
pub fn list() -> String {
    let line = |kind: &Kind| {
        let paragraph =
            section(*kind).and_then(|text| text.split("\n\n").next()).unwrap_or_default().replace('\n', " ");
        format!("{:21}{}\n", kind.name(), paragraph.split_inclusive(". ").next().unwrap_or_default().trim_end())
    };
    Kind::ALL.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_a_section_on_every_kind() {
        let missing: Vec<_> = Kind::ALL.iter().filter(|kind| section(**kind).is_none_or(str::is_empty)).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
