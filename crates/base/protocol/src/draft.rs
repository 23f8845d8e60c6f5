//! A capture on its way from the driver, which has the launch, to the launcher, which has symbols and sources.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Trace;

/// A file that lacks only its last part.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draft {
    /// Its name in the directory of `--capture`.
    pub file: PathBuf,
    /// The kernel's name as the API knows it.
    pub kernel: String,
    /// The host's stacks, in the order of the numbers by which the file names them.
    pub stacks: Vec<Trace>,
    /// The files that the kernel's debug information names.
    pub sources: Vec<String>,
}
