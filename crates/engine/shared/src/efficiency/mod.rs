//! Finds wasted memory traffic and idle lanes, from what the sub-groups of some work-groups did.
//!
//! An engine runs a sub-group in lockstep, and tells each of its *turns* at a [gauge](passes::Gauge): which lanes were
//! there, and for an access their addresses. `sampling` says which launches and groups it does that for, and which
//! turns keep their addresses. `traffic` then holds those against the profile's cache lines and banks, `lanes` the
//! counts of blocks against their loops, and `remedy` words what a `walk` of the addresses suggests.
//!
//! These are counts, not times: no cache is modelled, and a sub-group is judged by itself. Copies and fills whose
//! length is not a small constant are left out.

mod lanes;
mod remedy;
mod sampling;
mod traffic;
mod turn;
mod walk;

use protocol::{Costs, Finding, Kind};
pub use sampling::{Count, Pattern, Samples, Sampling, is_kept};

use crate::{Execution, faults};

/// The launcher wants a tenth, of all launches together. This leaves room for those that are sampled later.
const LEAST_SHARE: f64 = 0.05;

/// Sends the launcher what a launch has cost and wasted. `samples` has those of each sampled group.
pub fn report(execution: &Execution, sampling: &Sampling, samples: &[Samples]) {
    let [(lines, uncoalesced), (cycles, conflicts)] = traffic::judge(execution, sampling, samples);
    let (work, idle) = lanes::judge(execution, sampling, samples);
    let all = [
        (Kind::Uncoalesced, lines, uncoalesced),
        (Kind::BankConflict, lines + cycles, conflicts),
        (Kind::IdleLanes, work, idle),
    ];
    let mut costs = Costs { kernel: execution.kernel.info.name.clone(), totals: Vec::new(), wastes: Vec::new() };
    let complete = |(finding, waste): (Finding, f64)| {
        let finding = Finding { notes: finding.notes.iter().cloned().chain(sampling.note()).collect(), ..finding };
        (faults::of_launch(execution.kernel, execution.launch, finding), waste)
    };
    for (kind, total, wastes) in all {
        costs.totals.push((kind, total));
        costs.wastes.extend(wastes.into_iter().filter(|(_, waste)| *waste >= LEAST_SHARE * total).map(complete));
    }
    execution.kernel.setup().sink.costs(costs);
}
