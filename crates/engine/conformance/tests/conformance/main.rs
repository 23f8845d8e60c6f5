//! Both engines have to compute what `ir`'s interpreter computes, and find what it finds.
//!
//! They get the launches of the file tests, generated kernels, and every operation on the values at the edges of its
//! type. The CPU engine takes each at several widths: as tuned code, as quick code, and with a change from one to the
//! other. Without an NVIDIA GPU, the CUDA engine's tests are ignored. That engine has no root groups.
//!
//! The interpreter sees no race and has no images, so those are left to each engine's own tests and to the programs.

mod operations;
mod patterns;
mod subject;

use std::collections::BTreeSet;

use filetests::{Launch, Outcome, all_files, random};
use ir::Kernel;
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use protocol::{Finding, Kind, Trace};
use subject::Subject;

fn line_of(finding: &Finding) -> u32 {
    match finding.stacks.first().map(|stack| &stack.trace) {
        Some(Trace::Source(frames)) => frames.first().and_then(|frame| frame.line).unwrap_or(0),
        _ => 0,
    }
}

fn agrees(subject: Subject, kernel: &Kernel, launch: &Launch) -> Result<(), String> {
    let expected = Outcome::of_interpreter(kernel, launch)?;
    let (buffers, mut findings) = subject.run(kernel, launch)?;
    if buffers != expected.buffers {
        let found = Outcome { buffers, sightings: Vec::new() }.describe(kernel, launch);
        return Err(format!("the engine computes\n{found}and the interpreter\n{}", expected.describe(kernel, launch)));
    }
    findings.retain(|finding| finding.kind != Kind::DataRace);
    let found = BTreeSet::from_iter(findings.iter().map(|finding| (line_of(finding), finding.kind)));
    let sighted = BTreeSet::from_iter(expected.sightings.iter().filter_map(|it| Some((it.line, it.kind?))));
    if found != sighted {
        return Err(format!("the engine finds {found:?}\nand the interpreter {sighted:?}\n{findings:#?}"));
    }
    for finding in &findings {
        let same = expected.sightings.iter().filter(|it| (it.line, it.kind) == (line_of(finding), Some(finding.kind)));
        let wordings = Vec::from_iter(same.flat_map(|it| &it.wordings));
        if !wordings.is_empty() && !wordings.contains(&&finding.message) {
            return Err(format!("the engine says `{}`, and the interpreter one of {wordings:#?}", finding.message));
        }
    }
    Ok(())
}

fn main() {
    let refusal = engine_cuda::refusal();
    let mut trials = Vec::new();
    for subject in Subject::ALL {
        let mut add = |name: String, test: Box<dyn FnOnce() -> Result<(), String> + Send>| {
            let refusal = refusal.clone().filter(|_| subject == Subject::Cuda);
            trials.push(Trial::ignorable_test(format!("{subject}::{name}"), move || match refusal {
                Some(reason) => Ok(Completion::ignored_with(reason)),
                None => test().map(|()| Completion::Completed).map_err(Failed::from),
            }));
        };
        for file in all_files().unwrap() {
            for (number, launch) in (1..).zip(file.launches().unwrap()) {
                let kernel = file.parsed().unwrap().kernel;
                if subject == Subject::Cuda && kernel.features().root_barriers {
                    continue;
                }
                add(format!("{}::{number}", file.name), Box::new(move || agrees(subject, &kernel, &launch)));
            }
        }
        for seed in random::seeds(24) {
            let test = move || agrees(subject, &random::kernel(seed), &random::launch(seed));
            add(format!("generated::{seed}"), Box::new(test));
        }
        for seed in random::seeds(56).filter(|_| subject != Subject::Cuda) {
            for (name, (kernel, launch)) in
                [("strides", patterns::strides(seed)), ("meetings", patterns::meetings(seed))]
            {
                add(format!("{name}::{seed}"), Box::new(move || agrees(subject, &kernel, &launch)));
            }
        }
        for ty in operations::TYPES {
            add(format!("operations::{ty}"), Box::new(move || operations::agree(subject, ty)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
