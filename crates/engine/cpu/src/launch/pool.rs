//! The threads that run work-groups.

use std::sync::OnceLock;

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use sys::fork::PerProcess;

/// The thread that waits for a launch is one of them.
pub fn workers() -> usize {
    static WORKERS: OnceLock<usize> = OnceLock::new();
    let available = || std::thread::available_parallelism().map_or(1, usize::from);
    *WORKERS.get_or_init(|| protocol::settings().num_threads.map_or_else(available, |wanted| wanted.max(1) as usize))
}

fn pool() -> Option<&'static ThreadPool> {
    static POOL: PerProcess<Option<ThreadPool>> = PerProcess::empty();
    let builder = || ThreadPoolBuilder::new().num_threads(workers() - 1);
    POOL.get_or_init(|| builder().thread_name(|number| format!("gpugrind-{number}")).build().ok()).as_ref()
}

/// Runs `work` on this thread and on others, `count` times at once, or just here if there are no threads to be had.
pub fn on_each(count: usize, work: &(dyn Fn() + Sync)) {
    let Some(pool) = (count > 1).then(pool).flatten() else { return work() };
    pool.in_place_scope(|scope| {
        (1..count).for_each(|_| scope.spawn(|_| work()));
        work();
    });
}
