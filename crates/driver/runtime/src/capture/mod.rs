//! Saves a launch as it was before it ran, and runs a saved one again.
//!
//! Whether a launch has a finding is known only afterwards. So before each, the bytes that it may write are copied, and
//! `snapshot` puts the rest together if it turns out to be wanted. A launch that the user's filters choose is saved at
//! once. `describe` writes the file, which the launcher completes, and `replay` is its inverse.

mod describe;
mod replay;
mod snapshot;

use engine::{Kernel, Launch};
use protocol::{Finding, Kind, Role, Selection};
use snapshot::{Snapshot, Subject};

use crate::{Command, Runtime};

/// Of one process, so that a filter which is too wide does not fill the disk.
const MOST_CHOSEN: u64 = 100;

impl Runtime {
    /// Lets `run` run a checked launch, and saves that if the settings ask for it.
    pub(crate) fn capturing<T>(
        &self,
        command: &Command,
        kernel: &dyn Kernel,
        launch: &Launch,
        run: impl FnOnce() -> T,
    ) -> T {
        let (settings, sink, name) = (self.setup.settings, self.setup.sink, &kernel.info().name);
        let Some((capturing, kernel)) = settings.capturing.as_ref().zip(kernel.capturable()) else { return run() };
        let subject = Subject { runtime: self, capturing, command, name, kernel, launch };
        // Only one launch runs at a time.
        let mut captures = std::mem::take(&mut *self.captures.lock());
        let before = Snapshot::take(subject, &mut captures.spare);
        let is_filtered = settings.selection != Selection::default();
        captures.chosen += u64::from(is_filtered);
        let is_chosen = is_filtered && captures.chosen <= MOST_CHOSEN;
        if is_chosen {
            subject.save(&before);
        } else if captures.chosen == MOST_CHOSEN + 1 {
            let reason =
                format!("the filters have chosen {MOST_CHOSEN} already, so only those with a new finding follow");
            subject.refuse(&reason, "choose fewer with --launch-skip and --launch-count");
        }
        let (news, result) = (sink.news(), run());
        if !is_chosen && sink.news() != news {
            subject.save(&before);
        }
        captures.spare.extend(before.into_iter().flat_map(Snapshot::into_room));
        *self.captures.lock() = captures;
        result
    }
}

impl Subject<'_> {
    fn save(self, before: &Result<Snapshot, u64>) {
        let memory = before.as_ref().map_err(|bytes| *bytes).and_then(|before| Ok((before, before.reach(self)?)));
        match memory {
            Ok((_, reach)) if reach.iter().any(|it| !engine::CAPTURED_ADDRESSES.contains(&it.address)) => {
                self.refuse(
                    "something else in the process has the addresses that a replay uses",
                    "run without other tools",
                );
            }
            Ok((before, reach)) => match describe::write(self, before, &reach) {
                Ok(draft) => self.runtime.setup.sink.captured(draft),
                Err(error) => self.refuse(&format!("cannot write it: {error}"), "check the directory of --capture"),
            },
            Err(bytes) => {
                let most = self.capturing.most_bytes;
                self.refuse(
                    &format!("it can reach {bytes} bytes of memory, and the limit is {most}"),
                    "--capture-limit raises the limit",
                );
            }
        }
    }

    fn refuse(self, reason: &str, help: &str) {
        let finding = Finding::warning(Kind::Unsupported, format!("a launch is not captured: {reason}")).help(help);
        let finding = finding.at(Role::Launch, self.launch.stack.clone(), "launched here");
        self.runtime.report(Finding { kernel: Some(self.name.into()), ..finding });
    }
}
