//! The user's source text, and the part of a line that a frame means.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use crate::{Frame, sources};

/// Reads each file once.
#[derive(Default)]
pub struct Sources(HashMap<String, Option<Rc<str>>>);

/// A place in a source file, in bytes.
pub struct Excerpt {
    pub text: Rc<str>,
    pub line: Range<usize>,
    pub span: Range<usize>,
}

impl Sources {
    pub fn excerpt(&mut self, frame: &Frame) -> Option<Excerpt> {
        let text =
            self.0.entry(frame.file.clone()?).or_insert_with_key(|path| sources::read(path).map(Rc::from)).clone()?;
        let mut lines = text.split_inclusive('\n');
        let start = lines.by_ref().take(frame.line?.checked_sub(1)? as usize).map(str::len).sum();
        let line = lines.next()?.trim_end();
        let span = span_in(line, frame.column);
        Some(Excerpt { line: start..start + line.len(), span: start + span.start..start + span.end, text })
    }

    pub fn line_of(&mut self, frame: &Frame) -> Option<String> {
        self.excerpt(frame).map(|excerpt| excerpt.text[excerpt.line].to_owned())
    }
}

/// The expression or operator that starts at a column, or else the whole line.
fn span_in(line: &str, column: Option<u32>) -> Range<usize> {
    let start = column.and_then(|column| (column as usize).checked_sub(1));
    match start.filter(|start| *start < line.len() && line.is_char_boundary(*start)) {
        Some(start) => {
            let start = subject_before(line, start).unwrap_or(start);
            start..start + token_length(&line[start..])
        }
        None => line.len() - line.trim_start().len()..line.len(),
    }
}

/// GCC points at a bracket of a call or an index. This is where the name before it starts.
fn subject_before(line: &str, at: usize) -> Option<usize> {
    let open = match line.as_bytes()[at] {
        b'(' | b'[' => at,
        b']' => {
            line[..at]
                .rmatch_indices('[')
                .find(|(open, _)| bracketed(&line[*open..], '[', ']') == Some(at + 1 - open))?
                .0
        }
        _ => return None,
    };
    Some(line[..open].trim_end_matches(is_in_name).len()).filter(|start| *start < open)
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | ':')
}

fn token_length(text: &str) -> usize {
    let length_of = |belongs: fn(char) -> bool| text.find(|c| !belongs(c)).unwrap_or(text.len());
    let mut end = length_of(is_in_name);
    if end == 0 {
        let first = text.chars().next().map_or(0, char::len_utf8);
        return length_of(|c| "+-*/%&|^<>=!".contains(c)).max(first);
    }
    if let Some(length) = bracketed(&text[end..], '<', '>').filter(|length| text[end + length..].starts_with('(')) {
        end += length;
    }
    // A call that takes a lambda would be underlined across the kernel's own places.
    while let Some(length) = bracketed(&text[end..], '(', ')').or_else(|| bracketed(&text[end..], '[', ']'))
        && !text[end..end + length].contains(';')
    {
        end += length;
    }
    end
}

/// The length of the pair of brackets that starts the text.
fn bracketed(text: &str, open: char, close: char) -> Option<usize> {
    let mut depth = 1;
    let closes = |c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    };
    text.strip_prefix(open)?.find(closes).map(|inner| inner + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_covers_what_starts_at_the_column() {
        for (line, column, expected) in [
            ("p = sycl::malloc_device<float>(n, q);", Some(5), "sycl::malloc_device<float>(n, q)"),
            ("q.parallel_for(range, [=](id<1> i) {", Some(3), "parallel_for"),
            ("q.single_task([=] { out[0] = 1; });", Some(3), "single_task"),
            ("out[i] += a[b[i]][0];", Some(8), "+="),
            ("out[i] += a[b[i]][0];", Some(11), "a[b[i]][0]"),
            ("x = std::free(p);", Some(14), "std::free(p)"),
            ("x = a[b[i]];", Some(11), "a[b[i]]"),
            ("  f(é);", Some(6), "f(é);"),
            ("  x = 1;", Some(99), "x = 1;"),
            ("  x = 1;", None, "x = 1;"),
        ] {
            assert_eq!(&line[span_in(line, column)], expected);
        }
    }
}
