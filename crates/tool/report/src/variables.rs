//! Chooses the variables that made an index, from those that were in scope, by the text of the source.

use protocol::Variable;

use crate::excerpt::{Excerpt, Sources};
use crate::{Frame, Stack};

const MOST_SHOWN: usize = 6;

/// As in "i = 3, width = 16". Those of the subscript come first, then those of their own definitions.
pub fn of_index(stack: &Stack, in_scope: &[Variable]) -> Option<String> {
    let site = stack.site().filter(|_| !in_scope.is_empty())?;
    let position = stack.frames.iter().position(|frame| std::ptr::eq(frame, site))?;
    let find =
        |name: &str| in_scope.iter().filter(|it| it.frame == position && it.name == name).max_by_key(|it| it.line);
    let mut sources = Sources::default();
    let mut texts = vec![subscripts(&sources.excerpt(site)?).to_owned()];
    let mut shown: Vec<&Variable> = Vec::new();
    while let Some(text) = texts.pop() {
        for variable in names_in(&text).filter_map(find) {
            if shown.len() < MOST_SHOWN && shown.iter().all(|known| known.name != variable.name) {
                shown.push(variable);
                let declaration = sources.line_of(&Frame { line: Some(variable.line), ..site.clone() });
                texts.splice(..0, declaration.and_then(|line| Some(initialiser(&line, &variable.name)?.to_owned())));
            }
        }
    }
    let words = Vec::from_iter(shown.iter().map(|it| format!("{} = {}", it.name, it.value)));
    (!words.is_empty()).then(|| words.join(", "))
}

/// The part of a line that says where an access goes. Compilers point at a load's operand, and at a store's operator.
fn subscripts(Excerpt { text, line, span }: &Excerpt) -> &str {
    let (before, own, after) = (&text[line.start..span.start], &text[span.clone()], &text[span.end..line.end]);
    let target = |text| up_to_closing(text, true);
    match own {
        "++" | "--" if !before.trim_end().ends_with([']', ')']) => up_to_closing(after, false),
        "*" => up_to_closing(after, false),
        _ if own.ends_with(['=', '+', '-']) => target(before),
        _ if own.contains(['[', '(']) && !before.ends_with('.') => own,
        // A member, or a method of what has been indexed.
        _ => target(before),
    }
}

/// One operand at the start of a text, or at its end.
fn up_to_closing(text: &str, from_end: bool) -> &str {
    let (mut depth, [opening, closing]) = (0, if from_end { ["])", "[("] } else { ["[(", "])"] });
    let ends_it = |c: char| {
        depth += i32::from(opening.contains(c)) - i32::from(closing.contains(c));
        depth < 0 || depth == 0 && ",;{}= ".contains(c)
    };
    let text = text.trim();
    match from_end {
        true => text.rfind(ends_it).map_or(text, |end| &text[end + 1..]),
        false => text.find(ends_it).map_or(text, |end| &text[..end]),
    }
}

/// What follows `name =` in a declaration.
fn initialiser<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let is_whole_word = |(at, _): &(usize, &str)| !line[..*at].ends_with(is_in_name);
    let mut values = line.match_indices(name).filter(is_whole_word).filter_map(|(at, _)| {
        line[at + name.len()..].trim_start().strip_prefix('=').filter(|rest| !rest.starts_with('='))
    });
    let (value, mut depth) = (values.next()?, 0);
    value
        .split(|c: char| {
            depth += i32::from("[(".contains(c)) - i32::from("])".contains(c));
            depth <= 0 && ",;".contains(c)
        })
        .next()
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// With their members, as in `grid.width`.
fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_name(c) && c != '.').filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subscripts_are_those_of_the_access_and_not_of_its_line() {
        for (line, own, expected) in [
            ("if (k < n) out[i * w + j] = in[k];", "= in", "out[i * w + j]"),
            ("out[i] = in[k + 1] * x;", "in[k + 1]", "in[k + 1]"),
            ("  bodies[b].mass += m[k];", "+=", "bodies[b].mass"),
            ("x = bodies[b].mass * y;", "mass", "bodies[b]."),
            ("y = *(p + i) + j;", "*", "(p + i)"),
            ("f(z); bins[b]++;", "++", "bins[b]"),
            ("++bins[b]; z = 1;", "++", "bins[b]"),
        ] {
            let start = line.find(own).unwrap();
            let length = if own == "= in" { 1 } else { own.len() };
            let excerpt = Excerpt { text: line.into(), line: 0..line.len(), span: start..start + length };
            assert_eq!(subscripts(&excerpt), expected);
        }
    }

    #[test]
    fn an_initialiser_ends_with_its_declarator() {
        assert_eq!(initialiser("int width = 3, i = f(y, w) + x, j = 2;", "i"), Some(" f(y, w) + x"));
        assert_eq!(initialiser("if (i == 2) {", "i"), None);
    }
}
