//! Devices, allocations, queues and events, with the checks on commands and on the host.
//!
//! The API crates translate calls into these terms, and an [`Engine`] runs the kernels. The module `schedule` says
//! when commands run and what orders them, and `watch` how the host is kept away from their memory.

pub mod binary;
mod caller;
mod command;
mod error;
pub mod image;
mod launch;
mod memory;
mod pool;
mod process;
mod profile;
mod program;
mod reservation;
mod restriction;
mod schedule;
mod selection;
mod system;
mod trace;
mod transfer;
mod watch;

use std::sync::Arc;
use std::time::Duration;

pub use command::{Command, Extent, Region};
use engine::Engine;
pub use error::{Cause, Error, contain};
use memory::Allocations;
pub use memory::Release;
use parking_lot::{Condvar, Mutex, RwLock};
pub use profile::Profile;
pub use protocol::activity::now;
use protocol::{Checks, Finding, Limits, Setup};
pub use reservation::{Physical, VIRTUAL_PAGE};
pub use restriction::Restriction;
use schedule::Schedule;
pub use schedule::{Event, Order, Patience, Queue, Times};
pub use trace::tracing_commands;

pub struct Runtime {
    engine: Arc<dyn Engine>,
    checks: Checks,
    devices: Vec<Profile>,
    setup: Setup,
    /// Never held while the schedule is being locked.
    allocations: RwLock<Allocations>,
    mappings: Mutex<reservation::Mappings>,
    schedule: Mutex<Schedule>,
    /// Tells waiting threads that a command has run, or that an event has got somebody to signal it.
    progress: Condvar,
    /// A native binary that was refused and that no SPIR-V has followed yet.
    refused_binary: Mutex<Option<Finding>>,
    selector: Mutex<selection::Selector>,
}

impl Runtime {
    /// A runtime lasts as long as the process, because signal handlers and exit handlers use it.
    pub fn new(engine: Arc<dyn Engine>, setup: Setup) -> &'static Runtime {
        Box::leak(Box::new(Runtime {
            engine,
            checks: setup.settings.checks,
            devices: vec![Profile(setup.settings.limits.clone()); setup.settings.devices as usize],
            setup,
            allocations: RwLock::default(),
            schedule: Mutex::default(),
            progress: Condvar::new(),
            mappings: Mutex::default(),
            refused_binary: Mutex::default(),
            selector: Mutex::default(),
        }))
    }

    /// A device is known by its position here.
    pub fn devices(&self) -> &[Profile] {
        &self.devices
    }

    pub fn profile(&self, device: u32) -> &Profile {
        &self.devices[device as usize]
    }

    fn contain<T>(&self, place: &str, work: impl FnOnce() -> T) -> Option<T> {
        contain(self.setup.sink, place, work)
    }

    /// Runs commands on a new thread. Returns whether they ended in time; otherwise they go on.
    fn on_worker(&'static self, limit: Option<Duration>, work: impl FnOnce() + Send + 'static) -> bool {
        sys::thread::run_aside(limit, || _ = self.contain("a command", work))
    }

    /// Adds to a finding about a limit which of the built-in profiles `fits` accepts.
    fn with_fitting_profiles(&self, mut finding: Finding, fits: impl Fn(&Limits) -> bool) -> Finding {
        finding.notes.extend(protocol::fitting_profiles(&self.setup.settings.profiles, fits));
        finding
    }

    fn report(&self, finding: Finding) {
        self.setup.sink.emit(finding);
    }

    fn report_memory(&self, finding: Finding) {
        if self.checks.memory {
            self.report(finding);
        }
    }

    fn report_race(&self, finding: Finding) {
        if self.checks.races {
            self.report(finding);
        }
    }
}

/// "1 byte" or "4 bytes".
fn byte_count(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
