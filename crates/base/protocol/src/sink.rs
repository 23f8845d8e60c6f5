//! Where findings go, and how that and the settings reach the code that checks.
//!
//! The driver's entry points make one [`Setup`] for the process and hand it to the runtime, the engine and the watch on
//! the host; a test makes its own. It is kept in a global only where a caller has no argument to pass it in: `ffi` has
//! one for the entry points, and `host` for its signal handlers and its wrappers of the C library.

use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::activity::Activity;
use crate::board::{Count, Counters};
use crate::coverage::{Point, Visits};
use crate::finding::Finding;
use crate::settings::Settings;
use crate::{Costs, Draft, HostStack};

/// What a program has done after a refusal. With none of these, the refusal is an error if the run fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reaction {
    /// It has found another way.
    Handled,
    /// It has waited as if the call had worked, and may yet find another way.
    Waited,
    /// It has used what the call did not give.
    Ignored,
}

/// What has passed between a program and its driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Remark {
    /// It has asked who made the device or what that can do, as one does that may decline it.
    Scrutiny,
    /// One of its libraries has been kept from generating machine code.
    ArchitectureHidden,
    /// A kernel without debug information has run, which coverage leaves out.
    KernelWithoutLines,
}

/// What the compiler is working on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compilation {
    /// A whole program.
    Program,
    /// The kernel with that symbol.
    Kernel(String),
}

/// Takes what a checked process has to say. Any thread may call it.
pub trait Sink: Send + Sync {
    /// Takes a finding, which no later crash may lose.
    fn emit(&self, finding: Finding);

    /// Takes those of one launch, which may turn out to be one.
    fn emit_all(&self, findings: Vec<Finding>) {
        findings.into_iter().for_each(|finding| self.emit(finding));
    }

    /// Takes the finding of a refused call that the program may handle. It is a warning if so, and otherwise an error.
    /// The `ticket` is a number that this process gives no other.
    fn hold(&self, _ticket: u64, finding: Finding) {
        self.emit(finding);
    }

    /// Tells what the program has done after the refusal with that ticket.
    fn react(&self, _ticket: u64, _reaction: Reaction) {}

    /// Takes something that is no finding, but may bear on the end of the run.
    fn remark(&self, _remark: Remark) {}

    /// Takes the finding of a copy that has given the host unwritten bytes, to be named if the run fails.
    fn suspect(&self, _download: Finding) {}

    /// Tells that a compilation has begun, or that it has ended.
    fn compiling(&self, _compilation: &Compilation, _has_ended: bool) {}

    /// Changes a count of launches.
    fn count_launches(&self, _count: Count, _change: i64) {}

    /// Takes a call or a command, if the settings ask for those.
    fn record(&self, _activity: Activity) {}

    /// Whether the user's filters let a kernel of this symbol through.
    fn wants_kernel(&self, _symbol: &str) -> bool {
        true
    }

    /// Takes points of coverage. `builder` is where a program was built from source, or else empty.
    fn cover(&self, _points: &[(Point, Visits)], _builder: &HostStack) {}

    /// Gives counters for [`Visits::OnBoard`], if it has that many.
    fn take_counters(&self, _count: usize) -> Option<Counters> {
        None
    }

    /// Takes what a launch has cost and wasted.
    fn costs(&self, costs: Costs) {
        self.emit_all(costs.wastes.into_iter().map(|(finding, _)| finding).collect());
    }

    /// A number that grows whenever it is given a finding that the run has not had before.
    fn news(&self) -> u64 {
        0
    }

    /// Takes a saved launch, to complete it.
    fn captured(&self, _draft: Draft) {}
}

/// What to check, and whom to tell. Both last as long as the process, since signal and exit handlers use them.
#[derive(Clone, Copy)]
pub struct Setup {
    /// What the user has asked for.
    pub settings: &'static Settings,
    /// Takes the findings.
    pub sink: &'static dyn Sink,
}

impl Setup {
    /// Lets the sink know what `work` is for while it runs, since it may take long.
    pub fn while_compiling<T>(self, compilation: Compilation, work: impl FnOnce() -> T) -> T {
        self.sink.compiling(&compilation, false);
        let result = work();
        self.sink.compiling(&compilation, true);
        result
    }

    /// A setup whose findings stay in this process, for running one part of gpugrind by itself.
    pub fn collecting(settings: Settings) -> (Setup, &'static Collector) {
        let collector: &Collector = Box::leak(Box::default());
        (Setup { settings: Box::leak(Box::new(settings)), sink: collector }, collector)
    }
}

impl std::fmt::Debug for Setup {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Setup").field("settings", self.settings).finish_non_exhaustive()
    }
}

/// A sink that keeps findings in a list.
#[derive(Debug, Default)]
pub struct Collector(Mutex<Vec<Finding>>);

impl Collector {
    /// All so far, oldest first.
    pub fn findings(&self) -> Vec<Finding> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Sink for Collector {
    fn emit(&self, finding: Finding) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(finding);
    }
}
