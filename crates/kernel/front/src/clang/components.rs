//! clang assigns to some components of a vector by loading it, changing it and storing all of it. Neither that read
//! nor the writes of the other components are the program's, so they must not be checked.

use super::words;

/// The lines from the load to the store.
const LONGEST: usize = 4;

/// The operands of an instruction of that name, and what it defines.
fn instruction<'a>(line: &'a str, name: &str) -> Option<(&'a str, Vec<&'a str>)> {
    let (result, rest) = line.trim().split_once(" = ").unwrap_or(("", line.trim()));
    let rest = rest.strip_prefix(name)?.trim_start();
    Some((result, words::list(rest.strip_prefix("volatile ").unwrap_or(rest)).0))
}

/// The indices of the components in which a line's result differs from `old`.
fn changed(line: &str, old: &str, count: usize) -> Option<Vec<String>> {
    let is_old = |operand: &str| words::split_type(operand).1 == old;
    if let Some((_, operands)) = instruction(line, "insertelement") {
        return is_old(operands.first()?).then(|| Some(vec![operands.get(2)?.to_string()]))?;
    }
    let (_, operands) = instruction(line, "shufflevector")?;
    let keeps = is_old(operands.first()?);
    let mask = words::list(words::split_type(operands.get(2)?).1.strip_prefix('<')?).0;
    let mut indices = Vec::new();
    for (index, source) in mask.iter().enumerate() {
        match source.strip_prefix("i32 ")?.parse::<usize>().ok()? {
            source if !keeps || source >= count => indices.push(format!("i32 {index}")),
            source if source == index => {}
            _ => return None,
        }
    }
    Some(indices)
}

/// Takes the lines up to a store. Gives where the load is, and what replaces the load and the store.
fn narrowed(lines: &[String], is_private: &impl Fn(&str) -> bool) -> Option<(usize, String, String)> {
    let [.., producer, store] = lines else { return None };
    let (_, operands) = instruction(store, "store")?;
    let ([value, pointer], (ty, name)) = (*operands.first_chunk()?, words::split_type(operands.first()?));
    let (count, element) = ty.strip_prefix('<')?.strip_suffix('>')?.split_once(" x ")?;
    if is_private(words::split_type(pointer).1) || !producer.trim().starts_with(&format!("{name} = ")) {
        return None;
    }
    let is_rearranging = |line: &String| line.contains(" = shufflevector ") || line.contains(" = insertelement ");
    let at = (lines.len().saturating_sub(LONGEST)..lines.len() - 1).rfind(|at| !is_rearranging(&lines[*at]))?;
    let (old, _) = instruction(&lines[at], "load").filter(|(_, operands)| operands.starts_with(&[ty, pointer]))?;
    let uses = |lines: &[String]| lines.iter().flat_map(|line| words::tokens(line)).filter(|word| *word == old).count();
    if uses(&lines[at + 1..])
        != usize::from(producer.contains(&format!("{ty} {old},")) && !producer.contains(&format!(", {ty} {old},")))
    {
        return None;
    }
    let place = words::word_after(store, "!dbg").map(|place| format!(", !dbg {place}")).unwrap_or_default();
    let how = if store.contains("store volatile") { "store volatile" } else { "store" };
    let write = |(number, index): (usize, String)| {
        let part = format!("%part.{}.{number}", lines.len());
        format!(
            "  {part}.value = extractelement {value}, {index}\n  {part} = getelementptr {element}, {pointer}, {index}\n\
             {how} {element} {part}.value, ptr {part}, align 1{place}\n"
        )
    };
    let stores = changed(producer, old, count.parse().ok()?)?.into_iter().enumerate().map(write).collect();
    Some((at, format!("{old} = bitcast {ty} zeroinitializer to {ty}"), stores))
}

/// Private variables stay as they are: nobody else sees them, and whole accesses let them leave memory.
pub fn narrow_stores(body: &[String], is_private: impl Fn(&str) -> bool) -> Vec<String> {
    let mut lines = body.to_vec();
    for end in 0..body.len() {
        if let Some((at, load, stores)) = narrowed(&body[..=end], &is_private) {
            (lines[at], lines[end]) = (load, stores);
        }
    }
    lines
}
