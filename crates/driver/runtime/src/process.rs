//! What a runtime does for its whole process, at the start and at the exit.

use std::sync::Arc;
use std::time::Duration;

use protocol::Channel;

use crate::Runtime;
use crate::schedule::Need;
use crate::watch::Watcher;

const LONGEST_START: Duration = Duration::from_secs(5);

impl Runtime {
    /// Makes this runtime the one that judges the host's accesses and frees. A process has only one such. Crashes go
    /// straight to the channel, since no other sink is safe to use then.
    pub fn watch_host(&'static self, channel: &'static Channel) {
        host::watch(channel, Arc::new(Watcher(self)));
        self.engine.migration().filter(|_| host::watch_all_accesses()).inspect(|migration| migration.allow());
    }

    /// Runs what nobody has waited for, while the program's memory is still its own.
    pub(crate) fn catch_up(&'static self) {
        // A signal handler may have interrupted the allocator, without which no thread starts.
        if !self.lock().leftovers().is_empty() && self.on_worker(Some(LONGEST_START), || ()) {
            self.on_worker(None, || self.run_leftovers(Need::Early));
        }
    }

    /// Runs what nobody has waited for, after the program's exit handlers.
    pub fn finish_commands(&'static self) {
        self.lock().begin_exit();
        if !self.lock().leftovers().is_empty() {
            // The exiting thread may have little stack left.
            self.on_worker(None, || self.run_leftovers(Need::Finished));
        }
    }

    /// The same, and then reports leaks.
    pub fn finish_process(&'static self) {
        self.finish_commands();
        if let Some(finding) = self.refused_binary.lock().take() {
            self.report(finding);
        }
        self.report_leaks();
    }
}
