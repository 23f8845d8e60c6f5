//! Reading a unit's metadata.

use rustc_hash::FxHashMap;

use super::words;

pub struct Metadata<'a>(FxHashMap<&'a str, &'a str>);

/// The text of a string, in which other bytes are escaped as two hexadecimal digits.
fn unquote(string: &str) -> String {
    let mut rest = string.trim_start_matches('!').trim_matches('"').as_bytes();
    let mut bytes = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        let escaped = rest
            .get(..2)
            .filter(|_| byte == b'\\')
            .and_then(|hex| u8::from_str_radix(str::from_utf8(hex).ok()?, 16).ok());
        rest = &rest[escaped.map_or(0, |_| 2)..];
        bytes.push(escaped.unwrap_or(byte));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

impl<'a> Metadata<'a> {
    pub fn new(lines: &'a [String]) -> Metadata<'a> {
        Metadata(lines.iter().filter(|line| line.starts_with('!')).filter_map(|line| line.split_once(" = ")).collect())
    }

    pub fn parts(&self, node: &str) -> Vec<&'a str> {
        self.0
            .get(node)
            .and_then(|text| text.split_once(['(', '{']))
            .map(|(_, rest)| words::list(rest).0)
            .unwrap_or_default()
    }

    pub fn field(&self, node: &str, name: &str) -> Option<&'a str> {
        self.parts(node).into_iter().find_map(|part| part.strip_prefix(name)?.strip_prefix(": "))
    }

    /// The strings or numbers of a list that is attached to a function.
    pub fn attached(&self, header: &str, name: &str) -> Vec<String> {
        let parts = self.parts(words::word_after(header, name).unwrap_or_default());
        parts.into_iter().map(|part| unquote(part.strip_prefix("i32 ").unwrap_or(part))).collect()
    }

    pub fn name(&self, node: &str) -> Option<String> {
        self.field(node, "name").map(unquote)
    }

    pub fn number(&self, node: &str, name: &str) -> Option<u32> {
        self.field(node, name)?.parse().ok()
    }

    /// From the innermost outwards.
    pub fn scopes_around(&self, node: &str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(self.field(node, "scope"), |scope| self.field(scope, "scope")).take(1024)
    }

    /// Where a variable is declared.
    pub fn location(&self, variable: &str, column: u32) -> Option<ir::Location> {
        let file = self.field(variable, "file")?;
        let [directory, name] =
            ["directory", "filename"].map(|part| self.field(file, part).map(unquote).unwrap_or_default());
        Some(ir::Location {
            function: self.scopes_around(variable).find_map(|scope| self.name(scope)).unwrap_or_default(),
            file: std::path::Path::new(&directory).join(name).to_string_lossy().into_owned(),
            line: self.number(variable, "line")?,
            column,
            inlined_at: None,
        })
    }
}
