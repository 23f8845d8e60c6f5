//! The options that the driver acts on.

use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::activity::Tracing;
use crate::{GroupOrder, Limits};

/// The groups of checks that can be switched off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Checks {
    /// Bounds, lifetimes and leaks.
    pub memory: bool,
    /// Races between work-items, between commands, and with the host.
    pub races: bool,
    /// Uses of values that were never written.
    pub uninitialized: bool,
    /// Uses of results that arithmetic leaves undefined.
    pub arithmetic: bool,
    /// The first NaN or infinity. Many programs make them on purpose, so it has to be asked for.
    pub floats: bool,
    /// Copies that give the host words that were never written.
    pub downloads: bool,
    /// Wasted memory traffic and idle lanes, which are no faults.
    pub efficiency: bool,
}

impl Checks {
    /// What a run has by default.
    pub const ALL: Checks = Checks { memory: true, races: true, uninitialized: true, arithmetic: true, ..Checks::NONE };
    /// What is left still keeps a kernel from harming the checker.
    pub const NONE: Checks = Checks {
        memory: false,
        races: false,
        uninitialized: false,
        arithmetic: false,
        floats: false,
        downloads: false,
        efficiency: false,
    };

    fn groups(&mut self) -> [(&'static str, &mut bool); 7] {
        [
            ("memory", &mut self.memory),
            ("races", &mut self.races),
            ("uninitialized", &mut self.uninitialized),
            ("arithmetic", &mut self.arithmetic),
            ("floats", &mut self.floats),
            ("downloads", &mut self.downloads),
            ("efficiency", &mut self.efficiency),
        ]
    }

    /// Of the groups that are on.
    pub fn names(mut self) -> Vec<&'static str> {
        self.groups().into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect()
    }
}

/// As `--checks` takes them.
impl std::str::FromStr for Checks {
    type Err = String;

    fn from_str(list: &str) -> Result<Checks, String> {
        let mut checks = Checks::NONE;
        let spelt_out = |name| if name == "all" { Checks::ALL.names() } else { vec![name] };
        for name in list.split(',').map(str::trim).filter(|_| list.trim() != "none").flat_map(spelt_out) {
            let Some((_, is_on)) = checks.groups().into_iter().find(|(own, _)| *own == name) else {
                return Err(format!("expected all, none, or some of {}", checks.groups().map(|it| it.0).join(", ")));
            };
            *is_on = true;
        }
        Ok(checks)
    }
}

/// Where kernels run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EngineKind {
    /// On the host's cores.
    Cpu,
    /// On an NVIDIA GPU.
    Cuda,
}

/// When the commands of queues run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Timing {
    /// When somebody needs them, so that a missing wait goes wrong every time.
    Late,
    /// As soon as they may, so that it mostly goes right, as on a GPU.
    AtOnce,
}

/// Which code the CPU engine runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CodeKind {
    /// Quick code where tuning takes long, until the kernel has run for long enough to repay it.
    Auto,
    /// Quick code for every kernel that can have it.
    Quick,
    /// Tuned code from the start.
    Tuned,
    /// Quick code for a variant's first work-group and tuned code after it, which tests the change between them.
    Both,
}

/// How a checked process reaches the launcher.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Address {
    /// The name of an abstract Unix socket.
    pub socket: String,
    /// The file of the run's board.
    pub board: PathBuf,
    /// A file to which activity is appended, one record a line.
    pub spool: PathBuf,
}

/// Which of a process's launches are checked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// Whether the launcher is to be asked about each kernel's name.
    pub by_name: bool,
    /// How many go unchecked first. This and `count` count only the launches of kernels that it wants.
    pub skip: u64,
    /// How many are checked after the skipped ones. Without it, all are.
    pub count: Option<u64>,
}

/// Where launches are saved, and up to which size.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Capturing {
    /// An absolute path.
    pub directory: PathBuf,
    /// Of the memory that one launch can reach.
    pub most_bytes: u64,
}

/// All that the launcher tells a checked process.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The groups that are on.
    pub checks: Checks,
    /// Where kernels run.
    pub engine: EngineKind,
    /// When commands run.
    pub timing: Timing,
    /// The order in which work-groups start.
    pub group_order: GroupOrder,
    /// Whether the work-items of a sub-group are ordered by running together.
    pub assumes_lockstep: bool,
    /// How many tiles the node has. Each is a device, unless the process asks for another view.
    pub devices: u32,
    /// What each of them has.
    pub limits: Limits,
    /// The built-in profiles by their names, to say which of them a launch would fit.
    pub profiles: Vec<(String, Limits)>,
    /// Which launches are checked.
    pub selection: Selection,
    /// Whether kernels count the work-items that run each line.
    pub coverage: bool,
    /// Set if launches are to be saved.
    pub capturing: Option<Capturing>,
    /// Whether the process runs a saved launch, and no program.
    pub replays: bool,
    /// Which calls and commands the launcher wants to hear of.
    pub tracing: Tracing,
    /// Whether the program runs under a debugger, which is to see into kernels.
    pub debugger: bool,
    /// Threads that run kernels. The default is one for each processor that the process may use.
    pub num_threads: Option<u32>,
    /// Work-items in one vector. The default is the engine's choice for each kernel.
    pub lanes: Option<u32>,
    /// Whether kernels run as quick code or as tuned code.
    pub code: CodeKind,
    /// An existing directory for compiled kernels, private to the user and to this build of gpugrind.
    pub cache_dir: Option<PathBuf>,
    /// Added to the options of every build of OpenCL C.
    pub build_options: String,
    /// When `--timeout` runs out.
    pub deadline: Option<SystemTime>,
    /// Where findings go. Without a launcher they are printed raw.
    pub launcher: Option<Address>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            checks: Checks::ALL,
            engine: EngineKind::Cpu,
            timing: Timing::Late,
            group_order: GroupOrder::Forward,
            assumes_lockstep: false,
            devices: 1,
            limits: Limits::default(),
            profiles: Vec::new(),
            selection: Selection::default(),
            coverage: false,
            capturing: None,
            replays: false,
            tracing: Tracing::default(),
            debugger: false,
            num_threads: None,
            lanes: None,
            code: CodeKind::Auto,
            cache_dir: None,
            build_options: String::new(),
            deadline: None,
            launcher: None,
        }
    }
}

impl Settings {
    /// The environment variable that carries the settings, as JSON.
    pub const VARIABLE: &str = "GPUGRIND_SETTINGS";

    /// The settings that the launcher has given this process. Without a launcher, those are the defaults.
    pub fn from_environment() -> serde_json::Result<Settings> {
        std::env::var_os(Settings::VARIABLE)
            .map_or(Ok(Settings::default()), |text| serde_json::from_slice(text.as_encoded_bytes()))
    }
}
