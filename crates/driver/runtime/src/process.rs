//! What a runtime does for its whole process, at the start and at the exit.

use std::sync::Arc;

use protocol::Channel;

use crate::Runtime;
use crate::watch::Watcher;

impl Runtime {
    /// Makes this runtime the one that judges the host's accesses and frees. A process has only one such. Crashes go
    /// straight to the channel, since no other sink is safe to use then.
    pub fn watch_host(&'static self, channel: &'static Channel) {
        host::watch(channel, Arc::new(Watcher(self)));
        self.engine.migration().filter(|_| host::watch_all_accesses()).inspect(|migration| migration.allow());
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
