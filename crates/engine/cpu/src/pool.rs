//! The threads that run work-groups.

use std::sync::LazyLock;

use protocol::Settings;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use sys::fork::PerProcess;

/// The thread that waits for a launch is one of them.
pub fn threads(settings: &Settings) -> usize {
    static AVAILABLE: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    settings.num_threads.map_or_else(|| *AVAILABLE, |wanted| wanted.max(1) as usize)
}

/// The first engine that needs threads says how many the process gets.
fn pool(settings: &Settings) -> Option<&'static ThreadPool> {
    static POOL: PerProcess<Option<ThreadPool>> = PerProcess::empty();
    let builder = || ThreadPoolBuilder::new().num_threads(threads(settings) - 1);
    POOL.get_or_init(|| builder().thread_name(|number| format!("gpugrind-{number}")).build().ok()).as_ref()
}

/// Runs `work` on this thread and on others, `count` times at once, or just here if there are no threads to be had.
pub fn on_each(settings: &Settings, count: usize, work: &(dyn Fn() + Sync)) {
    let Some(pool) = (count > 1).then(|| pool(settings)).flatten() else { return work() };
    pool.in_place_scope(|scope| {
        (1..count).for_each(|_| scope.spawn(|_| work()));
        work();
    });
}

/// How many threads can take part in a launch, its caller included.
pub fn size(settings: &Settings) -> usize {
    1 + (threads(settings) > 1).then(|| pool(settings)).flatten().map_or(0, ThreadPool::current_num_threads)
}

/// Below [`size`]. A launch's caller has zero.
pub fn thread_number() -> usize {
    rayon_core::current_thread_index().map_or(0, |number| number + 1)
}
