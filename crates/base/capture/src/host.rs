//! What the launcher knows of a saved launch.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The run, its symbols and its sources.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Host {
    /// The version of gpugrind that saved it.
    pub gpugrind: String,
    /// The path of the process's executable.
    pub program: String,
    /// The device, as a file for `--device`.
    pub profile: String,
    /// As `--checks` takes them.
    pub checks: String,
    /// As `--group-order` takes it.
    pub group_order: String,
    /// Whether the run had `--assume-lockstep`.
    pub assume_lockstep: bool,
    /// Each is a list of frames, as saved findings have them.
    pub stacks: Vec<serde_json::Value>,
    /// The texts of the user's files, by their paths.
    pub sources: BTreeMap<String, String>,
}
