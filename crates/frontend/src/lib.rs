//! Turns SPIR-V into the scalar kernel form.

use std::sync::Arc;

/// One SPIR-V binary.
#[derive(Clone, Debug)]
pub struct Module {
    pub bytes: Arc<[u8]>,
    /// The bits of specialisation constants, by id.
    pub specializations: Vec<(u32, u64)>,
}

/// The text is the build log.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The program's fault.
    #[error("{0}")]
    Invalid(String),
    /// A gap of ours.
    #[error("{0}")]
    Unsupported(String),
}

/// Modules that are linked together.
pub struct Program {}

impl Program {
    pub fn from_spirv(_modules: Vec<Module>) -> Result<Program, Error> {
        Err(Error::Unsupported("SPIR-V".into()))
    }

    pub fn kernel_names(&self) -> Vec<String> {
        Vec::new()
    }

    pub fn missing_imports(&self) -> Vec<String> {
        Vec::new()
    }

    pub fn kernel(&self, name: &str) -> Result<ir::Kernel, Error> {
        Err(Error::Invalid(format!("no kernel is named {name}")))
    }

    pub fn global(&self, _name: &str) -> Option<(ir::GlobalId, Vec<ir::Global>)> {
        None
    }
}
