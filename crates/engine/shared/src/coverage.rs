//! Hands on what a kernel's counters of coverage have counted.

use protocol::coverage::Visits;
use protocol::{HostStack, Remark};

use crate::CoreKernel;

impl CoreKernel {
    /// After a launch, with the work-items of each of its counters.
    pub fn add_visits(&self, visits: &[u64]) {
        let Some(points) = &self.points else { return };
        let sink = self.setup().sink;
        let tell = |visits: &dyn Fn(usize) -> Visits| {
            let points = points.iter().map(|(point, counter)| (point.clone(), visits(*counter as usize)));
            sink.cover(&Vec::from_iter(points), &HostStack::default());
        };
        let take = || {
            if self.prepared.locations.is_empty() {
                sink.remark(Remark::KernelWithoutLines);
            }
            sink.take_counters(visits.len())
                .inspect(|counters| tell(&|counter| Visits::OnBoard(counters.first + counter)))
        };
        match self.counters.get_or_init(take) {
            Some(counters) => counters.add(visits),
            None => tell(&|counter| Visits::Counted(visits[counter])),
        }
    }
}
