//! What the name of an overloaded built-in function says that its LLVM type does not.

pub struct Mangled<'a> {
    pub name: &'a str,
    /// From the type of the first parameter's elements on, behind pointers and qualifiers.
    pub first: &'a str,
    /// The length of that parameter's vector, or 1.
    pub length: u64,
}

fn number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    Some((digits.parse().ok()?, rest))
}

fn identifier(text: &str) -> Option<(&str, &str)> {
    number(text).and_then(|(length, rest)| rest.split_at_checked(length))
}

impl Mangled<'_> {
    pub fn new(symbol: &str) -> Mangled<'_> {
        let Some((name, mut first)) = symbol.strip_prefix("_Z").and_then(identifier) else {
            return Mangled { name: symbol, first: "", length: 1 };
        };
        let mut length = 1;
        loop {
            if let Some(rest) = first.strip_prefix(['P', 'K', 'V', 'r']) {
                first = rest;
            } else if let Some((_, rest)) = first.strip_prefix('U').and_then(identifier) {
                first = rest;
            } else if let Some((count, rest)) = first.strip_prefix("Dv").and_then(number) {
                (length, first) = (count as u64, rest.trim_start_matches('_'));
            } else {
                return Mangled { name, first, length };
            }
        }
    }

    pub fn is_unsigned(&self) -> bool {
        self.first.starts_with(['h', 't', 'j', 'm'])
    }

    pub fn is_float(&self) -> bool {
        self.first.starts_with(['f', 'd', 'D'])
    }

    /// The distance between two of what the first parameter points to.
    pub fn stride(&self) -> u64 {
        let element = match self.first.chars().next() {
            Some('a' | 'c' | 'h') => 1,
            Some('s' | 't' | 'D') => 2,
            Some('i' | 'j' | 'f') => 4,
            _ => 8,
        };
        element * self.length.next_power_of_two()
    }
}
