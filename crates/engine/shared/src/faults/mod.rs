//! Turns what a launch has tallied into findings.
//!
//! While a launch runs, a fault costs only a count in the [`Tally`]. All words, names and source lines are found here
//! at its end, once for each instruction and kind of fault. The work-item with the lowest id stands for all, so a
//! report does not depend on the order in which they ran.

mod access;
mod case;
mod control;
mod elements;
mod hindsight;
mod openmp;
mod probe;
mod race;
mod stall;
mod tally;
mod ties;
mod unwritten;

use case::Case;
pub(crate) use case::{plural, verb};
use engine::Launch;
use protocol::{Finding, KernelMarks, Kind, Role};

use crate::dialect::Axes;
use crate::{CoreKernel, Execution};

pub use stall::{Stall, Wait};
pub use tally::{Conflict, Detail, Elsewhere, Entry, Item, Key, Problem, Subject, Tally, What};

/// A finding for each entry that the launch's checks ask for, in the order of the sites. `interruption` is the reason
/// for which it was told to end, if it was.
pub fn findings(execution: &Execution, tally: Tally, interruption: Option<&str>) -> Vec<Finding> {
    let mut entries: Vec<(Key, Entry)> = tally.entries.into_iter().collect();
    let of_lockstep =
        Vec::from_iter(entries.iter().map(|(key, _)| *key).filter(|key| race::lockstep_orders(key.what, &entries)));
    if execution.kernel.setup().settings.assumes_lockstep {
        entries.retain(|(key, _)| !of_lockstep.contains(key));
    }
    // Of the races on one array, the first speaks for all.
    entries.sort_by_cached_key(|(key, _)| (of_lockstep.contains(key), key.site, format!("{:?}", key.what)));
    let spinning = entries.iter().any(|(key, _)| key.what == What::Interrupted);
    let (all, mut findings) = (&entries, Vec::new());
    let mut emit = |finding: Finding| findings.push(of_launch(execution.kernel, execution.launch, finding));
    for (key, entry) in all.iter().filter(|(key, _)| is_wanted(execution, key.what) && !race::is_outranked(key, all)) {
        let case = Case { execution, key: *key, entry };
        let mut finding = match key.what {
            What::Access { access, problem } => case.faulty_access(access, problem, tally.retired, all),
            What::Race { access, other, same_value, .. } => {
                case.race([access, other], same_value, of_lockstep.contains(key))
            }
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
        finding.ties = case.ties(all);
        emit(case.with_counts(finding));
    }
    if let Some(reason) = interruption.filter(|_| !spinning && tally.cut_short) {
        let finding = Finding::error(Kind::Deadlock, format!("{reason} while this kernel was running"));
        emit(finding.note("its work-groups were finishing, so it was slow and not stuck"));
    }
    if tally.ticks_ran_out {
        let message = "a work-group passed more barriers than can be counted, and its later races are not looked for";
        emit(Finding::warning(Kind::Unsupported, message));
    }
    findings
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
    let (geometry, ir::Kernel { name, defined, .. }) = (&launch.geometry, &kernel.prepared.kernel);
    let size = |sizes: [u64; 3]| Axes::of(name, geometry).size(sizes);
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
    let kernel_marks = KernelMarks {
        label: launch.label.as_deref().map(str::to_owned),
        defined: defined.as_ref().map(crate::kernel::frame),
    };
    Finding { kernel: Some(name.clone()), kernel_marks, ..finding }
}
