//! What a runtime does for its whole process, at the start and at the exit.

use std::sync::Arc;

use crate::Runtime;
use crate::watch::Watcher;

impl Runtime {
    /// Makes this runtime the one that judges the host's accesses and frees. A process has only one such.
    pub fn watch_host(&'static self) {
        host::watch(Arc::new(Watcher(self)));
    }

    /// Runs what nobody has waited for, then reports leaks.
    pub fn finish_process(&'static self) {
        if self.lock().begin_exit() {
            // The exiting thread has lost its thread-local variables, which an engine may need.
            self.on_worker(None, || self.run_leftovers());
        }
        if let Some(finding) = self.refused_binary.lock().take() {
            self.report(finding);
        }
        self.report_leaks();
    }
}
