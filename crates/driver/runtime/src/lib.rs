//! Devices, allocations, queues and events, with the checks on commands and on the host.
//!
//! The API crates translate calls into these terms, and an [`Engine`] runs the kernels. The module `schedule` says
//! when commands run and what orders them, and `watch` how the host is kept away from their memory.

pub mod binary;
mod caller;
mod command;
mod error;
pub mod handle;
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
pub mod trace;
mod transfer;
mod watch;

use std::sync::Arc;

pub use command::{Command, Extent, Region};
use engine::Engine;
pub use error::{Cause, Error, contain, report_failed_call};
use memory::Allocations;
pub use memory::{Release, report_unreleased};
use parking_lot::{Condvar, Mutex, RwLock};
pub use process::{finish, get, install};
pub use profile::Profile;
pub use protocol::activity::now;
use protocol::{Checks, Finding};
pub use reservation::{Physical, VIRTUAL_PAGE};
pub use restriction::Restriction;
use schedule::Schedule;
pub use schedule::{Event, Order, Patience, Queue, Times};

pub struct Runtime {
    engine: Arc<dyn Engine>,
    checks: Checks,
    devices: Vec<Profile>,
    emit: Box<dyn Fn(Finding) + Send + Sync>,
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
    pub fn new(
        engine: Arc<dyn Engine>,
        devices: Vec<Profile>,
        checks: Checks,
        emit: impl Fn(Finding) + Send + Sync + 'static,
    ) -> &'static Runtime {
        Box::leak(Box::new(Runtime {
            engine,
            checks,
            devices,
            emit: Box::new(emit),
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

    fn report(&self, finding: Finding) {
        (self.emit)(finding);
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
