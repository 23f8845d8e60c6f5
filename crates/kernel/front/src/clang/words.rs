//! Rewrites a unit word by word, and takes lines apart.

use rustc_hash::FxHashSet;

/// Promises that a faulty program breaks, and what only matters to another target.
const DROPPED: &[&str] = &[
    "inbounds",
    "nuw",
    "nsw",
    "nusw",
    "exact",
    "disjoint",
    "nneg",
    "samesign",
    "noundef",
    "noalias",
    "nonnull",
    "signext",
    "zeroext",
    "spir_func",
    "dso_local",
    "fast",
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "unnamed_addr",
    "local_unnamed_addr",
    "dead_on_unwind",
    "writable",
    "comdat",
];
/// The same, with something in parentheses.
const DROPPED_WITH_GROUP: &[&str] = &["addrspace", "dereferenceable", "nofpclass", "range", "sret"];
/// What stands for a variable's `addrspace(3)`.
pub const LOCAL: &str = "local";
/// What opaque types become: a sampler is its bits, and an image the address of its description.
const OPAQUE: [(&str, &str); 2] = [("(\"spirv.Sampler\"", "i64"), ("(", "ptr")];

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.$".contains(c)
}

/// The length of the string, the name or the single character that a text starts with.
fn token_length(text: &str) -> usize {
    let name = |text: &str| match text.strip_prefix('"') {
        Some(rest) => rest.find('"').map_or(text.len(), |end| end + 2),
        None => text.find(|c| !is_word(c)).unwrap_or(text.len()),
    };
    match text.strip_prefix(['@', '%', '!', '#']) {
        Some(rest) => 1 + name(rest),
        None => name(text).max(text.chars().next().map_or(0, char::len_utf8)),
    }
}

pub fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let token;
        (token, text) = text.split_at(token_length(text));
        Some(token).filter(|token| !token.is_empty())
    })
}

/// The parts between commas, up to the first bracket that closes none of its own, and the text after that.
pub fn list(text: &str) -> (Vec<&str>, &str) {
    let (mut parts, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0);
    for token in tokens(text) {
        match token {
            "(" | "[" | "{" | "<" => depth += 1,
            ")" | "]" | "}" | ">" if depth == 0 => break,
            ")" | "]" | "}" | ">" => depth -= 1,
            "," if depth == 0 => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
        at += token.len();
    }
    parts.extend(Some(text[start..at].trim()).filter(|last| !last.is_empty()));
    (parts, text.get(at + 1..).unwrap_or_default())
}

/// The type that a text starts with, and the rest.
pub fn split_type(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let rest = text.strip_prefix(['[', '{', '<']).map_or_else(|| &text[token_length(text)..], |inner| list(inner).1);
    (&text[..text.len() - rest.len()], rest.trim_start())
}

/// The first global name in a line, without its sign.
pub fn symbol(line: &str) -> Option<&str> {
    tokens(line).find_map(|token| token.strip_prefix('@')).map(|name| name.trim_matches('"'))
}

/// The word that follows another.
pub fn word_after<'a>(line: &'a str, word: &str) -> Option<&'a str> {
    tokens(line).filter(|token| *token != " ").skip_while(|token| *token != word).nth(1)
}

/// The lines of a unit. `nodes` counts the numbers that metadata has taken so far.
pub fn normalize(unit: &str, number: usize, nodes: &mut u64) -> Vec<String> {
    let is_own = |line: &&str| tokens(line).take(6).any(|word| word == "internal" || word == "private");
    let own = unit.lines().filter(|line| line.starts_with(['@', 'd'])).filter(is_own);
    let own = own.filter_map(|line| tokens(line).find(|token| token.starts_with('@')));
    let types = unit.lines().filter(|line| line.starts_with('%')).filter_map(|line| tokens(line).next());
    let renamed: FxHashSet<&str> = own.chain(types).collect();
    let first_node = *nodes;
    let rewrite = |line: &str| {
        let (mut text, mut rest) = (String::with_capacity(line.len()), line);
        let is_metadata = line.starts_with('!');
        while let Some(token) = tokens(rest).next() {
            rest = &rest[token.len()..];
            match token {
                ";" => break,
                _ if let Some(node) = token.strip_prefix('!').and_then(|node| node.parse::<u64>().ok()) => {
                    *nodes = (*nodes).max(first_node + node + 1);
                    text += &format!("!{}", first_node + node);
                }
                _ if renamed.contains(token) => {
                    text += &format!("{}\"{}.{number}\"", &token[..1], token[1..].trim_matches('"'))
                }
                // Later versions call it otherwise.
                "DW_CC_LLVM_OpenCLKernel" => text += "DW_CC_normal",
                _ if is_metadata => text += token,
                "addrspacecast" => text += "bitcast",
                "spir_kernel" if !line.starts_with("define") => {}
                "target" if let Some((_, stand_in)) = OPAQUE.iter().find(|(start, _)| rest.starts_with(start)) => {
                    text += stand_in;
                    rest = list(&rest[1..]).1;
                }
                _ if DROPPED_WITH_GROUP.contains(&token) && rest.starts_with('(') => {
                    if line.starts_with('@') && rest.starts_with("(3) global") {
                        text += LOCAL;
                    }
                    rest = list(&rest[1..]).1;
                }
                _ if DROPPED.contains(&token) && !rest.starts_with(':') => {}
                _ if token.strip_prefix('#').is_some_and(|group| group.parse::<u32>().is_ok()) => {}
                "," if rest.starts_with(" !") && !rest.starts_with(" !dbg") && !line.contains("dbg_") => {
                    rest = &rest[tokens(rest).take(4).map(str::len).sum()..];
                }
                _ => text += token,
            }
        }
        text
    };
    unit.lines().map(rewrite).filter(|line| !line.trim().is_empty()).collect()
}
