//! The threads that run work-groups.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// The thread that waits for a launch is one of them.
pub fn workers() -> usize {
    static WORKERS: OnceLock<usize> = OnceLock::new();
    let available = || std::thread::available_parallelism().map_or(1, usize::from);
    *WORKERS.get_or_init(|| protocol::settings().num_threads.map_or_else(available, |wanted| wanted.max(1) as usize))
}

fn pool() -> Option<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut pool = POOL.lock();
    if pool.as_ref().is_none_or(|(process, _)| *process != std::process::id()) {
        let threads = ThreadPoolBuilder::new()
            .num_threads(workers() - 1)
            .thread_name(|number| format!("gpugrind-{number}"))
            .build()
            .ok()?;
        // A pool from before a fork has no threads to stop.
        std::mem::forget(pool.replace((std::process::id(), Arc::new(threads))));
    }
    pool.as_ref().map(|(_, threads)| threads.clone())
}

/// Runs `work` on this thread and on others, `count` times at once, or just here if there are no threads to be had.
pub fn on_each(count: usize, work: &(dyn Fn() + Sync)) {
    let Some(pool) = (count > 1).then(pool).flatten() else { return work() };
    pool.in_place_scope(|scope| {
        (1..count).for_each(|_| scope.spawn(|_| work()));
        work();
    });
}
