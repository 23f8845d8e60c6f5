//! Root barriers, at which all work-groups of a launch meet.

use engine_shared::faults::{Detail, Elsewhere, What};
use ir::{Scope, SiteKind};

use super::Worker;
use super::gang::Status;

/// Lets the groups at the earliest root barrier go on, and gives their positions. Each of `workers` waits at one or has
/// finished. As within a group, those that came go on without the others, so a wrong barrier never hangs a launch.
pub(super) fn meet(workers: &mut [Worker]) -> Vec<usize> {
    let Some(site) = workers.iter().filter_map(Worker::root_site).min() else { return Vec::new() };
    let present: Vec<usize> = (0..workers.len()).filter(|at| workers[*at].root_site() == Some(site)).collect();
    if present.len() < workers.len() {
        diverged(workers, site, &present);
    }
    let run = workers[0].run;
    let orders = matches!(run.code.sites[site as usize].kind, SiteKind::Barrier { fence, .. } if fence.global);
    let time = workers.iter().map(|worker| worker.detector.clock.latest()).max().unwrap_or(0);
    for at in &present {
        workers[*at].at_root_barrier = None;
        if orders && run.watches_any {
            workers[*at].detector.clock.root_barrier(time);
        }
    }
    present
}

fn diverged(workers: &mut [Worker], site: u32, present: &[usize]) {
    let is_explained = |worker: &Worker| {
        worker.shown_waiting.contains(&site) || worker.gangs.iter().any(|gang| gang.status == Status::Retired)
    };
    if workers.iter().any(is_explained) {
        return;
    }
    let other = workers.iter().filter_map(Worker::root_site).filter(|other| *other != site).min();
    workers[0].shown_waiting.extend(other);
    let mut arrived = Vec::from_iter(present.iter().map(|at| workers[*at].number as u32));
    arrived.sort_unstable();
    let detail = Detail::Divergence {
        group: Scope::Device,
        arrived,
        expected: 0..workers.len() as u32,
        elsewhere: other.map_or(Elsewhere::Finished, Elsewhere::Waiting),
    };
    let first = &mut workers[present[0]];
    let call = first.call_of(first.at_root_barrier.unwrap_or(0));
    first.note(&call, call.mask.trailing_zeros() as usize, What::Divergence, || detail);
}

impl Worker<'_> {
    fn root_site(&self) -> Option<u32> {
        self.at_root_barrier.map(|gang| self.fibers.gang(gang).site)
    }
}
