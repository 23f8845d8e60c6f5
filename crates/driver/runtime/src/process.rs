//! The one runtime of a process, from its first use to the exit.

use std::sync::{Arc, OnceLock};

use engine::Engine;
use sys::fork::Process;

use crate::watch::Watcher;
use crate::{Profile, Runtime, contain, system};

static MAKE_ENGINE: OnceLock<fn() -> Arc<dyn Engine>> = OnceLock::new();
/// With the process that made it: a forked child has neither its threads nor its duties.
static RUNTIME: OnceLock<(&Runtime, Process)> = OnceLock::new();

/// Says which engine [`get`] is to use.
pub fn install(make_engine: fn() -> Arc<dyn Engine>) {
    MAKE_ENGINE.get_or_init(|| make_engine);
}

/// The process's runtime, with the launcher's settings.
pub fn get() -> &'static Runtime {
    let start = || {
        let settings = protocol::settings();
        let profile = Profile(settings.limits.clone());
        let engine = MAKE_ENGINE.get().expect("the driver installs an engine when it is loaded")();
        let runtime = Runtime::new(engine, vec![profile; settings.devices as usize], settings.checks, protocol::emit);
        host::watch(Arc::new(Watcher(runtime)));
        (runtime, Process::current())
    };
    RUNTIME.get_or_init(start).0
}

/// Makes the findings that are due when the process exits. Returns whether this process is the one to make them.
pub fn finish() -> bool {
    if let Some((runtime, owner)) = RUNTIME.get()
        && owner.is_current()
    {
        contain("the exit", || runtime.finish_process());
        return true;
    }
    false
}

impl Runtime {
    /// Runs what nobody has waited for, then reports leaks.
    pub fn finish_process(&'static self) {
        if self.lock().begin_exit() {
            // The exiting thread has lost its thread-local variables, which an engine may need.
            system::on_worker(None, || self.run_leftovers());
        }
        if let Some(finding) = self.refused_binary.lock().take() {
            self.report(finding);
        }
        self.report_leaks();
    }
}
