//! Rebuilds the files that a source's `#line` directives speak of, so that a report can quote them.

use std::collections::BTreeMap;

/// A directive may name any line, and the lines before it would have to be made up.
const LAST_LINE: usize = 1 << 20;

/// Each file's text, with the source's lines at their stated numbers. The source's own has no name, and is left out
/// unless a directive has moved its lines.
pub fn files_in(source: &str) -> BTreeMap<Option<String>, String> {
    let mut files = BTreeMap::<Option<String>, Vec<&str>>::new();
    let (mut file, mut number, mut has_moved) = (None, 1, false);
    for line in source.lines() {
        if let Some((next, name)) = directive(line) {
            (number, file) = (next, name.or(file));
            has_moved |= file.is_none();
            continue;
        }
        if (1..=LAST_LINE).contains(&number) {
            let lines = files.entry(file.clone()).or_default();
            lines.resize(lines.len().max(number), "");
            lines[number - 1] = if line.trim().is_empty() { lines[number - 1] } else { line };
        }
        number = number.saturating_add(1);
    }
    files
        .into_iter()
        .filter(|(name, _)| name.is_some() || has_moved)
        .map(|(name, lines)| (name, lines.join("\n") + "\n"))
        .collect()
}

/// `#line 7 "name"`, or the `# 7 "name"` that a preprocessor writes.
fn directive(line: &str) -> Option<(usize, Option<String>)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start();
    let rest = rest.strip_prefix("line").unwrap_or(rest).trim_start();
    let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    let name = rest.trim_start().strip_prefix('"').and_then(|rest| rest.split_once('"'));
    Some((digits.parse().ok()?, name.map(|(name, _)| name.replace("\\\\", "\\"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_go_where_the_directives_say() {
        let files = files_in("#define N 4\n#line 3 \"a.cl\"\nx\n# 1 \"b.h\" 1\ny\n  #  line 5 \"a.cl\"\nz\n#line 7\nw");
        assert_eq!(Vec::from_iter(files.values()), ["\n\nx\n\nz\n\nw\n", "y\n"]);
        assert_eq!(files_in("a\n#line 3\nb")[&None], "a\n\nb\n");
        assert!(files_in("#if 1\nx\n#endif").is_empty());
    }
}
