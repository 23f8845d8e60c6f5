//! The one setup and the one runtime of a process, from their first use to the exit.

use std::io::Write;
use std::sync::{Arc, LazyLock, OnceLock};

use engine::Engine;
use protocol::{Channel, Settings, Setup};
use runtime::Runtime;
use sys::fork::Process;

static MAKE_ENGINE: OnceLock<fn(Setup) -> Arc<dyn Engine>> = OnceLock::new();
/// With the process that made it: a forked child has neither its threads nor its duties.
static RUNTIME: OnceLock<(&Runtime, Process)> = OnceLock::new();

/// The way to the launcher. The first call reads the settings, and ends the process if it cannot.
#[inline]
pub fn channel() -> &'static Channel {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
        let unreadable =
            |error| refuse_to_start(&format!("cannot read the settings in {}: {error}", Settings::VARIABLE));
        Settings::from_environment().unwrap_or_else(unreadable)
    });
    static CHANNEL: LazyLock<Channel> = LazyLock::new(|| Channel::new(&SETTINGS));
    &CHANNEL
}

/// The launcher's settings, with the channel to it as the sink.
#[inline]
pub fn setup() -> Setup {
    channel().setup()
}

/// Ends a process whose settings cannot be followed, with the launcher's status for bad options. To run it with others
/// would pass for a check that was never made.
pub fn refuse_to_start(reason: &str) -> ! {
    let _ = writeln!(std::io::stderr(), "gpugrind: {reason}");
    // SAFETY: it has no preconditions. Exit handlers must not run, since they would call the driver again.
    unsafe { libc::_exit(2) }
}

/// Says how [`runtime()`] is to make its engine.
pub fn install(make_engine: fn(Setup) -> Arc<dyn Engine>) {
    MAKE_ENGINE.get_or_init(|| make_engine);
    // Forks are watched from the first call on.
    Process::current();
}

/// The process's runtime. The first call makes it, and starts to watch the host.
pub fn runtime() -> &'static Runtime {
    let start = || {
        let make_engine = MAKE_ENGINE.get().expect("the driver installs an engine when it is loaded");
        let runtime = Runtime::new(make_engine(setup()), setup());
        runtime.watch_host(channel());
        (runtime, Process::current())
    };
    RUNTIME.get_or_init(start).0
}

/// The runtime, if a call has needed one yet.
pub fn started_runtime() -> Option<&'static Runtime> {
    RUNTIME.get().map(|(runtime, _)| *runtime)
}

/// Turns a panic into an `internal-error` of this process. `place` is what the finding says has failed.
pub fn contain<T>(place: &str, work: impl FnOnce() -> T) -> Option<T> {
    runtime::contain(setup().sink, place, work)
}

/// Makes the findings that are due when the process exits, and then lets an API add its own. A forked child only runs
/// the commands that it has submitted itself.
pub fn finish(then: impl FnOnce()) {
    let has_commands = Process::owner_of_memory().is_current() && !sys::fork::is_stranded();
    let Some((runtime, owner)) = RUNTIME.get().filter(|_| has_commands) else { return };
    if owner.is_current() {
        contain("the exit", || runtime.finish_process());
        contain("the exit", then);
    } else {
        contain("the exit", || runtime.finish_commands());
    }
}
