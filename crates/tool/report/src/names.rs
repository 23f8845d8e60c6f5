//! Makes C++ names, and those that SYCL and OpenMP give to kernels, short enough to read.

use quirks::dpcpp;
use quirks::libomptarget::{self, Region};

/// Template arguments longer than this say less than they cost.
const LONGEST_ARGUMENTS: usize = 48;

/// A symbol as the source spells it, without parameters. Any other name stays as it is.
pub fn readable(name: &str) -> String {
    if let Some(Region { function, line }) = Region::of_kernel(name) {
        return format!("{}::{{target:{line}}}", readable(function));
    }
    let name = libomptarget::outlined_from(name).unwrap_or(name);
    let demangled = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()?.demangle().ok()).flatten();
    let Some(demangled) = demangled else { return name.to_owned() };
    let demangled = dpcpp::without_version(&demangled).replace("(anonymous namespace)::", "");
    let mut name = demangled.strip_prefix("typeinfo name for ").unwrap_or(&demangled);
    while dpcpp::wraps_kernel(name) && name.ends_with('>') {
        let Some((_, arguments)) = name[..name.len() - 1].split_once('<') else { break };
        name = split_outside_brackets(arguments, ", ").pop().unwrap_or(arguments).trim();
    }
    let name = shortened(name);
    if name.is_empty() { demangled } else { name }
}

/// Whether a readable name is that of a lambda, or has one among its template arguments.
pub fn has_lambda(name: &str) -> bool {
    name.contains("{lambda") || name.contains("(lambda")
}

/// A readable name for a sentence, without the numbers that compilers give to lambdas.
pub fn in_words(name: &str) -> String {
    let parts = split_outside_brackets(name, "::");
    let named = parts.iter().take_while(|part| !part.starts_with("{lambda"));
    let named = Vec::from_iter(named.map(|part| match part.split_once('<') {
        Some((template, rest)) if has_lambda(rest) || rest.len() > LONGEST_ARGUMENTS => format!("{template}<...>"),
        _ => (*part).to_owned(),
    }));
    match named.len() {
        0 => "a lambda".to_owned(),
        count if count < parts.len() => format!("a lambda in `{}`", named.join("::")),
        _ => format!("`{}`", named.join("::")),
    }
}

/// A kernel by its readable name, when nothing else is known of it.
pub fn kernel_in_words(name: &str) -> String {
    let words = in_words(name);
    match words.strip_prefix("a lambda") {
        Some(place) => format!("an unnamed kernel{}", place.replacen(" in ", " of ", 1)),
        None => format!("kernel {words}"),
    }
}

/// Replaces the mangled names in a sentence.
pub fn readable_within(text: &str) -> String {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$');
    let words = text.split_inclusive(|c| !is_in_name(c)).map(|piece| {
        let word = piece.trim_end_matches(|c| !is_in_name(c));
        readable(word) + &piece[word.len()..]
    });
    words.collect()
}

/// Drops return types, parameters and the call operators of enclosing lambdas.
fn shortened(name: &str) -> String {
    // An operator's own brackets do not pair up.
    let (name, operator) = match symbolic_operator(name) {
        Some((start, end)) => (&name[..start], &name[start..end]),
        None => (name, ""),
    };
    let mut parts: Vec<String> = Vec::new();
    for part in split_outside_brackets(name, "::") {
        if part.starts_with("{lambda") {
            let number = part.rsplit_once('#').map_or("1", |(_, rest)| rest.trim_end_matches('}'));
            parts.push(format!("{{lambda#{number}}}"));
        } else if let Some(number) = part.strip_prefix("$_").and_then(|number| number.parse::<u32>().ok()) {
            parts.push(format!("{{lambda#{}}}", u64::from(number) + 1));
        } else if part.starts_with("operator()") {
            if !parts.last().is_some_and(|last| last.starts_with('{')) {
                parts.push("operator()".to_owned());
            }
        } else {
            let mut words = split_outside_brackets(split_outside_brackets(part, "(")[0], " ");
            if words.len() > 1 && words[0] != "operator" {
                parts.clear();
                words.drain(..words.len() - 1);
            }
            let word = words.join(" ");
            parts.push(match word.split_once('<') {
                Some((template, arguments)) if arguments.len() > LONGEST_ARGUMENTS => format!("{template}<...>"),
                _ => word,
            });
        }
    }
    parts.join("::") + operator
}

fn symbolic_operator(name: &str) -> Option<(usize, usize)> {
    let starts_word = |(start, _): &(usize, &str)| !name[..*start].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    name.match_indices("operator").filter(starts_word).find_map(|(start, word)| {
        let rest = &name[start + word.len()..];
        let length = rest.find(|c| !"<>=-".contains(c))?;
        rest[..length].contains(['<', '>']).then_some((start, start + word.len() + length))
    })
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0u32);
    for (at, c) in text.char_indices() {
        if depth == 0 && at >= start && text[at..].starts_with(separator) {
            parts.push(&text[start..at]);
            start = at + separator.len();
        }
        match c {
            '<' | '(' | '{' | '[' => depth += 1,
            '>' | ')' | '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_and_functions_read_as_in_the_source() {
        for (mangled, expected) in [
            ("vector_add", "vector_add"),
            ("_Znonsense", "_Znonsense"),
            ("_ZTSZ4mainE4Blur", "main::Blur"),
            ("_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE0_clES2_EUlNS0_2idILi1EEEE_", "main::{lambda#2}::{lambda#1}"),
            ("_ZTSZ3runILb1EEiRN4sycl3_V15queueEEUlNS1_2idILi1EEEE_", "run<true>::{lambda#1}"),
            ("_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ4mainE4BlurEE", "main::Blur"),
            ("_ZTSN4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1E5ScaleEE", "Scale"),
            ("_ZNK5ScaleclEi", "Scale::operator()"),
            ("_ZN4sycl3_V14freeEPvRKNS0_5queueE", "sycl::free"),
            ("_ZNSolsEi", "std::ostream::operator<<"),
            ("__omp_offloading_fe00_99a080__Z5solvePi_l24", "solve::{target:24}"),
            ("_Z5solvePi.DIR.OMP.TARGET.7.split", "solve"),
            ("main.extracted", "main"),
            ("_ZdlPv", "operator delete"),
            ("_Z14apply_operatorIdEvPT_", "apply_operator<double>"),
            ("_ZTSN6solver16laplace_operatorIfLi3EEE", "solver::laplace_operator<float, 3>"),
        ] {
            assert_eq!(readable(mangled), expected);
        }
    }

    #[test]
    fn lambdas_lose_their_numbers_in_a_sentence() {
        assert_eq!(in_words("run<true>::{lambda#1}::{lambda#1}"), "a lambda in `run<true>`");
        assert_eq!(in_words("Kokkos::parallel_for<main::{lambda(int)#3}>"), "`Kokkos::parallel_for<...>`");
        assert_eq!(in_words("Grid<float>::at"), "`Grid<float>::at`");
    }

    #[test]
    fn names_in_sentences_are_replaced() {
        assert_eq!(readable_within("kernel `_ZTSZ4mainE4Blur` reads é"), "kernel `main::Blur` reads é");
    }
}
