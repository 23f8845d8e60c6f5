//! Describes the kinds of finding.

use protocol::Kind;

use crate::manual::{section, summary};

pub fn page(kind: Kind) -> String {
    format!("{}\n\n{}\n", kind.name(), section(kind))
}

/// Each kind with the first sentence of its section.
pub fn list() -> String {
    let line = |kind: &Kind| {
        let paragraph = summary(*kind);
        format!("{:21}{}\n", kind.name(), paragraph.split_inclusive(". ").next().unwrap_or_default().trim_end())
    };
    Kind::ALL.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_a_section_on_every_kind() {
        let missing: Vec<_> = Kind::ALL.iter().filter(|kind| section(**kind).is_empty()).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
