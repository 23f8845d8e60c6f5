//! Turns what a launch has tallied into findings.
//!
//! While a launch runs, a fault costs only a count in the [`Tally`]. All words, names and source lines are found here
//! at its end, once for each instruction and kind of fault. The work-item with the lowest id stands for all, so a
//! report does not depend on the order in which they ran.

mod access;
mod case;
mod control;
mod openmp;
mod probe;
mod race;
mod stall;
mod tally;
mod unwritten;

use case::{Case, list, plural, verb};
use engine::Launch;
use protocol::{Finding, Kind, Role};

use crate::{CoreKernel, Execution};

pub use stall::{Stall, Wait};
pub use tally::{Conflict, Detail, Elsewhere, Entry, Item, Key, Problem, Subject, Tally, What};

/// Emits a finding for each entry that the launch's checks ask for, in the order of the sites. `interruption` is the
/// reason for which it was told to end, if it was.
pub fn report(execution: &Execution, tally: Tally, interruption: Option<&str>, emit: &mut dyn FnMut(Finding)) {
    let mut entries: Vec<(Key, Entry)> = tally.entries.into_iter().collect();
    entries.sort_by_cached_key(|(key, _)| (key.site, format!("{:?}", key.what)));
    let spinning = entries.iter().any(|(key, _)| key.what == What::Interrupted);
    let all = &entries;
    for (key, entry) in all.iter().filter(|(key, _)| is_wanted(execution, key.what) && !race::is_outranked(key, all)) {
        let case = Case { execution, key: *key, entry };
        let mut finding = match key.what {
            What::Access { access, problem } => case.faulty_access(access, problem, tally.retired),
            What::Race { access, other, same_value } => case.race(access, other, same_value),
            What::Unwritten(usage) => case.unwritten(usage),
            What::Probe if let Some(finding) = case.probe(all) => finding,
            What::Probe => continue,
            What::Divergence => case.divergence(),
            What::BadFormat => case.bad_format(),
            What::StackOverflow => case.stack_overflow(),
            What::Interrupted => case.interrupted(interruption.unwrap_or("interrupted")),
        };
        finding.count = entry.work_items;
        finding.discriminator = Some(case.discriminator());
        emit(of_launch(execution.kernel, execution.launch, case.with_counts(finding)));
    }
    if let Some(reason) = interruption.filter(|_| !spinning && tally.cut_short) {
        let finding = Finding::error(Kind::Deadlock, format!("{reason} while this kernel was running"));
        emit(of_launch(
            execution.kernel,
            execution.launch,
            finding.note("its work-groups were finishing, so it was slow and not stuck"),
        ));
    }
    if tally.ticks_ran_out {
        let message = "a work-group passed more barriers than can be counted, and its later races are not looked for";
        emit(of_launch(execution.kernel, execution.launch, Finding::warning(Kind::Unsupported, message)));
    }
}

fn is_wanted(execution: &Execution, what: What) -> bool {
    let checks = execution.launch.checks;
    match what {
        What::Unwritten(_) => checks.uninitialized,
        What::Access { access, .. } if execution.kernel.prepared.accesses[access as usize].is_witness => false,
        What::Access { .. } | What::BadFormat => checks.memory,
        _ => true,
    }
}

/// Adds the kernel, and where it was launched unless the finding shows that.
pub fn of_launch(kernel: &CoreKernel, launch: &Launch, finding: Finding) -> Finding {
    let geometry = &launch.geometry;
    let axes = (0..3).rfind(|axis| geometry.global_size()[*axis] > 1).unwrap_or(0) + 1;
    let size = |sizes: [u64; 3]| sizes[..axes].iter().map(u64::to_string).collect::<Vec<_>>().join(" x ");
    let label = match geometry.global_size() {
        [1, 1, 1] => "launched here: 1 work-item".to_owned(),
        global => format!(
            "launched here: {} work-items in groups of {}",
            size(global),
            size(geometry.group_size.map(u64::from))
        ),
    };
    let is_shown = finding.stacks.iter().any(|stack| stack.role == Role::Launch);
    let finding = if is_shown { finding } else { finding.at(Role::Launch, launch.stack.clone(), label) };
    Finding { kernel: Some(kernel.prepared.kernel.name.clone()), ..finding }
}
