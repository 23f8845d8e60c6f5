//! One way to run a test program.

use std::path::{Path, PathBuf};

use super::build::is_sycl;
use super::{Program, Run, sources_in, stem};

pub struct Case {
    pub name: String,
    pub source: PathBuf,
    pub is_silent: bool,
    argument: String,
    /// A word with two dashes is an option of gpugrind, and one with a single dash a compiler flag.
    pub switches: Vec<String>,
}

impl Case {
    pub fn new(source: &Path, argument: &str, switches: &[&str], is_silent: bool) -> Case {
        let name = [stem(source), argument].into_iter().chain(switches.iter().map(|word| word.trim_start_matches('-')));
        let name = name.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".");
        let switches = switches.iter().map(|word| word.to_string()).collect();
        Case { name, source: source.to_owned(), is_silent, argument: argument.to_owned(), switches }
    }

    /// All that the programs in `tests/programs` declare.
    pub fn declared() -> Vec<Case> {
        let mut cases = Vec::new();
        for source in sources_in("tests/programs") {
            for line in std::fs::read_to_string(&source).unwrap().lines() {
                for (prefix, is_silent) in [("// silent:", true), ("// reports:", false)] {
                    let Some(words) = line.strip_prefix(prefix).map(str::split_whitespace) else { continue };
                    let (switches, arguments): (Vec<&str>, Vec<&str>) = words.partition(|word| word.starts_with('-'));
                    let arguments = if arguments.is_empty() { vec![""] } else { arguments };
                    cases.extend(arguments.iter().map(|argument| Case::new(&source, argument, &switches, is_silent)));
                }
            }
        }
        cases
    }

    /// The fault of each program in `tests/corpus`, and its twin at both levels of optimisation.
    pub fn of_corpus() -> Vec<Case> {
        let mut cases = Vec::new();
        for source in sources_in("tests/corpus") {
            cases.extend([Case::new(&source, "", &[], true), Case::new(&source, "", &["-O2"], true)]);
            cases.extend((!stem(&source).starts_with("clean--")).then(|| Case::new(&source, "bug", &[], false)));
        }
        cases
    }

    pub fn is_sycl(&self) -> bool {
        is_sycl(&self.source)
    }

    pub fn run(&self, more: &[&str]) -> Run {
        self.run_with(more, &[])
    }

    /// With those variables in the launcher's environment.
    pub fn run_with(&self, more: &[&str], variables: &[(&str, &str)]) -> Run {
        let (options, flags): (Vec<&str>, Vec<&str>) =
            self.switches.iter().map(String::as_str).partition(|word| word.starts_with("--"));
        let arguments = Vec::from_iter(self.argument.split_whitespace());
        Program::build(&self.source, &flags).run_with(&[&options, more].concat(), &arguments, variables)
    }
}
