//! The state of a runtime. The other modules give it its methods, a subject each.

use std::sync::{Arc, Once};
use std::time::Duration;

use engine::Engine;
use parking_lot::{Condvar, Mutex, RwLock};
use protocol::{Blame, Checks, Finding, HostStack, Kind, Limits, Remark, Role, Setup};
use quirks::Habit;
use rustc_hash::FxHashSet;

use crate::error::{Cause, Error, contain};
use crate::ledger::{Allocations, Mappings};
use crate::node::Node;
use crate::profile::{Profile, caller};
use crate::schedule::{Locked, Schedule};
use crate::selection::{Captures, Selector};
use crate::undecided::Refusals;

/// How long the host waits for a kernel that it has not asked to wait for, since that may be waiting for the host.
const LONGEST_HOLD: Duration = Duration::from_secs(1);

/// All devices of a process, with their memory and their unfinished commands. Any thread may call it.
pub struct Runtime {
    pub(crate) engine: Arc<dyn Engine>,
    pub(crate) checks: Checks,
    pub(crate) node: Node,
    /// One for each seat of the node.
    devices: Vec<Profile>,
    pub(crate) setup: Setup,
    /// Never held while the schedule is being locked.
    pub(crate) allocations: RwLock<Allocations>,
    pub(crate) mappings: Mutex<Mappings>,
    pub(crate) schedule: Mutex<Schedule>,
    /// Tells waiting threads that a command has run, or that an event has got somebody to signal it.
    pub(crate) progress: Condvar,
    /// Tells the thread that serves other processes of a new command with a shared event.
    pub(crate) errands: Condvar,
    /// A native binary that was refused and that no SPIR-V has followed yet.
    pub(crate) refused_binary: Mutex<Option<Finding>>,
    /// Never held while the schedule is being locked.
    pub(crate) refusals: Mutex<Refusals>,
    pub(crate) selector: Mutex<Selector>,
    pub(crate) captures: Mutex<Captures>,
    /// Where copies have given the host unwritten words.
    pub(crate) suspects: Mutex<FxHashSet<HostStack>>,
}

impl Runtime {
    /// A runtime lasts as long as the process, because signal handlers and exit handlers use it.
    pub fn new(engine: Arc<dyn Engine>, setup: Setup) -> &'static Runtime {
        let limits = &setup.settings.limits;
        let node = Node::from_environment(setup.settings.devices, limits.tiles);
        Box::leak(Box::new(Runtime {
            engine,
            checks: setup.settings.checks,
            devices: node
                .seats
                .iter()
                .map(|seat| Profile::of_tiles(limits, seat.children.len().max(1) as u32))
                .collect(),
            node,
            setup,
            allocations: RwLock::default(),
            schedule: Mutex::default(),
            progress: Condvar::new(),
            errands: Condvar::new(),
            mappings: Mutex::default(),
            refused_binary: Mutex::default(),
            refusals: Mutex::default(),
            selector: Mutex::default(),
            captures: Mutex::default(),
            suspects: Mutex::default(),
        }))
    }

    /// The devices that this process sees.
    pub fn node(&self) -> &Node {
        &self.node
    }

    /// Panics unless there is such a device.
    pub fn profile(&self, device: u32) -> &Profile {
        &self.devices[device as usize]
    }

    /// The architecture of a device as the call in progress is to hear it, and whether it has matrix units.
    pub fn architecture_for_caller(&self, profile: &Profile) -> (u32, bool) {
        static TOLD: Once = Once::new();
        if !caller().itself_has(Habit::GeneratesMachineCode) {
            return (profile.ip_version, profile.has_matrix_units());
        }
        TOLD.call_once(|| self.setup.sink.remark(Remark::ArchitectureHidden));
        (quirks::onednn::architecture_without_generator(), false)
    }

    pub(crate) fn lock(&self) -> Locked<'_> {
        Locked::take(&self.schedule)
    }

    pub(crate) fn contain<T>(&self, place: &str, work: impl FnOnce() -> T) -> Option<T> {
        contain(self.setup.sink, place, work)
    }

    /// Runs commands on a new thread. Returns whether they ended in time; otherwise they go on.
    pub(crate) fn on_worker(&'static self, limit: Option<Duration>, work: impl FnOnce() + Send + 'static) -> bool {
        sys::thread::run_aside(limit, || _ = self.contain("a command", work))
    }

    /// Under a debugger, a kernel takes as long as the user looks at it.
    pub(crate) fn longest_hold(&self) -> Option<Duration> {
        (!self.setup.settings.debugger).then_some(LONGEST_HOLD)
    }

    /// Adds to a finding about a limit which of the built-in profiles `fits` accepts.
    pub(crate) fn with_fitting_profiles(&self, mut finding: Finding, fits: impl Fn(&Limits) -> bool) -> Finding {
        finding.notes.extend(protocol::fitting_profiles(&self.setup.settings.profiles, fits));
        finding
    }

    /// The finding for a call that needs what the device lacks, if it does.
    pub fn missing_feature(&self, device: u32, what: &str, has: fn(&Limits) -> bool) -> Option<Finding> {
        let finding = || Finding::error(Kind::ResourceLimit, format!("the device has no {what}"));
        (!has(self.profile(device))).then(|| self.with_fitting_profiles(finding(), has))
    }

    pub(crate) fn report(&self, finding: Finding) {
        self.setup.sink.emit(finding);
    }

    pub(crate) fn misuse(&self, cause: Cause, stack: &HostStack, message: String) -> Error {
        self.report(Blame::Program.finding(message).at(Role::Call, stack.clone(), "in this call"));
        Error(cause)
    }

    pub(crate) fn refuse(&self, message: &str) -> Error {
        self.misuse(Cause::InvalidArgument, &HostStack::capture(), message.into())
    }

    pub(crate) fn lack(&self, message: &str) -> Error {
        self.report(Blame::Gap.finding(message).at(Role::Call, HostStack::capture(), "in this call"));
        Error(Cause::InvalidArgument)
    }

    pub(crate) fn report_memory(&self, finding: Finding) {
        if self.checks.memory {
            self.report(finding);
        }
    }

    pub(crate) fn report_race(&self, finding: Finding) {
        if self.checks.races {
            self.report(finding);
        }
    }
}
