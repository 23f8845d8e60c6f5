//! Puts threads to a launch that has been planned.
//!
//! A kernel's last launch says how long this one will take. If that is less than waking a thread, the caller begins
//! alone, and gets help only when the guess proves wrong.

use std::time::{Duration, Instant};

use crate::run::Run;
use crate::{pool, worker};

/// A launch this short is over before another thread could wake up.
const SHORT: Duration = Duration::from_micros(40);

/// Gives the time that it took.
pub fn execute(run: &Run) -> Duration {
    let (started, items, was_quick) = (Instant::now(), run.tiling.items(), run.code.is_quick());
    let expects_short = run.kernel.has_run() && run.kernel.expected_time(items) < SHORT;
    // A group that waits for a later one would keep the caller from ever getting help.
    if run.threads > 1 && expects_short && !run.kernel.prepared.needs.idles {
        worker::work(run, &|| started.elapsed() < 2 * SHORT);
    }
    if run.has_groups_left() {
        pool::on_each(run.kernel.setup().settings, run.threads, &|| worker::work(run, &|| true));
    }
    let time = started.elapsed();
    run.kernel.record_time(time, items, was_quick && !run.code.is_quick());
    time
}
