//! The options that the driver acts on.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Limits;
use crate::activity::Tracing;

/// The groups of checks that can be switched off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Checks {
    pub memory: bool,
    pub races: bool,
    pub uninitialized: bool,
}

impl Checks {
    pub const ALL: Checks = Checks { memory: true, races: true, uninitialized: true };
    pub const NONE: Checks = Checks { memory: false, races: false, uninitialized: false };
}

/// Where kernels run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EngineKind {
    Cpu,
    Cuda,
}

/// How a checked process reaches the launcher.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Address {
    /// The name of an abstract Unix socket.
    pub socket: String,
    /// A file whose first eight bytes count launches.
    pub counter: PathBuf,
    /// A file to which activity is appended, one record a line.
    pub spool: PathBuf,
}

/// Which of a process's launches are checked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// Whether the launcher is to be asked about each kernel's name.
    pub by_name: bool,
    /// These two count only the launches of kernels that it wants.
    pub skip: u64,
    pub count: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub checks: Checks,
    pub engine: EngineKind,
    pub devices: u32,
    pub limits: Limits,
    /// The built-in profiles by their names, to say which of them a launch would fit.
    pub profiles: Vec<(String, Limits)>,
    pub selection: Selection,
    pub tracing: Tracing,
    /// Whether the program runs under a debugger, which is to see into kernels.
    pub debugger: bool,
    /// Threads that run kernels. The default is one for each processor that the process may use.
    pub num_threads: Option<u32>,
    /// Work-items in one vector. The default is the engine's choice for each kernel.
    pub lanes: Option<u32>,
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
            devices: 1,
            limits: Limits::default(),
            profiles: Vec::new(),
            selection: Selection::default(),
            tracing: Tracing::default(),
            debugger: false,
            num_threads: None,
            lanes: None,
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
}

/// The settings that the launcher gave this process, or the defaults.
pub fn settings() -> &'static Settings {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    SETTINGS.get_or_init(|| {
        let text = std::env::var(Settings::VARIABLE).ok();
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    })
}
