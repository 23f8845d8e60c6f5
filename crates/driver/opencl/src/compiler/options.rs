//! The options of a build, as arguments that both clang and `clang -cc1` take.
//!
//! Options that allow fast arithmetic change no code.

const PASSED: &[&str] =
    &["-w", "-cl-uniform-work-group-size", "-cl-single-precision-constant", "-cl-fp32-correctly-rounded-divide-sqrt"];
/// They allow an optimisation, or ask for what is done anyway.
const IGNORED: &[&str] = &[
    "-g",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-denorms-are-zero",
    "-cl-unsafe-math-optimizations",
    "-cl-kernel-arg-info",
    "-cl-no-subgroup-ifp",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
];

/// The error is for the build log.
pub fn arguments(options: &str) -> Result<Vec<String>, String> {
    let words = shlex::split(options).ok_or("a quotation in the options is not closed")?;
    let (mut words, mut arguments) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let is_one_of = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
        match word.as_str() {
            "-D" | "-I" | "-U" | "-include" => {
                let value = words.next().ok_or_else(|| format!("the option `{word}` needs a value"))?;
                arguments.extend([word, value]);
            }
            "-cl-fast-relaxed-math" => arguments.push("-D__FAST_RELAXED_MATH__=1".into()),
            "-cl-finite-math-only" => {}
            "-cl-std=CL1.0" | "-cl-std=CL1.1" | "-cl-std=CL1.2" | "-cl-std=CL2.0" | "-cl-std=CL3.0" => {
                arguments.push(word)
            }
            known if PASSED.contains(&known) || is_one_of(&["-D", "-I", "-U", "-W"]) => arguments.push(word),
            known if IGNORED.contains(&known) || is_one_of(&["-cl-intel-", "-ze-"]) => {}
            _ => return Err(format!("`{word}` is not a build option")),
        }
    }
    Ok(arguments)
}
